//! What tower-sessions promises its users, held against the layer.

use std::net::SocketAddr;

use axum::extract::Path;
use axum::handler::Handler;
use axum::http::StatusCode;
use axum::routing::{get, post, put};
use axum::{Json, Router};
use serde_json::{Value, json};
use sesspack_store::tower::SessionLayer;
use sesspack_store::{Config, Store};
use time::{Duration, OffsetDateTime};
use tower_sessions::cookie::{Key, SameSite};
use tower_sessions::{Expiry, Session};

use crate::servers::{serve_axum, store, store_and_clock};
use crate::visitor::{Visitor, assert_no_cookie, max_age};

on_every_back_end!(expiry_modes, flush_clear_and_rotation, spawned_tasks);

pub const MONTH: Expiry = Expiry::OnInactivity(Duration::days(30));

/// The examples' routes, for the attributes `user`, `a` and `b`.
pub fn routes() -> Router {
    let read = async |session: Session| {
        let mut entries = serde_json::Map::new();
        for name in ["user", "a", "b"] {
            entries.extend(
                session.get_value(name).await.unwrap().map(|value| (name.to_owned(), value)),
            );
        }
        Json(entries)
    };
    let write = async |session: Session, name: Path<String>, body: String| {
        session.insert(&name, body.parse::<Value>().unwrap()).await.unwrap();
    };
    let set_expiry = async |session: Session, body: String| {
        session.set_expiry(serde_json::from_str(&body).unwrap())
    };
    Router::new()
        .route(
            "/session",
            get(read).delete(async |session: Session| session.flush().await.unwrap()),
        )
        .route("/session/{name}", put(write))
        .route("/rotate", post(async |session: Session| session.cycle_id().await.unwrap()))
        .route("/expiry", get(async |session: Session| Json(session.expiry())).put(set_expiry))
}

/// Serves `routes`, and `handler` at `POST /`.
pub async fn serve<T: 'static>(layer: SessionLayer, handler: impl Handler<T, ()>) -> SocketAddr {
    serve_axum(routes().route("/", post(handler)).layer(layer)).await
}

async fn serve_routes(layer: SessionLayer) -> SocketAddr {
    serve_axum(routes().layer(layer)).await
}

pub fn memory_layer() -> SessionLayer {
    SessionLayer::new(Store::memory(Config::new()).unwrap())
}

impl Visitor {
    pub async fn set_expiry(&mut self, expiry: Expiry) -> Option<i64> {
        max_age(&self.send("PUT /expiry", &json!(expiry).to_string()).await)
    }

    pub async fn expiry(&mut self) -> Option<Expiry> {
        serde_json::from_str(&self.call("GET /expiry").await.body).unwrap()
    }
}

async fn expiry_modes(url: String) {
    let default = Expiry::OnInactivity(Duration::minutes(30));
    let (store, clock) = store_and_clock(&url).await;
    let server = serve_routes(SessionLayer::new(store).with_expiry(default)).await;
    let mut visitor = Visitor::logged_in(server).await;
    let modes = [
        (MONTH, Some(30 * 86_400 + 60)),
        (Expiry::OnSessionEnd, None),
        (Expiry::OnInactivity(Duration::MAX), Some(100 * 365 * 86_400 + 60)),
        (default, Some(1860)),
    ];
    for (round, (expiry, age)) in modes.into_iter().enumerate() {
        assert_eq!(visitor.set_expiry(expiry).await, age);
        visitor.put("a", &round.to_string()).await;
        assert_eq!(max_age(&visitor.call("POST /rotate").await), age);
        assert_eq!(visitor.expiry().await, Some(expiry));
    }

    let soon = Expiry::AtDateTime(OffsetDateTime::now_utc() + Duration::minutes(20));
    assert!(matches!(visitor.set_expiry(soon).await, Some(1190..=1201)));
    assert_eq!(visitor.expiry().await, Some(soon));
    for _ in 0..8 {
        visitor.session().await;
        clock.advance(std::time::Duration::from_mins(4));
    }
    assert_eq!(visitor.session().await, json!({}), "reads do not move a fixed date");

    for over in
        [Expiry::AtDateTime(OffsetDateTime::UNIX_EPOCH), Expiry::OnInactivity(Duration::ZERO)]
    {
        let mut visitor = Visitor::logged_in(server).await;
        assert_eq!(visitor.clone().set_expiry(over).await, Some(0));
        assert_eq!(visitor.session().await, json!({}));
    }
}

async fn flush_clear_and_rotation(url: String) {
    let layer = SessionLayer::new(store(&url).await);
    // Runs a handler on a 30-day session. Gives what the old cookie then reaches, and the visitor.
    macro_rules! after {
        (|$session:ident| $body:expr) => {{
            let mut visitor =
                Visitor::logged_in(serve(layer.clone(), async |$session: Session| $body).await)
                    .await;
            visitor.set_expiry(MONTH).await;
            let mut old = visitor.clone();
            visitor.send("POST /", "").await;
            (old.session().await, visitor)
        }};
    }

    let (old, mut visitor) = after!(|session| {
        session.flush().await.unwrap();
        session.insert("a", 1).await.unwrap();
    });
    assert_eq!(
        (old, visitor.session().await, visitor.expiry().await),
        (json!({}), json!({"a": 1}), None)
    );

    let (old, mut visitor) = after!(|session| {
        session.flush().await.unwrap();
        session.insert("a", 1).await.unwrap();
        session.set_expiry(Some(MONTH));
    });
    assert_eq!((old, visitor.expiry().await), (json!({}), Some(MONTH)));

    let (old, mut visitor) = after!(|session| {
        session.clear().await;
        session.insert("a", 1).await.unwrap();
    });
    assert_eq!((old, visitor.expiry().await), (json!({"a": 1}), Some(MONTH)));

    let (old, mut visitor) = after!(|session| {
        for name in ["a", "b"] {
            let before = session.id();
            session.cycle_id().await.unwrap();
            session.insert(name, 1).await.unwrap();
            session.save().await.unwrap();
            assert!(session.id().is_some() && session.id() != before);
        }
    });
    assert_eq!((old, visitor.session().await), (json!({}), json!({"user": "ada", "a": 1, "b": 1})));

    let (old, visitor) = after!(|session| {
        session.cycle_id().await.unwrap();
        session.flush().await.unwrap();
    });
    assert_eq!((old, visitor.cookie.as_str()), (json!({}), ""));

    let (old, visitor) = after!(|session| {
        session.insert("a", 1).await.unwrap();
        session.delete().await.unwrap();
    });
    assert_eq!((old, visitor.cookie.as_str()), (json!({}), ""));

    let (old, _) = after!(|session| {
        session.insert("a", 1).await.unwrap();
        StatusCode::INTERNAL_SERVER_ERROR
    });
    assert_eq!(old, json!({"user": "ada"}), "a failed handler saves nothing");
}

async fn spawned_tasks(url: String) {
    let (keep, mut kept) = tokio::sync::mpsc::unbounded_channel();
    let handler = async move |session: Session| {
        session.get_value("user").await.unwrap();
        keep.send(session).unwrap();
    };
    let server = serve(SessionLayer::new(store(&url).await), handler).await;
    let mut outlive = async |visitor: &mut Visitor| {
        visitor.call("POST /").await;
        kept.recv().await.unwrap()
    };
    let late_write = async |session: Session| {
        session.insert("a", 1).await.unwrap();
        session.save().await.unwrap();
    };

    let mut staying = Visitor::logged_in(server).await;
    staying.set_expiry(MONTH).await;
    let session = outlive(&mut staying).await;
    staying.put("b", "2").await;
    late_write(session).await;
    assert_eq!(staying.session().await, json!({"user": "ada", "a": 1, "b": 2}));
    assert_eq!(staying.expiry().await, Some(MONTH));

    let mut leaving = Visitor::logged_in(server).await;
    let session = outlive(&mut leaving).await;
    leaving.clone().call("DELETE /session").await;
    late_write(session).await;
    assert_eq!(leaving.session().await, json!({}));

    outlive(&mut staying).await.flush().await.unwrap();
    assert_eq!(staying.session().await, json!({}));
}

#[tokio::test]
async fn the_default_cookie_is_safe_and_sent_only_with_a_session() {
    let mut visitor = Visitor::new(serve_routes(memory_layer()).await);
    assert_no_cookie(&visitor.call("GET /session").await);
    let reply = visitor.put("a", "1").await;
    assert_eq!(
        reply.set_cookies,
        [format!("{}; HttpOnly; SameSite=Strict; Secure; Path=/", visitor.cookie)]
    );
    assert_no_cookie(&visitor.call("GET /session").await);
}

#[tokio::test]
async fn cookie_settings_reach_the_cookie_and_its_removal() {
    let layer = memory_layer().with_name("s").with_path("/p").with_domain("example.com");
    let layer = layer.with_http_only(false).with_secure(false).with_same_site(SameSite::Lax);
    let mut visitor = Visitor::new(serve_routes(layer).await);
    for reply in [visitor.put("a", "1").await, visitor.call("DELETE /session").await] {
        let expected =
            format!("{}; SameSite=Lax; Path=/p; Domain=example.com", reply.cookie().unwrap());
        assert!(
            expected.starts_with("s=") && reply.set_cookies[0].starts_with(&expected),
            "{reply:?}"
        );
    }
}

#[tokio::test]
async fn signed_and_private_cookies_need_their_key() {
    for protect in [SessionLayer::with_signed, SessionLayer::with_private] {
        let layer = memory_layer();
        let id = async |session: Session| session.id().unwrap().to_string();
        let mut visitor =
            Visitor::logged_in(serve(protect(layer.clone(), Key::generate()), id).await).await;
        assert_eq!(visitor.session().await, json!({"user": "ada"}));
        let other_key = serve_routes(protect(layer, Key::generate())).await;
        assert_eq!(visitor.at(other_key).session().await, json!({}));
        visitor.cookie = format!("id={}", visitor.call("POST /").await.body);
        assert_eq!(visitor.session().await, json!({}));
    }
}

#[tokio::test]
async fn an_attribute_with_no_json_form_is_kept() {
    let store = Store::memory(Config::new()).unwrap();
    let mut session = store.new_session().unwrap();
    session.insert("wide", &u128::MAX).unwrap();
    assert_eq!(session.commit().await.unwrap(), sesspack_store::Outcome::Created);
    let id = session.id().unwrap();
    let server = serve_routes(SessionLayer::new(store.clone())).await;
    Visitor { server, cookie: format!("id={id}") }.put("a", "1").await;
    let stored = store.load(id).await.unwrap().unwrap();
    assert_eq!((stored.get("wide").unwrap(), stored.get("a").unwrap()), (Some(u128::MAX), Some(1)));
}

#[tokio::test]
async fn a_native_login_is_not_taken_for_a_flush() {
    let finish = async |session: Session, native: sesspack_store::web::Session| {
        session.remove_value("user").await.unwrap();
        session.cycle_id().await.unwrap();
        native.log_in("ada")
    };
    let store = Store::memory(Config::new()).unwrap();
    let mut visitor =
        Visitor::logged_in(serve(SessionLayer::new(store.clone()), finish).await).await;
    assert_ne!(max_age(&visitor.call("POST /").await), Some(0));
    assert_eq!(store.sessions_of("ada").await.unwrap().len(), 1);
}

#[tokio::test]
async fn one_users_remember_me_does_not_pass_to_the_next() {
    let mut browser = memory_layer().test_browser();
    browser.visit(async |it| it.log_in("ada").and(it.remember(None, None))).await.unwrap();
    browser.log_in("bob").await.unwrap();
    browser.advance_clock(std::time::Duration::from_hours(15 * 24));
    assert_eq!(browser.visit(async |it| Ok(it.owner())).await.unwrap(), None);
}
