//! Deleting expired rows in the background.
//!
//! An index on the expiry would be rewritten by every touch, so a sweep walks the whole table instead.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::database::Database;
use crate::backends::batching::background;
use crate::error::Result;
use crate::stats::Counters;

const STEP_PATIENCE: Duration = Duration::from_secs(10);

/// After each step the sweep rests for this many times as long, so a busy database slows it down.
const REST: u32 = 9;

/// Sweeps until it is dropped.
pub(super) struct Sweeper {
    task: JoinHandle<()>,
    uncounted_rows: Arc<AtomicUsize>,
}

impl Sweeper {
    pub(super) fn start(database: Arc<dyn Database>, interval: Duration) -> Result<Self> {
        let uncounted_rows = Arc::new(AtomicUsize::new(0));
        let rows = Arc::clone(&uncounted_rows);
        let task = background::runtime()?.spawn(async move {
            loop {
                if let Err(error) = sweep_table(&database, &rows).await {
                    tracing::warn!(%error, "a sweep for expired sessions failed");
                }
                // Nodes that started together drift apart.
                sleep(interval.saturating_add((interval / 10).mul_f64(fastrand::f64()))).await;
            }
        });
        Ok(Self { task, uncounted_rows })
    }

    /// A back end sees the store's counters only during a call, so it reports then.
    pub(super) fn report(&self, counters: &Counters) {
        if self.uncounted_rows.load(Ordering::Relaxed) > 0 {
            counters.expirations.add(self.uncounted_rows.swap(0, Ordering::Relaxed));
        }
    }
}

impl Drop for Sweeper {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn sweep_table(database: &Arc<dyn Database>, rows: &AtomicUsize) -> Result<()> {
    let mut from = None;
    loop {
        let start = Instant::now();
        let swept = Arc::clone(database).sweep(from, start + STEP_PATIENCE).await?;
        rows.fetch_add(swept.rows as usize, Ordering::Relaxed);
        from = swept.next;
        if from.is_none() {
            return Ok(());
        }
        sleep(start.elapsed() * REST).await;
    }
}
