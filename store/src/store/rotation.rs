//! Moving a session to a new id: list it, copy it, then swap the original for a tombstone.
//!
//! The tombstone names the new handle. Only a logout or a revocation follows it, and a logout only
//! from a request that loaded the session before the move. Whoever planted the old id in the
//! visitor's browser can thus neither read nor write the session that the visitor has logged in to.

use sesspack::Patch;

use super::commit::{Attempts, Base, ended};
use super::ending::tombstone_expiry;
use super::inner::Store;
use super::records::{NewRecord, Swap, resend};
use super::session::{Outcome, Rotation, Saved, Session};
use crate::backend::{Call, Stored};
use crate::error::{Error, Result};
use crate::events::EventKind;
use crate::record::{Handle, Header, Reason, Record, Tombstone};

/// One rotation under way.
struct Move {
    rotation: Rotation,
    to: Handle,
    /// What the copy holds, if other requests' writes were merged into it.
    merged: Option<Box<Record>>,
    /// How many sessions the owner's list has, once this one is among them.
    listed: Option<usize>,
    /// The swap that ends the original was sent, and may have landed.
    is_in_doubt: bool,
}

impl Session {
    pub(super) async fn move_to_new_id(
        &mut self,
        saved: Saved,
        patch: &Patch,
        attempts: &mut Attempts,
        call: Call<'_>,
    ) -> Result<Outcome> {
        let rotation = self.rotation_mut()?.clone();
        let (to, is_in_doubt) = (Handle::of(&rotation.id), rotation.copy.is_some());
        let mut moving = Move { rotation, to, merged: None, listed: None, is_in_doubt };
        let result = self.copy_and_end(&saved, &mut moving, patch, attempts, call).await;
        let Move { rotation, merged, listed, is_in_doubt, .. } = moving;
        let copy = match (result, rotation.copy) {
            (Ok(Outcome::Rotated), Some(copy)) => copy,
            // The copy may be all that is left of the session. Another commit can finish the move.
            (Err(error), copy) if is_in_doubt && error.is_outage() => {
                self.rotation_mut()?.copy = copy;
                return Err(Error::OutcomeUnknown(error.into()));
            }
            (Err(error), None) if listed.is_none() && !error.is_outage() => return Err(error),
            (Err(error), _) => return Err(self.give_up_new_id(error).await),
            (Ok(outcome), copy) => {
                if copy.is_some() {
                    self.store.abandon(to, self.owner().map(str::to_owned)).await;
                }
                return Ok(outcome);
            }
        };
        self.mark_saved(rotation.id, to, copy, merged, call);
        // It finds the tombstone, and so deletes nothing unless a failover has brought the old id back.
        if let Err(error) = self.store.delete_for_good(saved.handle, call).await {
            self.store.report("rotate", &error);
            self.store.keep_unconfirmed(saved.handle, false, None);
        }
        self.store.wake_watchers(saved.handle);
        let kind = if rotation.is_login { EventKind::LoggedIn } else { EventKind::Rotated };
        call.config.announce(kind, to, Some(saved.handle), self.owner());
        if let Some(owner) = self.owner().filter(|_| rotation.may_fork) {
            self.store.enforce_limit(owner, to, listed.unwrap_or(0)).await;
        }
        Ok(Outcome::Rotated)
    }

    /// Ends the original only if it is unchanged, so the two ids may be on different servers.
    async fn copy_and_end(
        &mut self,
        saved: &Saved,
        moving: &mut Move,
        patch: &Patch,
        attempts: &mut Attempts,
        call: Call<'_>,
    ) -> Result<Outcome> {
        let store = self.store.clone();
        let mut base = self.first_base(saved, patch, attempts, call).await?;
        let tombstone = loop {
            let original = match base {
                Base::Live { stored, merged } => {
                    moving.merged = merged;
                    stored
                }
                Base::Ended(tombstone) => break tombstone,
            };
            let mut newer = None;
            if self.write_copy(saved, moving, call).await? {
                if saved.header.is_imported {
                    store.forget_previous(&saved.id, call).await?;
                }
                let tombstone = Tombstone { at: call.now(), reason: Reason::Rotated(moving.to) };
                let expiry = tombstone_expiry(saved.header.is_imported, original.expires_at, call);
                let new = NewRecord::tombstone(tombstone, expiry);
                let swapped =
                    resend(call, |call| store.swap(&saved.handle, &original, &new, call)).await;
                moving.is_in_doubt |=
                    matches!(swapped, Ok((_, true)) | Err(Error::OutcomeUnknown(_)));
                match swapped?.0 {
                    Swap::Done(_) => return Ok(Outcome::Rotated),
                    Swap::Lost(found) => newer = found,
                }
            }
            base = self.next_base(saved, patch, newer, attempts, call).await?;
        };
        moving.is_in_doubt = false;
        match tombstone.and_then(|tombstone| tombstone.successor()) {
            // The answer to the swap was lost.
            Some(successor) if successor == moving.to => Ok(Outcome::Rotated),
            Some(successor) if moving.rotation.may_fork && self.required.is_empty() => {
                self.fork(saved, successor, moving, call).await
            }
            _ => ended(saved, tombstone, call),
        }
    }

    /// Another login came first, and the browser may keep either answer. This one gets what it
    /// loaded and wrote, but only while the other's session lives, so that it outruns no logout.
    async fn fork(
        &mut self,
        saved: &Saved,
        successor: Handle,
        moving: &mut Move,
        call: Call<'_>,
    ) -> Result<Outcome> {
        moving.merged = None;
        let unowned = Saved { header: Header::new(saved.header.creation), ..saved.clone() };
        self.write_copy(&unowned, moving, call).await?;
        Ok(match self.store.locate(successor, call).await? {
            Some(_) => Outcome::Rotated,
            None => Outcome::Gone,
        })
    }

    /// Answers `false`, having ended the original, if its owner's list has lost it.
    async fn write_copy(
        &mut self,
        from: &Saved,
        moving: &mut Move,
        call: Call<'_>,
    ) -> Result<bool> {
        let store = &self.store;
        let record = moving.merged.as_deref_mut().unwrap_or(&mut self.record);
        (record.header.is_imported, record.header.is_copy) = (false, false);
        record.header.mark_used(call.now());
        if record.header.owner.is_some() {
            let is_same_user = from.header.owner_name() == record.header.owner_name();
            let (replaces, is_login) =
                (is_same_user.then_some(from.handle), moving.rotation.is_login);
            moving.listed =
                store.list_new(moving.to, &record.header, replaces, is_login, call).await?;
            if moving.listed.is_none() {
                return store.end_unlisted(from, call).await.map(|()| false);
            }
        }
        let earlier = moving.rotation.copy.as_ref();
        moving.rotation.copy = Some(store.put_new(moving.to, record, earlier, call).await?);
        Ok(true)
    }

    /// After a failure, erases what may be under the new id, and picks another for the next commit.
    pub(super) async fn give_up_new_id(&mut self, error: Error) -> Error {
        let (store, owner) = (self.store.clone(), self.owner().map(str::to_owned));
        if let Some(rotation) = &mut self.rotation
            && let Ok(fresh) = store.config().id_format.generate()
        {
            let handle = Handle::of(&std::mem::replace(&mut rotation.id, fresh));
            rotation.copy = None;
            match error {
                Error::IdTaken | Error::TooManySessions(_) => {}
                // The request has waited long enough.
                _ if error.is_outage() => {
                    tokio::spawn(async move { store.abandon(handle, owner).await });
                }
                _ => store.abandon(handle, owner).await,
            }
        }
        error
    }
}

impl Store {
    /// Stores a session under an id that no visitor has yet, in place of an `earlier` attempt.
    pub(super) async fn put_new(
        &self,
        handle: Handle,
        record: &Record,
        earlier: Option<&Stored>,
        call: Call<'_>,
    ) -> Result<Stored> {
        let expiry = call.config.timing().expiry(record.header.creation);
        let new = self.encode(&handle, record, expiry.into())?;
        let Some(earlier) = earlier else {
            return self.insert(&handle, &new, call).await?.ok_or(Error::IdTaken);
        };
        match self.swap(&handle, earlier, &new, call).await? {
            Swap::Done(stored) => Ok(stored),
            // Only a revocation could have found it.
            Swap::Lost(_) => Err(Error::Ended),
        }
    }

    /// Erases a session whose id no visitor will learn, under a deadline of its own. Without an idle
    /// timeout it would stay for ever.
    async fn abandon(&self, handle: Handle, owner: Option<String>) {
        let call = self.call();
        if let Err(error) = resend(call, |call| self.remove(&handle, None, call)).await {
            self.report("delete", &error);
        }
        if let Some(owner) = owner {
            self.unlist(&owner, &[handle], call).await;
        }
    }
}
