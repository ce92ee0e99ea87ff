//! Records that the first release's examples wrote, which `version_1/` keeps with their cookies.

use std::time::{Duration, SystemTime};

use mongodb::bson::spec::BinarySubtype::Generic;
use mongodb::bson::{Binary, DateTime, Document, doc};
use serde_json::{Map, Value};
use sesspack::SessionId;
use sesspack_store::backend::{MongoDb, Redis};
use sesspack_store::{Config, Handle, KeyRing, Outcome, Store};

use crate::support::gate::Gated;
use crate::support::server::{Admin, Server};
use crate::support::{connect, env, open, write_count};

const TIME_LEFT: Duration = Duration::from_mins(20);

#[derive(serde::Deserialize)]
struct Fixture {
    sessions: Vec<Visitor>,
    /// Each packed id and what was stored under it, in hex.
    records: Vec<(String, String)>,
}

#[derive(serde::Deserialize)]
struct Visitor {
    example: String,
    cookie: String,
    /// Empty for an id that was rotated away.
    attributes: Map<String, Value>,
}

impl Visitor {
    fn id(&self) -> SessionId {
        let (cookie, mut jar) =
            (cookie::Cookie::parse_encoded(self.cookie.clone()).unwrap(), cookie::CookieJar::new());
        jar.add_original(cookie.clone());
        let opened = jar.private(&cookie::Key::from(&[7; 64])).get("id");
        if self.example == "actix_server" { opened.unwrap() } else { cookie }
            .value()
            .parse()
            .unwrap()
    }
}

/// A place of this test's own, as the first release left it.
enum Old {
    Redis(Admin, String),
    MongoDb(mongodb::Collection<Document>),
}

impl Old {
    /// Gives its URL and its sessions too.
    async fn restore(kind: &str) -> (Self, String, Vec<Visitor>) {
        let file = format!("{}/tests/store/version_1/{kind}.json", env!("CARGO_MANIFEST_DIR"));
        let Fixture { sessions, records } =
            serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
        let name = format!("old{}", fastrand::u64(..));
        let (old, url) = if kind == "redis" {
            let url = env("SESSPACK_REDIS_URL");
            (Self::Redis(Admin::connect(&url).await, name.clone()), format!("{url}?prefix={name}"))
        } else {
            let url = env("SESSPACK_MONGODB_URL").replace("sesspack", &name);
            let database = mongodb::Client::with_uri_str(&url).await.unwrap().database(&name);
            (Self::MongoDb(database.collection("sesspack_sessions")), url)
        };
        for (id, record) in records {
            let [id, record] = [id, record].map(|hex| const_hex::decode(hex).unwrap());
            match &old {
                Self::Redis(admin, prefix) => {
                    let key = [prefix.as_bytes(), &id].concat();
                    admin
                        .query(redis::cmd("SETEX").arg(key).arg(TIME_LEFT.as_secs()).arg(record))
                        .await
                        .unwrap()
                }
                Self::MongoDb(collection) => {
                    let mut document = Document::from_reader(&record[..]).unwrap();
                    document.insert("e", DateTime::from_system_time(SystemTime::now() + TIME_LEFT));
                    collection.insert_one(document).await.unwrap();
                }
            }
        }
        (old, url, sessions)
    }

    async fn has(&self, id: &SessionId) -> bool {
        match self {
            Self::Redis(admin, prefix) => admin
                .query(redis::cmd("EXISTS").arg([prefix.as_bytes(), id.as_bytes()].concat()))
                .await
                .unwrap(),
            Self::MongoDb(collection) => {
                let filter =
                    doc! { "_id": Binary { subtype: Generic, bytes: id.as_bytes().to_vec() } };
                collection.find_one(filter).await.unwrap().is_some()
            }
        }
    }
}

fn live(sessions: &[Visitor]) -> Vec<SessionId> {
    sessions.iter().filter(|it| !it.attributes.is_empty()).map(Visitor::id).collect()
}

#[tokio::test]
#[ignore = "needs Redis and MongoDB"]
async fn a_session_moves_on_first_use_whole_and_with_its_expiry() {
    for kind in ["redis", "mongodb"] {
        let (old, url, sessions) = Old::restore(kind).await;
        let store = Store::connect(&url, Config::new().with_keys(KeyRing::new([[1; 32]]).unwrap()))
            .await
            .unwrap();
        assert_eq!(store.count().await.unwrap(), 5);
        for visitor in &sessions {
            let (id, found) = (visitor.id(), store.peek(&visitor.id()).await.unwrap());
            assert_eq!(found.is_none(), visitor.attributes.is_empty(), "{kind}");
            let Some(mut session) = found else { continue };
            for (name, value) in &visitor.attributes {
                assert_eq!(
                    session.get(&name.replace('\0', "\0\0")).unwrap().as_ref(),
                    Some::<&Value>(value)
                );
            }
            let moved = store.inspect(Handle::of(&id)).await.unwrap().unwrap();
            let left = moved.info().expires_at.unwrap().duration_since(SystemTime::now()).unwrap();
            assert!(
                left.abs_diff(TIME_LEFT) < Duration::from_mins(1)
                    && !moved.is_outdated()
                    && !old.has(&id).await
            );
            write_count(&mut session, 1).await;
        }
        assert_eq!((store.count().await.unwrap(), store.stats().imports), (5, 5));
    }
}

#[tokio::test]
#[ignore = "needs Redis and MongoDB"]
async fn a_logout_or_a_rotation_during_the_move_wins() {
    for kind in ["redis", "mongodb"] {
        let (old, url, sessions) = Old::restore(kind).await;
        let backend = match kind {
            "redis" => Gated::new(Redis::connect(&url).await.unwrap()),
            _ => Gated::new(MongoDb::connect(&url).await.unwrap()),
        };
        let (slow, quick) =
            (Store::new(backend.clone(), Config::new()).unwrap(), connect(&url).await);
        for (way, id) in live(&sessions).into_iter().enumerate().take(4) {
            let (quick, same) = (quick.clone(), id.clone());
            backend.before_write(Handle::of(&id), async move {
                if way == 0 {
                    return assert!(quick.delete(&same).await.unwrap());
                }
                let mut session = open(&quick, &same).await;
                match way {
                    1 => assert!(session.delete().await.unwrap()),
                    2 => assert!(quick.revoke(Handle::of(&same)).await.unwrap()),
                    _ => {
                        session.rotate().unwrap();
                        assert_eq!(session.commit().await.unwrap(), Outcome::Rotated);
                    }
                }
            });
            assert!(slow.load(&id).await.unwrap().is_none() && !old.has(&id).await, "{kind} {way}");
        }
    }
}

#[tokio::test]
#[ignore = "needs Redis and MongoDB"]
async fn ending_everyone_reaches_sessions_that_have_not_moved() {
    for kind in ["redis", "mongodb"] {
        let (_, url, sessions) = Old::restore(kind).await;
        let (store, ids) = (connect(&url).await, live(&sessions));
        open(&store, &ids[0]).await;
        assert_eq!(store.end_all_sessions(drop).await.unwrap(), 5);
        for id in &ids {
            assert!(store.load(id).await.unwrap().is_none());
        }
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_full_server_still_loads_a_session_that_cannot_move_and_logs_it_out() {
    let server = Server::start("").await;
    let (admin, id) = (server.admin().await, SessionId::generate().unwrap());
    let mut attributes = sesspack::Attributes::new();
    attributes.insert("user", &7).unwrap();
    let creation = sesspack::Creation::new(SystemTime::now(), None).unwrap();
    let record = [&creation.to_bytes()[..], &attributes.to_bytes()].concat();
    admin
        .query::<()>(redis::cmd("SET").arg([b"s:", id.as_bytes()].concat()).arg(record))
        .await
        .unwrap();
    admin.run::<()>("CONFIG SET maxmemory 1").await;

    let store = connect(&server.url()).await;
    let mut session = open(&store, &id).await;
    assert_eq!(session.get("user").unwrap(), Some(7));
    session.insert("a", &1).unwrap();
    assert!(session.commit().await.unwrap_err().is_outage());
    session.delete().await.unwrap();
    assert_eq!(admin.run::<u32>("DBSIZE").await, 0);
}
