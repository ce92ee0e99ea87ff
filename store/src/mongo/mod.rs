//! The MongoDB back end. A session is one document, with a field for each attribute.

mod document;
mod driver;

use std::fmt;
use std::time::{Duration, SystemTime};

use mongodb::bson::{DateTime, Document, doc};
use mongodb::options::{ClientOptions, IndexOptions, ReadPreference, WriteConcern};
use mongodb::{Client, IndexModel};
use sesspack::{Creation, SessionId};
use tokio::time::Instant;

use self::document::{Version, binary, date, live, unexpired};
use self::driver::{Driver, Sessions, is_duplicate};
use crate::backend::{Backend, Call, Ending, Found, Lease, Loaded, Record, Update, async_trait};
use crate::config::Config;
use crate::error::{Error, Result};

const DEFAULT_DATABASE: &str = "sesspack";
const COLLECTION: &str = "sesspack_sessions";
const DEFAULT_CONNECTIONS: u32 = 64;

pub(crate) struct Mongo {
    driver: Driver,
}

impl Mongo {
    pub(crate) async fn connect(url: &str, config: &Config) -> Result<Self> {
        // The driver's message can quote the URL, and so a password.
        let invalid = |_| Error::Config("the MongoDB URL is invalid, or cannot be resolved".into());
        let mut options = ClientOptions::parse(url).await.map_err(invalid)?;
        options.retry_writes = Some(false);
        // A secondary could still have a session that has been logged out.
        options.selection_criteria = Some(ReadPreference::Primary.into());
        // Giving up before the deadline tells "not sent" from "outcome unknown".
        options.server_selection_timeout.get_or_insert(config.deadline / 2);
        options.write_concern.get_or_insert_with(WriteConcern::majority);
        let connections = *options.max_pool_size.get_or_insert(DEFAULT_CONNECTIONS);
        let client = Client::with_options(options).map_err(invalid)?;
        let database = client.default_database().unwrap_or(client.database(DEFAULT_DATABASE));
        let driver = Driver::new(database.collection(COLLECTION), connections as usize);

        let expiring = IndexOptions::builder().expire_after(Duration::ZERO).build();
        let index = IndexModel::builder().keys(doc! { "e": 1 }).options(expiring).build();
        let deadline = Instant::now() + config.deadline.max(Duration::from_secs(30));
        driver.read(deadline, |sessions| async move { sessions.create_index(index).await }).await?;
        Ok(Self { driver })
    }

    async fn find(&self, filter: Document, max: usize, call: Call<'_>) -> Result<Option<Document>> {
        let fields = document::at_most(max);
        let find =
            |sessions: Sessions| async move { sessions.find_one(filter).projection(fields).await };
        self.driver.read(call.deadline, find).await
    }

    /// Answers whether `filter` matched.
    async fn update(&self, filter: Document, operators: Document, call: Call<'_>) -> Result<bool> {
        let update =
            |sessions: Sessions| async move { sessions.update_one(filter, operators).await };
        Ok(self.driver.write(call.deadline, update).await?.matched_count > 0)
    }

    /// Slides the expiry, unless another request has given the session other terms.
    async fn touch(
        &self,
        id: &SessionId,
        creation: Creation,
        expiry: SystemTime,
        call: Call<'_>,
    ) -> Result<bool> {
        let mut filter = live(id, None);
        filter.insert("c", binary(&creation.to_bytes()));
        let slide = doc! { "$max": { "e": date(expiry) } };
        let touch = |sessions: Sessions| async move { sessions.update_one(filter, slide).await };
        Ok(self.driver.read(call.deadline, touch).await?.matched_count > 0)
    }
}

#[async_trait]
impl Backend for Mongo {
    async fn create(
        &self,
        id: &SessionId,
        record: &Record,
        call: Call<'_>,
    ) -> Result<Option<Lease>> {
        let version = Version::first();
        let document = document::write(id, record, version, call);
        let expired = doc! { "_id": binary(id.as_bytes()), "e": { "$lte": DateTime::now() } };
        let create = |sessions: Sessions| async move {
            match sessions.insert_one(&document).await {
                // The id is free if its document is only waiting for the TTL index.
                Err(error) if is_duplicate(&error) => {
                    Ok(sessions.replace_one(expired, document).await?.matched_count > 0)
                }
                other => other.map(|_| true),
            }
        };
        Ok(self.driver.write(call.deadline, create).await?.then(|| Lease::new(version)))
    }

    async fn load(&self, id: &SessionId, max_bytes: usize, call: Call<'_>) -> Result<Found> {
        let Some(found) = self.find(unexpired(id), max_bytes, call).await? else {
            return Ok(Found::Nothing);
        };
        if let Some(tombstone) = document::read_tombstone(&found, call.codec())? {
            return Ok(tombstone);
        }
        if let Ok(size) = found.get_i32("size") {
            return Ok(Found::Large(size as usize));
        }
        let record = document::read(&found, call.codec())?;
        let lease = Lease::new(Version::of(&found)?);
        let expiry = found.get_datetime("e").ok().map(|expiry| expiry.to_system_time());
        let later = expiry.and_then(|it| call.touch(record.creation, it, SystemTime::now()));
        let touched = match later {
            Some(later) => self.touch(id, record.creation, later, call).await?,
            None => false,
        };
        Ok(Found::Session(Loaded { record, touched, lease }))
    }

    /// Writes only to a version that the update is known to fit. That also stops a late copy, since
    /// any newer write has raised the version.
    async fn patch(&self, id: &SessionId, update: Update<'_>, call: Call<'_>) -> Result<bool> {
        let mut checked: Option<Version> = update.base.and_then(Lease::get).copied();
        while Instant::now() < call.deadline {
            if checked.is_some() {
                let operators = document::operators(update, call);
                let mut filter = live(id, checked);
                filter.insert("d", document::dictionary(update.patch.dictionary_id()));
                if self.update(filter, operators, call).await? {
                    return Ok(true);
                }
            }
            let Some(found) = self.find(live(id, None), usize::MAX, call).await? else {
                return Ok(false);
            };
            update.apply(document::read(&found, call.codec())?)?;
            checked = Some(Version::of(&found)?);
        }
        Err(Error::Busy("other writers kept changing the session"))
    }

    async fn delete(&self, id: &SessionId, ending: Ending<'_>, call: Call<'_>) -> Result<bool> {
        match ending {
            Ending::Erase => {
                let filter = live(id, None);
                let delete = |sessions: Sessions| async move { sessions.delete_one(filter).await };
                Ok(self.driver.write(call.deadline, delete).await?.deleted_count > 0)
            }
            Ending::Bar => {
                if self.update(live(id, None), document::bury(None), call).await? {
                    return Ok(true);
                }
                let any = doc! { "_id": binary(id.as_bytes()) };
                let bar = |sessions: Sessions| async move {
                    sessions.update_one(any, document::bury(None)).upsert(true).await
                };
                self.driver.write(call.deadline, bar).await.map(|_| false)
            }
            Ending::Move { original, successor } => {
                let unchanged = live(id, original.lease.get().copied());
                self.update(unchanged, document::bury(Some(successor)), call).await
            }
        }
    }
}

impl fmt::Debug for Mongo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Mongo").finish_non_exhaustive()
    }
}
