//! A key prefix or a database that one test has to itself.

use std::time::{Duration, SystemTime};

use mongodb::bson::spec::BinarySubtype;
use mongodb::bson::{Binary, DateTime, Document, doc};
use sesspack::{Attributes, Creation, SessionId};
use sesspack_store::{Config, Handle, KeyRing, Outcome, Store};

use crate::run::{Run, sesspack};

pub const OLD_KEY: &str = "0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";
pub const NEW_KEY: &str = "fedcba9876543210fedcba9876543210fedcba9876543210fedcba9876543210";

/// How long a session that is written in the first release's layout has left.
pub const TIME_LEFT: Duration = Duration::from_mins(10);

pub struct Place {
    pub url: String,
    server: Server,
}

enum Server {
    Redis { client: redis::Client, prefix: String },
    MongoDb(mongodb::Database),
}

pub fn variable(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("set {name}: see scripts/servers"))
}

fn unique_name() -> String {
    format!("command_{:016x}", getrandom::u64().unwrap())
}

impl Place {
    pub fn redis() -> Self {
        Self::redis_at(&variable("SESSPACK_REDIS_URL"))
    }

    pub fn redis_at(server: &str) -> Self {
        let (client, prefix) = (redis::Client::open(server).unwrap(), unique_name());
        Self { url: format!("{server}?prefix={prefix}"), server: Server::Redis { client, prefix } }
    }

    pub async fn mongodb() -> Self {
        let (shared, name) = (variable("SESSPACK_MONGODB_URL"), unique_name());
        let url = format!("{}/{name}", shared.rsplit_once('/').unwrap().0);
        let client = mongodb::Client::with_uri_str(&url).await.unwrap();
        Self { url, server: Server::MongoDb(client.database(&name)) }
    }

    /// The store as an application opens it.
    pub async fn store(&self, keys: &[&str]) -> Store {
        let ring = (!keys.is_empty()).then(|| KeyRing::from_hex(keys).unwrap());
        Store::connect(&self.url, ring.into_iter().fold(Config::new(), Config::with_keys))
            .await
            .unwrap()
    }

    pub fn sesspack(&self, args: &[&str]) -> Run {
        sesspack(args).env("SESSPACK_STORE", &self.url)
    }

    /// Stores a session as the first release did.
    pub async fn add_in_first_layout(&self, id: &SessionId) {
        let now = SystemTime::now();
        let creation = Creation::new(now, Some(Duration::from_mins(30))).unwrap().to_bytes();
        let mut attributes = Attributes::new();
        attributes.insert("theme", "dark").unwrap();
        match &self.server {
            Server::Redis { client, prefix } => redis::cmd("PSETEX")
                .arg([prefix.as_bytes(), id.as_bytes()].concat())
                .arg(TIME_LEFT.as_millis() as u64)
                .arg([&creation[..], &attributes.to_bytes()].concat())
                .exec(&mut client.get_connection().unwrap())
                .unwrap(),
            Server::MongoDb(database) => {
                let binary =
                    |bytes: &[u8]| Binary { subtype: BinarySubtype::Generic, bytes: bytes.into() };
                let document = doc! {
                    "_id": binary(id.as_bytes()),
                    "v": 1_i64,
                    "e": DateTime::from_system_time(now + TIME_LEFT),
                    "c": binary(&creation),
                    "d": i64::from(u32::from(attributes.dictionary_id())),
                    "a": { "theme": binary(attributes.get_bytes("theme").unwrap()) },
                };
                let sessions = database.collection::<Document>("sesspack_sessions");
                sessions.insert_one(document).await.unwrap();
            }
        }
    }

    /// Deletes every record but those of these sessions, as eviction might.
    pub fn keep_only(&self, ids: &[SessionId]) {
        let Server::Redis { client, prefix } = &self.server else { panic!("only Redis evicts") };
        let connection = &mut client.get_connection().unwrap();
        let keys: Vec<Vec<u8>> =
            redis::cmd("KEYS").arg(format!("{prefix}*")).query(connection).unwrap();
        let is_kept = |key: &[u8]| ids.iter().any(|id| key.ends_with(Handle::of(id).as_bytes()));
        for key in keys.iter().filter(|key| !is_kept(key)) {
            redis::cmd("DEL").arg(key).exec(connection).unwrap();
        }
    }
}

/// Stores a session whose attribute `theme` is "dark".
pub async fn add(store: &Store, owner: Option<&str>) -> SessionId {
    let mut session = store.new_session().unwrap();
    session.insert("theme", "dark").unwrap();
    owner.into_iter().for_each(|owner| session.log_in(owner).unwrap());
    assert_eq!(session.commit().await.unwrap(), Outcome::Created);
    session.id().unwrap().clone()
}

pub async fn is_live(store: &Store, id: &SessionId) -> bool {
    store.inspect_id(id).await.unwrap().is_some()
}

pub fn handle(id: &SessionId) -> String {
    Handle::of(id).to_string()
}

/// Makes a test for each server from an async function that takes a [`Place`].
macro_rules! on_each_server {
    ($($case:ident),+ $(,)?) => {$(
        mod $case {
            #[tokio::test]
            #[ignore = "needs Redis"]
            async fn on_redis() {
                super::$case(super::Place::redis()).await;
            }

            #[tokio::test]
            #[ignore = "needs MongoDB"]
            async fn on_mongodb() {
                super::$case(super::Place::mongodb().await).await;
            }
        }
    )+};
}
pub(crate) use on_each_server;
