//! The two ways in which a framework lets a session end.

use std::time::{Duration, SystemTime};

use crate::{Config, Result, Session};

/// Frameworks take any duration and any date, and people write the largest to mean "never".
const LONGEST: Duration = Duration::from_hours(24 * 365 * 100);

/// The idle timeout that the application set on the store, or else the `framework`'s own.
pub(super) fn default_timeout(config: &Config, framework: time::Duration) -> time::Duration {
    config.idle_timeout.map_or(framework, |chosen| {
        time::Duration::ZERO + chosen.map_or(LONGEST, |timeout| timeout.min(LONGEST))
    })
}

/// When a session ends.
#[derive(Clone, Copy, Debug)]
pub(super) enum Lifespan {
    /// This long after its last request.
    Idle(Duration),
    /// At this time, however busy it is.
    Until(SystemTime),
}

impl Lifespan {
    /// Ends `timeout` after the last request, or at once if that is not positive.
    pub(super) fn idle(timeout: time::Duration) -> Self {
        if timeout.is_positive() {
            Self::Idle(timeout.unsigned_abs().min(LONGEST))
        } else {
            Self::from_now(timeout)
        }
    }

    /// Ends when `remaining` has passed.
    pub(super) fn from_now(remaining: time::Duration) -> Self {
        Self::Until(if remaining.is_positive() {
            SystemTime::now() + remaining.unsigned_abs().min(LONGEST)
        } else {
            SystemTime::UNIX_EPOCH
        })
    }

    pub(super) fn is_over(self) -> bool {
        matches!(self, Self::Until(end) if end <= SystemTime::now())
    }

    pub(super) fn apply_to(self, session: &mut Session) -> Result<()> {
        let (idle_timeout, end) = match self {
            Self::Idle(timeout) => (Some(timeout), None),
            Self::Until(end) => (None, Some(end)),
        };
        session.set_idle_timeout(idle_timeout)?;
        session.set_expires_at(end)
    }

    /// The Max-Age of a cookie sent now. Reads renew a cookie only when they touch the session, so
    /// it gets the same slack as the stored deadline, and never ends early.
    pub(super) fn cookie_age(self, config: &Config) -> time::Duration {
        let age = match self {
            Self::Idle(timeout) => timeout + config.touch_interval_for(timeout),
            Self::Until(end) => end.duration_since(SystemTime::now()).unwrap_or_default(),
        };
        time::Duration::seconds(age.as_secs_f64().ceil() as i64)
    }
}
