//! The routes that both axum servers share. They use the native `Session`, which the adapter provides too.

use axum::body::Body;
use axum::extract::{DefaultBodyLimit, Path, Query};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{Html, IntoResponse};
use axum::routing::{delete, get, post};
use axum::{Json, Router};
use sesspack_store::web::{Key, PeekedSession, Session};
use sesspack_store::{Handle, Result, SessionInfo};

use crate::common::{self, Delay, Size};

const COUNT: Key<u64> = Key::new("count");

pub fn add_to(app: Router) -> Router {
    app.route("/", get(Html(common::PAGE)))
        .route("/logo.svg", get((common::LOGO_HEADERS, common::LOGO)))
        .route("/login/{user}", post(log_in))
        .route("/count", post(count))
        .route("/devices", get(devices).delete(end_other_devices))
        .route("/devices/{handle}", delete(end_device))
        .route("/events", get(events))
        .route("/size", get(size))
        .layer(DefaultBodyLimit::max(common::BODY_LIMIT))
}

async fn log_in(
    session: Session,
    user: Path<String>,
    headers: HeaderMap,
    delay: Query<Delay>,
) -> Result<()> {
    delay.wait().await;
    common::log_in(&session, &user, headers.get("user-agent").map(|value| value.as_bytes()))
}

async fn count(session: Session, delay: Query<Delay>) -> Result<Json<u64>> {
    delay.wait().await;
    session.update(COUNT, |count| *count += 1).await.map(Json)
}

async fn devices(session: Session, delay: Query<Delay>) -> Result<Json<Vec<SessionInfo>>> {
    delay.wait().await;
    session.sessions().await.map(Json)
}

async fn end_device(
    session: Session,
    handle: Path<Handle>,
    delay: Query<Delay>,
) -> Result<StatusCode> {
    delay.wait().await;
    Ok(if session.end_session(*handle).await? { StatusCode::OK } else { StatusCode::NOT_FOUND })
}

async fn end_other_devices(session: Session, delay: Query<Delay>) -> Result<Json<usize>> {
    delay.wait().await;
    session.end_other_sessions().await.map(Json)
}

async fn events(PeekedSession(session): PeekedSession) -> impl IntoResponse {
    ([("content-type", "text/event-stream")], Body::from_stream(common::events(session)))
}

async fn size(session: Session, delay: Query<Delay>) -> Result<Json<Size>> {
    delay.wait().await;
    Size::of(&session).map(Json)
}
