//! The store itself: opening one, and what its clones share.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use tokio::sync::watch;
use tokio::task::JoinHandle;
use tokio::time::Instant;

use crate::admission::{BytesInFlight, WriteLocks};
use crate::backend::{Backend, Call, PreviousStore, Version};
use crate::backends;
use crate::backends::memory::Memory;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::record::Handle;
use crate::stats::{Counters, Stats, record_latency};
use crate::task::until;

/// Sessions in one back end. Clones share its connections and limits.
///
/// ```
/// use sesspack_store::{Config, Outcome, Store};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> sesspack_store::Result<()> {
/// let store = Store::connect("memory", Config::new()).await?;
///
/// let mut session = store.new_session()?;
/// session.insert("user", &7)?;
/// assert_eq!(session.commit().await?, Outcome::Created);
/// let cookie = session.id().map(ToString::to_string);
///
/// let session = store.load_or_new(cookie.as_deref()).await?;
/// assert_eq!(session.get("user")?, Some(7));
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Store {
    pub(super) inner: Arc<Inner>,
    /// The store that the application used before. Only one layer's clone has it.
    pub(super) previous: Option<Arc<dyn PreviousStore>>,
}

pub(super) struct Inner {
    pub(super) backend: Arc<dyn Backend>,
    pub(super) config: Config,
    pub(super) bytes_in_flight: BytesInFlight,
    pub(super) write_locks: WriteLocks,
    pub(super) counters: Counters,
    pub(super) unconfirmed: Mutex<Background<VecDeque<UnconfirmedDelete>>>,
    pub(super) watched: Mutex<Background<HashMap<Handle, Watched>>>,
    next_version: AtomicU64,
}

/// Work for a task that runs only while there is some.
#[derive(Default)]
pub(super) struct Background<T> {
    pub(super) work: T,
    pub(super) task: Option<JoinHandle<()>>,
}

/// A delete that a failover or a restart could still undo.
#[derive(Clone, Copy)]
pub(super) struct UnconfirmedDelete {
    pub(super) handle: Handle,
    /// It ended a session, so a rotation that is found later can only be that of a revived one.
    pub(super) ended_session: bool,
    /// `None` if it must be sent again.
    pub(super) connection: Option<u64>,
    pub(super) since: Instant,
}

/// A session that tasks are waiting on. Dropping this wakes them.
pub(super) struct Watched {
    pub(super) waiters: watch::Sender<()>,
    pub(super) expires_at: Option<SystemTime>,
}

impl<T> Background<T> {
    /// Also starts it again if the runtime that it ran on has shut down.
    pub(super) fn ensure_task<F: Future<Output = ()> + Send + 'static>(
        &mut self,
        start: impl FnOnce() -> F,
    ) {
        if self.task.as_ref().is_none_or(JoinHandle::is_finished) {
            self.task = Some(tokio::spawn(start()));
        }
    }
}

impl Store {
    /// Opens the back end that `url` names, and checks that it answers.
    ///
    /// | URL | Feature |
    /// |---|---|
    /// | `memory`, `memory?max_bytes=268435456` | |
    /// | `sqlite://PATH` | `sqlite` |
    /// | `postgres://...` | `postgres` |
    /// | `redis://[user:password@]host[:port][,host...][/db][?prefix=s:]`, a server or a cluster | `redis` |
    /// | `redis+sentinel://[user:password@]host[:port][,host...]/name[/db]` | `redis` |
    /// | `unix:///path`, `redis+unix:///path` | `redis` |
    /// | `rediss://...`, `rediss+sentinel://...` | `redis-tls` |
    /// | `mongodb://...`, `mongodb+srv://...` | `mongodb` |
    pub async fn connect(url: &str, config: Config) -> Result<Self> {
        config.check()?;
        Self::over(backends::connect(url).await?, config)
    }

    /// A store in this process's memory, of at most 256 MiB. Fails if a setting is wrong.
    pub fn memory(config: Config) -> Result<Self> {
        Self::new(Memory::default(), config)
    }

    /// A store over any back end. Fails if a setting is wrong.
    pub fn new(backend: impl Backend, config: Config) -> Result<Self> {
        config.check()?;
        Self::over(Arc::new(backend), config)
    }

    /// What the store has done so far.
    pub fn stats(&self) -> Stats {
        self.inner.counters.read()
    }

    /// Fails unless every server that holds sessions answers within the deadline. It is meant for a
    /// readiness probe, and writes nothing.
    pub async fn check_health(&self) -> Result<()> {
        let call = self.call();
        let answer = until(call.deadline, self.inner.backend.check_health(call)).await;
        answer.ok_or(Error::NO_ANSWER)?
    }

    /// Another store of the same sessions, as a node with other settings would open.
    #[cfg(feature = "conformance")]
    pub(crate) fn with_config(&self, config: Config) -> Result<Self> {
        Self::over(Arc::clone(&self.inner.backend), config)
    }

    #[cfg(feature = "conformance")]
    pub(crate) fn backend(&self) -> &dyn Backend {
        &*self.inner.backend
    }

    #[cfg(any(feature = "actix-session", feature = "tower-sessions"))]
    pub(crate) fn with_previous(self, previous: Arc<dyn PreviousStore>) -> Self {
        Self { previous: Some(previous), ..self }
    }

    pub(crate) fn config(&self) -> &Config {
        &self.inner.config
    }

    pub(crate) fn call(&self) -> Call<'_> {
        self.call_from(Instant::now())
    }

    pub(super) fn call_from(&self, start: Instant) -> Call<'_> {
        let Inner { config, counters, .. } = &*self.inner;
        Call { config, deadline: start + config.deadline, counters }
    }

    pub(super) fn new_version(&self) -> Version {
        Version(self.inner.next_version.fetch_add(1, Ordering::Relaxed))
    }

    /// Counts and logs how a public call ended.
    pub(super) fn observe<T>(
        &self,
        operation: &'static str,
        call: Call<'_>,
        result: Result<T>,
    ) -> Result<T> {
        record_latency(operation, call.deadline - call.config.deadline);
        result.inspect_err(|error| self.report(operation, error))
    }

    #[cold]
    pub(super) fn report(&self, operation: &'static str, error: &Error) {
        let counters = &self.inner.counters;
        match error {
            Error::Busy(_) => counters.refusals.add(1),
            Error::Unavailable(_) => counters.failures.add(1),
            Error::OutcomeUnknown(_) => counters.unknown_outcomes.add(1),
            _ if error.status() < 500 => {
                return tracing::debug!(operation, %error, "a session operation was refused");
            }
            _ => {}
        }
        tracing::warn!(operation, %error, "a session operation failed");
    }

    pub(super) fn report_corrupt(&self, handle: Handle, error: &Error) {
        self.inner.counters.corrupt_records.add(1);
        tracing::error!(%handle, %error, "a stored record is corrupt, and counts as absent");
    }

    fn over(backend: Arc<dyn Backend>, config: Config) -> Result<Self> {
        // Counting from a random start keeps each store's versions apart from the others', and from
        // that of a tombstone.
        let random = getrandom::u64().map_err(|error| Error::Config(error.to_string()))?;
        let inner = Inner {
            backend,
            bytes_in_flight: BytesInFlight::new(config.bytes_in_flight),
            config,
            write_locks: WriteLocks::default(),
            counters: Counters::default(),
            unconfirmed: Mutex::default(),
            watched: Mutex::default(),
            next_version: AtomicU64::new(random / 2 + 1),
        };
        Ok(Self { inner: Arc::new(inner), previous: None })
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Store")
            .field("backend", &self.inner.backend)
            .field("config", self.config())
            .finish_non_exhaustive()
    }
}
