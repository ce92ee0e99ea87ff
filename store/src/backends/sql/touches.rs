//! Putting off expiries. Touches that arrive while others are in flight share one statement.

use std::collections::HashSet;
use std::sync::Arc;

use futures_util::future::join_all;
use tokio::time::Instant;

use super::database::{Database, NO_CONNECTION};
use super::statement::{Statement, Touch};
use crate::backends::batching::{Lateness, Queue, Waiting, Worker, fail_all};
use crate::error::Result;

/// A statement that waits for a locked row leaves another for the rest.
const STATEMENTS_IN_FLIGHT: usize = 2;

const TOUCHES_PER_STATEMENT: usize = 128;

#[derive(Clone)]
pub(super) struct Touches {
    database: Arc<dyn Database>,
    queue: Arc<Queue<Touch, bool>>,
}

impl Touches {
    pub(super) fn new(database: Arc<dyn Database>) -> Self {
        Self {
            database,
            queue: Queue::new(STATEMENTS_IN_FLIGHT, Lateness::of_writes(NO_CONNECTION)),
        }
    }

    /// Answers whether the record still has the touch's version.
    pub(super) async fn send(&self, touch: Touch, deadline: Instant) -> Result<bool> {
        let work = |worker| send_batches(Arc::clone(&self.database), worker);
        self.queue.submit(touch, deadline, work).await
    }
}

async fn send_batches(database: Arc<dyn Database>, mut worker: Worker<Touch, bool>) {
    while let Some(deadline) = worker.more_work() {
        // A statement changes each row only once.
        let mut keys = HashSet::new();
        let mut batch = worker.take(TOUCHES_PER_STATEMENT, |touch| keys.insert(touch.key));
        if batch.len() > 1 {
            // Statements that lock their rows in the same order cannot deadlock.
            batch.sort_unstable_by_key(|touch| touch.job.key);
            let all = Statement::extend_all(batch.iter().map(|touch| touch.job).collect());
            match Arc::clone(&database).write(all, deadline).await {
                Ok(rows) if rows == batch.len() as u64 => {
                    batch.drain(..).for_each(|touch| touch.answer(Ok(true)));
                }
                // The count does not say which record has changed, and a touch is safe to repeat.
                Ok(_) => {}
                Err(error) => fail_all(std::mem::take(&mut batch), &error),
            }
        }
        join_all(batch.into_iter().map(|touch| send_alone(Arc::clone(&database), touch))).await;
    }
}

async fn send_alone(database: Arc<dyn Database>, touch: Waiting<Touch, bool>) {
    let rows = database.write(Statement::extend(touch.job), touch.deadline).await;
    touch.answer(rows.map(|rows| rows > 0));
}
