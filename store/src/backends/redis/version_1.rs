//! The first release's sessions: a string under the prefix and the packed id.

use std::sync::Arc;

use sesspack::SessionId;

use super::keys;
use super::node::Lane;
use super::request::{Work, read_string, send, string_and_expiry};
use super::routes::Routes;
use crate::backend::{Call, LARGE, Page, PreviousSession, PreviousStore, async_trait};
use crate::error::Result;
use crate::record::version_1;

#[derive(Clone)]
pub(super) struct Version1(pub(super) Arc<Routes>);

impl Version1 {
    fn key(&self, id: &SessionId) -> Vec<u8> {
        [self.0.url().prefix.as_bytes(), id.as_bytes()].concat()
    }
}

#[async_trait]
impl PreviousStore for Version1 {
    async fn read(&self, id: &SessionId, call: Call<'_>) -> Result<Option<PreviousSession>> {
        for max_bytes in [LARGE, call.config.max_record_bytes()] {
            let lane = Lane::for_bytes(max_bytes - 1);
            let frames =
                read_string(&self.0, &self.key(id), max_bytes, lane, call.deadline).await?;
            let Some((value, expires_at)) = string_and_expiry(frames)? else { return Ok(None) };
            if value.len() < max_bytes {
                let parts = version_1::read_string(value.into(), call.codec())?;
                return Ok(parts.map(|(creation, attributes)| PreviousSession {
                    creation,
                    attributes,
                    expires_at,
                }));
            }
        }
        Err(call.over_the_limit())
    }

    async fn delete(&self, id: &SessionId, call: Call<'_>) -> Result<()> {
        let key = self.key(id);
        // No new session is ever stored under such a key, so this is as harmless as a read.
        send(&self.0, &key, Work::Read(&[&[b"DEL", &key]]), Lane::Main, call.deadline)
            .await
            .map(drop)
    }

    async fn scan(&self, cursor: Option<&[u8]>, call: Call<'_>) -> Result<Page<SessionId>> {
        keys::scan(&self.0, cursor, |rest| call.codec().id_from_bytes(rest).ok()).await
    }
}
