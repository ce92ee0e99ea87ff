//! The back end's operations.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use mongodb::Database;
use mongodb::bson::{Bson, doc};
use mongodb::options::WriteConcern;
use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::document::{self, HANDLE_SUBTYPE, at_most, date, id, with_version};
use super::driver::{Driver, Sessions};
use super::inserts::Inserts;
use super::setup;
use super::version_1::Version1;
use crate::backend::{
    Backend, Call, Deleted, Found, Lease, Page, PreviousStore, Receipt, Replication, Stored,
    Swapped, Version, Write, async_trait,
};
use crate::backends::batching::{ReadMany, Reads};
use crate::error::{Error, NotReplicated, Result};
use crate::record::Handle;

/// The size of the driver's pool, unless its options say otherwise.
const DRIVER_CONNECTIONS: usize = 10;

const READS_IN_FLIGHT: usize = 4;

/// How long a logout waits for a majority, before the store carries on with it in the background.
const LOGOUT_WAIT: Duration = Duration::from_millis(800);

/// Sessions in the collection `sesspack_sessions` of a MongoDB database. Clones share the client.
///
/// ```no_run
/// use sesspack_store::{Config, Store, backend::MongoDb};
///
/// # async fn open(client: mongodb::Client) -> sesspack_store::Result<()> {
/// let store = Store::new(MongoDb::new(&client.database("shop")).await?, Config::new())?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct MongoDb {
    driver: Driver,
    reads: Reads,
    /// Each read holds a permit, which only counts it.
    readers: Arc<Semaphore>,
    inserts: Inserts,
    version_1: Version1,
}

impl MongoDb {
    /// Connects with a client of its own, and makes the TTL index if there is none.
    pub async fn connect(url: &str) -> Result<Self> {
        setup::connect(url).await.map(Self::over)
    }

    /// Uses a client that the application already has, and at most ten of its connections at once.
    /// Reads go to the primary, and writes wait for a majority unless `database` sets `w`.
    pub async fn new(database: &Database) -> Result<Self> {
        Self::with_connections(database, DRIVER_CONNECTIONS).await
    }

    /// Like [`new`](Self::new), for a client whose pool has another size.
    pub async fn with_connections(database: &Database, connections: usize) -> Result<Self> {
        setup::open(database, connections).await.map(Self::over)
    }

    fn over(driver: Driver) -> Self {
        Self {
            reads: Reads::new(driver.clone(), READS_IN_FLIGHT),
            readers: Arc::new(Semaphore::new(Semaphore::MAX_PERMITS)),
            inserts: Inserts::new(driver.clone()),
            version_1: Version1(driver.clone()),
            driver,
        }
    }
}

#[async_trait]
impl Backend for MongoDb {
    async fn read(&self, key: &Handle, max_bytes: usize, call: Call<'_>) -> Result<Found> {
        let _reading = self.readers.try_acquire();
        // A read that is alone has nothing to share, and the queue's thread would only slow it.
        if self.readers.available_permits() == Semaphore::MAX_PERMITS - 1 {
            return Ok(self.driver.read_many(&[*key], max_bytes, call.deadline).await?.remove(0));
        }
        self.reads.one(*key, max_bytes, call.deadline).await
    }

    async fn insert(&self, key: &Handle, new: Write<'_>, call: Call<'_>) -> Result<Option<Lease>> {
        self.inserts.send(key, new, call.deadline).await
    }

    async fn swap(
        &self,
        key: &Handle,
        old: &Stored,
        new: Write<'_>,
        call: Call<'_>,
    ) -> Result<Swapped> {
        let (filter, (change, lease)) =
            (with_version(key, Some(old.version)), document::update(old, new));
        let update = |sessions: Sessions| {
            let concern = self.driver.concern(call.deadline);
            async move { sessions.update_one(filter, change).write_concern(concern).await }
        };
        Ok(match self.driver.write(call.deadline, update).await?.matched_count {
            0 => Swapped::Changed(None),
            _ => Swapped::Done(lease),
        })
    }

    async fn extend(
        &self,
        key: &Handle,
        version: Version,
        expires_at: SystemTime,
        call: Call<'_>,
    ) -> Result<bool> {
        let filter = with_version(key, Some(version));
        let later = doc! { "$cond": ["$e", { "$max": ["$e", date(expires_at)] }, "$$REMOVE"] };
        let touch = |sessions: Sessions| async move {
            let update = sessions.update_one(filter, vec![doc! { "$set": { "e": later } }]);
            update.write_concern(WriteConcern::nodes(1)).await
        };
        Ok(self.driver.read(call.deadline, touch).await?.matched_count > 0)
    }

    async fn delete(
        &self,
        key: &Handle,
        version: Option<Version>,
        call: Call<'_>,
    ) -> Result<Deleted> {
        let filter = with_version(key, version);
        let delete = |sessions: Sessions| {
            let concern = self.driver.concern(call.deadline.min(Instant::now() + LOGOUT_WAIT));
            async move { sessions.delete_one(filter).write_concern(concern).await }
        };
        match self.driver.write(call.deadline, delete).await {
            // The primary has done it, and the driver does not say to how many documents.
            Err(Error::OutcomeUnknown(cause)) if cause.is::<NotReplicated>() => Ok(Deleted {
                was_deleted: matches!(self.read(key, 1, call).await?, Found::Nothing),
                receipt: Receipt { replication: Replication::Behind, connection: None },
            }),
            deleted => {
                Ok(Deleted { was_deleted: deleted?.deleted_count > 0, receipt: Receipt::DURABLE })
            }
        }
    }

    async fn scan(&self, cursor: Option<&[u8]>, call: Call<'_>) -> Result<Page<Handle>> {
        let handle = |id: &[u8]| id.try_into().ok().map(Handle::from_bytes);
        self.driver.scan(HANDLE_SUBTYPE, cursor, handle, call).await
    }

    async fn read_many(
        &self,
        keys: &[Handle],
        max_bytes: usize,
        call: Call<'_>,
    ) -> Result<Vec<Found>> {
        self.reads.many(keys, max_bytes, call.deadline).await
    }

    fn previous_layout(&self) -> Option<&dyn PreviousStore> {
        Some(&self.version_1)
    }
}

#[async_trait]
impl ReadMany for Driver {
    async fn read_many(
        &self,
        keys: &[Handle],
        max_bytes: usize,
        deadline: Instant,
    ) -> Result<Vec<Found>> {
        let filter = doc! { "_id": { "$in": keys.iter().map(id).collect::<Vec<Bson>>() } };
        let found = self.find_all(filter, at_most(max_bytes), deadline).await?;
        let by_id: HashMap<&[u8], _> =
            found.iter().filter_map(|it| Some((it.get_binary("_id").ok()?.bytes, it))).collect();
        let read = |key: &Handle| {
            by_id.get(&key.as_bytes()[..]).map_or(Found::Nothing, |it| document::read(it))
        };
        Ok(keys.iter().map(read).collect())
    }
}

impl fmt::Debug for MongoDb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MongoDb").finish_non_exhaustive()
    }
}
