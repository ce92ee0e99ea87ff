//! Opening the collection: the URL, the write concern and the TTL index.

use std::time::Duration;

use mongodb::bson::doc;
use mongodb::options::{
    Acknowledgment, ClientOptions, CollectionOptions, ConnectionString, IndexOptions, ReadConcern,
    ReadPreference, WriteConcern,
};
use mongodb::{Client, Database, IndexModel};
use tokio::time::Instant;

use super::driver::{Driver, Sessions};
use crate::error::{Error, Result};

const DEFAULT_DATABASE: &str = "sesspack";
const COLLECTION: &str = "sesspack_sessions";
const DEFAULT_CONNECTIONS: u32 = 64;

/// Giving up before the usual deadline tells "not sent" from "outcome unknown".
const SERVER_SELECTION: Duration = Duration::from_secs(2);
const INDEX_PATIENCE: Duration = Duration::from_secs(30);

pub(super) async fn connect(url: &str) -> Result<Driver> {
    let mut options = ClientOptions::parse(url).await.map_err(|_| explain(url))?;
    options.retry_writes = Some(false);
    options.server_selection_timeout.get_or_insert(SERVER_SELECTION);
    let connections = *options.max_pool_size.get_or_insert(DEFAULT_CONNECTIONS);
    let client = Client::with_options(options).map_err(|_| explain(url))?;
    open(
        &client.default_database().unwrap_or(client.database(DEFAULT_DATABASE)),
        connections as usize,
    )
    .await
}

pub(super) async fn open(database: &Database, connections: usize) -> Result<Driver> {
    let mut concern = database.write_concern().cloned().unwrap_or_default();
    if *concern.w.get_or_insert(Acknowledgment::Majority) == Acknowledgment::Nodes(0) {
        return Err(Error::Config("MongoDB must answer writes, so `w` cannot be 0".into()));
    }
    // A secondary, or a read that waits for a majority, could still show a session after its logout.
    let options = CollectionOptions::builder()
        .selection_criteria(Some(ReadPreference::Primary.into()))
        .read_concern(ReadConcern::local());
    let sessions = database.collection_with_options(COLLECTION, options.build());
    let driver = Driver::new(sessions, concern, connections);
    driver.read(Instant::now() + INDEX_PATIENCE, ensure_ttl_index).await?;
    Ok(driver)
}

/// An index that an operator has made will do, whatever its name.
async fn ensure_ttl_index(sessions: Sessions) -> mongodb::error::Result<()> {
    if let Ok(mut indexes) = sessions.list_indexes().await {
        while indexes.advance().await? {
            let IndexModel { keys, options, .. } = indexes.deserialize_current()?;
            if keys.keys().eq(["e"]) && options.is_some_and(|it| it.expire_after.is_some()) {
                return Ok(());
            }
        }
    }
    let expiring = IndexOptions::builder().expire_after(Duration::ZERO).build();
    let index = IndexModel::builder().keys(doc! { "e": 1 }).options(expiring).build();
    // A node must be able to start while a secondary is down.
    let create = sessions.create_index(index).write_concern(WriteConcern::nodes(1));
    create.await.map(drop)
}

/// The driver's message can quote the URL, and so a password. So this finds the first option that
/// spoils the URL, and names it without its value.
fn explain(url: &str) -> Error {
    let (base, query) = url.split_once('?').unwrap_or((url, ""));
    let options: Vec<&str> = query.split('&').collect();
    let is_sound = |count: usize| {
        ConnectionString::parse(format!("{base}?{}", options[..count].join("&"))).is_ok()
    };
    let sound = (0..=options.len()).rfind(|&count| is_sound(count));
    Error::Config(match sound.and_then(|count| options.get(count)?.split('=').next()) {
        Some(name) if !query.contains('@') => {
            format!("the MongoDB driver refuses the URL's option `{name}`")
        }
        _ => "the MongoDB URL is invalid, or cannot be resolved".into(),
    })
}
