//! Writes. Each runs in its session's turn, and to its end even if the request is cancelled.

use std::sync::Arc;

use sesspack::{Creation, Patch, SessionId};
use tokio::time::Instant;

use super::{GRACE, Inner, Store};
use crate::backend::{Call, Ending, Lease, Record, Update};
use crate::error::{Error, Result};
use crate::flow::{finish, until};

/// That a session was live under `id`, no earlier than `at`.
#[derive(Clone)]
pub(crate) struct Sighting {
    pub(crate) id: SessionId,
    pub(crate) at: Instant,
}

/// An [`Update`] that owns its parts, so that it can outlive a cancelled request.
pub(crate) struct Changes {
    pub(crate) patch: Patch,
    pub(crate) creation: Option<Creation>,
    pub(crate) base: Option<Arc<Lease>>,
}

impl Changes {
    pub(super) fn as_update(&self) -> Update<'_> {
        Update { patch: &self.patch, creation: self.creation, base: self.base.as_deref() }
    }
}

impl Store {
    /// `None` if the id is taken.
    pub(crate) async fn create(&self, id: SessionId, record: Record) -> Result<Option<Lease>> {
        let store = self.clone();
        finish(async move {
            let (call, bytes) = (store.call(), record.attributes.encoded_len());
            let create = store.0.backend.create(&id, &record, call);
            let lease = store.write("create", &id, bytes, call, create).await?;
            Ok(lease.inspect(|_| store.count_write(bytes)))
        })
        .await
    }

    /// Answers whether the session was live.
    pub(crate) async fn patch(&self, seen: Sighting, changes: Changes) -> Result<bool> {
        let store = self.clone();
        finish(async move {
            let (call, bytes) = (store.call(), changes.patch.as_bytes().len());
            let patch = store.0.backend.patch(&seen.id, changes.as_update(), call);
            let is_live = store.write("patch", &seen.id, bytes, call, patch).await?;
            match is_live {
                true => store.count_write(bytes),
                false => Box::pin(store.confirm_ended(&seen, call)).await?,
            }
            Ok(is_live)
        })
        .await
    }

    /// Ends whatever session has this id, and answers whether there was one.
    pub(crate) async fn end(&self, id: SessionId, ending: Ending<'static>) -> Result<bool> {
        let store = self.clone();
        finish(async move { store.end_now(&id, ending, store.call()).await }).await
    }

    /// Ends the session that was seen, whichever id it has by now. Answers whether it was live.
    pub(crate) async fn log_out(
        &self,
        mut seen: Sighting,
        ending: Ending<'static>,
    ) -> Result<bool> {
        let store = self.clone();
        finish(async move {
            let call = store.call();
            while !store.end_now(&seen.id, ending, call).await? {
                let Some(successor) = store.successor(&seen, call).await? else { return Ok(false) };
                seen.id = successor;
            }
            Ok(true)
        })
        .await
    }

    async fn end_now(&self, id: &SessionId, ending: Ending<'_>, call: Call<'_>) -> Result<bool> {
        let delete = self.0.backend.delete(id, ending, call);
        let was_live = self.write("delete", id, 0, call, delete).await?;
        self.0.counters.deletes.add(was_live.into());
        Ok(was_live)
    }

    /// Runs `operation` in the session's turn, within the budget and the deadline.
    pub(super) async fn write<T>(
        &self,
        name: &'static str,
        id: &SessionId,
        bytes: usize,
        call: Call<'_>,
        operation: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let Inner { backend, budget, turns, .. } = &*self.0;
        let attempt = async {
            let _turn = turns.take(id, call.deadline).await?;
            let _share = budget.reserve(bytes, backend.shard(id), call.deadline).await?;
            if Instant::now() >= call.deadline {
                return Err(Error::Busy("the deadline passed before the write's turn"));
            }
            until(call.deadline + GRACE, operation).await.ok_or_else(Error::unanswered_write)?
        };
        attempt.await.inspect_err(|error| self.report(name, error))
    }

    pub(super) fn count_write(&self, bytes: usize) {
        self.0.counters.writes.add(1);
        self.0.counters.bytes_written.add(bytes);
    }
}
