//! When a session ends, and when a read must put that off.

use std::time::{Duration, SystemTime};

use sesspack::Creation;

use crate::backend::Call;

impl Call<'_> {
    /// When a session that is created or touched at `now` expires. `None` is never.
    pub fn expiry(&self, creation: Creation, now: SystemTime) -> Option<SystemTime> {
        let Some(idle) = creation.idle_timeout() else {
            return creation.expires_at(creation.access_at(now));
        };
        // A read until then writes nothing, and must still be followed by a whole timeout.
        let last_use = now + self.config.touch_interval_for(idle);
        let to_the_second = creation.expires_at(creation.access_at(last_use))?;
        Some(to_the_second.min(last_use + idle))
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
}

/// Whether the session is over even though it is in use.
pub(crate) fn has_ended(creation: Creation) -> bool {
    // A creation time rounds up, so it can be ahead of the clock.
    creation.lifetime().is_some_and(|lifetime| {
        let now = SystemTime::now();
        lifetime == Duration::ZERO || creation.is_expired(creation.access_at(now), now)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Config, Store};

    const START: SystemTime = SystemTime::UNIX_EPOCH;

    fn at(seconds: u64) -> SystemTime {
        START + Duration::from_secs(seconds)
    }

    fn half_an_hour() -> Creation {
        Creation::new(START, Some(Duration::from_mins(30))).unwrap()
    }

    #[test]
    fn a_touch_is_due_once_an_interval() {
        let (store, creation) = (Store::memory(Config::new()).unwrap(), half_an_hour());
        assert_eq!(store.call().expiry(creation, START), Some(at(1860)));
        assert_eq!(store.call().touch(creation, at(1860), at(60)), None);
        assert_eq!(store.call().touch(creation, at(1860), at(61)), Some(at(1921)));
    }

    #[test]
    fn the_lifetime_caps_a_touch_and_then_ends_touches() {
        let store = Store::memory(Config::new()).unwrap();
        let creation = half_an_hour().with_lifetime(Some(Duration::from_secs(2000))).unwrap();
        assert_eq!(store.call().touch(creation, at(1860), at(500)), Some(at(2000)));
        assert_eq!(store.call().touch(creation, at(2000), at(900)), None);
    }

    #[test]
    fn without_an_idle_timeout_the_lifetime_is_the_expiry() {
        let store = Store::memory(Config::new()).unwrap();
        let never = Creation::new(START, None).unwrap();
        let dated = never.with_lifetime(Some(Duration::from_secs(9))).unwrap();
        assert_eq!(store.call().expiry(never, at(5)), None);
        assert_eq!(store.call().expiry(dated, at(5)), Some(at(9)));
    }
}
