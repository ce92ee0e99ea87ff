//! The back end's operations, each on one document.

use std::collections::HashMap;
use std::fmt;
use std::time::{Duration, SystemTime};

use mongodb::Database;
use mongodb::bson::{Bson, DateTime, Document, doc};
use mongodb::options::WriteConcern;
use tokio::time::Instant;

use super::document::{self, HANDLE_SUBTYPE, at_most, date, id, unexpired, with_version};
use super::driver::{Driver, Sessions, is_duplicate};
use super::setup;
use super::version_1::Version1;
use crate::backend::{
    Backend, Call, Deleted, Found, Lease, Page, PreviousStore, Receipt, Replication, Stored,
    Swapped, Version, Write, async_trait,
};
use crate::error::{Error, NotReplicated, Result};
use crate::record::Handle;

/// The size of the driver's pool, unless its options say otherwise.
const DRIVER_CONNECTIONS: usize = 10;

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
        Self { version_1: Version1(driver.clone()), driver }
    }
}

#[async_trait]
impl Backend for MongoDb {
    async fn read(&self, key: &Handle, max_bytes: usize, call: Call<'_>) -> Result<Found> {
        let (filter, fields) = (unexpired(id(key)), at_most(max_bytes));
        let find =
            |sessions: Sessions| async move { sessions.find_one(filter).projection(fields).await };
        Ok(self
            .driver
            .read(call.deadline, find)
            .await?
            .map_or(Found::Nothing, |it| document::read(&it)))
    }

    async fn insert(&self, key: &Handle, new: Write<'_>, call: Call<'_>) -> Result<Option<Lease>> {
        let (document, lease) = document::whole(key, new);
        let expired = doc! { "_id": id(key), "e": { "$lte": DateTime::now() } };
        // This replaces a document that is only waiting for the TTL index, and collides with a live one.
        let insert = |sessions: Sessions| {
            let (sessions, concern) =
                (sessions.clone_with_type::<Document>(), self.driver.concern(call.deadline));
            async move {
                let replace = sessions.replace_one(expired, document).upsert(true);
                match replace.write_concern(concern.clone()).await {
                    // The document may be an earlier attempt's, and this error hides whether a majority
                    // has it. A write that matches nothing still waits for one.
                    Err(error) if is_duplicate(&error) => {
                        let nothing = sessions.delete_one(doc! { "_id": { "$in": [] } });
                        nothing.write_concern(concern).await.map(|_| false)
                    }
                    other => other.map(|_| true),
                }
            }
        };
        Ok(self.driver.write(call.deadline, insert).await?.then_some(lease))
    }

    async fn swap(
        &self,
        key: &Handle,
        old: &Stored,
        new: Write<'_>,
        call: Call<'_>,
    ) -> Result<Swapped> {
        let (filter, (pipeline, lease)) =
            (with_version(key, Some(old.version)), document::update(old, new));
        let update = |sessions: Sessions| {
            let concern = self.driver.concern(call.deadline);
            async move { sessions.update_one(filter, pipeline).write_concern(concern).await }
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
        let filter = unexpired(doc! { "$in": keys.iter().map(id).collect::<Vec<Bson>>() });
        let found = self.driver.find_all(filter, at_most(max_bytes), call).await?;
        let by_id: HashMap<&[u8], _> =
            found.iter().filter_map(|it| Some((it.get_binary("_id").ok()?.bytes, it))).collect();
        let read = |key: &Handle| {
            by_id.get(&key.as_bytes()[..]).map_or(Found::Nothing, |it| document::read(it))
        };
        Ok(keys.iter().map(read).collect())
    }

    fn previous_layout(&self) -> Option<&dyn PreviousStore> {
        Some(&self.version_1)
    }
}

impl fmt::Debug for MongoDb {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("MongoDb").finish_non_exhaustive()
    }
}
