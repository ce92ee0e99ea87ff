//! One actix-web application, under either session middleware.

use std::net::TcpListener;

use actix_session::Session;
use actix_session::config::{PersistentSession, TtlExtensionPolicy};
use actix_session::storage::RedisSessionStore;
use actix_web::cookie::Key;
use actix_web::web::{self, Json, Query, ServiceConfig};
use actix_web::{App, HttpResponse, HttpServer};
use serde_json::{Map, Value};
use sesspack_store::actix::SessionMiddleware;

use crate::Result;
use crate::server::{IDLE_TIMEOUT, Request, Sessions};

pub async fn serve(listener: TcpListener, sessions: Sessions, url: &str) -> Result<()> {
    let key = || Key::from(&[7; 64]);
    let server = if sessions == Sessions::Peer {
        let store = RedisSessionStore::new(url).await?;
        let sliding = PersistentSession::default()
            .session_ttl(IDLE_TIMEOUT)
            .session_ttl_extension_policy(TtlExtensionPolicy::OnEveryRequest);
        let middleware = move || {
            actix_session::SessionMiddleware::builder(store.clone(), key())
                .session_lifecycle(sliding.clone())
                .build()
        };
        HttpServer::new(move || App::new().configure(routes).wrap(middleware()))
            .listen(listener)?
            .run()
    } else {
        let store = sessions.connect(url).await?;
        let middleware = move || {
            SessionMiddleware::builder(store.clone(), key())
                .session_ttl(IDLE_TIMEOUT)
                .cookie_persistent(true)
                .build()
        };
        HttpServer::new(move || App::new().configure(routes).wrap(middleware()))
            .listen(listener)?
            .run()
    };
    Ok(server.await?)
}

fn routes(app: &mut ServiceConfig) {
    app.service(web::resource("/").get(read).put(write).post(fill).delete(log_out))
        .route("/rotate", web::post().to(rotate));
}

async fn fill(session: Session, body: String) -> actix_web::Result<HttpResponse> {
    for (name, value) in serde_json::from_str::<Map<String, Value>>(&body)? {
        session.insert(name, value)?;
    }
    Ok(HttpResponse::Ok().finish())
}

async fn read(session: Session, request: Query<Request>) -> actix_web::Result<Json<bool>> {
    request.wait().await;
    Ok(Json(session.get::<Value>(&request.name)?.is_some()))
}

async fn write(
    session: Session,
    request: Query<Request>,
    body: String,
) -> actix_web::Result<HttpResponse> {
    request.wait().await;
    session.insert(&request.name, serde_json::from_str::<u64>(&body)?)?;
    Ok(HttpResponse::Ok().finish())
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
