//! When a session ends, and when a read must put that off.

use std::time::{Duration, SystemTime};

use sesspack::Creation;

use super::session::Header;

/// Back ends keep times to the millisecond, so two that are this close may be the same one.
const ROUNDING: Duration = Duration::from_millis(2);

/// Browsers keep no cookie for longer.
pub(crate) const LONGEST_COOKIE: Duration = Duration::from_hours(400 * 24);

/// The rules of sliding expiry, at one moment.
#[derive(Clone, Copy)]
pub(crate) struct Timing {
    pub(crate) now: SystemTime,
    pub(crate) touch_interval: Duration,
}

/// When the session is over, however busy it is.
pub(crate) fn end_of_life(creation: Creation) -> Option<SystemTime> {
    creation.lifetime().map(|lifetime| creation.created_at() + lifetime)
}

impl Timing {
    /// When a session that is created or touched now expires. `None` is never.
    pub(crate) fn expiry(self, creation: Creation) -> Option<SystemTime> {
        let idle_end = self.idle_span(creation).map(|span| self.now + span);
        idle_end.into_iter().chain(end_of_life(creation)).min()
    }

    /// The expiry to write, if a session that is used now would otherwise end early.
    pub(crate) fn later_expiry(
        self,
        creation: Creation,
        expires_at: Option<SystemTime>,
    ) -> Option<SystemTime> {
        let (expires_at, idle_timeout) = (expires_at?, creation.idle_timeout()?);
        let is_due = expires_at < self.now + idle_timeout;
        is_due.then(|| self.expiry(creation))?.filter(|&later| later > expires_at + ROUNDING)
    }

    pub(crate) fn is_over(self, creation: Creation) -> bool {
        // A creation time rounds up, so it can be ahead of the clock.
        creation.lifetime() == Some(Duration::ZERO)
            || end_of_life(creation).is_some_and(|end| end <= self.now)
    }

    /// When the session was last touched, as far as its expiry and its owner's record show.
    pub(crate) fn last_use(self, header: &Header, expires_at: Option<SystemTime>) -> SystemTime {
        let creation = header.creation;
        let slid_at =
            expires_at.zip(self.idle_span(creation)).and_then(|(end, span)| end.checked_sub(span));
        let recorded = header.owner.as_ref().map_or(creation.created_at(), |owner| owner.used_at);
        // No touch comes this soon, so a smaller gap is only the time that a reply took.
        slid_at.filter(|&at| at > recorded + self.interval(creation) / 2).unwrap_or(recorded)
    }

    /// Whether a touch must note this use in an owned record, because the expiry cannot show it.
    pub(crate) fn must_record_use(self, header: &Header, expires_at: Option<SystemTime>) -> bool {
        header.owner.is_some()
            && self.expiry(header.creation) == end_of_life(header.creation)
            && self.last_use(header, expires_at) + self.interval(header.creation) < self.now
    }

    /// A read within the interval writes nothing, and must still be followed by a whole timeout.
    fn idle_span(self, creation: Creation) -> Option<Duration> {
        Some(creation.idle_timeout()? + self.interval(creation))
    }

    fn interval(self, creation: Creation) -> Duration {
        let longest = creation.idle_timeout().map_or(Duration::from_hours(1), |idle| idle / 10);
        self.touch_interval.min(longest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(seconds: u64) -> SystemTime {
        SystemTime::UNIX_EPOCH + Duration::from_secs(seconds)
    }

    fn timing(seconds: u64) -> Timing {
        Timing { now: at(seconds), touch_interval: Duration::from_mins(1) }
    }

    fn half_an_hour() -> Creation {
        Creation::new(at(0), Some(Duration::from_mins(30))).unwrap()
    }

    #[test]
    fn a_touch_is_due_once_an_interval() {
        assert_eq!(timing(0).expiry(half_an_hour()), Some(at(1860)));
        assert_eq!(timing(60).later_expiry(half_an_hour(), Some(at(1860))), None);
        assert_eq!(timing(61).later_expiry(half_an_hour(), Some(at(1860))), Some(at(1921)));
    }

    #[test]
    fn the_lifetime_caps_a_touch_and_then_ends_touches() {
        let creation = half_an_hour().with_lifetime(Some(Duration::from_secs(2000))).unwrap();
        assert_eq!(timing(500).later_expiry(creation, Some(at(1860))), Some(at(2000)));
        assert_eq!(timing(900).later_expiry(creation, Some(at(2000))), None);
    }

    #[test]
    fn without_an_idle_timeout_the_lifetime_is_the_expiry() {
        let never = Creation::new(at(0), None).unwrap();
        let dated = never.with_lifetime(Some(Duration::from_secs(9))).unwrap();
        assert_eq!(timing(5).expiry(never), None);
        assert_eq!(timing(5).expiry(dated), Some(at(9)));
    }
}
