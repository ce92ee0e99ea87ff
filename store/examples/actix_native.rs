//! An actix-web server on the native middleware. Open the address that it prints, or run it with `--help`.
//!
//! ```sh
//! cargo run -p sesspack-store --example actix_native
//! ```

mod common;
#[path = "common/actix_routes.rs"]
mod shared_routes;

use std::error::Error;
use std::process::ExitCode;

use actix_web::error::{ErrorBadRequest, ErrorNotFound};
use actix_web::web::{self, Bytes, Json, Path, Query};
use actix_web::{App, HttpResponse, HttpServer, Result};
use serde_json::{Map, Value};
use sesspack_store::web::{CookieSettings, Session, SessionMiddleware};

use common::{Delay, Setup};

fn main() -> ExitCode {
    actix_web::rt::System::new().block_on(common::run(serve))
}

async fn serve(Setup { storage, listener, .. }: Setup) -> Result<(), Box<dyn Error>> {
    // Not Secure only because this example speaks plain HTTP.
    let cookie = CookieSettings::new().with_persistent(true).with_secure(false);
    let sessions = SessionMiddleware::new(storage).with_cookie(cookie)?;
    let app = move || {
        App::new()
            .service(web::resource("/session").get(read).delete(log_out))
            .service(web::resource("/session/{name}").put(write).delete(take))
            .route("/rotate", web::post().to(rotate))
            .configure(shared_routes::add_to)
            .wrap(sessions.clone())
    };
    Ok(HttpServer::new(app).listen(listener)?.run().await?)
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
) -> Result<HttpResponse> {
    let value: Value = serde_json::from_slice(&body).map_err(ErrorBadRequest)?;
    delay.wait().await;
    session.insert(&*name, &value)?;
    Ok(HttpResponse::Ok().finish())
}

async fn take(session: Session, name: Path<String>, delay: Query<Delay>) -> Result<Json<Value>> {
    delay.wait().await;
    Ok(Json(session.take(&*name).await?.ok_or_else(|| ErrorNotFound("no such attribute"))?))
}

async fn rotate(session: Session, delay: Query<Delay>) -> Result<HttpResponse> {
    delay.wait().await;
    session.rotate()?;
    Ok(HttpResponse::Ok().finish())
}

async fn log_out(session: Session, delay: Query<Delay>) -> Result<HttpResponse> {
    delay.wait().await;
    session.log_out().await?;
    Ok(HttpResponse::Ok().finish())
}
