//! Opening SQLite: the URL, the file, its journal and the table.

use std::fs::OpenOptions;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use sqlx::sqlite::{SqliteConnectOptions, SqlitePoolOptions};
use sqlx::{AssertSqlSafe, ConnectOptions, Executor, Row, SqlitePool};
use tokio::time::Instant;

use super::dialect::create_table;
use super::file::File;
use super::locks::{is_locked, refused, when_unlocked};
use super::writer::Writer;
use crate::backends::sql::database::{SETUP_PATIENCE, cause, probe, unusable_table};
use crate::backends::sql::options::SqlOptions;
use crate::backends::sql::url::{Url, decode};
use crate::error::{Error, Result};
use crate::task::until;

/// The size to which the write-ahead log is cut back after a burst.
const MAX_IDLE_LOG_BYTES: usize = 16 << 20;

pub(in super::super) async fn connect(url: &str) -> Result<(File, SqlOptions)> {
    let url = Url::parse(url, |name| name == "mode")?;
    let path = path_of(url.address)?;
    let cannot_open = |reason: &dyn std::fmt::Display| {
        Error::Config(format!("cannot open the SQLite file {}: {reason}", path.display()))
    };
    match url.others.last() {
        None | Some((_, "rwc")) => create_private(&path).map_err(|error| cannot_open(&error))?,
        Some((_, "rw")) => {}
        Some(_) => return Err(Error::Config("the URL's `mode` must be `rwc` or `rw`".into())),
    }
    let file = SqliteConnectOptions::new()
        .filename(&path)
        .busy_timeout(Duration::ZERO)
        .pragma("journal_size_limit", MAX_IDLE_LOG_BYTES.to_string())
        .disable_statement_logging();
    let pool = SqlitePoolOptions::new().max_connections(url.max_connections);
    let pool = pool.test_before_acquire(false).connect_lazy_with(file);
    let use_log = || pool.fetch_all(sqlx::raw_sql("PRAGMA journal_mode = WAL"));
    let modes = when_unlocked(Instant::now() + SETUP_PATIENCE, use_log).await;
    let modes = modes.map_err(|error| cannot_open(&cause(&error)))?;
    // With any other journal, skipping a flush could damage the file.
    let has_log = modes.iter().any(|row| matches!(row.try_get(0), Ok("wal")));
    let table = ensure_table(&pool, &url.options).await?;
    Ok((File(Writer::new(pool, table, has_log)), url.options))
}

pub(in super::super) async fn open(pool: SqlitePool, options: &SqlOptions) -> Result<File> {
    options.check()?;
    let table = ensure_table(&pool, options).await?;
    Ok(File(Writer::new(pool, table, false)))
}

/// It is absolute, so that a later connection finds the same file from any working directory.
fn path_of(address: &str) -> Result<PathBuf> {
    let path = address.strip_prefix("sqlite:").unwrap_or_default();
    let path = decode(path.strip_prefix("//").unwrap_or(path))?;
    std::path::absolute(&*path).ok().filter(|_| path != ":memory:").ok_or_else(|| {
        Error::Config(
            "`sqlite://` needs a file's path. Without a file, use the URL `memory`".into(),
        )
    })
}

/// SQLite gives its journal the file's permissions. A file that exists must not be opened here:
/// closing it would release the locks that this process holds on it.
fn create_private(path: &Path) -> io::Result<()> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

/// Answers its quoted name.
async fn ensure_table(pool: &SqlitePool, options: &SqlOptions) -> Result<String> {
    let (table, deadline) = (options.quoted_table(), Instant::now() + SETUP_PATIENCE);
    let attempt = || async {
        let script = AssertSqlSafe(create_table(&table) + &probe(&table, "place, handle"));
        until(deadline, pool.execute(sqlx::raw_sql(script)))
            .await
            .unwrap_or(Err(sqlx::Error::PoolTimedOut))
    };
    match when_unlocked(deadline, attempt).await {
        Ok(_) => Ok(table),
        Err(error @ sqlx::Error::Database(_)) if !is_locked(&error) => {
            Err(unusable_table(&table, &error))
        }
        Err(error) => Err(refused(&error)),
    }
}
