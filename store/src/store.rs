//! The policy above every back end: deadlines, order, memory, lifetimes and corrupt records.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use sesspack::{Category, Creation, Patch, SessionId};
use tokio::time::Instant;

use crate::backend::{Backend, Call, Found, Lease, Loaded, Memory, Record, Update};
use crate::config::{Config, has_ended};
use crate::error::{Error, Result};
use crate::flow::{Budget, LARGE, Turns, finish, until};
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
    config: Config,
    tombstone: Option<Duration>,
    budget: Arc<Budget>,
    shared: Arc<Shared>,
}

struct Shared {
    backend: Box<dyn Backend>,
    turns: Turns,
    counters: Counters,
}

/// An [`Update`] that owns its parts, so that it can outlive a cancelled request.
pub(crate) struct Changes {
    pub(crate) patch: Patch,
    pub(crate) creation: Option<Creation>,
    pub(crate) base: Option<Arc<Lease>>,
}

impl Changes {
    fn as_update(&self) -> Update<'_> {
        Update { patch: &self.patch, creation: self.creation, base: self.base.as_deref() }
    }

    fn len(&self) -> usize {
        self.patch.as_bytes().len()
    }
}

impl Store {
    /// Opens the back end that `url` names, and checks that it answers.
    ///
    /// | URL | Feature |
    /// |---|---|
    /// | `memory`, `memory?max_bytes=268435456` | |
    /// | `redis://[user:password@]host[:port][,host...][/db][?prefix=s:]`, a server or a cluster | `redis` |
    /// | `redis+sentinel://[user:password@]host[:port][,host...]/name[/db]` | `redis` |
    /// | `rediss://...`, `rediss+sentinel://...` | `redis-tls` |
    /// | `mongodb://...`, `mongodb+srv://...` | `mongodb` |
    pub async fn connect(url: &str, config: Config) -> Result<Self> {
        config.new_creation().map_err(|error| Error::Config(error.to_string()))?;
        if config.deadline.is_zero() || config.idle_timeout == Some(Duration::ZERO) {
            return Err(Error::Config("the deadline and the idle timeout cannot be zero".into()));
        }
        let url = url.trim();
        match url.split([':', '+', '?']).next().unwrap_or_default() {
            "memory" => Ok(Self::new(Memory::from_url(url)?, config)),
            #[cfg(feature = "redis")]
            "redis" | "rediss" | "valkey" | "valkeys" => {
                Ok(Self::new(crate::redis::Redis::connect(url, &config).await?, config))
            }
            #[cfg(feature = "mongodb")]
            "mongodb" => Ok(Self::new(crate::mongo::Mongo::connect(url, &config).await?, config)),
            _ => Err(Error::Config(
                "the URL must be `memory`, `redis://...` (with the cargo feature `redis`) or \
                 `mongodb://...` (with the feature `mongodb`)"
                    .into(),
            )),
        }
    }

    /// A store in this process's memory, of at most 256 MiB.
    pub fn memory(config: Config) -> Self {
        Self::new(Memory::default(), config)
    }

    /// A store over any back end.
    pub fn new(backend: impl Backend, config: Config) -> Self {
        let (turns, counters) = Default::default();
        Self::over(Arc::new(Shared { backend: Box::new(backend), turns, counters }), config, None)
    }

    fn over(shared: Arc<Shared>, config: Config, tombstone: Option<Duration>) -> Self {
        let budget = Arc::new(Budget::new(config.bytes_in_flight, config.large_slots));
        Self(Arc::new(Inner { config, tombstone, budget, shared }))
    }

    /// The same sessions, connections and counts under other settings.
    pub fn with_config(&self, config: Config) -> Self {
        Self::over(Arc::clone(&self.0.shared), config, self.0.tombstone)
    }

    /// The same store, except that a logout or a rotation blocks the old id for `duration`.
    ///
    /// This is for moving sessions in from another store with [`Session::commit_as`]: a slow request
    /// then cannot bring one in again after its logout.
    pub fn with_tombstones(&self, duration: Duration) -> Self {
        let Inner { config, budget, shared, .. } = &*self.0;
        Self(Arc::new(Inner {
            config: config.clone(),
            tombstone: Some(duration.min(Duration::from_secs(u32::MAX.into()))),
            budget: Arc::clone(budget),
            shared: Arc::clone(shared),
        }))
    }

    /// The settings.
    pub fn config(&self) -> &Config {
        &self.0.config
    }

    /// What the store has done so far.
    pub fn stats(&self) -> Stats {
        self.counters().read()
    }

    /// An empty session. It is stored, and gets its id, at its first commit.
    pub fn new_session(&self) -> Result<Session> {
        let config = self.config();
        let (creation, attributes) = (config.new_creation()?, config.codec.attributes());
        Ok(Session::unsaved(self.clone(), Record { creation, attributes }))
    }

    /// The session with this id, with its expiry slid. `None` if it is unknown, ended or corrupt.
    pub async fn load(&self, id: &SessionId) -> Result<Option<Session>> {
        let counters = self.counters();
        counters.loads.add(1);
        let found = match self.fetch(id).await {
            Err(Error::Codec(error)) if error.category() == Category::Corrupt => {
                self.report_corrupt(&error);
                None
            }
            other => other.inspect_err(|error| self.report("load", error))?,
        };
        let Some(loaded) = found.filter(|loaded| !has_ended(loaded.record.creation)) else {
            counters.misses.add(1);
            return Ok(None);
        };
        counters.bytes_read.add(loaded.record.attributes.encoded_len());
        if loaded.touched { &counters.touches } else { &counters.skipped_touches }.add(1);
        Ok(Some(Session::loaded(self.clone(), id.clone(), loaded)))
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

    /// Ends a session, and answers whether it was live. Waits for a replica if there is one.
    pub async fn delete(&self, id: &SessionId) -> Result<bool> {
        let (store, id) = (self.clone(), id.clone());
        finish(async move {
            let call = store.call();
            let delete = store.backend().delete(&id, None, call);
            let deleted = store.write("delete", &id, 0, call, delete).await?;
            store.counters().deletes.add(deleted.into());
            Ok(deleted)
        })
        .await
    }

    /// Logs, counts and deletes a session with a corrupt value, so that its visitor starts afresh.
    ///
    /// A load checks a record's framing, and a value is checked when it is read. [`Session::get`]
    /// calls this; code that reads [`Session::attributes`] itself should too.
    pub async fn discard_corrupt(&self, id: &SessionId, error: &sesspack::Error) {
        self.report_corrupt(error);
        // A failure has been logged, and the visitor's next request tries again.
        let _ = self.delete(id).await;
    }

    pub(crate) async fn create(&self, id: SessionId, record: Record) -> Result<Option<Lease>> {
        let store = self.clone();
        finish(async move {
            let (call, bytes) = (store.call(), record.attributes.encoded_len());
            let create = store.backend().create(&id, &record, call);
            let lease = store.write("create", &id, bytes, call, create).await?;
            Ok(lease.inspect(|_| store.count_write(bytes)))
        })
        .await
    }

    pub(crate) async fn patch(&self, id: SessionId, changes: Changes) -> Result<bool> {
        let store = self.clone();
        finish(async move {
            let call = store.call();
            let patch = store.backend().patch(&id, changes.as_update(), call);
            let is_live = store.write("patch", &id, changes.len(), call, patch).await?;
            if is_live {
                store.count_write(changes.len());
            }
            Ok(is_live)
        })
        .await
    }

    /// `bytes` is the size of the whole session, which a rotation copies.
    pub(crate) async fn rotate(
        &self,
        old: SessionId,
        new: SessionId,
        changes: Changes,
        bytes: usize,
    ) -> Result<Option<Lease>> {
        let store = self.clone();
        finish(async move {
            let call = store.call();
            let rotate = store.backend().rotate(&old, &new, changes.as_update(), call);
            let lease = store.write("rotate", &old, bytes, call, rotate).await?;
            Ok(lease.inspect(|_| store.count_write(bytes)))
        })
        .await
    }

    /// A session's size is unknown until it is read, so a load reserves the most that a small one
    /// takes. A large one gives that back before it queues for a slot.
    async fn fetch(&self, id: &SessionId) -> Result<Option<Loaded>> {
        let call = self.call();
        let mut max_bytes = LARGE;
        loop {
            let _share = self.0.budget.reserve(max_bytes - 1, call.deadline).await?;
            let found = until(call.deadline + GRACE, self.backend().load(id, max_bytes, call));
            match found.await.ok_or(Error::NO_ANSWER)?? {
                Found::Nothing => return Ok(None),
                Found::Session(loaded) => return Ok(Some(loaded)),
                Found::Large(bytes) => max_bytes = bytes.max(max_bytes).saturating_add(LARGE),
            }
        }
    }

    /// Runs `operation` in the session's turn, within the budget and the deadline.
    async fn write<T>(
        &self,
        name: &'static str,
        id: &SessionId,
        bytes: usize,
        call: Call<'_>,
        operation: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let attempt = async {
            let _turn = self.0.shared.turns.take(id, call.deadline).await?;
            let _share = self.0.budget.reserve(bytes, call.deadline).await?;
            if Instant::now() >= call.deadline {
                return Err(Error::Busy("the deadline passed before the write's turn"));
            }
            until(call.deadline + GRACE, operation).await.ok_or_else(Error::unanswered_write)?
        };
        attempt.await.inspect_err(|error| self.report(name, error))
    }

    fn call(&self) -> Call<'_> {
        let Inner { config, tombstone, .. } = &*self.0;
        let deadline = Instant::now() + config.time_allowed();
        Call { config, deadline, tombstone: *tombstone, counters: self.counters() }
    }

    fn backend(&self) -> &dyn Backend {
        &*self.0.shared.backend
    }

    fn counters(&self) -> &Counters {
        &self.0.shared.counters
    }

    fn count_write(&self, bytes: usize) {
        self.counters().writes.add(1);
        self.counters().bytes_written.add(bytes);
    }

    fn report(&self, operation: &'static str, error: &Error) {
        let counters = self.counters();
        match error {
            Error::Busy(_) => counters.refusals.add(1),
            Error::Unavailable(_) => counters.failures.add(1),
            Error::OutcomeUnknown(_) => counters.unknown_outcomes.add(1),
            Error::Conflict => return tracing::debug!(operation, "a required attribute changed"),
            _ => {}
        }
        tracing::warn!(operation, %error, "a session operation failed");
    }

    fn report_corrupt(&self, error: &sesspack::Error) {
        self.counters().corrupt_records.add(1);
        tracing::error!(%error, "a stored session is corrupt; its visitor gets a new one");
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store")
            .field("backend", &self.backend())
            .field("config", self.config())
            .finish_non_exhaustive()
    }
}
