//! Loading a session.

use sesspack::SessionId;

use super::inner::Store;
use super::lookup::Lookup;
use super::session::{Saved, Session};
use crate::backend::{Call, Stored};
use crate::error::{Error, Result};
use crate::record::Handle;

impl Store {
    /// An empty session. It is stored, and gets its id, at its first commit.
    pub fn new_session(&self) -> Result<Session> {
        Ok(Session::new(self.clone(), self.config().new_record()?, None))
    }

    /// The session with this id, with its expiry slid. `None` if it is unknown, ended or corrupt.
    pub async fn load(&self, id: &SessionId) -> Result<Option<Session>> {
        self.open(id, true).await
    }

    /// Like [`load`](Self::load), but it leaves the expiry alone, so that polling keeps no session alive.
    pub async fn peek(&self, id: &SessionId) -> Result<Option<Session>> {
        self.open(id, false).await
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

    /// A session is large, so the usual path holds none across an `await`, and moves it seldom.
    async fn open(&self, id: &SessionId, slides: bool) -> Result<Option<Session>> {
        let (call, handle) = (self.call(), Handle::of(id));
        let seen_at = call.now();
        call.counters.loads.add(1);
        let touch = {
            // The expiry is judged as of the start, which saves reading the clock again.
            let is_live = |stored: &Stored| stored.expires_at.is_none_or(|end| seen_at < end);
            let found = match self.read(&handle, call).await.map(|found| found.filter(is_live)) {
                Ok(None) if self.has_previous_stores() => {
                    Box::pin(self.find_in_previous(id, &handle, call)).await
                }
                Ok(stored) => self.decode(&handle, stored),
                Err(error) => Err(error),
            };
            let Ok(Lookup::Live(loaded)) = found else {
                return self.note_miss(handle, found.err(), call).map(|()| None);
            };
            self.observe("load", call, Ok(()))?;
            call.counters.bytes_read.add(loaded.record.attributes.encoded_len());
            let saved = Saved::new(id.clone(), handle, &loaded, seen_at);
            let mut session = Session::new(self.clone(), loaded.record, Some(saved));
            if !slides || !session.is_touch_due() {
                call.counters.skipped_touches.add(slides.into());
                return Ok(Some(session));
            }
            Box::pin(async move { session.touch().await.then_some(session) })
        };
        Ok(touch.await)
    }

    /// A corrupt record counts as none, and any other error stands.
    fn note_miss(&self, handle: Handle, error: Option<Error>, call: Call<'_>) -> Result<()> {
        let outcome = match error {
            Some(error) if error.is_corrupt() => {
                self.report_corrupt(handle, &error);
                Ok(())
            }
            error => error.map_or(Ok(()), Err),
        };
        self.observe("load", call, outcome).inspect(|()| call.counters.misses.add(1))
    }
}
