//! Turning a map's edits into a patch, and a patch into edits.

use std::collections::BTreeSet;

use smallvec::SmallVec;

use super::Attributes;
use super::header::Header;
use super::name::{Name, SCRATCH};
use super::patch::{Change, Patch, Requirement};
use super::table::{Edit, entry_len};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limit;

impl Attributes {
    /// Makes the next [`patch`](Self::patch) apply only if `name` still has the bytes that were
    /// loaded, or is still absent. That makes counters and one-time tokens safe. A patch that
    /// changes nothing stays empty.
    ///
    /// ```
    /// use sesspack::{Attributes, Category};
    ///
    /// let mut attributes = Attributes::new();
    /// attributes.insert("token", "once")?;
    /// let stored = attributes.to_bytes();
    ///
    /// let mut request = Attributes::from_bytes(stored.clone())?;
    /// request.require_unchanged("token");
    /// request.remove("token");
    /// let stored = request.patch().apply(stored)?;
    /// assert_eq!(request.patch().apply(stored).unwrap_err().category(), Category::Conflict);
    /// # Ok::<(), sesspack::Error>(())
    /// ```
    pub fn require_unchanged(&mut self, name: &str) {
        self.required.insert(name.into());
    }

    /// What has changed since the map was loaded or [marked saved](Self::mark_saved). An attribute
    /// has changed if its bytes have, so a map's keys in another order are a change. Reading is
    /// never one. Insert only what a request changed: another release may have chosen other bytes
    /// for the same value.
    pub fn patch(&self) -> Patch {
        let dictionary = self.config.dictionary();
        let mut changes: SmallVec<[Change<'_>; 4]> = self
            .table
            .edits()
            .filter(|edit| edit.loaded != edit.current)
            .map(|Edit { name, current, .. }| Change {
                dictionary,
                name,
                requires: Requirement::Nothing,
                value: current,
            })
            .collect();
        if changes.is_empty() || self.required.is_empty() {
            return Patch::from_changes(&self.config, &changes);
        }
        self.guarded_patch(&mut changes)
    }

    /// Adds the requirements to `changes`.
    fn guarded_patch<'a>(&'a self, changes: &mut [Change<'a>]) -> Patch {
        let dictionary = self.config.dictionary();
        let mut scratches = vec![SCRATCH; self.required.len()];
        let mut unchanged: BTreeSet<Name<'_>> = (self.required.iter())
            .zip(&mut scratches)
            .map(|(text, scratch)| Name::new(text, dictionary, scratch))
            .collect();
        let demand = |loaded| Option::map_or(loaded, Requirement::Absent, Requirement::Bytes);
        for change in changes.iter_mut() {
            if unchanged.remove(&change.name) {
                change.requires = demand(self.table.get_loaded(change.name));
            }
        }
        // A required attribute that has not changed is set to the value that it must already have.
        let checks = unchanged.into_iter().map(|name| {
            let value = self.table.get_loaded(name);
            Change { dictionary, name, requires: demand(value), value }
        });
        let all: Vec<Change<'_>> = changes.iter().copied().chain(checks).collect();
        Patch::from_changes(&self.config, &all)
    }

    /// Call this once the [`patch`](Self::patch) is stored. The next patch starts from here, with
    /// no requirements.
    pub fn mark_saved(&mut self) {
        self.required.clear();
        if self.table.unedited().is_none() {
            self.table.take_as_loaded(self.header());
        }
    }

    /// Makes the patch's changes, all or none, and decodes no value.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Conflict`] if a requirement is not met, [`ErrorKind::DictionaryMismatch`] if the
    /// patch is for another dictionary, and [`ErrorKind::LimitExceeded`] if the map would outgrow
    /// its limit.
    pub fn apply(&mut self, patch: &Patch) -> Result<()> {
        self.config.check_accepts(patch.dictionary_id())?;
        if !self.config.shares_dictionary(&patch.config) {
            return Err(ErrorKind::AmbiguousDictionary(patch.dictionary_id()).into());
        }
        let changes: SmallVec<[Change<'_>; 4]> = patch.changes().collect();
        let (mut count, mut body_len) = (self.table.len(), self.table.body_len());
        for change in &changes {
            let stored = self.table.get(change.name);
            if !change.requires.is_met_by(stored) {
                return Err(Error::from(ErrorKind::Conflict).with_detail(change.name()));
            }
            let size = |value: Option<&[u8]>| value.map_or(0, |it| entry_len(change.name, it));
            count = count + usize::from(change.value.is_some()) - usize::from(stored.is_some());
            body_len = body_len - size(stored) + size(change.value);
        }
        let header = Header { count, ..self.header() };
        self.config.limits().check(Limit::EncodedBytes, header.encoded_len() + body_len)?;
        for Change { name, value, .. } in changes {
            match (self.table.find(name), value) {
                (position, Some(value)) => self.table.set(position, name, value),
                (Some(position), None) => _ = self.table.remove(position),
                (None, None) => {}
            }
        }
        Ok(())
    }
}
