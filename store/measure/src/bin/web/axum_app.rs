//! One axum application, under either session layer.

use std::net::TcpListener;

use axum::extract::Query;
use axum::routing::{get, post};
use axum::{Json, Router};
use serde_json::{Map, Value};
use sesspack_store::tower::SessionLayer;
use tower_sessions::{Expiry, Session, SessionManagerLayer};
use tower_sessions_redis_store::RedisStore;
use tower_sessions_redis_store::fred::prelude::{Builder, ClientLike, Config};

use crate::Result;
use crate::server::{IDLE_TIMEOUT, Request, Sessions};

pub async fn serve(listener: TcpListener, sessions: Sessions, url: &str) -> Result<()> {
    let app = Router::new()
        .route("/", get(read).put(write).post(fill).delete(log_out))
        .route("/rotate", post(rotate));
    let expiry = Expiry::OnInactivity(IDLE_TIMEOUT);
    let app = if sessions == Sessions::Peer {
        let client = Builder::from_config(Config::from_url(url)?)
            .with_connection_config(|config| config.tcp.nodelay = Some(true))
            .build()?;
        client.init().await?;
        app.layer(
            SessionManagerLayer::new(RedisStore::new(client))
                .with_expiry(expiry)
                .with_always_save(true),
        )
    } else {
        app.layer(SessionLayer::new(sessions.connect(url).await?).with_expiry(expiry))
    };
    Ok(axum::serve(tokio::net::TcpListener::from_std(listener)?, app).await?)
}

async fn fill(session: Session, body: String) {
    for (name, value) in serde_json::from_str::<Map<String, Value>>(&body).expect("an object") {
        session.insert_value(&name, value).await.expect("the store works");
    }
}

async fn read(session: Session, request: Query<Request>) -> Json<bool> {
    let value = session.get_value(&request.name).await.expect("the store works");
    request.wait().await;
    Json(value.is_some())
}

async fn write(session: Session, request: Query<Request>, body: String) {
    session
        .insert(&request.name, body.parse::<u64>().expect("a number"))
        .await
        .expect("the store works");
    request.wait().await;
}

async fn rotate(session: Session, request: Query<Request>) {
    let _ = read(session.clone(), request).await;
    session.cycle_id().await.expect("the store works");
}

async fn log_out(session: Session, request: Query<Request>) {
    let _ = read(session.clone(), request).await;
    session.flush().await.expect("the store works");
}
