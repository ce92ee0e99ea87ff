//! The routes that both actix-web servers share. They use the native `Session`, which the adapter provides too.

use actix_web::web::{self, Html, Json, Path, PayloadConfig, Query, ServiceConfig};
use actix_web::{HttpRequest, HttpResponse, Responder};
use sesspack_store::web::{Key, PeekedSession, Session};
use sesspack_store::{Handle, Result, SessionInfo};

use crate::common::{self, Delay, Size};

const COUNT: Key<u64> = Key::new("count");

pub fn add_to(app: &mut ServiceConfig) {
    app.route("/", web::get().to(async || Html::new(common::PAGE)))
        .route("/logo.svg", web::get().to(logo))
        .route("/login/{user}", web::post().to(log_in))
        .route("/remember", web::post().to(remember))
        .route("/count", web::post().to(count))
        .service(web::resource("/devices").get(devices).delete(end_other_devices))
        .route("/devices/{handle}", web::delete().to(end_device))
        .route("/events", web::get().to(events))
        .route("/size", web::get().to(size))
        .app_data(PayloadConfig::new(common::BODY_LIMIT));
}

async fn logo() -> HttpResponse {
    let [kind, caching] = common::LOGO_HEADERS;
    HttpResponse::Ok().insert_header(kind).insert_header(caching).body(common::LOGO)
}

async fn log_in(
    session: Session,
    user: Path<String>,
    request: HttpRequest,
    delay: Query<Delay>,
) -> Result<impl Responder> {
    delay.wait().await;
    common::log_in(
        &session,
        &user,
        request.headers().get("user-agent").map(|value| value.as_bytes()),
    )?;
    Ok(HttpResponse::Ok())
}

async fn remember(session: Session, delay: Query<Delay>) -> Result<impl Responder> {
    delay.wait().await;
    session.remember(Some(common::MONTH), None).map(|()| HttpResponse::Ok())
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
) -> Result<impl Responder> {
    delay.wait().await;
    Ok(if session.end_session(*handle).await? {
        HttpResponse::Ok()
    } else {
        HttpResponse::NotFound()
    })
}

async fn end_other_devices(session: Session, delay: Query<Delay>) -> Result<Json<usize>> {
    delay.wait().await;
    session.end_other_sessions().await.map(Json)
}

async fn events(PeekedSession(session): PeekedSession) -> HttpResponse {
    HttpResponse::Ok().content_type("text/event-stream").streaming(common::events(session))
}

async fn size(session: Session, delay: Query<Delay>) -> Result<Json<Size>> {
    delay.wait().await;
    Size::of(&session).map(Json)
}
