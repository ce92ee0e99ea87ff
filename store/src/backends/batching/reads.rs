//! Small reads that arrive while others are in flight, as one statement.

use std::sync::Arc;

use async_trait::async_trait;
use tokio::time::Instant;

use super::background;
use super::queue::{Lateness, Queue, Worker, fail_all};
use crate::backend::{Found, LARGE};
use crate::error::{Error, Result};
use crate::record::Handle;

const READS_PER_STATEMENT: usize = 256;

/// A read that is waiting for others cannot tell what holds those up.
const TOO_LATE: &str = "the database's pool gave no connection, or the database no answer, in time";

#[async_trait]
pub(crate) trait ReadMany: Send + Sync + 'static {
    /// An answer for each key, in their order. A key may be there twice.
    async fn read_many(
        &self,
        keys: &[Handle],
        max_bytes: usize,
        deadline: Instant,
    ) -> Result<Vec<Found>>;
}

#[derive(Clone)]
pub(crate) struct Reads {
    source: Arc<dyn ReadMany>,
    small: Arc<Queue<Handle, Found>>,
}

impl Reads {
    /// With more statements `in_flight`, each is shared by fewer reads. With one, a slow one holds up all.
    pub(crate) fn new(source: impl ReadMany, in_flight: usize) -> Self {
        let lateness = Lateness { not_taken: TOO_LATE, unanswered: || Error::Busy(TOO_LATE) };
        Self { source: Arc::new(source), small: Queue::new(in_flight, lateness) }
    }

    pub(crate) async fn one(
        &self,
        key: Handle,
        max_bytes: usize,
        deadline: Instant,
    ) -> Result<Found> {
        if max_bytes != LARGE {
            return Ok(self.many(&[key], max_bytes, deadline).await?.remove(0));
        }
        let work = |worker| read_batches(Arc::clone(&self.source), worker);
        self.small.submit(key, deadline, work).await
    }

    pub(crate) async fn many(
        &self,
        keys: &[Handle],
        max_bytes: usize,
        deadline: Instant,
    ) -> Result<Vec<Found>> {
        let (source, keys) = (Arc::clone(&self.source), keys.to_vec());
        background::run(async move { source.read_many(&keys, max_bytes, deadline).await }).await
    }
}

async fn read_batches(source: Arc<dyn ReadMany>, mut worker: Worker<Handle, Found>) {
    while worker.more_work().is_some() {
        let batch = worker.take(READS_PER_STATEMENT, |_| true);
        let Some(deadline) = batch.iter().map(|read| read.deadline).max() else { continue };
        let keys: Vec<Handle> = batch.iter().map(|read| read.job).collect();
        match source.read_many(&keys, LARGE, deadline).await {
            Ok(all) => batch.into_iter().zip(all).for_each(|(read, found)| read.answer(Ok(found))),
            Err(error) => fail_all(batch, &error),
        }
    }
}
