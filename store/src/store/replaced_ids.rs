//! Keeps a browser's late requests from replacing the cookie that it has just been given.

use sesspack::SessionId;

use super::inner::Store;
use super::records::NewRecord;
use crate::backend::Expiry;
use crate::error::Result;
use crate::record::{Handle, Reason, Tombstone};

impl Store {
    /// Whether the browser that sent this dead id got a new one moments ago.
    pub(crate) async fn was_just_replaced(&self, id: &SessionId) -> Result<bool> {
        let call = self.call();
        let stored = self.fetch(&Handle::of(id), call).await?;
        let tombstone = stored.and_then(|stored| Tombstone::read(&stored.record).ok());
        Ok(tombstone.is_some_and(|tombstone| tombstone.guards_new_cookie(call.now())))
    }

    /// Notes that the browser with this dead id is getting an unrelated session. A failure loses
    /// only that protection.
    pub(crate) async fn mark_replaced(&self, id: &SessionId) {
        let (call, handle) = (self.call(), Handle::of(id));
        let tombstone = Tombstone { at: call.now(), reason: Reason::Replaced };
        let marked = async {
            let brief = NewRecord::tombstone(tombstone, Expiry::At(call.now() + Tombstone::GRACE));
            if self.insert(&handle, &brief, call).await?.is_none()
                && let Some(old) = self.fetch(&handle, call).await?
                && Tombstone::read(&old.record).is_ok_and(|old| old.reason == Reason::Ended)
            {
                let new = NewRecord::tombstone(tombstone, Expiry::Unchanged);
                self.swap(&handle, &old, &new, call).await?;
            }
            Ok(())
        };
        if let Err(error) = marked.await {
            self.report("commit", &error);
        }
    }
}
