//! Waiting for another connection's lock.
//!
//! SQLite's own waits grow to 100 ms, so a process that writes without a break would starve the rest.

use std::time::Duration;

use tokio::time::{Instant, sleep};

use crate::backends::sql::database::nothing_written;
use crate::error::Error;

pub(super) const LOCKED: &str =
    "another writer kept the SQLite file, or the pool, until the deadline";

/// How long to wait before trying a lock again.
pub(super) const PAUSE: Duration = Duration::from_millis(1);

const SQLITE_BUSY: u8 = 5;
const SQLITE_LOCKED: u8 = 6;
pub(super) const SQLITE_FULL: u8 = 13;

/// Repeats `attempt` while the file is locked.
pub(super) async fn when_unlocked<T, F: Future<Output = sqlx::Result<T>>>(
    deadline: Instant,
    attempt: impl Fn() -> F,
) -> sqlx::Result<T> {
    loop {
        match attempt().await {
            Err(error) if is_locked(&error) && Instant::now() < deadline => sleep(PAUSE).await,
            result => return result,
        }
    }
}

pub(super) fn is_locked(error: &sqlx::Error) -> bool {
    matches!(primary_code(error), Some(SQLITE_BUSY | SQLITE_LOCKED))
}

/// It is the low byte of the extended code.
pub(super) fn primary_code(error: &sqlx::Error) -> Option<u8> {
    Some(error.as_database_error()?.code()?.parse::<u32>().ok()? as u8)
}

/// The error for a statement that changed nothing.
pub(super) fn refused(error: &sqlx::Error) -> Error {
    if is_locked(error) { Error::Busy(LOCKED) } else { nothing_written(error) }
}
