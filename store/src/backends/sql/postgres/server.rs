//! Running statements, and telling whether one that failed wrote anything.
//!
//! A pooler in transaction mode may change the server's connection between any two round trips, and
//! sqlx takes two for a statement with parameters. So behind one, a statement is sent as plain text,
//! or inside a transaction if it holds a record.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::TryStreamExt;
use sqlx::postgres::{PgDatabaseError, PgRow, PgSeverity};
use sqlx::{Connection, Executor, FromRow, PgConnection, PgPool, Postgres, Row as _};
use tokio::time::Instant;

use super::dialect::{Values, write_out};
use crate::backends::batching::{Lateness, Queue, Worker, fail_all};
use crate::backends::sql::connections::{Connections, Loan};
use crate::backends::sql::database::{Database, NO_CONNECTION, Row, Swept, cause, nothing_written};
use crate::backends::sql::statement::{Part, Statement, statement};
use crate::error::{Error, Result};
use crate::task::until;

/// How many pages of 8 KiB one step of a sweep covers.
const PAGES_PER_SWEEP: i64 = 16;

/// A node that is cut off in the middle of a transaction must not keep its row locked.
const BEGIN: &str = "BEGIN; SET LOCAL idle_in_transaction_session_timeout = '10s'";

const SERIALIZATION_FAILURE: &str = "40001";
const READ_ONLY: &str = "25006";

pub(in super::super) struct Server {
    connections: Connections<Postgres>,
    table: String,
    keeps_statements: bool,
    writes: Arc<Queue<Statement, u64>>,
}

/// Why a statement gave no answer.
enum Failure {
    /// The server refused it, or its transaction never reached the commit.
    RolledBack(sqlx::Error),
    ConnectionLost(sqlx::Error),
    TimedOut,
}

#[derive(Default)]
struct Answer {
    rows: Vec<PgRow>,
    changed: u64,
}

impl Server {
    pub(super) fn new(pool: PgPool, table: String, keeps_statements: bool) -> Self {
        // Writes that wait for a disk or a lock leave a connection for reads.
        let writers = (pool.options().get_max_connections() as usize).saturating_sub(1).max(1);
        let writes = Queue::new(writers, Lateness::of_writes(NO_CONNECTION));
        Self { connections: Connections::new(pool), table, keeps_statements, writes }
    }

    async fn fetch(&self, statement: &Statement, deadline: Instant) -> Result<Vec<PgRow>> {
        // After a restart, every connection in the pool may turn out to be dead.
        let mut spare_attempts = self.connections.pool.size();
        loop {
            let loan = self.connections.borrow(deadline).await;
            let loan = loan.map_err(|error| nothing_written(&error))?;
            match self.run(loan, statement, deadline).await {
                Ok(answer) => return Ok(answer.rows),
                Err(Failure::ConnectionLost(_)) if spare_attempts > 0 => spare_attempts -= 1,
                Err(Failure::RolledBack(error) | Failure::ConnectionLost(error)) => {
                    return Err(nothing_written(&error));
                }
                Err(Failure::TimedOut) => return Err(Error::NO_ANSWER),
            }
        }
    }

    /// It takes a write only once it has a connection. One that runs out of time before then is thus
    /// known not to have happened.
    async fn send_writes(self: Arc<Self>, mut worker: Worker<Statement, u64>) {
        while let Some(deadline) = worker.more_work() {
            let loan = match self.connections.borrow(deadline).await {
                Ok(loan) => loan,
                Err(sqlx::Error::PoolTimedOut) => continue,
                Err(error) => {
                    fail_all(worker.take(1, |_| true), &nothing_written(&error));
                    continue;
                }
            };
            let Some(write) = worker.take(1, |_| true).pop() else {
                self.connections.keep(loan);
                continue;
            };
            let changed = match self.run(loan, &write.job, write.deadline).await {
                Ok(answer) => Ok(answer.changed),
                Err(Failure::RolledBack(error)) => Err(nothing_written(&error)),
                Err(Failure::ConnectionLost(error)) => Err(Error::OutcomeUnknown(cause(&error))),
                Err(Failure::TimedOut) => Err(Error::unanswered_write()),
            };
            write.answer(changed);
        }
    }

    async fn run(
        &self,
        mut loan: Loan<Postgres>,
        statement: &Statement,
        deadline: Instant,
    ) -> Result<Answer, Failure> {
        loop {
            let sent = until(deadline, self.send(&mut loan, statement)).await;
            let result = sent.unwrap_or(Err(Failure::TimedOut));
            match &result {
                Ok(_) => self.connections.keep(loan),
                // Where transactions are serializable by default, this is how a race is lost.
                Err(Failure::RolledBack(error)) if has_code(error, SERIALIZATION_FAILURE) => {
                    continue;
                }
                // After a failover, only a new connection finds the new primary.
                Err(Failure::RolledBack(error)) if has_code(error, READ_ONLY) => loan.discard(),
                Err(Failure::RolledBack(_)) => drop(loan),
                Err(Failure::ConnectionLost(_) | Failure::TimedOut) => loan.discard(),
            }
            return result;
        }
    }

    async fn send(
        &self,
        connection: &mut PgConnection,
        statement: &Statement,
    ) -> Result<Answer, Failure> {
        let has_record = statement.parts.iter().any(|part| matches!(part, Part::Record { .. }));
        if !self.keeps_statements && !has_record {
            let text = write_out(statement, &self.table, Values::InText).into_sql();
            return collect(connection, sqlx::raw_sql(text)).await.map_err(Failure::after_sending);
        }
        let mut query = write_out(statement, &self.table, Values::AsParameters);
        if self.keeps_statements {
            return collect(connection, query.build()).await.map_err(Failure::after_sending);
        }
        let mut transaction = connection.begin_with(BEGIN).await.map_err(Failure::RolledBack)?;
        let answer = collect(&mut transaction, query.build().persistent(false)).await;
        let answer = answer.map_err(Failure::RolledBack)?;
        transaction.commit().await.map_err(Failure::after_sending)?;
        Ok(answer)
    }
}

#[async_trait]
impl Database for Server {
    async fn read(&self, statement: Statement, deadline: Instant) -> Result<Vec<Row>> {
        let rows = self.fetch(&statement, deadline).await?;
        rows.iter().map(|row| Row::from_row(row).map_err(|error| nothing_written(&error))).collect()
    }

    async fn write(self: Arc<Self>, statement: Statement, deadline: Instant) -> Result<u64> {
        self.writes
            .submit(statement, deadline, |worker| Arc::clone(&self).send_writes(worker))
            .await
    }

    /// It goes backwards by page, so that it asks for the table's size only once.
    #[rustfmt::skip]
    async fn sweep(self: Arc<Self>, from: Option<i64>, deadline: Instant) -> Result<Swept> {
        let Some(end) = from else {
            let size = statement![
                "SELECT pg_relation_size(tableoid) / current_setting('block_size')::bigint FROM ",
                Part::Table, " LIMIT 1",
            ];
            let rows = self.fetch(&size, deadline).await?;
            let pages = rows.first().map(|row| row.try_get(0)).transpose();
            return Ok(Swept { rows: 0, next: pages.map_err(|error| nothing_written(&error))? });
        };
        let start = (end - PAGES_PER_SWEEP).max(0);
        // Both clocks must agree, so that a node whose clock is wrong logs nobody out.
        let delete = statement![
            "DELETE FROM ", Part::Table, " WHERE ctid >= format('(%s,0)', ", start,
            ")::tid AND ctid < format('(%s,0)', ", end, ")::tid AND expires_at <= (SELECT least(",
            Part::Now, ", (extract(epoch FROM now()) * 1000)::bigint))",
        ];
        let rows = self.write(delete.not_durable(), deadline).await?;
        Ok(Swept { rows, next: (start > 0).then_some(start) })
    }
}

impl Failure {
    /// A fatal error can follow the commit, and a pooler reports a lost server in the class `08`.
    fn after_sending(error: sqlx::Error) -> Self {
        let reported = error.as_database_error().and_then(|it| it.try_downcast_ref());
        let is_refusal = |it: &PgDatabaseError| {
            it.severity() == PgSeverity::Error && !it.code().starts_with("08")
        };
        match reported.is_some_and(is_refusal) {
            true => Self::RolledBack(error),
            false => Self::ConnectionLost(error),
        }
    }
}

/// Reads to the end of the answer, since an error at the commit comes after the rows.
async fn collect<'q>(
    connection: &mut PgConnection,
    query: impl sqlx::Execute<'q, Postgres> + 'q,
) -> sqlx::Result<Answer> {
    let (mut steps, mut answer) = (connection.fetch_many(query), Answer::default());
    while let Some(step) = steps.try_next().await? {
        step.either(|done| answer.changed += done.rows_affected(), |row| answer.rows.push(row));
    }
    Ok(answer)
}

pub(super) fn has_code(error: &sqlx::Error, code: &str) -> bool {
    error.as_database_error().and_then(|error| error.code()).is_some_and(|its| its == code)
}
