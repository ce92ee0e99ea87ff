//! An actix-web server on actix-session. Open the address that it prints, or run it with `--help`.
//!
//! ```sh
//! cargo run -p sesspack-store --example actix_server
//! ```

mod common;
#[path = "common/actix_routes.rs"]
mod shared_routes;

use std::error::Error;
use std::process::ExitCode;

use actix_session::Session;
use actix_web::cookie::Key;
use actix_web::error::{ErrorBadRequest, ErrorNotFound};
use actix_web::web::{self, Bytes, Json, Path, Query, ReqData};
use actix_web::{App, HttpResponse, HttpServer, Result};
use serde_json::Value;
use sesspack_store::Preconditions;
use sesspack_store::actix::SessionMiddleware;

use common::{Delay, Setup};

/// Fixed, so that several copies can serve one store. A real application keeps its key secret.
const COOKIE_KEY: [u8; 64] = [7; 64];

fn main() -> ExitCode {
    actix_web::rt::System::new().block_on(common::run(serve))
}

async fn serve(Setup { storage, listener, .. }: Setup) -> Result<(), Box<dyn Error>> {
    let app = move || {
        let sessions = SessionMiddleware::builder(storage.clone(), Key::from(&COOKIE_KEY))
            // So that the other three examples can read its sessions.
            .cookie_plain(true)
            .cookie_persistent(true)
            // Only because this example speaks plain HTTP.
            .cookie_secure(false)
            .build();
        App::new()
            .service(web::resource("/session").get(read).delete(log_out))
            .service(web::resource("/session/{name}").put(write).delete(take))
            .route("/rotate", web::post().to(rotate))
            .configure(shared_routes::add_to)
            .wrap(sessions)
    };
    Ok(HttpServer::new(app).listen(listener)?.run().await?)
}

async fn read(session: Session, delay: Query<Delay>) -> HttpResponse {
    delay.wait().await;
    HttpResponse::Ok().json(&*session.entries())
}

async fn write(
    session: Session,
    name: Path<String>,
    delay: Query<Delay>,
    body: Bytes,
) -> Result<HttpResponse> {
    let value: Value = serde_json::from_slice(&body).map_err(ErrorBadRequest)?;
    delay.wait().await;
    session.insert(name.into_inner(), value)?;
    Ok(HttpResponse::Ok().finish())
}

async fn take(
    session: Session,
    preconditions: ReqData<Preconditions>,
    name: Path<String>,
    delay: Query<Delay>,
) -> Result<Json<Value>> {
    delay.wait().await;
    let value = session.remove(&name).ok_or_else(|| ErrorNotFound("no such attribute"))?;
    preconditions.require_unchanged(name.as_str());
    Ok(Json(value))
}

async fn rotate(session: Session, delay: Query<Delay>) -> HttpResponse {
    delay.wait().await;
    session.renew();
    HttpResponse::Ok().finish()
}

async fn log_out(session: Session, delay: Query<Delay>) -> HttpResponse {
    delay.wait().await;
    session.purge();
    HttpResponse::Ok().finish()
}
