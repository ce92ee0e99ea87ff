//! The layer when requests and tasks overlap, or fail half way.

use std::sync::Arc;

use axum::Extension;
use axum::routing::post;
use serde_json::json;
use sesspack_store::tower::{SessionLayer, status_of};
use sesspack_store::{Clock, Config, Preconditions, Store};
use tokio::sync::{Barrier, mpsc};
use tower_sessions::{Expiry, Session};

use crate::servers::serve_axum;
use crate::tower::{MONTH, memory_layer, routes, serve};
use crate::visitor::{Visitor, assert_no_cookie, let_another_request_in, max_age};

async fn idle_timeout(store: &Store, visitor: &Visitor) -> Option<std::time::Duration> {
    let id = visitor.cookie.split_once('=').unwrap().1.parse().unwrap();
    store.load(&id).await.unwrap().unwrap().creation().idle_timeout()
}

async fn slow_write(session: Session, gate: Extension<Arc<Barrier>>) {
    session.insert("a", 1).await.unwrap();
    let_another_request_in(&gate).await;
}

async fn serve_gated<T: 'static>(
    handler: impl axum::handler::Handler<T, ()>,
) -> (Visitor, Arc<Barrier>) {
    serve_gated_with(Clock::new(), handler).await
}

async fn serve_gated_with<T: 'static>(
    clock: Clock,
    handler: impl axum::handler::Handler<T, ()>,
) -> (Visitor, Arc<Barrier>) {
    let (gate, store) =
        (Arc::new(Barrier::new(2)), Store::memory(Config::new().with_clock(clock)).unwrap());
    let layer =
        SessionLayer::new(store).with_expiry(Expiry::OnInactivity(time::Duration::minutes(30)));
    let app = routes().route("/", post(handler)).layer(Extension(Arc::clone(&gate))).layer(layer);
    (Visitor::logged_in(serve_axum(app).await).await, gate)
}

#[tokio::test]
async fn a_task_that_first_reads_after_a_logout_finds_no_user() {
    let (keep, mut kept) = mpsc::unbounded_channel();
    let server =
        serve(memory_layer(), async move |session: Session| keep.send(session).unwrap()).await;
    let mut visitor = Visitor::logged_in(server).await;
    visitor.call("POST /").await;
    visitor.call("DELETE /session").await;
    assert_eq!(kept.recv().await.unwrap().get_value("user").await.unwrap(), None);
}

#[tokio::test]
async fn a_slow_write_does_not_shorten_a_cookie_that_another_request_lengthened() {
    let (mut visitor, gate) = serve_gated(slow_write).await;
    let mut other = visitor.clone();
    let reply = visitor.gated("POST /", &gate, other.set_expiry(MONTH)).await;
    assert_eq!(max_age(&reply), Some(30 * 86_400 + 60));
}

#[tokio::test]
async fn a_flush_after_cycle_id_carries_nothing_over() {
    let (mut visitor, gate) =
        serve_gated(async |session: Session, gate: Extension<Arc<Barrier>>| {
            session.cycle_id().await.unwrap();
            let_another_request_in(&gate).await;
            session.flush().await.unwrap();
            session.insert("user", "bob").await.unwrap();
        })
        .await;
    let mut old = visitor.clone();
    assert_eq!(visitor.gated("POST /", &gate, old.put("b", "2")).await.status, 200);
    assert_eq!((visitor.session().await, old.session().await), (json!({"user": "bob"}), json!({})));
}

#[tokio::test]
async fn cycle_id_keeps_other_writes() {
    let (mut visitor, gate) =
        serve_gated(async |session: Session, gate: Extension<Arc<Barrier>>| {
            session.cycle_id().await.unwrap();
            let_another_request_in(&gate).await;
            session.insert("a", 1).await.unwrap();
        })
        .await;
    let mut old = visitor.clone();
    visitor.gated("POST /", &gate, old.put("b", "2")).await;
    assert_eq!(visitor.session().await, json!({"user": "ada", "a": 1, "b": 2}));
}

#[tokio::test]
async fn starting_over_neither_undoes_a_logout_nor_takes_a_token_twice() {
    let start_over = async |session: Session,
                            required: Extension<Preconditions>,
                            gate: Extension<Arc<Barrier>>| {
        session.cycle_id().await.unwrap();
        required.require_unchanged("user");
        let_another_request_in(&gate).await;
        session.clear().await;
        session.insert("a", 1).await.unwrap();
    };
    for (route, left) in [("DELETE /session", json!({})), ("PUT /session/user", json!({"user": 2}))]
    {
        let (mut visitor, gate) = serve_gated(start_over).await;
        let mut other = visitor.clone();
        assert_eq!(visitor.gated("POST /", &gate, other.send(route, "2")).await.status, 409);
        assert_eq!(visitor.session().await, left);
    }
}

#[tokio::test]
async fn a_logout_ends_a_rotated_session_after_loading_again() {
    let (mut visitor, gate) =
        serve_gated(async |session: Session, gate: Extension<Arc<Barrier>>| {
            session.get_value("user").await.unwrap();
            let_another_request_in(&gate).await;
            session.load().await.unwrap();
            assert_eq!(session.get_value("user").await.unwrap(), None);
            session.flush().await.unwrap();
        })
        .await;
    let mut other = visitor.clone();
    visitor.gated("POST /", &gate, other.call("POST /rotate")).await;
    assert_eq!(other.session().await, json!({}));
}

#[tokio::test]
async fn a_write_after_loading_again_does_not_replace_a_rotated_sessions_cookie() {
    let (mut visitor, gate) = serve_gated(async |session: Session, gate| {
        slow_write(session.clone(), gate).await;
        session.save().await.unwrap_err();
        session.load().await.unwrap();
        session.insert("a", 2).await.unwrap();
    })
    .await;
    let mut other = visitor.clone();
    let reply = visitor.gated("POST /", &gate, other.call("POST /rotate")).await;
    assert_no_cookie(&reply);
    assert_eq!((reply.status, other.session().await), (409, json!({"user": "ada"})));
}

#[tokio::test]
async fn a_requirement_holds_through_every_retry() {
    let count = async |session: Session,
                       required: Extension<Preconditions>,
                       gate: Extension<Arc<Barrier>>| {
        required.require_unchanged("a");
        for tries in 0.. {
            let count: u8 = session.get("a").await.unwrap().unwrap_or(0);
            session.insert("a", count + 1).await.unwrap();
            if tries < 2 {
                let_another_request_in(&gate).await;
            }
            let Err(error) = session.save().await else { break };
            assert_eq!(status_of(&error), 409);
            session.load().await.unwrap();
        }
    };
    let (mut visitor, gate) = serve_gated(count).await;
    let mut other = visitor.clone();
    let interfere_twice = async {
        other.put("a", "5").await;
        let_another_request_in(&gate).await;
        other.put("a", "20").await;
    };
    assert_eq!(visitor.gated("POST /", &gate, interfere_twice).await.status, 200);
    assert_eq!(visitor.session().await, json!({"user": "ada", "a": 21}));
}

#[tokio::test]
async fn a_new_id_reaches_the_browser_even_if_a_later_write_fails() {
    let server = serve(memory_layer(), async |session: Session| {
        session.cycle_id().await.unwrap();
        session.save().await.unwrap();
        let too_deep = (0..200).fold(json!(0), |inner, _| json!([inner]));
        session.insert_value("a", too_deep).await.unwrap();
    })
    .await;
    let mut visitor = Visitor::logged_in(server).await;
    assert_eq!(visitor.send("POST /", "").await.status, 500);
    assert_eq!(visitor.session().await, json!({"user": "ada"}));
}

#[tokio::test]
async fn an_idle_timeout_set_on_the_store_applies_to_a_layer_without_one() {
    let timeout = std::time::Duration::from_mins(30);
    let store = Store::memory(Config::new().with_idle_timeout(Some(timeout))).unwrap();
    let visitor =
        Visitor::logged_in(serve(SessionLayer::new(store.clone()), async || ()).await).await;
    assert_eq!(idle_timeout(&store, &visitor).await, Some(timeout));
}

#[tokio::test]
async fn a_slow_write_past_its_old_date_does_not_end_a_session_that_was_extended() {
    for (rotates, status, left) in
        [(false, 200, json!({"user": "ada", "a": 1})), (true, 409, json!({"user": "ada"}))]
    {
        let clock = Clock::new();
        let (mut visitor, gate) = serve_gated_with(clock.clone(), slow_write).await;
        let soon = time::OffsetDateTime::now_utc() + time::Duration::minutes(2);
        visitor.set_expiry(Expiry::AtDateTime(soon)).await;
        let mut other = visitor.clone();
        let extend = async {
            other.set_expiry(MONTH).await;
            if rotates {
                other.call("POST /rotate").await;
            }
            clock.advance(std::time::Duration::from_mins(3));
        };
        assert_eq!(visitor.gated("POST /", &gate, extend).await.status, status);
        assert_eq!((other.session().await, other.expiry().await), (left, Some(MONTH)));
    }
}

#[tokio::test]
async fn a_write_after_loading_again_keeps_an_expiry_that_another_request_set() {
    let (store, gate) = (Store::memory(Config::new()).unwrap(), Arc::new(Barrier::new(2)));
    let handler_gate = Arc::clone(&gate);
    let server = serve(SessionLayer::new(store.clone()), async move |session: Session| {
        session.get_value("user").await.unwrap();
        let_another_request_in(&handler_gate).await;
        session.load().await.unwrap();
        session.insert("a", 1).await.unwrap();
    });
    let mut visitor = Visitor::logged_in(server.await).await;
    let mut other = visitor.clone();
    let reply = visitor.gated("POST /", &gate, other.set_expiry(MONTH)).await;
    let month = std::time::Duration::from_hours(30 * 24);
    assert_eq!(idle_timeout(&store, &visitor).await, Some(month));
    assert_no_cookie(&reply);
}
