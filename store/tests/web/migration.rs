//! Sessions that the frameworks' usual stores wrote, moving to ours.

use std::net::SocketAddr;
use std::sync::Arc;

use actix_session::storage::RedisSessionStore;
use actix_web::cookie::Key;
use serde_json::json;
use sesspack_store::actix::SessionMiddleware;
use sesspack_store::tower::SessionLayer;
use sesspack_store::web;
use time::{Duration, OffsetDateTime};
use tokio::sync::Notify;
use tokio::task::JoinSet;
use tower_sessions::session::{Id, Record};
use tower_sessions::{Expiry, SessionManagerLayer, SessionStore, session_store};
use tower_sessions_redis_store::RedisStore;
use tower_sessions_redis_store::fred::prelude::{Client, ClientLike, Config};
use tower_sessions_sqlx_store::{PostgresStore, SqliteStore};

use crate::servers::{serve_actix, serve_axum, store};
use crate::support::env;
use crate::visitor::Visitor;
use crate::{actix, tower};

fn redis_url() -> String {
    env("SESSPACK_REDIS_URL")
}

fn back_ends() -> [String; 3] {
    ["memory".to_owned(), redis_url(), env("SESSPACK_MONGODB_URL")]
}

/// Both layers of ours, in the database in which `previous` wrote its rows.
async fn moves_from(previous: impl SessionStore + Clone, url: &str) {
    let before =
        serve_axum(tower::routes().layer(SessionManagerLayer::new(previous.clone()))).await;
    let layer = SessionLayer::new(store(url).await).with_previous_store(previous.clone());
    sessions_move_over(before, serve_axum(tower::routes().layer(layer)).await).await;

    let native = web::SessionLayer::new(store(url).await)
        .with_cookie(web::CookieSettings::new().with_name("id"));
    let mut browser = native.unwrap().with_previous_store(previous).unwrap().test_browser();
    browser.receive([Visitor::logged_in(before).await.cookie]);
    assert_eq!(browser.visit(async |it| it.get("user")).await.unwrap(), Some("ada".to_owned()));
}

#[tokio::test]
async fn from_tower_sessions_sqlite_store() {
    let directory = tempfile::tempdir().unwrap();
    let url = format!("sqlite://{}/app.db", directory.path().display());
    let previous =
        SqliteStore::new(sqlx::SqlitePool::connect(&format!("{url}?mode=rwc")).await.unwrap());
    previous.migrate().await.unwrap();
    moves_from(previous, &url).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn from_tower_sessions_postgres_store() {
    let url = env("SESSPACK_POSTGRES_URL");
    let previous = PostgresStore::new(sqlx::PgPool::connect(&url).await.unwrap());
    previous.migrate().await.unwrap();
    moves_from(previous, &url).await;
}

async fn tower_redis_store() -> RedisStore<Client> {
    let client = Client::new(Config::from_url(&redis_url()).unwrap(), None, None, None);
    client.init().await.unwrap();
    RedisStore::new(client)
}

async fn sessions_move_over(before: SocketAddr, after: SocketAddr) {
    let visitor = Visitor::logged_in(before).await;
    // A page's first requests arrive together.
    let first_requests: JoinSet<_> =
        (0..8).map(|_| visitor.at(after)).map(async |mut tab| tab.session().await).collect();
    assert_eq!(first_requests.join_all().await, vec![json!({"user": "ada"}); 8]);
    assert_eq!(visitor.clone().session().await, json!({}), "the old copy is gone");
    visitor.at(after).put("a", "1").await;
    assert_eq!(visitor.at(after).session().await, json!({"user": "ada", "a": 1}));

    for (route, left) in [("DELETE /session", json!({})), ("POST /rotate", json!({"user": "ada"}))]
    {
        let mut old = Visitor::logged_in(before).await;
        let mut moved = old.at(after);
        moved.call(route).await;
        assert_eq!(moved.session().await, left);
        assert_eq!(old.at(after).session().await, json!({}));
        assert_eq!(old.session().await, json!({}));
    }
}

#[tokio::test]
#[ignore = "needs Redis and MongoDB"]
async fn from_tower_sessions_redis_store() {
    let (previous, key) = (tower_redis_store().await, tower_sessions::cookie::Key::generate());
    let before = serve_axum(
        tower::routes().layer(SessionManagerLayer::new(previous.clone()).with_private(key.clone())),
    )
    .await;
    for url in back_ends() {
        let layer = SessionLayer::new(store(&url).await)
            .with_previous_store(previous.clone())
            .with_private(key.clone());
        let after = serve_axum(tower::routes().layer(layer)).await;
        sessions_move_over(before, after).await;

        let mut remembered = Visitor::logged_in(before).await;
        let next_year = Expiry::AtDateTime(OffsetDateTime::now_utc() + Duration::days(365));
        remembered.set_expiry(next_year).await;
        assert_eq!(remembered.at(after).expiry().await, Some(next_year));
    }
}

#[tokio::test]
#[ignore = "needs Redis and MongoDB"]
async fn from_actix_redis_store() {
    let (previous, key) = (RedisSessionStore::new(redis_url()).await.unwrap(), Key::generate());
    let (old_store, old_key) = (previous.clone(), key.clone());
    let before = serve_actix(move || {
        actix::routes()
            .wrap(actix_session::SessionMiddleware::new(old_store.clone(), old_key.clone()))
    });
    for url in back_ends() {
        let (store, previous, key) = (store(&url).await, previous.clone(), key.clone());
        let sessions = move || {
            SessionMiddleware::builder(store.clone(), key.clone())
                .previous_store(previous.clone())
                .build()
        };
        sessions_move_over(before, serve_actix(move || actix::routes().wrap(sessions()))).await;
    }
}

/// The real store, with each load held back after Redis has answered.
#[derive(Clone, Debug)]
struct Held {
    store: RedisStore<Client>,
    loaded: Arc<Notify>,
    release: Arc<Notify>,
}

#[async_trait::async_trait]
impl SessionStore for Held {
    async fn save(&self, record: &Record) -> session_store::Result<()> {
        self.store.save(record).await
    }

    async fn load(&self, id: &Id) -> session_store::Result<Option<Record>> {
        let record = self.store.load(id).await;
        self.loaded.notify_one();
        self.release.notified().await;
        record
    }

    async fn delete(&self, id: &Id) -> session_store::Result<()> {
        self.store.delete(id).await
    }
}

#[tokio::test]
#[ignore = "needs Redis and MongoDB"]
async fn a_slow_move_does_not_undo_a_logout() {
    let previous = tower_redis_store().await;
    let held = Held { store: previous.clone(), loaded: Arc::default(), release: Arc::default() };
    let before =
        serve_axum(tower::routes().layer(SessionManagerLayer::new(previous.clone()))).await;
    for url in back_ends() {
        let layer = SessionLayer::new(store(&url).await);
        let quick =
            serve_axum(tower::routes().layer(layer.clone().with_previous_store(previous.clone())))
                .await;
        let slow = serve_axum(tower::routes().layer(layer.with_previous_store(held.clone()))).await;
        for ending in ["DELETE /session", "POST /rotate"] {
            let visitor = Visitor::logged_in(before).await;
            let end = async {
                held.loaded.notified().await;
                visitor.at(quick).call(ending).await;
                held.release.notify_one();
            };
            let mut mover = visitor.at(slow);
            assert_eq!(tokio::join!(mover.session(), end).0, json!({}));
            assert_eq!(visitor.at(quick).session().await, json!({}));
        }
    }
}
