//! Keeping each user's list of sessions.
//!
//! A session is listed before it exists, and its list outlives it. Every touch checks that it is
//! still listed, and ends it if not, so a list that was evicted or lost lets no session go on.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use tokio::time::Instant;

use super::inner::Store;
use super::records::{NewRecord, Presence, Swap};
use crate::admission::Backoff;
use crate::backend::{Call, Stored};
use crate::config::WhenFull;
use crate::error::{Error, Result};
use crate::record::{Handle, Header, Listed, UserList};

/// A list this short is pruned at every edit, and a longer one each time that it has doubled.
const ALWAYS_PRUNED: usize = 16;

/// How far the nodes' clocks may differ before a new entry could be taken for a dead one.
const CLOCK_SKEW: Duration = Duration::from_secs(2);

#[derive(Clone, Copy)]
enum Edit<'a> {
    Add {
        entry: Listed,
        /// The entry continues a session, which must still be listed.
        needs_replaced: bool,
        /// The login is refused if the user has this many other sessions.
        most: Option<usize>,
    },
    Remove(&'a [Handle]),
    /// Only the expiry changes.
    Extend,
}

impl Store {
    /// Lists a session that is about to be stored, and answers how long the list is. `None` if it
    /// has no owner, or if it `replaces` one that the list has lost.
    pub(super) async fn list_new(
        &self,
        handle: Handle,
        header: &Header,
        replaces: Option<Handle>,
        is_login: bool,
        call: Call<'_>,
    ) -> Result<Option<usize>> {
        let Some(owner) = header.owner_name() else { return Ok(None) };
        let stored_by = call.now() + call.config.deadline + CLOCK_SKEW;
        let expiry = call.config.timing().expiry(header.creation);
        let entry =
            Listed { handle, due_at: expiry.map_or(stored_by, |it| it.min(stored_by)), replaces };
        let most = match call.config.sessions_per_user {
            Some((most, WhenFull::RefuseLogin)) if is_login => Some(most),
            _ => None,
        };
        let edit = Edit::Add { entry, needs_replaced: !is_login, most };
        self.edit_list(owner, edit, list_expiry(header, 2, call), None, call).await
    }

    /// Answers whether the session is listed, or needs no list, and has the list outlast it.
    pub(super) async fn keep_listed(
        &self,
        handle: Handle,
        header: &Header,
        call: Call<'_>,
    ) -> Result<bool> {
        let Some(owner) = header.owner_name() else { return Ok(true) };
        let (list, Some(stored)) = self.read_list(owner, call).await? else { return Ok(false) };
        if !list.contains(&handle) {
            return Ok(false);
        }
        let lasts = |halves| {
            later(stored.expires_at, list_expiry(header, halves, call)) == stored.expires_at
        };
        if lasts(1) {
            return Ok(true);
        }
        let (is_urgent, expiry) = (!lasts(0), list_expiry(header, 2, call));
        let known = Some((list, Some(stored)));
        if is_urgent {
            return self.edit_list(owner, Edit::Extend, expiry, known, call).await.map(|_| true);
        }
        // The list still outlasts the session, so no request need wait, and the next touch can try again.
        let (store, owner) = (self.clone(), owner.to_owned());
        tokio::spawn(async move {
            let extended = store.edit_list(&owner, Edit::Extend, expiry, known, store.call()).await;
            extended.inspect_err(|error| store.report("touch", error))
        });
        Ok(true)
    }

    /// A failure is only logged, since a later edit prunes the entries.
    pub(super) async fn unlist(&self, owner: &str, handles: &[Handle], call: Call<'_>) {
        let no_later = Some(SystemTime::UNIX_EPOCH);
        if let Err(error) = self.edit_list(owner, Edit::Remove(handles), no_later, None, call).await
        {
            self.report("unlist", &error);
        }
    }

    pub(super) async fn read_list(
        &self,
        owner: &str,
        call: Call<'_>,
    ) -> Result<(UserList, Option<Stored>)> {
        let key = Handle::of_user(owner);
        let stored = self.fetch(&key, call).await?;
        let list = match stored.as_ref().map(|stored| UserList::read(&stored.record)) {
            Some(Err(error)) if error.is_corrupt() => {
                self.report_corrupt(key, &error);
                None
            }
            list => list.transpose()?,
        };
        Ok((list.unwrap_or_default(), stored))
    }

    /// Answers the list's new length, or `None` if the edit needs an entry that is missing. The list
    /// then lasts until `lasts_until` at least. A list that is `known` saves the first read.
    async fn edit_list(
        &self,
        owner: &str,
        edit: Edit<'_>,
        lasts_until: Option<SystemTime>,
        mut known: Option<(UserList, Option<Stored>)>,
        call: Call<'_>,
    ) -> Result<Option<usize>> {
        let key = Handle::of_user(owner);
        let _lock = self.inner.write_locks.take(key, call.deadline).await?;
        let mut backoff = Backoff::default();
        loop {
            let (mut list, stored) = match known.take() {
                Some(known) => known,
                None => self.read_list(owner, call).await?,
            };
            if !self.apply(edit, &mut list, call).await? {
                return Ok(None);
            }
            let expiry =
                stored.as_ref().map_or(lasts_until, |it| later(it.expires_at, lasts_until));
            let (bytes, version) = (list.to_bytes(), self.new_version());
            let new = NewRecord { bytes, version, expiry: expiry.into(), depends_on: None };
            let is_done = match &stored {
                None if list.entries.is_empty() => true,
                None => self.insert(&key, &new, call).await?.is_some(),
                Some(old) if list.entries.is_empty() => {
                    self.remove(&key, Some(old.version), call).await?.was_deleted
                }
                Some(old) => matches!(self.swap(&key, old, &new, call).await?, Swap::Done(_)),
            };
            if is_done {
                return Ok(Some(list.entries.len()));
            }
            backoff.pause(call.deadline).await?;
        }
    }

    async fn apply(&self, edit: Edit<'_>, list: &mut UserList, call: Call<'_>) -> Result<bool> {
        match edit {
            Edit::Extend => {}
            Edit::Remove(handles) => {
                let handles: HashSet<&Handle> = handles.iter().collect();
                list.entries.retain(|entry| !handles.contains(&entry.handle));
                self.prune_if_due(list, call).await;
            }
            Edit::Add { entry, needs_replaced, most } => {
                if needs_replaced && entry.replaces.is_some_and(|old| !list.contains(&old)) {
                    return Ok(false);
                }
                list.entries.retain(|listed| listed.handle != entry.handle);
                match most.filter(|&most| list.entries.len() >= most) {
                    Some(most) => {
                        self.prune(list, call).await?;
                        let others =
                            devices(&list.entries).filter(|it| Some(it.handle) != entry.replaces);
                        if others.count() >= most {
                            return Err(Error::TooManySessions(most));
                        }
                    }
                    None => self.prune_if_due(list, call).await,
                }
                list.entries.push(entry);
            }
        }
        Ok(true)
    }

    /// A server that is down for another of the user's sessions must not fail this one's login.
    async fn prune_if_due(&self, list: &mut UserList, call: Call<'_>) {
        let len = list.entries.len();
        if len <= ALWAYS_PRUNED || len >= 2 * list.len_when_pruned as usize {
            let brief = call.no_later_than(Instant::now() + call.config.deadline / 5);
            let _skipped = self.prune(list, brief).await;
        }
    }

    /// Keeps the entries whose sessions live, or may be about to.
    async fn prune(&self, list: &mut UserList, call: Call<'_>) -> Result<()> {
        let keys: Vec<Handle> = list.entries.iter().map(|entry| entry.handle).collect();
        let now = call.now();
        let mut found = self.presence(&keys, call).await?.into_iter();
        list.entries.retain(|entry| match found.next() {
            Some(Presence::Tombstone) => false,
            Some(Presence::Missing) => now < entry.due_at,
            _ => true,
        });
        list.len_when_pruned = list.entries.len() as u32;
        Ok(())
    }
}

/// The entries, without the new ids of rotations that have not finished.
pub(super) fn devices(entries: &[Listed]) -> impl Iterator<Item = &Listed> {
    let handles: HashSet<Handle> = entries.iter().map(|entry| entry.handle).collect();
    entries.iter().filter(move |entry| entry.replaces.is_none_or(|old| !handles.contains(&old)))
}

/// The session's expiry after a touch now, and so many half idle timeouts more. A list is given two
/// when it has less than one, so most touches only read it.
fn list_expiry(header: &Header, halves: u32, call: Call<'_>) -> Option<SystemTime> {
    let half = header.creation.idle_timeout().unwrap_or(CLOCK_SKEW) / 2;
    Some(call.config.timing().expiry(header.creation)? + half * halves)
}

/// `None` is never, and so the latest.
fn later(one: Option<SystemTime>, other: Option<SystemTime>) -> Option<SystemTime> {
    Some(one?.max(other?))
}
