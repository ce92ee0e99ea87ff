//! The time by which sessions expire.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// The system's clock, which a test can move forward. Clones share one setting.
///
/// It works on every back end, because the store checks each expiry itself.
///
/// ```
/// use std::time::Duration;
/// use sesspack_store::{Clock, Config, Store};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> sesspack_store::Result<()> {
/// let clock = Clock::new();
/// let store = Store::memory(Config::new().with_clock(clock.clone()))?;
/// let mut session = store.new_session()?;
/// session.insert("cart", &["tea"])?;
/// let _created = session.commit().await?;
///
/// clock.advance(Duration::from_hours(1));
/// assert!(store.load(session.id().unwrap()).await?.is_none());
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Clock {
    micros_ahead: Arc<AtomicU64>,
}

impl Clock {
    /// A clock that reads the same as the system's.
    pub fn new() -> Self {
        Self::default()
    }

    /// The time now.
    pub fn now(&self) -> SystemTime {
        SystemTime::now() + Duration::from_micros(self.micros_ahead.load(Ordering::Relaxed))
    }

    /// Moves the clock forward. It goes on running from there.
    pub fn advance(&self, by: Duration) {
        self.micros_ahead.fetch_add(by.as_micros() as u64, Ordering::Relaxed);
    }
}

/// Milliseconds since 1970, rounded up so that no session ends early.
pub(crate) fn to_millis(time: SystemTime) -> u64 {
    let since = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    since.as_secs() * 1000 + u64::from(since.subsec_nanos().div_ceil(1_000_000))
}

pub(crate) fn from_millis(millis: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_millis(millis)
}
