//! The one merge: a request's changes, applied to a record that another request has written since.

use sesspack::{Attributes, Patch, Value};

use super::session::{Saved, Session};
use crate::error::{Error, Result};
use crate::record::Record;

impl Session {
    /// `newer` with this request's changes, or [`Error::Conflict`] if it required what has changed.
    pub(super) fn merge(&self, saved: &Saved, patch: &Patch, mut newer: Record) -> Result<Record> {
        if !self.required.is_empty() {
            let loaded = self.store.config().codec.attributes_from_bytes(saved.map.clone())?;
            for name in &self.required {
                if !is_unchanged(name, &loaded, &newer.attributes)? {
                    return Err(Error::Conflict);
                }
            }
        }
        if self.rotation.as_ref().is_some_and(|rotation| rotation.starts_over) {
            return Ok(self.record.clone());
        }
        if patch.dictionary_id() == newer.attributes.dictionary_id() {
            newer.attributes.apply(patch)?;
        } else {
            self.apply_by_value(patch, &mut newer.attributes)?;
        }

        let (before, ours, theirs) = (&saved.header, &self.record.header, &mut newer.header);
        if (ours.creation, ours.is_remembered) != (before.creation, before.is_remembered) {
            (theirs.creation, theirs.is_remembered) = (ours.creation, ours.is_remembered);
        }
        if ours.owner != before.owner {
            theirs.owner.clone_from(&ours.owner);
        }
        Ok(newer)
    }

    /// For a record that another write has moved to another dictionary.
    fn apply_by_value(&self, patch: &Patch, attributes: &mut Attributes) -> Result<()> {
        for name in patch.changes().map(|change| change.name()) {
            match self.record.attributes.get::<Value>(&name)? {
                Some(value) => attributes.insert(&name, &value)?,
                None => _ = attributes.remove(&name),
            }
        }
        Ok(())
    }
}

fn is_unchanged(name: &str, before: &Attributes, after: &Attributes) -> Result<bool> {
    Ok(match before.dictionary_id() == after.dictionary_id() {
        true => before.get_bytes(name) == after.get_bytes(name),
        false => before.get::<Value>(name)? == after.get::<Value>(name)?,
    })
}
