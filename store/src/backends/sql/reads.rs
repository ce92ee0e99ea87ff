//! Reading records. Small reads that arrive while others are in flight share one statement.

use std::sync::Arc;

use foldhash::HashMap;
use tokio::time::Instant;

use super::background;
use super::database::{Database, Row};
use super::queue::{Lateness, Queue, Worker, fail_all};
use super::statement::{NEVER, Statement};
use crate::backend::{Found, LARGE, Lease, Stored, Version};
use crate::clock::from_millis;
use crate::error::{Error, Result};
use crate::record::Handle;

/// With more statements in flight, each is shared by fewer reads. With one, a slow one holds up all.
const STATEMENTS_IN_FLIGHT: usize = 2;

const READS_PER_STATEMENT: usize = 256;

/// A read that is waiting for others cannot tell what holds those up.
const TOO_LATE: &str = "the database's pool gave no connection, or the database no answer, in time";

#[derive(Clone)]
pub(super) struct Reads {
    database: Arc<dyn Database>,
    small: Arc<Queue<Handle, Found>>,
}

impl Reads {
    pub(super) fn new(database: Arc<dyn Database>) -> Self {
        let lateness = Lateness { not_taken: TOO_LATE, unanswered: || Error::Busy(TOO_LATE) };
        Self { database, small: Queue::new(STATEMENTS_IN_FLIGHT, lateness) }
    }

    pub(super) async fn one(
        &self,
        key: Handle,
        max_bytes: usize,
        deadline: Instant,
    ) -> Result<Found> {
        if max_bytes != LARGE {
            return Ok(self.many(&[key], max_bytes, deadline).await?.remove(0));
        }
        let work = |worker| read_batches(Arc::clone(&self.database), worker);
        self.small.submit(key, deadline, work).await
    }

    pub(super) async fn many(
        &self,
        keys: &[Handle],
        max_bytes: usize,
        deadline: Instant,
    ) -> Result<Vec<Found>> {
        let rows = self.rows(Statement::read(keys.to_vec(), max_bytes), deadline).await?;
        Ok(in_order(keys, rows))
    }

    pub(super) async fn rows(&self, statement: Statement, deadline: Instant) -> Result<Vec<Row>> {
        let database = Arc::clone(&self.database);
        background::run(async move { database.read(statement, deadline).await }).await
    }
}

async fn read_batches(database: Arc<dyn Database>, mut worker: Worker<Handle, Found>) {
    while worker.more_work().is_some() {
        let batch = worker.take(READS_PER_STATEMENT, |_| true);
        let Some(deadline) = batch.iter().map(|read| read.deadline).max() else { continue };
        let keys: Vec<Handle> = batch.iter().map(|read| read.job).collect();
        match database.read(Statement::read(keys.clone(), LARGE), deadline).await {
            Ok(rows) => {
                for (read, found) in batch.into_iter().zip(in_order(&keys, rows)) {
                    read.answer(Ok(found));
                }
            }
            Err(error) => fail_all(batch, &error),
        }
    }
}

/// An answer for each key. A key may be there twice.
fn in_order(keys: &[Handle], rows: Vec<Row>) -> Vec<Found> {
    let by_key: HashMap<_, _> = rows
        .into_iter()
        .map(|(key, expiry, version, record)| (key, (expiry, version, record.map(Into::into))))
        .collect();
    let find = |key: &Handle| {
        let Some((expiry, version, record)) = by_key.get(&key.as_bytes()[..]).cloned() else {
            return Found::Nothing;
        };
        let expires_at = (expiry != NEVER).then(|| from_millis(expiry.cast_unsigned()));
        let (version, lease) = (Version(version.cast_unsigned()), Lease::default());
        record.map_or(Found::TooLarge { expires_at }, |record| {
            Found::Record(Stored { record, version, expires_at, lease })
        })
    };
    keys.iter().map(find).collect()
}
