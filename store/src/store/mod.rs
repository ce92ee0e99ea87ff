//! The policy above every back end: deadlines, order, memory, lifetimes and corrupt records.

mod open;
mod rotation;
mod writes;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use sesspack::{Category, SessionId};
use tokio::time::Instant;

pub(crate) use self::rotation::Rotation;
pub(crate) use self::writes::{Changes, Sighting};
use crate::backend::{Backend, Call, Ending, Found, Record};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::expiry::has_ended;
use crate::flow::{Budget, LARGE, Turns, until};
use crate::session::Session;
use crate::stats::{Counters, Stats};

/// Time for a back end to report its own timeout, since it knows whether a write went out.
const GRACE: Duration = Duration::from_millis(50);

/// Sessions in one back end. Clones share its connections and limits.
///
/// ```
/// use sesspack_store::{Config, Store};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> sesspack_store::Result<()> {
/// let store = Store::connect("memory", Config::new()).await?;
///
/// let mut session = store.new_session()?;
/// session.insert("user", &7)?;
/// session.commit().await?;
/// let cookie = session.id().map(ToString::to_string);
///
/// let session = store.load_or_new(cookie.as_deref()).await?;
/// assert_eq!(session.get("user")?, Some(7));
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Store(Arc<Inner>);

struct Inner {
    backend: Arc<dyn Backend>,
    config: Config,
    budget: Budget,
    turns: Turns,
    counters: Counters,
}

impl Store {
    /// What the store has done so far.
    pub fn stats(&self) -> Stats {
        self.0.counters.read()
    }

    /// An empty session. It is stored, and gets its id, at its first commit.
    pub fn new_session(&self) -> Result<Session> {
        let config = self.config();
        let (creation, attributes) = (config.new_creation()?, config.codec.attributes());
        Ok(Session::unsaved(self.clone(), Record { creation, attributes }))
    }

    /// The session with this id, with its expiry slid. `None` if it is unknown, ended or corrupt.
    pub async fn load(&self, id: &SessionId) -> Result<Option<Session>> {
        let (counters, at) = (&self.0.counters, Instant::now());
        counters.loads.add(1);
        let found = match self.fetch(id, self.call_from(at)).await {
            Err(Error::Codec(error)) if error.category() == Category::Corrupt => {
                self.report_corrupt(&error);
                Found::Nothing
            }
            other => other.inspect_err(|error| self.report("load", error))?,
        };
        match found {
            Found::Session(loaded) if !has_ended(loaded.record.creation) => {
                counters.bytes_read.add(loaded.record.attributes.encoded_len());
                if loaded.touched { &counters.touches } else { &counters.skipped_touches }.add(1);
                Ok(Some(Session::loaded(self.clone(), Sighting { id: id.clone(), at }, loaded)))
            }
            _ => {
                counters.misses.add(1);
                Ok(None)
            }
        }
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

    /// Ends the session that has this id now, and answers whether there was one. Waits for a replica
    /// if there is one.
    ///
    /// An id that has been rotated away ends nothing. To log out, use [`Session::delete`].
    pub async fn delete(&self, id: &SessionId) -> Result<bool> {
        self.end(id.clone(), Ending::Erase).await
    }

    pub(crate) fn config(&self) -> &Config {
        &self.0.config
    }

    /// Logs, counts and deletes a session with a corrupt value, so that its visitor starts afresh.
    pub(crate) async fn discard_corrupt(&self, id: &SessionId, error: &sesspack::Error) {
        self.report_corrupt(error);
        // A failure has been logged, and the visitor's next request tries again.
        let _ = self.delete(id).await;
    }

    pub(crate) fn call(&self) -> Call<'_> {
        self.call_from(Instant::now())
    }

    fn call_from(&self, start: Instant) -> Call<'_> {
        let Inner { config, counters, .. } = &*self.0;
        Call { config, deadline: start + config.deadline, counters }
    }

    /// A session's size is unknown until it is read, so a load reserves the most that a small one
    /// takes. A large one gives that back before it queues for a slot.
    async fn fetch(&self, id: &SessionId, call: Call<'_>) -> Result<Found> {
        let Inner { backend, budget, .. } = &*self.0;
        let mut max_bytes = LARGE;
        loop {
            let _share = budget.reserve(max_bytes - 1, backend.shard(id), call.deadline).await?;
            let found = until(call.deadline + GRACE, backend.load(id, max_bytes, call));
            match found.await.ok_or(Error::NO_ANSWER)?? {
                Found::Large(bytes) => max_bytes = bytes.max(max_bytes).saturating_add(LARGE),
                found => return Ok(found),
            }
        }
    }

    fn report(&self, operation: &'static str, error: &Error) {
        let counters = &self.0.counters;
        match error {
            Error::Busy(_) => counters.refusals.add(1),
            Error::Unavailable(_) => counters.failures.add(1),
            Error::OutcomeUnknown(_) => counters.unknown_outcomes.add(1),
            Error::Conflict | Error::Superseded => {
                return tracing::debug!(operation, %error, "a session operation lost a race");
            }
            _ => {}
        }
        tracing::warn!(operation, %error, "a session operation failed");
    }

    fn report_corrupt(&self, error: &sesspack::Error) {
        self.0.counters.corrupt_records.add(1);
        tracing::error!(%error, "a stored session is corrupt; its visitor gets a new one");
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store")
            .field("backend", &self.0.backend)
            .field("config", self.config())
            .finish_non_exhaustive()
    }
}
