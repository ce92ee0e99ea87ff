//! Moving a session to a new id, and what that means for requests that still hold the old one.
//!
//! The old id keeps a tombstone that names the new one. Only a logout follows it, and only from a
//! request that loaded the session before the move. Whoever planted the old id in the visitor's
//! browser can thus neither read nor write the session that the visitor has logged in to.

use sesspack::SessionId;
use tokio::time::Instant;

use super::{Changes, Sighting, Store};
use crate::backend::{Call, Ending, Found, Lease, Record};
use crate::error::{Error, Result};
use crate::flow::{LARGE, finish};

/// A move to a new id, with changes that the old id never shows.
pub(crate) struct Rotation {
    pub(crate) to: SessionId,
    pub(crate) changes: Changes,
    /// What the new id is to hold, if nothing may carry over. The changes' requirements still apply.
    pub(crate) replacement: Option<Record>,
    /// The size of the whole session.
    pub(crate) bytes: usize,
}

impl Store {
    /// `None`, and nothing left behind, if the session is not live.
    pub(crate) async fn rotate(&self, seen: Sighting, rotation: Rotation) -> Result<Option<Lease>> {
        let store = self.clone();
        finish(async move {
            let call = store.call();
            let moving = store.copy_and_end(&seen.id, &rotation, call);
            let lease = store.write("rotate", &seen.id, rotation.bytes, call, moving).await?;
            match lease {
                Some(_) => store.count_write(rotation.bytes),
                None => store.confirm_ended(&seen, call).await?,
            }
            Ok(lease)
        })
        .await
    }

    /// Ends the original only if it is unchanged, so the two ids may be on different servers.
    async fn copy_and_end(
        &self,
        old: &SessionId,
        Rotation { to, changes, replacement, .. }: &Rotation,
        call: Call<'_>,
    ) -> Result<Option<Lease>> {
        let backend = &self.0.backend;
        // A small session must not travel with the large ones.
        let mut max_bytes = LARGE;
        while Instant::now() < call.deadline {
            let original = match backend.load(old, max_bytes, call).await? {
                Found::Nothing | Found::Moved(_) => return Ok(None),
                Found::Session(original) => original,
                Found::Large(_) => {
                    max_bytes = usize::MAX;
                    continue;
                }
            };
            let merged = changes.as_update().apply(original.record.clone())?;
            let copy = replacement.as_ref().unwrap_or(&merged);
            let lease = backend.create(to, copy, call).await?.ok_or(Error::IdTaken)?;
            let ending = Ending::Move { original: &original, successor: to };
            let abandon = |_: &Error| self.abandon(to.clone());
            if backend.delete(old, ending, call).await.inspect_err(abandon)? {
                return Ok(Some(lease));
            }
            backend.delete(to, Ending::Erase, call).await.inspect_err(abandon)?;
        }
        Err(Error::Busy("the session kept changing while its id was rotated"))
    }

    /// Erases a copy whose id no visitor will learn, under a deadline of its own. Without an idle
    /// timeout it would stay for ever.
    fn abandon(&self, copy: SessionId) {
        let store = self.clone();
        tokio::spawn(async move { store.delete(&copy).await });
    }

    /// Where a session went that is no longer under the id where it was seen. `None` if it ended.
    pub(super) async fn successor(
        &self,
        seen: &Sighting,
        call: Call<'_>,
    ) -> Result<Option<SessionId>> {
        match self.fetch(&seen.id, call).await.inspect_err(|error| self.report("load", error))? {
            Found::Moved(successor) => Ok(Some(successor)),
            // A tombstone may have come and gone.
            _ if seen.at.elapsed() >= Ending::TOMBSTONE_LIFE => Err(Error::Superseded),
            _ => Ok(None),
        }
    }

    /// A write may be dropped quietly only if its session has ended, which would have erased it too.
    pub(crate) async fn confirm_ended(&self, seen: &Sighting, call: Call<'_>) -> Result<()> {
        self.successor(seen, call).await?.map_or(Ok(()), |_| Err(Error::Superseded))
    }
}
