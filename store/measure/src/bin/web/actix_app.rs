//! One actix-web application, under each session middleware.

use std::net::TcpListener;

use actix_session::Session;
use actix_session::config::{PersistentSession, TtlExtensionPolicy};
use actix_session::storage::{CookieSessionStore, RedisSessionStore};
use actix_web::cookie::Key;
use actix_web::web::{self, Json, Query, ServiceConfig};
use actix_web::{App, HttpResponse, HttpServer};
use serde_json::{Map, Value};
use sesspack_store::web::CookieSettings;
use sesspack_store::{actix, web as native};

use crate::Result;
use crate::server::{IDLE_TIMEOUT, Request, Sessions};

pub async fn serve(listener: TcpListener, sessions: Sessions, url: &str) -> Result<()> {
    let key = || Key::from(&[7; 64]);
    let sliding = |policy| {
        PersistentSession::default().session_ttl(IDLE_TIMEOUT).session_ttl_extension_policy(policy)
    };
    // Each application has a type of its own.
    macro_rules! run {
        ($routes:expr $(, $middleware:expr)?) => {
            HttpServer::new(move || App::new().route("/unused", web::get().to(unused)).configure($routes)$(.wrap($middleware))?)
                .listen(listener)?
                .run()
        };
    }
    let server = match sessions {
        Sessions::NoLayer => {
            run!(|app| _ = app.service(web::resource("/").get(unused).post(async |_: String| "")))
        }
        Sessions::Peer => {
            let store = RedisSessionStore::new(url).await?;
            let builder = move || actix_session::SessionMiddleware::builder(store.clone(), key());
            run!(
                routes,
                builder().session_lifecycle(sliding(TtlExtensionPolicy::OnEveryRequest)).build()
            )
        }
        // Its cheaper policy, under which a read sends no cookie and slides nothing.
        Sessions::PeerCookie => {
            let builder = move || {
                actix_session::SessionMiddleware::builder(CookieSessionStore::default(), key())
            };
            run!(
                routes,
                builder().session_lifecycle(sliding(TtlExtensionPolicy::OnStateChanges)).build()
            )
        }
        Sessions::Adapter | Sessions::AdapterCookie => {
            let storage = sessions.connect(url).await?;
            let builder = move || actix::SessionMiddleware::builder(storage.clone(), key());
            run!(routes, builder().session_ttl(IDLE_TIMEOUT).cookie_persistent(true).build())
        }
        Sessions::Native | Sessions::NativeCookie => {
            let middleware = native::SessionMiddleware::new(sessions.connect(url).await?);
            let middleware = middleware
                .with_cookie(CookieSettings::new().with_name("id").with_persistent(true))?;
            run!(
                |app| _ = app.service(web::resource("/").get(native_visit).post(native_fill)),
                middleware.clone()
            )
        }
    };
    Ok(server.await?)
}

fn routes(app: &mut ServiceConfig) {
    app.service(web::resource("/").get(visit).post(fill).delete(log_out))
        .route("/rotate", web::post().to(rotate));
}

async fn unused(_: Query<Request>) -> Json<bool> {
    Json(true)
}

async fn native_fill(
    session: native::Session,
    body: String,
) -> sesspack_store::Result<&'static str> {
    crate::native::fill(&session, &body).map(|()| "")
}

async fn native_visit(
    session: native::Session,
    request: Query<Request>,
) -> sesspack_store::Result<Json<bool>> {
    crate::native::visit(&session, &request).map(Json)
}

async fn fill(session: Session, body: String) -> actix_web::Result<HttpResponse> {
    for (name, value) in serde_json::from_str::<Map<String, Value>>(&body)? {
        session.insert(name, value)?;
    }
    Ok(HttpResponse::Ok().finish())
}

async fn visit(session: Session, request: Query<Request>) -> actix_web::Result<Json<bool>> {
    let (first, second) =
        (session.get::<Value>(&request.first)?, session.get::<Value>(&request.second)?);
    if let Some(name) = &request.write {
        session.insert(name, request.value)?;
    }
    request.wait().await;
    Ok(Json(first.and(second).is_some()))
}

async fn rotate(session: Session, request: Query<Request>) -> HttpResponse {
    request.wait().await;
    session.renew();
    HttpResponse::Ok().finish()
}

async fn log_out(session: Session, request: Query<Request>) -> HttpResponse {
    request.wait().await;
    session.purge();
    HttpResponse::Ok().finish()
}
