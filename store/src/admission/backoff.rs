//! Spreads out the writers of one record that keep getting in each other's way.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::error::{Error, Result};

/// This many lost races are tried again at once.
const FREE_RETRIES: u32 = 2;
const LONGEST_PAUSE: Duration = Duration::from_millis(128);

#[derive(Default)]
pub(crate) struct Backoff {
    losses: u32,
}

impl Backoff {
    /// Notes a lost race, and answers whether it paused, which makes what the caller read stale.
    pub(crate) async fn pause(&mut self, deadline: Instant) -> Result<bool> {
        let left = deadline.saturating_duration_since(Instant::now());
        if left.is_zero() {
            return Err(Error::Busy("other writers kept changing the session"));
        }
        self.losses += 1;
        let Some(doublings) = self.losses.checked_sub(FREE_RETRIES + 1) else { return Ok(false) };
        // A writer that is running out of time tries more often than the newer ones.
        let longest =
            Duration::from_millis(2 << doublings.min(8)).min(LONGEST_PAUSE).min(left / 32);
        sleep(longest.mul_f64(fastrand::f64())).await;
        Ok(true)
    }
}
