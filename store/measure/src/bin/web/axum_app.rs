//! One axum application, under each session layer.

use std::net::TcpListener;

use axum::extract::Query;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Map, Value};
use sesspack_store::web::CookieSettings;
use sesspack_store::{tower, web};
use tower_sessions::{Expiry, Session, SessionManagerLayer};
use tower_sessions_redis_store::RedisStore;
use tower_sessions_redis_store::fred::prelude::{Builder, ClientLike, Config};

use crate::Result;
use crate::server::{IDLE_TIMEOUT, Request, Sessions};

pub async fn serve(listener: TcpListener, sessions: Sessions, url: &str) -> Result<()> {
    let plain = Router::new().route("/unused", get(unused));
    let on_tower = plain
        .clone()
        .route("/", get(visit).post(fill).delete(log_out))
        .route("/rotate", post(rotate));
    let expiry = Expiry::OnInactivity(IDLE_TIMEOUT);
    let app = match sessions {
        Sessions::NoLayer => plain.route("/", get(unused).post(async |_: String| ())),
        Sessions::Peer => {
            let client = Builder::from_config(Config::from_url(url)?)
                .with_connection_config(|config| config.tcp.nodelay = Some(true))
                .build()?;
            client.init().await?;
            on_tower.layer(
                SessionManagerLayer::new(RedisStore::new(client))
                    .with_expiry(expiry)
                    .with_always_save(true),
            )
        }
        Sessions::PeerCookie => return Err("tower-sessions has no cookie store".into()),
        Sessions::Adapter | Sessions::AdapterCookie => on_tower
            .layer(tower::SessionLayer::new(sessions.connect(url).await?).with_expiry(expiry)),
        Sessions::Native | Sessions::NativeCookie => {
            let layer = web::SessionLayer::new(sessions.connect(url).await?);
            let layer = layer.with_cookie(CookieSettings::new().with_persistent(true))?;
            plain.route("/", get(native_visit).post(native_fill)).layer(layer)
        }
    };
    // Otherwise axum builds each route's service again for every connection or request.
    Ok(axum::serve(tokio::net::TcpListener::from_std(listener)?, app.into_make_service()).await?)
}

async fn unused(_: Query<Request>) -> Json<bool> {
    Json(true)
}

async fn native_fill(session: web::Session, body: String) -> sesspack_store::Result<()> {
    crate::native::fill(&session, &body)
}

async fn native_visit(
    session: web::Session,
    request: Query<Request>,
) -> sesspack_store::Result<Json<bool>> {
    crate::native::visit(&session, &request).map(Json)
}

async fn fill(session: Session, body: String) {
    for (name, value) in serde_json::from_str::<Map<String, Value>>(&body).expect("an object") {
        session.insert_value(&name, value).await.expect("the store works");
    }
}

async fn visit(session: Session, request: Query<Request>) -> Json<bool> {
    let first = session.get_value(&request.first).await.expect("the store works");
    let second = session.get_value(&request.second).await.expect("the store works");
    if let Some(name) = &request.write {
        session.insert(name, request.value).await.expect("the store works");
    }
    request.wait().await;
    Json(first.and(second).is_some())
}

async fn rotate(session: Session, request: Query<Request>) {
    let _ = visit(session.clone(), request).await;
    session.cycle_id().await.expect("the store works");
}

async fn log_out(session: Session, request: Query<Request>) {
    let _ = visit(session.clone(), request).await;
    session.flush().await.expect("the store works");
}
