//! A file or a schema of one test's own, and plain SQL beside the store's.

use std::path::PathBuf;
use std::time::Duration;

use sesspack_store::backend::{Sql, SqlOptions};
use sesspack_store::{Config, Result, Store};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions};
use sqlx::{AssertSqlSafe, PgPool, SqlitePool};

use crate::support::env;

pub const TABLE: &str = "sesspack_sessions";

/// For operations that are meant to run out of time.
pub const SHORT_DEADLINE: Duration = Duration::from_millis(500);

pub struct Place {
    /// It has a `?`, so that `&option` can follow.
    pub url: String,
    /// One connection, straight to the database.
    pub admin: Pool,
    /// The schema's name, or the file's path.
    pub name: String,
}

#[derive(Clone)]
pub enum Pool {
    Postgres(PgPool),
    Sqlite(SqlitePool),
}

/// It is deleted when the test ends.
pub struct Directory(pub PathBuf);

impl Place {
    pub fn sqlite(directory: &Directory) -> Self {
        let name = directory.0.join("sessions.db").display().to_string();
        let file = SqliteConnectOptions::new().filename(&name).create_if_missing(true);
        let admin = SqlitePoolOptions::new().max_connections(1).connect_lazy_with(file);
        Self { url: format!("sqlite://{name}?"), admin: Pool::Sqlite(admin), name }
    }

    pub fn postgres() -> Self {
        Self::schema_at(&env("SESSPACK_POSTGRES_URL"))
    }

    pub fn pgbouncer() -> Self {
        Self::schema_at(&env("SESSPACK_PGBOUNCER_URL"))
    }

    fn schema_at(url: &str) -> Self {
        let name = format!("test_{:x}", fastrand::u64(..));
        let server: PgConnectOptions = env("SESSPACK_POSTGRES_URL").parse().unwrap();
        let server = server.options([("search_path", &name)]);
        let admin = PgPoolOptions::new().max_connections(1).connect_lazy_with(server);
        Self { url: format!("{url}?schema={name}"), admin: Pool::Postgres(admin), name }
    }

    pub async fn store(&self) -> Store {
        self.store_with("", Config::new()).await
    }

    pub async fn store_with(&self, option: &str, config: Config) -> Store {
        Store::connect(&format!("{}&{option}", self.url), config).await.unwrap()
    }

    pub async fn rows(&self) -> i64 {
        self.admin.number(&format!("SELECT count(*) FROM {TABLE}")).await
    }
}

impl Pool {
    pub async fn backend(&self, options: SqlOptions) -> Result<Sql> {
        match self.clone() {
            Self::Postgres(pool) => Sql::postgres(pool, options).await,
            Self::Sqlite(pool) => Sql::sqlite(pool, options).await,
        }
    }

    pub async fn run(&self, sql: &str) {
        let script = sqlx::raw_sql(AssertSqlSafe(sql));
        match self {
            Self::Postgres(pool) => drop(script.execute(pool).await.unwrap()),
            Self::Sqlite(pool) => drop(script.execute(pool).await.unwrap()),
        }
    }

    pub async fn number(&self, sql: &str) -> i64 {
        let sql = AssertSqlSafe(sql);
        match self {
            Self::Postgres(pool) => sqlx::query_scalar(sql).fetch_one(pool).await.unwrap(),
            Self::Sqlite(pool) => sqlx::query_scalar(sql).fetch_one(pool).await.unwrap(),
        }
    }

    /// Of two ways to write something, this database's.
    pub fn either<T>(&self, postgres: T, sqlite: T) -> T {
        if matches!(self, Self::Postgres(_)) { postgres } else { sqlite }
    }
}

impl Directory {
    pub fn new() -> Self {
        let name = format!("sql-{:x}", fastrand::u64(..));
        let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(name);
        std::fs::create_dir_all(&path).unwrap();
        Self(path)
    }
}

impl Drop for Directory {
    fn drop(&mut self) {
        std::fs::remove_dir_all(&self.0).ok();
    }
}
