//! Borrowing connections from a pool.
//!
//! sqlx makes a round trip each time a connection comes back, and by default another as it goes out.
//! So statements that closely follow each other share one loan.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use sqlx::Database;
use sqlx::pool::{Pool, PoolConnection};
use tokio::time::{Instant, sleep_until};

use crate::task::{lock, until};

/// The longest that an application's own query can wait for a connection that is idle here.
const LONGEST_LOAN: Duration = Duration::from_millis(10);

pub(super) struct Connections<D: Database> {
    pub(super) pool: Pool<D>,
    idle: Arc<Mutex<Vec<Loan<D>>>>,
}

/// Dropping it gives the connection back to the pool.
pub(super) struct Loan<D: Database> {
    connection: PoolConnection<D>,
    ends_at: Instant,
    has_timer: bool,
}

impl<D: Database> Connections<D> {
    pub(super) fn new(pool: Pool<D>) -> Self {
        Self { pool, idle: Arc::default() }
    }

    pub(super) async fn borrow(&self, deadline: Instant) -> sqlx::Result<Loan<D>> {
        if let Some(loan) = lock(&self.idle).pop() {
            return Ok(loan);
        }
        let connection = until(deadline, self.pool.acquire()).await;
        let connection = connection.unwrap_or(Err(sqlx::Error::PoolTimedOut))?;
        Ok(Loan { connection, ends_at: Instant::now() + LONGEST_LOAN, has_timer: false })
    }

    /// Keeps a sound connection for the next statement, unless someone may be waiting for it.
    pub(super) fn keep(&self, mut loan: Loan<D>) {
        let pool = &self.pool;
        let has_room = pool.num_idle() > 0 || pool.size() < pool.options().get_max_connections();
        if !has_room || Instant::now() >= loan.ends_at {
            return;
        }
        if !std::mem::replace(&mut loan.has_timer, true) {
            let (idle, end) = (Arc::clone(&self.idle), loan.ends_at);
            tokio::spawn(async move {
                sleep_until(end).await;
                lock(&idle).retain(|loan| loan.ends_at > end);
            });
        }
        lock(&self.idle).push(loan);
    }
}

impl<D: Database> Loan<D> {
    /// Drops the connection without waiting for its server.
    #[cfg(feature = "postgres")]
    pub(super) fn discard(self) {
        drop(self.connection.detach());
    }
}

impl<D: Database> Deref for Loan<D> {
    type Target = D::Connection;

    fn deref(&self) -> &Self::Target {
        &self.connection
    }
}

impl<D: Database> DerefMut for Loan<D> {
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.connection
    }
}
