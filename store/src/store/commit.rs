//! Storing a request's changes: swap the record, and if another request wrote first, merge and swap again.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sesspack::Patch;
use tokio::time::Instant;

use super::lookup::{Loaded, Lookup};
use super::records::{Swap, has_expired};
use super::session::{Outcome, Saved, Session};
use crate::admission::{Backoff, WriteLock};
use crate::backend::{Call, Expiry, Stored};
use crate::error::{Error, Result};
use crate::events::EventKind;
use crate::record::{Handle, Header, Record, Tombstone};
use crate::task::finish;

/// What the attempts of one commit share.
#[derive(Default)]
pub(super) struct Attempts {
    lock: Option<WriteLock>,
    backoff: Backoff,
    /// The record that the last attempt was in conflict with.
    newer: Option<Box<Loaded>>,
}

/// What a write starts from.
pub(super) enum Base {
    /// `merged` is `None` if the request's own record is the one to write.
    Live {
        stored: Stored,
        merged: Option<Box<Record>>,
    },
    Ended(Option<Tombstone>),
}

impl Session {
    /// Stores this request's changes, all or none. If the future is dropped, the write carries on.
    ///
    /// It fails with [`Error::Superseded`] if another request has rotated the id meanwhile.
    pub async fn commit(&mut self) -> Result<Outcome> {
        if !self.is_edited {
            return Ok(Outcome::Unchanged);
        }
        Ok(self.commit_with(|_| Ok(())).await?.1)
    }

    /// Changes one attribute atomically, across processes too, and answers its new value. A missing
    /// one starts from its default. If another request changes it first, `change` runs again on the
    /// newer value.
    ///
    /// It commits, with this request's earlier changes. It fails with [`Error::Ended`] if the
    /// session is gone.
    ///
    /// ```
    /// # async fn visit(mut session: sesspack_store::Session) -> sesspack_store::Result<()> {
    /// let visits = session.update("visits", |visits: &mut u64| *visits += 1).await?;
    /// # Ok(())
    /// # }
    /// ```
    pub async fn update<T: Serialize + DeserializeOwned + Default>(
        &mut self,
        name: &str,
        mut change: impl FnMut(&mut T),
    ) -> Result<T> {
        match self.commit_with(|session| session.change_guarded(name, &mut change)).await? {
            (_, Outcome::Gone) => Err(Error::Ended),
            (value, _) => Ok(value),
        }
    }

    /// One attempt of an update.
    pub(crate) fn change_guarded<T: Serialize + DeserializeOwned + Default>(
        &mut self,
        name: &str,
        change: impl FnOnce(&mut T),
    ) -> Result<T> {
        let mut value = self.get(name)?.unwrap_or_default();
        change(&mut value);
        self.require_unchanged(name);
        self.insert(name, &value).map(|()| value)
    }

    /// Runs `edit` and commits. If what `edit` required has changed, it runs again on the newer record.
    /// After an error, nothing of `edit` stays in this session.
    pub(crate) async fn commit_with<R>(
        &mut self,
        mut edit: impl FnMut(&mut Self) -> Result<R>,
    ) -> Result<(R, Outcome)> {
        let (start, mut attempts) = (Instant::now(), Attempts::default());
        let result = loop {
            // Boxed, since it is large and passes through several futures.
            let mut draft = Box::new(self.clone());
            let value = edit(&mut draft)?;
            let patch = draft.record.attributes.patch();
            // An update that changes nothing still answers for the stored value, which may be newer.
            let must_ask = self.saved.is_some() && draft.required.len() > self.required.len();
            if !must_ask && !draft.has_changes(&patch) {
                (self.record, self.is_edited) = (draft.record, false);
                return Ok((value, Outcome::Unchanged));
            }
            let written;
            (draft, attempts, written) = finish(async move {
                let written = draft.write(&patch, &mut attempts, start).await;
                (draft, attempts, written)
            })
            .await;
            match (written, attempts.newer.take()) {
                (Ok(Outcome::Unchanged), _) => {
                    (self.record, self.is_edited) = (draft.record, false);
                    break Ok((value, Outcome::Unchanged));
                }
                (Ok(outcome), _) => {
                    if outcome != Outcome::Gone {
                        *self = *draft;
                    }
                    break Ok((value, outcome));
                }
                (Err(Error::Conflict), Some(newer)) => {
                    if let Err(error) = self.catch_up(*newer) {
                        break Err(error);
                    }
                }
                (Err(error), _) => {
                    self.rotation = draft.rotation;
                    break Err(error);
                }
            }
        };
        self.store.observe("commit", self.store.call_from(start), result)
    }

    fn has_changes(&self, patch: &Patch) -> bool {
        self.rotation.is_some()
            || match &self.saved {
                Some(saved) => !patch.is_empty() || saved.header != self.record.header,
                None => !self.record.attributes.is_empty(),
            }
    }

    /// Makes `newer` what this request loaded, with its changes on top.
    fn catch_up(&mut self, newer: Loaded) -> Result<()> {
        let Some(saved) = &self.saved else { return Ok(()) };
        let caught_up = Saved::new(saved.id.clone(), saved.handle, &newer, saved.seen_at);
        self.record = self.merge(saved, &self.record.attributes.patch(), newer.record)?;
        self.saved = Some(caught_up);
        Ok(())
    }

    async fn write(
        &mut self,
        patch: &Patch,
        attempts: &mut Attempts,
        start: Instant,
    ) -> Result<Outcome> {
        let store = self.store.clone();
        let (call, creation) = (store.call_from(start), self.creation());
        let is_new_term = self.saved.as_ref().is_none_or(|saved| saved.header.creation != creation);
        if is_new_term && call.config.timing().is_over(creation) {
            return Box::pin(self.log_out(call)).await.map(|_| Outcome::Gone);
        }
        let Some(saved) = self.saved.clone() else { return Box::pin(self.create(call)).await };
        if !self.has_changes(patch) {
            return match Box::pin(self.read_base(&saved, patch, None, attempts, call)).await? {
                Base::Live { .. } => Ok(Outcome::Unchanged),
                Base::Ended(tombstone) => ended(&saved, tombstone, call),
            };
        }
        if attempts.lock.is_none() {
            attempts.lock = Some(store.inner.write_locks.take(saved.handle, call.deadline).await?);
        }
        match self.rotation {
            Some(_) => Box::pin(self.move_to_new_id(saved, patch, attempts, call)).await,
            None => self.write_in_place(saved, patch, attempts, call).await,
        }
    }

    async fn create(&mut self, call: Call<'_>) -> Result<Outcome> {
        let (id, store) = (self.rotation_mut()?.id.clone(), self.store.clone());
        let handle = Handle::of(&id);
        let created = async {
            let listed = store.list_new(handle, &self.record.header, None, true, call).await?;
            Ok((store.put_new(handle, &self.record, None, call).await?, listed))
        };
        let (stored, listed) = match created.await {
            Ok(created) => created,
            Err(error) => return Err(self.give_up_new_id(error).await),
        };
        self.mark_saved(id, handle, stored, None, call);
        call.config.announce(EventKind::Created, handle, None, self.owner());
        if let Some(owner) = self.owner() {
            call.config.announce(EventKind::LoggedIn, handle, None, Some(owner));
            store.enforce_limit(owner, handle, listed.unwrap_or(0)).await;
        }
        Ok(Outcome::Created)
    }

    async fn write_in_place(
        &mut self,
        saved: Saved,
        patch: &Patch,
        attempts: &mut Attempts,
        call: Call<'_>,
    ) -> Result<Outcome> {
        let has_new_expiry = saved.header.creation != self.creation();
        let mut base = self.first_base(&saved, patch, attempts, call).await?;
        loop {
            let (stored, mut merged) = match base {
                Base::Live { stored, merged } => (stored, merged),
                Base::Ended(tombstone) => return ended(&saved, tombstone, call),
            };
            let record = merged.as_deref_mut().unwrap_or(&mut self.record);
            record.header.is_copy = false;
            let expiry = match has_new_expiry {
                true => call.config.timing().expiry(record.header.creation).into(),
                false => Expiry::Unchanged,
            };
            if record.header.owner.is_some() && (has_new_expiry || saved.header.owner.is_none()) {
                record.header.mark_used(call.now());
                let header = record.header.clone();
                if !Box::pin(self.update_listing(&saved, &header, call)).await? {
                    base = self.next_base(&saved, patch, None, attempts, call).await?;
                    continue;
                }
            }
            let record = merged.as_deref().unwrap_or(&self.record);
            let new = self.store.encode(&saved.handle, record, expiry)?;
            match self.store.swap(&saved.handle, &stored, &new, call).await? {
                Swap::Done(stored) => {
                    self.mark_saved(saved.id, saved.handle, stored, merged, call);
                    return Ok(Outcome::Updated);
                }
                Swap::Lost(newer) => {
                    base = Box::pin(self.next_base(&saved, patch, newer, attempts, call)).await?;
                }
            }
        }
    }

    /// Has the owner's list name the session and outlast it. If the list has lost it, this ends the
    /// session and answers `false`.
    async fn update_listing(&self, saved: &Saved, header: &Header, call: Call<'_>) -> Result<bool> {
        if saved.header.owner.is_none() {
            return self
                .store
                .list_new(saved.handle, header, None, false, call)
                .await
                .map(|_| true);
        }
        let is_listed = self.store.keep_listed(saved.handle, header, call).await?;
        if !is_listed {
            self.store.end_unlisted(saved, call).await?;
        }
        Ok(is_listed)
    }

    pub(super) async fn first_base(
        &self,
        saved: &Saved,
        patch: &Patch,
        attempts: &mut Attempts,
        call: Call<'_>,
    ) -> Result<Base> {
        if saved.is_whole && !has_expired(saved.stored.expires_at, call) {
            return Ok(Base::Live { stored: saved.stored.clone(), merged: None });
        }
        Box::pin(self.read_base(saved, patch, None, attempts, call)).await
    }

    /// After a lost race. `newer` saves a read, unless a pause has made it stale.
    pub(super) async fn next_base(
        &self,
        saved: &Saved,
        patch: &Patch,
        newer: Option<Stored>,
        attempts: &mut Attempts,
        call: Call<'_>,
    ) -> Result<Base> {
        call.counters.merges.add(1);
        let has_paused = attempts.backoff.pause(call.deadline).await?;
        self.read_base(saved, patch, newer.filter(|_| !has_paused), attempts, call).await
    }

    pub(super) async fn read_base(
        &self,
        saved: &Saved,
        patch: &Patch,
        known: Option<Stored>,
        attempts: &mut Attempts,
        call: Call<'_>,
    ) -> Result<Base> {
        let found = match known {
            Some(stored) => self.store.decode(&saved.handle, Some(stored))?,
            None => self.store.find(&saved.id, &saved.handle, call).await?,
        };
        let newer = match found {
            Lookup::Ended(tombstone) => return Ok(Base::Ended(tombstone)),
            Lookup::Live(newer) if newer.is_unmoved() => {
                return Err(Error::Unavailable("the session could not be moved in".into()));
            }
            Lookup::Live(newer) => newer,
        };
        match self.merge(saved, patch, newer.record.clone()) {
            Ok(merged) => Ok(Base::Live { stored: newer.stored, merged: Some(Box::new(merged)) }),
            Err(error) => {
                attempts.newer = Some(Box::new(newer));
                Err(error)
            }
        }
    }

    /// The request keeps its own view of the attributes, without what a merge brought in.
    pub(super) fn mark_saved(
        &mut self,
        id: sesspack::SessionId,
        handle: Handle,
        stored: Stored,
        merged: Option<Box<Record>>,
        call: Call<'_>,
    ) {
        call.counters.writes.add(1);
        call.counters.bytes_written.add(stored.record.len());
        let is_whole = merged.is_none();
        if let Some(merged) = merged {
            self.record.header = merged.header;
        }
        self.record.attributes.mark_saved();
        let (header, map) = (self.record.header.clone(), self.record.attributes.to_bytes());
        self.saved = Some(Saved { id, handle, header, map, stored, is_whole, seen_at: call.now() });
        (self.rotation, self.required, self.is_edited) = Default::default();
    }
}

/// A write may be dropped quietly only if its session has ended, which would have erased it too.
pub(super) fn ended(
    saved: &Saved,
    tombstone: Option<Tombstone>,
    call: Call<'_>,
) -> Result<Outcome> {
    let may_have_moved = match tombstone {
        Some(tombstone) => tombstone.successor().is_some(),
        None => saved.may_have_missed_tombstone(call.now()),
    };
    if may_have_moved { Err(Error::Superseded) } else { Ok(Outcome::Gone) }
}
