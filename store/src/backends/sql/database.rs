//! What the back end needs of PostgreSQL or SQLite.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::time::Instant;

use super::statement::Statement;
use crate::error::{Cause, Error, Result};

/// How long connecting and making the table may take.
pub(super) const SETUP_PATIENCE: Duration = Duration::from_secs(10);

pub(super) const NO_CONNECTION: &str =
    "no connection in the database's pool came free, or could be opened, in time";

/// A handle, an expiry, a version, and the record unless it is too large.
pub(super) type Row = (Vec<u8>, i64, i64, Option<Vec<u8>>);

/// One step of a sweep.
pub(super) struct Swept {
    pub(super) rows: u64,
    /// Where the next step starts. `None` at the table's end.
    pub(super) next: Option<i64>,
}

/// Only `write` may be called from outside the background thread.
#[async_trait]
pub(super) trait Database: Send + Sync + 'static {
    async fn read(&self, statement: Statement, deadline: Instant) -> Result<Vec<Row>>;

    /// Answers how many rows it changed.
    async fn write(self: Arc<Self>, statement: Statement, deadline: Instant) -> Result<u64>;

    /// Deletes the expired rows in a small stretch of the table, from its start or the last `next`.
    async fn sweep(self: Arc<Self>, from: Option<i64>, deadline: Instant) -> Result<Swept>;
}

/// The error for a statement that is known to have changed nothing.
pub(super) fn nothing_written(error: &sqlx::Error) -> Error {
    match error {
        sqlx::Error::PoolTimedOut => Error::Busy(NO_CONNECTION),
        _ => Error::Unavailable(cause(error)),
    }
}

/// Keeps the message alone, because the details of PostgreSQL's errors can quote a row.
pub(super) fn cause(error: &sqlx::Error) -> Cause {
    match error {
        sqlx::Error::Database(error) => error.message().into(),
        sqlx::Error::Io(error) => format!("the connection to the database failed: {error}").into(),
        _ => error.to_string().into(),
    }
}

/// Fails unless the table exists and has the right columns.
pub(super) fn probe(table: &str, key_columns: &str) -> String {
    format!("SELECT {key_columns}, expires_at, version, record FROM {table} LIMIT 0")
}

pub(super) fn unusable_table(table: &str, error: &sqlx::Error) -> Error {
    Error::Config(format!("cannot make or use the table {table}: {}", cause(error)))
}
