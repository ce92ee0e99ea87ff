//! The store's settings.

use std::time::{Duration, SystemTime};

use sesspack::{Codec, Creation, IdFormat};

use crate::error::{Error, Result};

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

    pub(crate) fn check(&self) -> Result<()> {
        let refuse = |reason: &dyn ToString| Error::Config(reason.to_string());
        if [self.idle_timeout.flatten(), self.lifetime].contains(&Some(Duration::ZERO)) {
            return Err(refuse(&"an idle timeout or a lifetime cannot be zero: `None` is never"));
        }
        // An operation that outlasted a tombstone could miss it.
        if self.deadline.is_zero() || self.deadline > Duration::from_mins(1) {
            return Err(refuse(&"the deadline must be above zero, and at most a minute"));
        }
        if self.bytes_in_flight == 0 {
            return Err(refuse(&"the limit on bytes in flight cannot be zero"));
        }
        self.new_creation().map_err(|error| refuse(&error))?;
        let id = self.id_format.generate().map_err(|error| refuse(&error))?;
        self.codec.id_from_bytes(id.as_bytes()).map(drop).map_err(|error| refuse(&error))
    }

    pub(crate) fn new_creation(&self) -> sesspack::Result<Creation> {
        let idle_timeout = self.idle_timeout.unwrap_or(Some(Duration::from_mins(30)));
        Creation::new(SystemTime::now(), idle_timeout)?.with_lifetime(self.lifetime)
    }

    /// The touch interval of a session with this idle timeout.
    pub(crate) fn touch_interval_for(&self, idle_timeout: Duration) -> Duration {
        self.touch_interval.min(idle_timeout / 10)
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}
