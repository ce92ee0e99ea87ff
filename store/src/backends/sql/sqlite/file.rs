//! Running statements on an SQLite file.

use std::sync::Arc;

use async_trait::async_trait;
use sqlx::FromRow;
use sqlx::sqlite::SqliteRow;
use tokio::time::Instant;

use super::dialect::write_out;
use super::locks::{refused, when_unlocked};
use super::writer::Writer;
use crate::backends::sql::database::{Database, Row, Swept};
use crate::backends::sql::statement::{Part, Statement, statement};
use crate::error::Result;

/// How many rows one step of a sweep looks at.
const ROWS_PER_SWEEP: usize = 256;

pub(in super::super) struct File(pub(super) Arc<Writer>);

impl File {
    async fn fetch<R: for<'r> FromRow<'r, SqliteRow> + Send + Unpin>(
        &self,
        statement: &Statement,
        deadline: Instant,
    ) -> Result<Vec<R>> {
        let attempt = || async {
            let Writer { connections, table, .. } = &*self.0;
            let mut connection = connections.borrow(deadline).await?;
            let rows =
                write_out(statement, table).build_query_as().fetch_all(&mut *connection).await?;
            connections.keep(connection);
            Ok(rows)
        };
        when_unlocked(deadline, attempt).await.map_err(|error| refused(&error))
    }
}

#[async_trait]
impl Database for File {
    async fn read(&self, statement: Statement, deadline: Instant) -> Result<Vec<Row>> {
        self.fetch(&statement, deadline).await
    }

    async fn write(self: Arc<Self>, statement: Statement, deadline: Instant) -> Result<u64> {
        self.0.write(statement, deadline).await
    }

    /// It looks before it deletes, so that live rows cost no turn as the writer.
    #[rustfmt::skip]
    async fn sweep(self: Arc<Self>, from: Option<i64>, deadline: Instant) -> Result<Swept> {
        let start = from.unwrap_or(i64::MIN);
        let look = statement![
            "SELECT max(place), min(expires_at) <= ", Part::Now,
            " FROM (SELECT place, expires_at FROM ", Part::Table, " WHERE place >= ", start,
            " ORDER BY place LIMIT ", ROWS_PER_SWEEP, ")",
        ];
        let seen: Vec<(Option<i64>, Option<bool>)> = self.fetch(&look, deadline).await?;
        let [(Some(last), Some(has_expired_rows))] = seen[..] else {
            return Ok(Swept { rows: 0, next: None });
        };
        let delete = statement![
            "DELETE FROM ", Part::Table, " WHERE place BETWEEN ", start, " AND ", last,
            " AND expires_at <= ", Part::Now,
        ];
        let rows = match has_expired_rows {
            true => self.write(delete.not_durable(), deadline).await?,
            false => 0,
        };
        Ok(Swept { rows, next: last.checked_add(1) })
    }
}
