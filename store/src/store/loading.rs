//! Loading a session.

use sesspack::SessionId;

use super::inner::Store;
use super::lookup::Lookup;
use super::session::{Saved, Session};
use crate::error::Result;
use crate::record::Handle;

impl Store {
    /// An empty session. It is stored, and gets its id, at its first commit.
    pub fn new_session(&self) -> Result<Session> {
        Ok(Session::new(self.clone(), self.config().new_record()?, None))
    }

    /// The session with this id, with its expiry slid. `None` if it is unknown, ended or corrupt.
    pub async fn load(&self, id: &SessionId) -> Result<Option<Session>> {
        let mut found = self.peek(id).await?;
        if let Some(session) = &mut found
            && !session.touch().await
        {
            return Ok(None);
        }
        Ok(found)
    }

    /// Like [`load`](Self::load), but it leaves the expiry alone, so that polling keeps no session alive.
    pub async fn peek(&self, id: &SessionId) -> Result<Option<Session>> {
        let (call, handle) = (self.call(), Handle::of(id));
        let seen_at = call.now();
        call.counters.loads.add(1);
        let found = match self.find(id, &handle, call).await {
            Err(error) if error.is_corrupt() => {
                self.report_corrupt(handle, &error);
                Ok(Lookup::Ended(None))
            }
            found => found,
        };
        let Lookup::Live(loaded) = self.observe("load", call, found)? else {
            call.counters.misses.add(1);
            return Ok(None);
        };
        call.counters.bytes_read.add(loaded.record.attributes.encoded_len());
        let saved = Saved::new(id.clone(), handle, &loaded, seen_at);
        Ok(Some(Session::new(self.clone(), loaded.record, Some(saved))))
    }

    /// The session that a cookie's value names, or else a new one, which never takes the client's id.
    pub async fn load_or_new(&self, cookie: Option<&str>) -> Result<Session> {
        if let Some(id) = cookie.and_then(|text| self.config().codec.parse_id(text).ok())
            && let Some(session) = self.load(&id).await?
        {
            return Ok(session);
        }
        self.new_session()
    }
}
