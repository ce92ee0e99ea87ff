//! The store's settings, and the expiry rule that follows from them.

use std::time::{Duration, SystemTime};

use sesspack::{Codec, Creation, IdFormat};

/// How a [`Store`](crate::Store) treats its sessions, whatever the back end.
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
#[non_exhaustive]
pub struct Config {
    /// How long a new session may go unused: 30 minutes by default. `None` is for ever.
    pub idle_timeout: Option<Duration>,
    /// How long a new session may live, however busy it is. `None`, the default, is for ever.
    pub lifetime: Option<Duration>,
    /// The least time between two writes that only slide a session's expiry, and so the most that
    /// it may end late: a minute by default, and never more than a tenth of its idle timeout.
    pub touch_interval: Duration,
    /// How long one operation may take, waits included: 5 seconds by default, and at most an hour.
    pub deadline: Duration,
    /// The limits and dictionaries.
    pub codec: Codec,
    /// The form of new ids: by default 128 random bits as 22 characters.
    pub id_format: IdFormat,
    /// The most session bytes on their way to and from the back end: 256 MiB by default. Half is
    /// kept for sessions under 64 KiB, and a load counts as 64 KiB until its size is known.
    pub bytes_in_flight: usize,
    /// How many sessions of 64 KiB or more may be on their way at once: 4 by default.
    pub large_slots: usize,
    /// Tells a chosen 30 minutes from the default, which a framework's own default replaces.
    #[cfg_attr(not(any(feature = "actix-session", feature = "tower-sessions")), allow(dead_code))]
    pub(crate) sets_idle_timeout: bool,
}

impl Config {
    /// The defaults.
    pub fn new() -> Self {
        Self {
            idle_timeout: Some(Duration::from_mins(30)),
            lifetime: None,
            touch_interval: Duration::from_mins(1),
            deadline: Duration::from_secs(5),
            codec: Codec::new(),
            id_format: IdFormat::TOWER_SESSIONS,
            bytes_in_flight: 256 << 20,
            large_slots: 4,
            sets_idle_timeout: false,
        }
    }

    /// Sets [`idle_timeout`](Self::idle_timeout).
    pub fn with_idle_timeout(self, idle_timeout: Option<Duration>) -> Self {
        Self { idle_timeout, sets_idle_timeout: true, ..self }
    }

    /// Sets [`lifetime`](Self::lifetime).
    pub fn with_lifetime(self, lifetime: Option<Duration>) -> Self {
        Self { lifetime, ..self }
    }

    /// Sets [`touch_interval`](Self::touch_interval).
    pub fn with_touch_interval(self, touch_interval: Duration) -> Self {
        Self { touch_interval, ..self }
    }

    /// Sets [`deadline`](Self::deadline).
    pub fn with_deadline(self, deadline: Duration) -> Self {
        Self { deadline, ..self }
    }

    /// Sets [`codec`](Self::codec).
    pub fn with_codec(self, codec: Codec) -> Self {
        Self { codec, ..self }
    }

    /// Sets [`id_format`](Self::id_format).
    pub fn with_id_format(self, id_format: IdFormat) -> Self {
        Self { id_format, ..self }
    }

    /// Sets [`bytes_in_flight`](Self::bytes_in_flight).
    pub fn with_bytes_in_flight(self, bytes_in_flight: usize) -> Self {
        Self { bytes_in_flight, ..self }
    }

    /// Sets [`large_slots`](Self::large_slots).
    pub fn with_large_slots(self, large_slots: usize) -> Self {
        Self { large_slots, ..self }
    }

    /// The touch interval of a session with this idle timeout.
    pub fn touch_interval_for(&self, idle_timeout: Duration) -> Duration {
        self.touch_interval.min(idle_timeout / 10)
    }

    /// When a session that is created or touched at `now` expires. `None` is never.
    pub fn expiry(&self, creation: Creation, now: SystemTime) -> Option<SystemTime> {
        let idle = creation.idle_timeout().map(|idle| now + idle + self.touch_interval_for(idle));
        idle.into_iter().chain(end_of_life(creation)).min()
    }

    /// The expiry to write if a session that is used at `now` would otherwise end early.
    pub fn touch(
        &self,
        creation: Creation,
        expiry: SystemTime,
        now: SystemTime,
    ) -> Option<SystemTime> {
        let is_due = expiry < now + creation.idle_timeout()?;
        is_due.then(|| self.expiry(creation, now))?.filter(|&later| later > expiry)
    }

    pub(crate) fn new_creation(&self) -> sesspack::Result<Creation> {
        Creation::new(SystemTime::now(), self.idle_timeout)?.with_lifetime(self.lifetime)
    }

    pub(crate) fn time_allowed(&self) -> Duration {
        self.deadline.min(Duration::from_hours(1))
    }
}

impl Default for Config {
    fn default() -> Self {
        Self::new()
    }
}

fn end_of_life(creation: Creation) -> Option<SystemTime> {
    Some(creation.created_at() + creation.lifetime()?)
}

/// Whether the session's absolute lifetime has passed.
pub(crate) fn has_ended(creation: Creation) -> bool {
    creation.lifetime() == Some(Duration::ZERO)
        || end_of_life(creation).is_some_and(|end| end <= SystemTime::now())
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: SystemTime = SystemTime::UNIX_EPOCH;

    fn at(seconds: u64) -> SystemTime {
        START + Duration::from_secs(seconds)
    }

    fn half_an_hour() -> Creation {
        Creation::new(START, Some(Duration::from_mins(30))).unwrap()
    }

    #[test]
    fn a_touch_is_due_once_an_interval() {
        let (config, creation) = (Config::new(), half_an_hour());
        assert_eq!(config.expiry(creation, START), Some(at(1860)));
        assert_eq!(config.touch(creation, at(1860), at(60)), None);
        assert_eq!(config.touch(creation, at(1860), at(61)), Some(at(1921)));
    }

    #[test]
    fn the_lifetime_caps_a_touch_and_then_ends_touches() {
        let config = Config::new();
        let creation = half_an_hour().with_lifetime(Some(Duration::from_secs(2000))).unwrap();
        assert_eq!(config.touch(creation, at(1860), at(500)), Some(at(2000)));
        assert_eq!(config.touch(creation, at(2000), at(900)), None);
    }

    #[test]
    fn without_an_idle_timeout_the_lifetime_is_the_expiry() {
        let never = Creation::new(START, None).unwrap();
        let dated = never.with_lifetime(Some(Duration::from_secs(9))).unwrap();
        assert_eq!(Config::new().expiry(never, at(5)), None);
        assert_eq!(Config::new().expiry(dated, at(5)), Some(at(9)));
    }
}
