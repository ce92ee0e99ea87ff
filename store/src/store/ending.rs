//! Ending sessions: logouts and revocations.

use std::time::SystemTime;

use sesspack::SessionId;
use tokio::time::Instant;

use super::inner::Store;
use super::lookup::Lookup;
use super::records::{NewRecord, resend};
use super::session::{Saved, Session};
use crate::backend::{Call, Expiry, Replication, Stored, Version};
use crate::error::{Error, Result};
use crate::events::EventKind;
use crate::record::timing::LONGEST_COOKIE;
use crate::record::{Handle, Header, Kind, Reason, Tombstone, is_imported};
use crate::task::finish;

/// A session that is to be ended.
pub(super) struct Target {
    pub(super) handle: Handle,
    id: Option<SessionId>,
    /// An error if the record cannot be read, which does not stop it from being ended.
    pub(super) owner: Result<Option<String>>,
    is_imported: bool,
    expires_at: Option<SystemTime>,
}

impl Target {
    pub(super) fn of(saved: &Saved) -> Self {
        Self {
            handle: saved.handle,
            id: Some(saved.id.clone()),
            owner: Ok(saved.header.owner_name().map(str::to_owned)),
            is_imported: saved.header.is_imported,
            expires_at: saved.stored.expires_at,
        }
    }

    /// A session that only a previous store has.
    pub(super) fn unmoved(id: &SessionId) -> Self {
        let (handle, id) = (Handle::of(id), Some(id.clone()));
        Self {
            handle,
            id,
            owner: Ok(None),
            is_imported: true,
            expires_at: Some(SystemTime::UNIX_EPOCH),
        }
    }

    fn known_owner(&self) -> Option<&str> {
        self.owner.as_ref().ok()?.as_deref()
    }
}

/// An imported session's tombstone lasts as long as the session would have, since its source may
/// offer it again until then, but no longer than any cookie does.
pub(super) fn tombstone_expiry(
    is_imported: bool,
    expires_at: Option<SystemTime>,
    call: Call<'_>,
) -> Expiry {
    let (shortest, longest) = (call.now() + Tombstone::LIFE, call.now() + LONGEST_COOKIE);
    Expiry::At(if is_imported {
        expires_at.unwrap_or(longest).clamp(shortest, longest)
    } else {
        shortest
    })
}

/// Takes a key for as long as a session that expires at `expires_at` could be imported again.
pub(super) fn tombstone_against_imports(
    expires_at: Option<SystemTime>,
    call: Call<'_>,
) -> NewRecord {
    let tombstone = Tombstone { at: call.now(), reason: Reason::Ended };
    NewRecord::tombstone(tombstone, tombstone_expiry(true, expires_at, call))
}

impl Session {
    /// Logs out, and answers whether the session was live. If another request has rotated the id
    /// meanwhile, this ends the new id. This value becomes a new, empty session.
    pub async fn delete(&mut self) -> Result<bool> {
        let (session, start) = (self.clone(), Instant::now());
        let ended =
            finish(async move { session.log_out(session.store.call_from(start)).await }).await;
        let was_live = self.store.observe("delete", self.store.call_from(start), ended)?;
        *self = self.store.new_session()?;
        Ok(was_live)
    }

    pub(super) async fn log_out(&self, call: Call<'_>) -> Result<bool> {
        let Some(saved) = &self.saved else { return Ok(false) };
        let (target, kind) = (Target::of(saved), EventKind::LoggedOut);
        let was_live = self.store.end_wherever(target, kind, |_| Ok(true), call).await?;
        if !was_live && saved.may_have_missed_tombstone(call.now()) {
            return Err(Error::Superseded);
        }
        Ok(was_live)
    }
}

impl Store {
    /// Ends the session that has this id now, and answers whether there was one. Waits for a replica
    /// if there is one.
    ///
    /// An id that has been rotated away ends nothing. To log out, use [`Session::delete`].
    pub async fn delete(&self, id: &SessionId) -> Result<bool> {
        let (store, id) = (self.clone(), id.clone());
        finish(async move {
            let call = store.call();
            store.observe("delete", call, store.delete_id(&id, call).await)
        })
        .await
    }

    /// Ends the session with this handle, whoever owns it, and answers whether there was one. If it
    /// has had a new id in the last five minutes, this ends that one.
    ///
    /// A session in the first release's layout has no record under its handle until it is
    /// [upgraded](Self::upgrade).
    pub async fn revoke(&self, handle: Handle) -> Result<bool> {
        let call = self.call();
        self.observe(
            "revoke",
            call,
            self.revoke_if(handle, EventKind::Revoked, |_| Ok(true), call).await,
        )
    }

    /// Logs, counts and deletes a session with a corrupt value, so that its visitor starts afresh.
    pub(crate) async fn discard_corrupt(&self, id: &SessionId, error: sesspack::Error) {
        self.report_corrupt(Handle::of(id), &Error::Codec(error));
        // A failure has been logged, and the visitor's next request tries again.
        let _ = self.delete(id).await;
    }

    async fn delete_id(&self, id: &SessionId, call: Call<'_>) -> Result<bool> {
        let handle = Handle::of(id);
        let target = match self.find(id, &handle, call).await {
            Ok(Lookup::Ended(_)) => return Ok(false),
            Ok(Lookup::Live(loaded)) => {
                Target::of(&Saved::new(id.clone(), handle, &loaded, call.now()))
            }
            Err(error) if error.is_outage() => return Err(error),
            // It cannot be read, so it may be in any store.
            Err(_) => Target::unmoved(id),
        };
        self.end(&target, EventKind::LoggedOut, call).await
    }

    pub(super) async fn revoke_if(
        &self,
        handle: Handle,
        kind: EventKind,
        should_end: impl Fn(&mut Target) -> Result<bool>,
        call: Call<'_>,
    ) -> Result<bool> {
        let Some(target) = self.locate(handle, call).await? else { return Ok(false) };
        self.end_wherever(target, kind, should_end, call).await
    }

    /// Follows the session through each rotation that gets in first.
    async fn end_wherever(
        &self,
        mut target: Target,
        kind: EventKind,
        should_end: impl Fn(&mut Target) -> Result<bool>,
        call: Call<'_>,
    ) -> Result<bool> {
        while should_end(&mut target)? {
            if self.end(&target, kind, call).await? {
                return Ok(true);
            }
            let Some(moved) = self.locate(target.handle, call).await? else { break };
            target = moved;
        }
        Ok(false)
    }

    /// The session that has this handle, or had it before its last rotations.
    pub(super) async fn locate(
        &self,
        mut handle: Handle,
        call: Call<'_>,
    ) -> Result<Option<Target>> {
        while Instant::now() < call.deadline {
            let Some(Stored { record, version, expires_at, .. }) =
                self.fetch(&handle, call).await?
            else {
                return Ok(None);
            };
            match Kind::of(&record) {
                Ok(Kind::UserList) => return Ok(None),
                Ok(Kind::Tombstone) => {
                    match Tombstone::read(&record).ok().and_then(|it| it.successor()) {
                        Some(successor) => handle = successor,
                        None => return Ok(None),
                    }
                }
                // A damaged tombstone, which no delete would remove.
                _ if version == Version::TOMBSTONE => return Ok(None),
                Ok(Kind::Session) | Err(_) => {
                    let is_imported = is_imported(&record);
                    let header = Header::read(record, &handle, call.config.keys.as_ref());
                    let owner = header.map(|(header, _)| header.owner_name().map(str::to_owned));
                    return Ok(Some(Target { handle, id: None, owner, is_imported, expires_at }));
                }
            }
        }
        Err(Error::NO_ANSWER)
    }

    /// Ends the session if it is still under its handle, and answers whether it was.
    pub(super) async fn end(
        &self,
        target: &Target,
        kind: EventKind,
        call: Call<'_>,
    ) -> Result<bool> {
        // A fault in a previous store must not spare our copy.
        let forgotten = match target.id.as_ref().filter(|_| target.is_imported) {
            Some(id) => self.forget_previous(id, call).await,
            None => Ok(()),
        };
        let mut was_live = self.delete_for_good(target.handle, call).await?;
        if target.is_imported {
            was_live |= self.bar_imports(target, call).await?;
        }
        if was_live {
            call.counters.deletes.add(1);
            self.wake_watchers(target.handle);
            call.config.announce(kind, target.handle, None, target.known_owner());
            // A revocation of many sessions edits the list once.
            if let Some(owner) = target.known_owner().filter(|_| kind == EventKind::LoggedOut) {
                self.unlist(owner, &[target.handle], call).await;
            }
        }
        forgotten.map(|()| was_live)
    }

    /// A session that its owner's list has lost could not be revoked, so it may not go on.
    pub(super) async fn end_unlisted(&self, saved: &Saved, call: Call<'_>) -> Result<()> {
        if self.end(&Target::of(saved), EventKind::Revoked, call).await? {
            tracing::warn!(handle = %saved.handle, "a session is missing from its owner's list, so it has ended");
        }
        Ok(())
    }

    /// Leaves a tombstone, so that a slow import cannot bring the session back. Answers whether one
    /// had got in first, and was deleted.
    async fn bar_imports(&self, target: &Target, call: Call<'_>) -> Result<bool> {
        let new = tombstone_against_imports(target.expires_at, call);
        let mut has_deleted = false;
        loop {
            match self.insert(&target.handle, &new, call).await {
                Ok(None) if self.delete_for_good(target.handle, call).await? => has_deleted = true,
                // A full server has no room for an import either.
                Ok(_) | Err(Error::Busy(_)) => return Ok(has_deleted),
                Err(error) => return Err(error),
            }
        }
    }

    /// Deletes anything but a tombstone, and keeps at it in the background until that is safe from
    /// a failover. Answers whether there was something.
    pub(super) async fn delete_for_good(&self, handle: Handle, call: Call<'_>) -> Result<bool> {
        let (deleted, was_resent) =
            match resend(call, |call| self.remove(&handle, None, call)).await {
                Err(error @ Error::OutcomeUnknown(_)) => {
                    self.keep_unconfirmed(handle, false, None);
                    return Err(error);
                }
                answer => answer?,
            };
        // The first attempt is the likeliest reason that the second found nothing.
        let was_deleted =
            deleted.was_deleted || (was_resent && self.fetch(&handle, call).await?.is_none());
        let receipt = deleted.receipt;
        if receipt.replication == Replication::Behind {
            call.counters.unconfirmed_deletes.add(1);
            tracing::warn!(%handle, "no replica has confirmed a logout, so it will be sent again");
        }
        if receipt.replication != Replication::Confirmed {
            self.keep_unconfirmed(handle, was_deleted, receipt.connection);
        }
        Ok(was_deleted)
    }
}
