//! Moving in a session that a cookie held.

use std::time::SystemTime;

use sesspack::SessionId;

use super::ending::tombstone_against_imports;
use super::inner::Store;
use crate::backend::Call;
use crate::error::Result;
use crate::record::{Handle, Record};

impl Store {
    /// Stores a cookie's session under the `id` that stands for that cookie, unless it has been stored
    /// before. Nothing can delete a copy of the cookie, so a tombstone says so until the cookie expires.
    pub(crate) async fn import_cookie_once(
        &self,
        id: &SessionId,
        record: Record,
        expires_at: Option<SystemTime>,
    ) -> Result<()> {
        let (call, key) = (self.call(), Handle::of_moved_cookie(id));
        let imported = async {
            if self.fetch(&key, call).await?.is_none() {
                self.put_imported(Handle::of(id), record, expires_at, call).await?;
                self.insert(&key, &tombstone_against_imports(expires_at, call), call).await?;
            }
            Ok(())
        };
        self.observe("import", call, imported.await)
    }

    /// Stores the session of a cookie that other visitors may have too, and answers its new id.
    pub(crate) async fn import_cookie(
        &self,
        record: Record,
        expires_at: Option<SystemTime>,
    ) -> Result<SessionId> {
        let (call, id) = (self.call(), SessionId::generate()?);
        let imported = self.put_imported(Handle::of(&id), record, expires_at, call).await;
        self.observe("import", call, imported.map(|()| id))
    }

    /// The session of a cookie that has no expiry starts a full idle timeout.
    async fn put_imported(
        &self,
        handle: Handle,
        mut record: Record,
        expires_at: Option<SystemTime>,
        call: Call<'_>,
    ) -> Result<()> {
        if self.fetch(&handle, call).await?.is_none() {
            record.header.is_imported = true;
            let expiry = expires_at.or(call.config.timing().expiry(record.header.creation));
            self.list_new(handle, &record.header, None, false, call).await?;
            let new = self.encode(&handle, &record, expiry.into())?;
            call.counters.imports.add(self.insert(&handle, &new, call).await?.is_some().into());
        }
        Ok(())
    }
}
