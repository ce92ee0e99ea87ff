//! The database under test, and pools for it that are the same for both stores.

use std::time::Duration;

use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions, SqliteSynchronous};
use sqlx::{AssertSqlSafe, PgPool, SqlitePool};

use crate::Result;

const CONNECTIONS: u32 = 10;

/// Both stores' tables are in it, and it is dropped before each measurement.
pub const SCHEMA: &str = "sesspack_measure";

pub enum Database {
    Postgres { url: String },
    Sqlite { file: String },
}

#[derive(Clone)]
pub enum Pool {
    Postgres(PgPool),
    Sqlite(SqlitePool),
}

impl Database {
    pub fn named(name: &str) -> Result<Self> {
        match name {
            "postgres" => match std::env::var("SESSPACK_POSTGRES_URL") {
                Ok(url) => Ok(Self::Postgres { url }),
                Err(_) => Err("first run: eval \"$(scripts/servers start)\"".into()),
            },
            // Beside the program, since the temporary directory may be in memory.
            "sqlite" => Ok(Self::Sqlite {
                file: std::env::current_exe()?.with_extension("sqlite").display().to_string(),
            }),
            _ => Err(crate::USAGE.into()),
        }
    }

    /// The store's URL, with one more option.
    pub fn url(&self, option: &str) -> String {
        match self {
            Self::Postgres { url } => format!("{url}?schema={SCHEMA}&{option}"),
            Self::Sqlite { file } => format!("sqlite://{file}?{option}"),
        }
    }

    /// `flushes` is whether a commit waits for the disk.
    pub async fn pool(&self, flushes: bool) -> Result<Pool> {
        Ok(match self {
            Self::Postgres { url } => {
                let commit = if flushes { "on" } else { "off" };
                let settings = [("synchronous_commit", commit), ("search_path", SCHEMA)];
                let server = url.parse::<PgConnectOptions>()?.options(settings);
                let pool = PgPoolOptions::new().max_connections(CONNECTIONS);
                Pool::Postgres(pool.connect_with(server).await?)
            }
            Self::Sqlite { file } => {
                let commit = if flushes { SqliteSynchronous::Full } else { SqliteSynchronous::Off };
                let file = SqliteConnectOptions::new()
                    .filename(file)
                    .create_if_missing(true)
                    .journal_mode(SqliteJournalMode::Wal)
                    .synchronous(commit)
                    .busy_timeout(Duration::from_mins(1));
                let pool = SqlitePoolOptions::new().max_connections(CONNECTIONS);
                Pool::Sqlite(pool.connect_with(file).await?)
            }
        })
    }

    /// Deletes what an earlier measurement left. Answers a pool that does not flush.
    pub async fn emptied(&self) -> Result<Pool> {
        match self {
            Self::Postgres { .. } => {
                let drop = format!("DROP SCHEMA IF EXISTS {SCHEMA} CASCADE");
                self.pool(false).await?.run(&drop).await?;
            }
            Self::Sqlite { file } => {
                for suffix in ["", "-wal", "-shm"] {
                    std::fs::remove_file(format!("{file}{suffix}")).ok();
                }
            }
        }
        self.pool(false).await
    }
}

impl Pool {
    pub async fn run(&self, sql: &str) -> Result<()> {
        let script = sqlx::raw_sql(AssertSqlSafe(sql));
        match self {
            Self::Postgres(pool) => _ = script.execute(pool).await?,
            Self::Sqlite(pool) => _ = script.execute(pool).await?,
        }
        Ok(())
    }

    pub async fn number(&self, sql: &str) -> Result<f64> {
        let sql = AssertSqlSafe(sql);
        let number: i64 = match self {
            Self::Postgres(pool) => sqlx::query_scalar(sql).fetch_one(pool).await?,
            Self::Sqlite(pool) => sqlx::query_scalar(sql).fetch_one(pool).await?,
        };
        Ok(number as f64)
    }

    /// The bytes that a table and its indexes take.
    pub async fn bytes_of(&self, table: &str) -> Result<f64> {
        self.number(&match self {
            Self::Postgres(_) => format!("SELECT pg_total_relation_size('{table}')"),
            Self::Sqlite(_) => format!(
                "SELECT sum(pgsize) FROM dbstat JOIN sqlite_schema USING (name) \
                 WHERE tbl_name = '{table}'"
            ),
        })
        .await
    }

    pub async fn close(&self) {
        match self {
            Self::Postgres(pool) => pool.close().await,
            Self::Sqlite(pool) => pool.close().await,
        }
    }
}
