//! The back end's operations, each of which is one statement.

use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use super::database::Database;
use super::options::SqlOptions;
#[cfg(feature = "postgres")]
use super::postgres;
#[cfg(feature = "sqlite")]
use super::sqlite;
use super::statement::{KEYS_PER_PAGE, Statement, Touch};
use super::sweeper::Sweeper;
use super::touches::Touches;
use crate::backend::{
    Backend, Call, Deleted, Found, Lease, Page, Receipt, Stored, Swapped, Version, Write,
    async_trait,
};
use crate::backends::batching::{Reads, background};
use crate::error::{Error, Result};
use crate::record::Handle;

const READS_IN_FLIGHT: usize = 2;

/// Sessions in one table of PostgreSQL or SQLite. Clones share the pool.
///
/// Opening it makes the table if there is none. It deletes expired rows until it is dropped.
///
/// ```no_run
/// use sesspack_store::backend::{Sql, SqlOptions};
/// use sesspack_store::{Config, Store};
///
/// # async fn open(pool: sqlx::PgPool) -> sesspack_store::Result<()> {
/// let store = Store::new(Sql::postgres(pool, SqlOptions::new()).await?, Config::new())?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Sql {
    database: Arc<dyn Database>,
    reads: Reads,
    touches: Touches,
    sweeper: Option<Arc<Sweeper>>,
}

impl Sql {
    /// Opens a `postgres://`, `postgresql://` or `sqlite://` URL, with a pool of its own.
    pub async fn connect(url: &str) -> Result<Self> {
        let url = url.to_owned();
        background::run(async move {
            match url.split(':').next() {
                #[cfg(feature = "postgres")]
                Some("postgres" | "postgresql") => {
                    let (pool, options) = postgres::connect(&url).await?;
                    Self::postgres(pool, options).await
                }
                #[cfg(feature = "sqlite")]
                Some("sqlite") => {
                    let (database, options) = sqlite::connect(&url).await?;
                    Self::over(Arc::new(database), &options)
                }
                _ => Err(Error::Config(
                    "the URL must start with `postgres://` or `sqlite://`, and needs the cargo \
                     feature of that name"
                        .into(),
                )),
            }
        })
        .await
    }

    /// Uses a pool that the application already has.
    #[cfg(feature = "postgres")]
    pub async fn postgres(pool: sqlx::PgPool, options: SqlOptions) -> Result<Self> {
        background::run(async move {
            Self::over(Arc::new(postgres::open(pool, &options).await?), &options)
        })
        .await
    }

    /// Uses a pool that the application already has, with its journal mode and durability.
    #[cfg(feature = "sqlite")]
    pub async fn sqlite(pool: sqlx::SqlitePool, options: SqlOptions) -> Result<Self> {
        background::run(async move {
            Self::over(Arc::new(sqlite::open(pool, &options).await?), &options)
        })
        .await
    }

    /// The statement that makes the table in PostgreSQL, for a migration or an administrator to run.
    #[cfg(feature = "postgres")]
    pub fn postgres_table(options: &SqlOptions) -> String {
        postgres::create_table(&options.quoted_table())
    }

    /// The statement that makes the table in SQLite, for a migration to run.
    #[cfg(feature = "sqlite")]
    pub fn sqlite_table(options: &SqlOptions) -> String {
        sqlite::create_table(&options.quoted_table())
    }

    fn over(database: Arc<dyn Database>, options: &SqlOptions) -> Result<Self> {
        let start = |interval| Sweeper::start(Arc::clone(&database), interval).map(Arc::new);
        let sweeper = options.sweep_interval.map(start).transpose()?;
        let reads = Reads::new(Arc::clone(&database), READS_IN_FLIGHT);
        let touches = Touches::new(Arc::clone(&database));
        Ok(Self { database, reads, touches, sweeper })
    }

    /// Whether the statement changed a row.
    async fn write(&self, statement: Statement, call: Call<'_>) -> Result<bool> {
        self.count_swept_rows(call);
        Ok(Arc::clone(&self.database).write(statement, call.deadline).await? > 0)
    }

    fn count_swept_rows(&self, call: Call<'_>) {
        if let Some(sweeper) = &self.sweeper {
            sweeper.report(call.counters);
        }
    }
}

#[async_trait]
impl Backend for Sql {
    async fn read(&self, key: &Handle, max_bytes: usize, call: Call<'_>) -> Result<Found> {
        self.count_swept_rows(call);
        self.reads.one(*key, max_bytes, call.deadline).await
    }

    async fn insert(&self, key: &Handle, new: Write<'_>, call: Call<'_>) -> Result<Option<Lease>> {
        Ok(self.write(Statement::insert(*key, new), call).await?.then(Lease::default))
    }

    async fn swap(
        &self,
        key: &Handle,
        old: &Stored,
        new: Write<'_>,
        call: Call<'_>,
    ) -> Result<Swapped> {
        let swap = Statement::swap(*key, old.version, old.record.clone(), new);
        Ok(match self.write(swap, call).await? {
            true => Swapped::Done(Lease::default()),
            false => Swapped::Changed(None),
        })
    }

    async fn extend(
        &self,
        key: &Handle,
        version: Version,
        expires_at: SystemTime,
        call: Call<'_>,
    ) -> Result<bool> {
        self.touches.send(Touch::new(*key, version, expires_at), call.deadline).await
    }

    async fn delete(
        &self,
        key: &Handle,
        version: Option<Version>,
        call: Call<'_>,
    ) -> Result<Deleted> {
        let was_deleted = self.write(Statement::delete(*key, version), call).await?;
        Ok(Deleted { was_deleted, receipt: Receipt::DURABLE })
    }

    async fn scan(&self, cursor: Option<&[u8]>, call: Call<'_>) -> Result<Page<Handle>> {
        let handle = |bytes: &[u8]| bytes.try_into().ok().map(Handle::from_bytes);
        let after = cursor.map(|it| handle(it).ok_or(Error::Usage("that is no scan's cursor")));
        let (database, scan) = (Arc::clone(&self.database), Statement::scan(after.transpose()?));
        let deadline = call.deadline;
        let rows = background::run(async move { database.read(scan, deadline).await }).await?;
        let items: Vec<Handle> = rows.iter().filter_map(|(key, ..)| handle(key)).collect();
        let last = items.last().filter(|_| rows.len() == KEYS_PER_PAGE);
        Ok(Page { next: last.map(|key| key.as_bytes().to_vec()), items })
    }

    async fn read_many(
        &self,
        keys: &[Handle],
        max_bytes: usize,
        call: Call<'_>,
    ) -> Result<Vec<Found>> {
        self.reads.many(keys, max_bytes, call.deadline).await
    }
}

impl fmt::Debug for Sql {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Sql").finish_non_exhaustive()
    }
}
