//! The store's settings.

use std::sync::Arc;
use std::time::Duration;

use sesspack::{Codec, Creation, IdFormat};

use crate::clock::Clock;
use crate::error::{Error, Result};
use crate::events::{Event, EventKind, Listener};
use crate::record::timing::Timing;
use crate::record::{Handle, Header, KeyRing, MAX_OVERHEAD, Record};

/// The most sessions that one user may have, which bounds what a login costs.
pub(crate) const MAX_SESSIONS_PER_USER: usize = 10_000;

/// What a login does when its user already has the most sessions allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum WhenFull {
    /// It ends the user's least recently used session.
    EndLeastRecentlyUsed,
    /// It fails with [`Error::TooManySessions`].
    RefuseLogin,
}

/// How a [`Store`](crate::Store) treats its sessions, whatever the back end. Opening a store checks
/// the settings.
///
/// ```
/// use std::time::Duration;
/// use sesspack_store::Config;
///
/// let config = Config::new()
///     .with_idle_timeout(Some(Duration::from_hours(2)))
///     .with_lifetime(Some(Duration::from_hours(12)));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct Config {
    /// `None` until the application chooses, because each framework has a default of its own.
    pub(crate) idle_timeout: Option<Option<Duration>>,
    pub(crate) lifetime: Option<Duration>,
    pub(crate) touch_interval: Duration,
    pub(crate) deadline: Duration,
    pub(crate) codec: Codec,
    pub(crate) id_format: IdFormat,
    pub(crate) bytes_in_flight: usize,
    pub(crate) keys: Option<KeyRing>,
    pub(crate) is_sealed_only: bool,
    pub(crate) sessions_per_user: Option<(usize, WhenFull)>,
    pub(crate) clock: Clock,
    listener: Option<Listener>,
}

impl Config {
    /// The defaults.
    pub fn new() -> Self {
        Self {
            idle_timeout: None,
            lifetime: None,
            touch_interval: Duration::from_mins(1),
            deadline: Duration::from_secs(5),
            codec: Codec::new(),
            id_format: IdFormat::TOWER_SESSIONS,
            bytes_in_flight: 256 << 20,
            keys: None,
            is_sealed_only: false,
            sessions_per_user: None,
            clock: Clock::new(),
            listener: None,
        }
    }

    /// Sets how long a new session may go unused. `None` is for ever. The default is 30 minutes, or
    /// under an adapter its framework's default.
    pub fn with_idle_timeout(self, idle_timeout: Option<Duration>) -> Self {
        Self { idle_timeout: Some(idle_timeout), ..self }
    }

    /// Sets how long a new session may live, however busy it is. `None`, the default, is for ever.
    pub fn with_lifetime(self, lifetime: Option<Duration>) -> Self {
        Self { lifetime, ..self }
    }

    /// Sets the least time between two writes that only slide a session's expiry, and so the most
    /// that it may end late: a minute by default, and never more than a tenth of its idle timeout.
    pub fn with_touch_interval(self, touch_interval: Duration) -> Self {
        Self { touch_interval, ..self }
    }

    /// Sets how long one operation may take, waits included: 5 seconds by default, and at most a
    /// minute.
    pub fn with_deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// Sets the limits and dictionaries.
    pub fn with_codec(self, codec: Codec) -> Self {
        Self { codec, ..self }
    }

    /// Sets the form of new ids: by default 128 random bits as 22 characters. The tower-sessions
    /// adapter always uses that one.
    pub fn with_id_format(self, id_format: IdFormat) -> Self {
        Self { id_format, ..self }
    }

    /// Sets the most session bytes on their way to and from the back end: 256 MiB by default. Half
    /// is kept for sessions under 64 KiB, and a load counts as 64 KiB until its size is known.
    pub fn with_bytes_in_flight(self, bytes_in_flight: usize) -> Self {
        Self { bytes_in_flight, ..self }
    }

    /// Encrypts and authenticates each record that is written from now on. Records that are not
    /// sealed yet still open, and are sealed when they are next written or touched.
    pub fn with_keys(self, keys: KeyRing) -> Self {
        Self { keys: Some(keys), ..self }
    }

    /// Sets whether a record that is not sealed counts as corrupt. Turn it on once all are sealed,
    /// so that someone who can write to the database cannot make up a session.
    pub fn with_sealed_only(self, is_sealed_only: bool) -> Self {
        Self { is_sealed_only, ..self }
    }

    /// Limits how many sessions one user may have, from 1 to 10,000. Without it, a login past
    /// 10,000 ends the least recently used tenth.
    pub fn with_sessions_per_user(self, most: usize, when_full: WhenFull) -> Self {
        Self { sessions_per_user: Some((most, when_full)), ..self }
    }

    /// Calls `listener` after each [`Event`]. It runs inside the request, so it should be quick.
    pub fn with_events(self, listener: impl Fn(Event<'_>) + Send + Sync + 'static) -> Self {
        Self { listener: Some(Listener(Arc::new(listener))), ..self }
    }

    /// Sets the clock by which sessions expire, so that a test can move it.
    pub fn with_clock(self, clock: Clock) -> Self {
        Self { clock, ..self }
    }

    pub(crate) fn check(&self) -> Result<()> {
        let refuse = |reason: &dyn ToString| Error::Config(reason.to_string());
        check_timeouts(self.idle_timeout.flatten(), self.lifetime).map_err(|it| refuse(&it))?;
        // An operation that outlasted a tombstone could miss it.
        if self.deadline.is_zero() || self.deadline > Duration::from_mins(1) {
            return Err(refuse(&"the deadline must be above zero, and at most a minute"));
        }
        if self.bytes_in_flight == 0 {
            return Err(refuse(&"the limit on bytes in flight cannot be zero"));
        }
        if self.is_sealed_only && self.keys.is_none() {
            return Err(refuse(&"`with_sealed_only` needs keys"));
        }
        let allowed = 1..=MAX_SESSIONS_PER_USER;
        if self.sessions_per_user.is_some_and(|(most, _)| !allowed.contains(&most)) {
            return Err(refuse(&"the limit on a user's sessions must be from 1 to 10,000"));
        }
        self.new_creation().map_err(|error| refuse(&error))?;
        let id = self.id_format.generate().map_err(|error| refuse(&error))?;
        self.codec.id_from_bytes(id.as_bytes()).map(drop).map_err(|error| refuse(&error))
    }

    pub(crate) fn new_creation(&self) -> sesspack::Result<Creation> {
        let idle_timeout = self.idle_timeout.unwrap_or(Some(Duration::from_mins(30)));
        Creation::new(self.clock.now(), idle_timeout)?.with_lifetime(self.lifetime)
    }

    pub(crate) fn new_record(&self) -> Result<Record> {
        let header = Header::new(self.new_creation()?);
        Ok(Record { header, attributes: self.codec.attributes() })
    }

    pub(crate) fn timing(&self) -> Timing {
        Timing { now: self.clock.now(), touch_interval: self.touch_interval }
    }

    /// No record that the codec's limits allow has this many bytes.
    pub(crate) fn max_record_bytes(&self) -> usize {
        self.codec.limits().encoded_bytes + MAX_OVERHEAD + 1
    }

    pub(crate) fn announce(
        &self,
        kind: EventKind,
        handle: Handle,
        previous: Option<Handle>,
        owner: Option<&str>,
    ) {
        if let Some(Listener(listener)) = &self.listener {
            listener(Event { kind, handle, previous, owner });
        }
    }
}

pub(crate) fn check_timeouts(
    idle_timeout: Option<Duration>,
    lifetime: Option<Duration>,
) -> Result<()> {
    match [idle_timeout, lifetime].contains(&Some(Duration::ZERO)) {
        true => Err(Error::Usage("an idle timeout or a lifetime cannot be zero: `None` is never")),
        false => Ok(()),
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}
