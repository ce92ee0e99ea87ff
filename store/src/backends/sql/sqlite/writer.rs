//! SQLite has one writer at a time, so the writes that are waiting share a transaction, and one
//! flush to the disk.

use std::sync::Arc;
use std::time::Duration;

use sqlx::{Connection, Executor, Sqlite, SqlitePool};
use tokio::time::{Instant, sleep};

use super::dialect::write_out;
use super::locks::{LOCKED, PAUSE, SQLITE_FULL, is_locked, primary_code, refused};
use crate::backends::batching::{Lateness, Queue, Waiting, Worker, fail_all};
use crate::backends::sql::connections::Connections;
use crate::backends::sql::database::cause;
use crate::backends::sql::statement::Statement;
use crate::error::{Error, Result};

const WRITES_PER_TRANSACTION: usize = 256;

/// For this long after it met another writer, this one leaves a gap after each transaction.
const TAKES_TURNS_FOR: Duration = Duration::from_secs(1);

type Batch = Vec<Waiting<Statement, u64>>;

pub(super) struct Writer {
    pub(super) connections: Connections<Sqlite>,
    pub(super) table: String,
    /// In a pool of the store's own, each transaction chooses whether to wait for the disk.
    sets_durability: bool,
    queue: Arc<Queue<Statement, u64>>,
}

/// The task that empties the queue.
struct Committer {
    writer: Arc<Writer>,
    worker: Worker<Statement, u64>,
    takes_turns_until: Instant,
}

enum Failure {
    RolledBack(sqlx::Error),
    /// The commit failed, and may still be found in the file after a crash.
    Unknown(sqlx::Error),
}

impl Writer {
    pub(super) fn new(pool: SqlitePool, table: String, sets_durability: bool) -> Arc<Self> {
        Arc::new(Self {
            connections: Connections::new(pool),
            table,
            sets_durability,
            queue: Queue::new(1, Lateness::of_writes(LOCKED)),
        })
    }

    pub(super) async fn write(
        self: &Arc<Self>,
        statement: Statement,
        deadline: Instant,
    ) -> Result<u64> {
        let work = |worker| {
            Committer { writer: Arc::clone(self), worker, takes_turns_until: Instant::now() }.work()
        };
        self.queue.submit(statement, deadline, work).await
    }
}

impl Committer {
    async fn work(mut self) {
        while let Some(deadline) = self.worker.more_work() {
            let mut batch = Batch::new();
            match self.commit(&mut batch, deadline).await {
                // The jobs are still in the queue, where each waits until its own deadline.
                Err(Failure::RolledBack(error)) if batch.is_empty() && is_wait(&error) => {
                    sleep(PAUSE).await;
                }
                Err(Failure::RolledBack(error)) if batch.is_empty() => {
                    fail_all(self.worker.take(usize::MAX, |_| true), &refused(&error));
                }
                // One write that does not fit on the disk must not fail a logout beside it.
                Err(Failure::RolledBack(_)) if batch.len() > 1 => {
                    for write in batch {
                        self.commit_alone(write).await;
                    }
                }
                result => answer(batch, result),
            }
            if Instant::now() < self.takes_turns_until {
                sleep(PAUSE).await;
            }
        }
    }

    async fn commit_alone(&mut self, write: Waiting<Statement, u64>) {
        let (deadline, mut batch) = (write.deadline, vec![write]);
        if Instant::now() >= deadline {
            return fail_all(batch, &Error::Busy(LOCKED));
        }
        let result = self.commit(&mut batch, deadline).await;
        answer(batch, result);
    }

    async fn commit(&mut self, batch: &mut Batch, deadline: Instant) -> Result<Vec<u64>, Failure> {
        loop {
            match self.try_commit(batch, deadline).await {
                Err(Failure::RolledBack(error))
                    if is_locked(&error) && Instant::now() < deadline =>
                {
                    self.takes_turns_until = Instant::now() + TAKES_TURNS_FOR;
                    sleep(PAUSE).await;
                }
                result => return result,
            }
        }
    }

    /// An empty batch is filled once the file is locked. A write that runs out of time before then is
    /// thus known not to have happened.
    async fn try_commit(&self, batch: &mut Batch, deadline: Instant) -> Result<Vec<u64>, Failure> {
        let Writer { connections, table, sets_durability, .. } = &*self.writer;
        let mut connection = connections.borrow(deadline).await?;
        let is_durable =
            !sets_durability || !batch.is_empty() || self.worker.any_job(|job| job.is_durable);
        let begin = match (sets_durability, is_durable) {
            (false, _) => "BEGIN IMMEDIATE",
            (true, true) => "PRAGMA synchronous = FULL; BEGIN IMMEDIATE",
            (true, false) => "PRAGMA synchronous = NORMAL; BEGIN IMMEDIATE",
        };
        let mut transaction = connection.begin_with(begin).await?;
        if batch.is_empty() {
            *batch = self.worker.take(WRITES_PER_TRANSACTION, |job| is_durable || !job.is_durable);
        }
        let mut changed = Vec::with_capacity(batch.len());
        for write in &*batch {
            let done = transaction.execute(write_out(&write.job, table).build()).await?;
            changed.push(done.rows_affected());
        }
        let committed = transaction.commit().await;
        match committed {
            Ok(()) => {
                connections.keep(connection);
                Ok(changed)
            }
            Err(error) if is_locked(&error) || primary_code(&error) == Some(SQLITE_FULL) => {
                Err(Failure::RolledBack(error))
            }
            Err(error) => Err(Failure::Unknown(error)),
        }
    }
}

fn is_wait(error: &sqlx::Error) -> bool {
    is_locked(error) || matches!(error, sqlx::Error::PoolTimedOut)
}

fn answer(batch: Batch, result: Result<Vec<u64>, Failure>) {
    match result {
        Ok(changed) => {
            for (write, rows) in batch.into_iter().zip(changed) {
                write.answer(Ok(rows));
            }
        }
        Err(Failure::RolledBack(error)) => fail_all(batch, &refused(&error)),
        Err(Failure::Unknown(error)) => fail_all(batch, &Error::OutcomeUnknown(cause(&error))),
    }
}

impl From<sqlx::Error> for Failure {
    fn from(error: sqlx::Error) -> Self {
        Self::RolledBack(error)
    }
}
