//! An axum server on the native layer. Open the address that it prints, or run it with `--help`.
//!
//! ```sh
//! cargo run -p sesspack-store --example axum_native
//! ```

mod common;
#[path = "common/axum_routes.rs"]
mod shared_routes;

use std::error::Error;
use std::process::ExitCode;

use axum::body::Bytes;
use axum::extract::{Path, Query};
use axum::http::StatusCode;
use axum::response::Result;
use axum::routing::{get, post, put};
use axum::{Json, Router};
use serde_json::{Map, Value};
use sesspack_store::web::{CookieSettings, Session, SessionLayer};

use common::{Delay, Setup};

#[tokio::main]
async fn main() -> ExitCode {
    common::run(serve).await
}

async fn serve(Setup { storage, listener, .. }: Setup) -> Result<(), Box<dyn Error>> {
    // Not Secure only because this example speaks plain HTTP.
    let cookie = CookieSettings::new().with_persistent(true).with_secure(false);
    let app = Router::new()
        .route("/session", get(read).delete(log_out))
        .route("/session/{name}", put(write).delete(take))
        .route("/rotate", post(rotate))
        .route("/remember", post(remember));
    let app = shared_routes::add_to(app).layer(SessionLayer::new(storage).with_cookie(cookie)?);
    Ok(axum::serve(tokio::net::TcpListener::from_std(listener)?, app).await?)
}

async fn read(session: Session, delay: Query<Delay>) -> Result<Json<Map<String, Value>>> {
    delay.wait().await;
    Ok(Json(Map::from_iter(session.entries()?)))
}

async fn write(
    session: Session,
    name: Path<String>,
    delay: Query<Delay>,
    body: Bytes,
) -> Result<()> {
    let value: Value = serde_json::from_slice(&body).map_err(|_| StatusCode::BAD_REQUEST)?;
    delay.wait().await;
    Ok(session.insert(&*name, &value)?)
}

async fn take(session: Session, name: Path<String>, delay: Query<Delay>) -> Result<Json<Value>> {
    delay.wait().await;
    Ok(Json(session.take(&*name).await?.ok_or(StatusCode::NOT_FOUND)?))
}

async fn rotate(session: Session, delay: Query<Delay>) -> Result<()> {
    delay.wait().await;
    Ok(session.rotate()?)
}

async fn remember(session: Session, delay: Query<Delay>) -> Result<()> {
    delay.wait().await;
    Ok(session.remember(Some(common::MONTH), None)?)
}

async fn log_out(session: Session, delay: Query<Delay>) -> Result<()> {
    delay.wait().await;
    Ok(session.log_out().await?)
}
