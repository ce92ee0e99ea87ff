//! An axum server on tower-sessions. Open the address that it prints, or run it with `--help`.
//!
//! ```sh
//! cargo run -p sesspack-store --example axum_server
//! ```

mod common;
#[path = "common/axum_routes.rs"]
mod shared_routes;

use std::error::Error;
use std::process::ExitCode;

use axum::body::Bytes;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::routing::{get, post, put};
use axum::{Extension, Json, Router};
use serde_json::{Map, Value};
use sesspack_store::Preconditions;
use sesspack_store::tower::{SessionLayer, StoredNames, status_of};
use tower_sessions::{Expiry, Session};

use common::{Delay, Setup};

type Answer<T> = Result<T, StatusCode>;

#[tokio::main]
async fn main() -> ExitCode {
    common::run(serve).await
}

async fn serve(setup: Setup) -> Result<(), Box<dyn Error>> {
    let sessions = SessionLayer::new(setup.storage)
        .with_expiry(Expiry::OnInactivity(setup.idle_timeout))
        // Only because this example speaks plain HTTP.
        .with_secure(false);
    let app = Router::new()
        .route("/session", get(read).delete(log_out))
        .route("/session/{name}", put(write).delete(take))
        .route("/rotate", post(rotate))
        .route("/remember", post(remember));
    let app = shared_routes::add_to(app).layer(sessions);
    Ok(axum::serve(tokio::net::TcpListener::from_std(setup.listener)?, app).await?)
}

async fn read(
    session: Session,
    names: Extension<StoredNames>,
    delay: Query<Delay>,
) -> Answer<Json<Map<String, Value>>> {
    delay.wait().await;
    let mut entries = Map::new();
    for name in names.list().await.map_err(status)? {
        if let Some(value) = session.get_value(&name).await.map_err(status)? {
            entries.insert(name, value);
        }
    }
    Ok(Json(entries))
}

async fn write(
    session: Session,
    name: Path<String>,
    delay: Query<Delay>,
    body: Bytes,
) -> Answer<()> {
    let value: Value = serde_json::from_slice(&body).map_err(|_| StatusCode::BAD_REQUEST)?;
    delay.wait().await;
    session.insert(&name, value).await.map_err(status)
}

async fn take(
    session: Session,
    preconditions: Extension<Preconditions>,
    name: Path<String>,
    delay: Query<Delay>,
) -> Answer<Json<Value>> {
    delay.wait().await;
    let value = session.remove_value(&name).await.map_err(status)?.ok_or(StatusCode::NOT_FOUND)?;
    preconditions.require_unchanged(name.as_str());
    Ok(Json(value))
}

async fn rotate(session: Session, delay: Query<Delay>) -> Answer<()> {
    delay.wait().await;
    session.cycle_id().await.map_err(status)
}

async fn remember(session: Session, delay: Query<Delay>) {
    delay.wait().await;
    session.set_expiry(Some(Expiry::OnInactivity(time::Duration::ZERO + common::MONTH)));
}

async fn log_out(session: Session, delay: Query<Delay>) -> Answer<()> {
    delay.wait().await;
    session.flush().await.map_err(status)
}

/// The layer logs the cause.
fn status(error: tower_sessions::session::Error) -> StatusCode {
    status_of(&error)
}
