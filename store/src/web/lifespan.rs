//! The ways in which an adapter's framework lets a session end.

use std::time::{Duration, SystemTime};

use crate::config::Config;
use crate::error::Result;
use crate::record::Header;

/// Frameworks take any duration and any date, and people write the largest to mean "never".
pub(crate) const LONGEST: Duration = Duration::from_hours(24 * 365 * 100);

/// When a session ends. The store's lifetime caps each of these.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(not(all(feature = "tower-sessions", feature = "actix-session")), allow(dead_code))]
pub(crate) enum Lifespan {
    /// This long after its last request.
    Idle(Duration),
    /// This long after its last change.
    SinceChange(Duration),
    /// At this time, however busy it is.
    Until(SystemTime),
}

impl Lifespan {
    pub(crate) fn apply_to(self, header: &mut Header, config: &Config) -> Result<()> {
        let now = config.clock.now();
        let (idle_timeout, end) = match self {
            Self::Idle(Duration::ZERO) | Self::SinceChange(Duration::ZERO) => {
                (None, Some(SystemTime::UNIX_EPOCH))
            }
            Self::Idle(timeout) => (Some(timeout.min(LONGEST)), None),
            Self::SinceChange(timeout) => (None, Some(now + timeout.min(LONGEST))),
            Self::Until(end) => (None, Some(end.min(header.creation.created_at() + LONGEST))),
        };
        header.creation = header.creation.with_idle_timeout(idle_timeout)?;
        header.end_at(end, config.lifetime)
    }
}
