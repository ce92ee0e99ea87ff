//! Writing a scanned session again: in the current form, or into another store.

use super::inner::Store;
use super::lookup::Lookup;
use super::records::{Swap, has_expired};
use super::stored_session::StoredSession;
use crate::admission::Backoff;
use crate::backend::Expiry;
use crate::error::Result;

impl Store {
    /// Writes a session of this store again in the current layout, key and dictionary, and answers
    /// whether it had to. Its expiry stays, and it is safe beside requests.
    pub async fn upgrade(&self, session: &StoredSession) -> Result<bool> {
        let (call, key) = (self.call(), session.info().handle);
        if let Some(id) = &session.unmoved {
            // It is read again, since the scan's copy may be older than any tombstone.
            let found = self.find(id, &key, call).await?;
            if let Lookup::Live(loaded) = found
                && loaded.is_unmoved()
            {
                self.import(id, &loaded, call).await?;
            }
            return self.forget_previous(id, call).await.map(|()| true);
        }
        let (mut stored, mut backoff) = (Some(session.loaded.stored.clone()), Backoff::default());
        while let Lookup::Live(loaded) = self.decode(&key, stored)?
            && self.is_outdated(&loaded)
        {
            let new = self.encode(&key, &loaded.record, Expiry::Unchanged)?;
            if let Swap::Done(_) = self.swap(&key, &loaded.stored, &new, call).await? {
                return Ok(true);
            }
            backoff.pause(call.deadline).await?;
            stored = self.fetch(&key, call).await?;
        }
        Ok(false)
    }

    /// Stores a session of another store under the same cookie, with its expiry and its owner, and
    /// answers whether it did. It replaces an earlier copy, but never one that a request has
    /// written or ended here since. This store's codec needs the session's dictionary.
    pub async fn copy_in(&self, session: &StoredSession) -> Result<bool> {
        let (call, key, expires_at) =
            (self.call(), session.info().handle, session.info().expires_at);
        let mut record = session.loaded.record.clone();
        record.attributes = call.codec().attributes_from_bytes(record.attributes.to_bytes())?;
        (record.header.is_imported, record.header.is_copy) = (true, true);
        let earlier = match self.decode(&key, self.fetch(&key, call).await?)? {
            _ if has_expired(expires_at, call) => return Ok(false),
            Lookup::Live(earlier) if earlier.record.header.is_copy => Some(earlier.stored),
            Lookup::Ended(None) => None,
            Lookup::Live(_) | Lookup::Ended(Some(_)) => return Ok(false),
        };
        self.list_new(key, &record.header, None, false, call).await?;
        let Some(earlier) = earlier else {
            let new = self.encode(&key, &record, expires_at.into())?;
            return Ok(self.insert(&key, &new, call).await?.is_some());
        };
        // A request here may have touched the earlier copy.
        let later =
            expires_at.map(|ours| earlier.expires_at.map_or(ours, |theirs| ours.max(theirs)));
        let new = self.encode(&key, &record, later.into())?;
        Ok(matches!(self.swap(&key, &earlier, &new, call).await?, Swap::Done(_)))
    }
}
