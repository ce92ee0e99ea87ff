//! What actix-session promises its users, held against the middleware.

use std::net::SocketAddr;
use std::sync::Arc;

use actix_session::Session;
use actix_session::config::{CookieContentSecurity, TtlExtensionPolicy};
use actix_web::cookie::time::Duration;
use actix_web::cookie::{Cookie, Key, SameSite};
use actix_web::web::{self, Json, Path};
use actix_web::{HttpResponse, Scope};
use serde_json::{Value, json};
use sesspack_store::actix::{SessionMiddleware, SessionMiddlewareBuilder};
use sesspack_store::{Config, Store};
use tokio::sync::Barrier;

use crate::servers::{serve_actix, store, store_and_clock};
use crate::visitor::{Visitor, assert_no_cookie, let_another_request_in, max_age};

on_every_back_end!(session_methods, renew_carries_over_unless_cleared, ttl_policies);

/// The examples' routes, and `POST /{action}` for the rest of `Session`.
pub fn routes() -> Scope {
    let write = async |session: Session, name: Path<String>, body: String| {
        session.insert(name.as_str(), body.parse::<Value>().unwrap()).map(|()| "")
    };
    let log_out = async |session: Session| {
        session.purge();
        ""
    };
    let read = async |session: Session| Json(session.entries().clone());
    web::scope("")
        .service(web::resource("/session").get(read).delete(log_out))
        .route("/session/{name}", web::put().to(write))
        .route("/{action}", web::post().to(act))
}

async fn act(
    session: Session,
    action: Path<String>,
    request: actix_web::HttpRequest,
) -> HttpResponse {
    match action.as_str() {
        "status" => return HttpResponse::Ok().body(format!("{:?}", session.status())),
        "theme" => return HttpResponse::Ok().body(request.cookie("theme").unwrap().to_string()),
        "rotate" => session.renew(),
        "clear" => session.clear(),
        "log-in" | "start-over" => {
            let_another_request_in(request.app_data::<Arc<Barrier>>().unwrap()).await;
            if *action == "start-over" {
                session.clear();
            }
            session.renew();
            session.insert("role", "admin").unwrap();
        }
        "count" => session.update_or("count", 1, |count| count + 1).unwrap(),
        "same" => session.insert("user", "ada").unwrap(),
        "spawn" => actix_web::rt::spawn(async move { session.insert("spawned", true).unwrap() })
            .await
            .unwrap(),
        _ => return HttpResponse::NotFound().finish(),
    }
    HttpResponse::Ok().cookie(Cookie::new("theme", "dark")).finish()
}

fn serve(
    store: &Store,
    configure: fn(SessionMiddlewareBuilder) -> SessionMiddlewareBuilder,
) -> SocketAddr {
    let (store, key) = (store.clone(), Key::generate());
    serve_actix(move || {
        routes().wrap(configure(SessionMiddleware::builder(store.clone(), key.clone())).build())
    })
}

async fn session_methods(url: String) {
    let mut visitor = Visitor::logged_in(serve(&store(&url).await, |builder| builder)).await;
    assert_eq!(visitor.call("POST /status").await.body, "Unchanged");
    assert_eq!(visitor.call("POST /same").await.set_cookies, ["theme=dark"]);
    assert_eq!(visitor.call("POST /theme").await.body, "theme=dark");
    for route in ["POST /count", "POST /count", "POST /spawn"] {
        visitor.call(route).await;
    }
    let mut old = visitor.clone();
    visitor.call("POST /rotate").await;
    assert_eq!(visitor.session().await, json!({"user": "ada", "count": 2, "spawned": true}));
    assert_eq!(old.session().await, json!({}));

    let mut same_id = visitor.clone();
    visitor.call("POST /clear").await;
    visitor.put("a", "1").await;
    assert_eq!(same_id.session().await, json!({"a": 1}));
}

async fn renew_carries_over_unless_cleared(url: String) {
    let (store, key, gate) = (store(&url).await, Key::generate(), Arc::new(Barrier::new(2)));
    let handler_gate = Arc::clone(&gate);
    let server = serve_actix(move || {
        routes()
            .app_data(Arc::clone(&handler_gate))
            .wrap(SessionMiddleware::new(store.clone(), key.clone()))
    });
    for (route, expected) in [
        ("POST /log-in", json!({"user": "ada", "b": 2, "role": "admin"})),
        ("POST /start-over", json!({"role": "admin"})),
    ] {
        let mut visitor = Visitor::logged_in(server).await;
        let mut old = visitor.clone();
        visitor.gated(route, &gate, old.put("b", "2")).await;
        assert_eq!((old.session().await, visitor.session().await), (json!({}), expected));
    }

    // A new id with new attributes is a login, so a doubled one works too.
    let mut slow = Visitor::logged_in(server).await;
    let mut quick = slow.clone();
    assert_eq!(slow.gated("POST /log-in", &gate, quick.call("POST /rotate")).await.status, 200);
    assert_eq!(slow.session().await, json!({"user": "ada", "role": "admin"}));
}

async fn ttl_policies(url: String) {
    let (store, clock) = store_and_clock(&url).await;
    let sliding = serve(&store, |builder| builder.session_ttl(Duration::minutes(20)));
    let on_changes = serve(&store, |builder| {
        builder
            .session_ttl(Duration::minutes(20))
            .cookie_persistent(true)
            .ttl_extension_policy(TtlExtensionPolicy::OnStateChanges)
    });
    let mut reader = Visitor::logged_in(sliding).await;
    let (mut strict_reader, mut writer) =
        (Visitor::logged_in(on_changes).await, Visitor::logged_in(on_changes).await);
    for round in 0..7 {
        clock.advance(std::time::Duration::from_mins(5));
        assert_no_cookie(&reader.call("GET /session").await);
        assert_no_cookie(&strict_reader.call("GET /session").await);
        assert!(matches!(max_age(&writer.put("a", &round.to_string()).await), Some(1190..=1201)));
    }
    assert_eq!(reader.session().await, json!({"user": "ada"}));
    assert_eq!(strict_reader.session().await, json!({}));
    assert_eq!(writer.session().await, json!({"user": "ada", "a": 6}));
}

#[tokio::test]
async fn a_reordered_map_is_a_change_and_a_session_too_large_to_decode_is_refused() {
    let limits = sesspack::Limits { decoded_bytes: 10_000, ..Default::default() };
    let config = Config::new().with_codec(sesspack::Codec::new().with_limits(limits));
    let mut visitor = Visitor::new(serve(&Store::memory(config).unwrap(), |builder| builder));
    visitor.put("cart", r#"{"tea":2,"jam":1}"#).await;
    visitor.put("cart", r#"{"jam":1,"tea":2}"#).await;
    assert_eq!(visitor.call("GET /session").await.body, r#"{"cart":{"jam":1,"tea":2}}"#);

    let long = json!("long ".repeat(1200)).to_string();
    visitor.put("a", &long).await;
    assert_eq!(visitor.send("PUT /session/b", &long).await.status, 500);
    assert_eq!(visitor.session().await.as_object().unwrap().len(), 2);
}

#[tokio::test]
async fn the_default_cookie_is_safe_and_sent_only_with_a_session() {
    let mut visitor =
        Visitor::new(serve(&Store::memory(Config::new()).unwrap(), |builder| builder));
    assert_no_cookie(&visitor.call("GET /session").await);
    let reply = visitor.put("a", "1").await;
    assert_eq!(
        reply.set_cookies,
        [format!("{}; HttpOnly; SameSite=Lax; Secure; Path=/", visitor.cookie)]
    );
}

#[tokio::test]
async fn cookie_settings_reach_a_signed_cookie() {
    let server = serve(&Store::memory(Config::new()).unwrap(), |builder| {
        let builder = builder
            .cookie_name("s".into())
            .cookie_path("/p".into())
            .cookie_domain(Some("example.com".into()));
        let builder = builder
            .cookie_http_only(false)
            .cookie_same_site(SameSite::None)
            .cookie_partitioned(true);
        builder.cookie_content_security(CookieContentSecurity::Signed)
    });
    let mut visitor = Visitor::new(server);
    let reply = visitor.put("a", "1").await;
    assert_eq!(
        reply.set_cookies,
        [format!(
            "{}; SameSite=None; Partitioned; Secure; Path=/p; Domain=example.com",
            visitor.cookie
        )]
    );
    assert_eq!(visitor.session().await, json!({"a": 1}));
    let unsigned = &visitor.cookie[visitor.cookie.len() - 22..];
    assert_eq!(Visitor { server, cookie: format!("s={unsigned}") }.session().await, json!({}));
}

#[tokio::test]
async fn a_middleware_that_answers_with_an_error_keeps_its_native_writes() {
    use actix_web::dev::{ServiceRequest, ServiceResponse};
    use actix_web::middleware::{Next, from_fn};
    use sesspack_store::web as native;

    async fn guard(
        session: native::Session,
        request: ServiceRequest,
        next: Next<actix_web::body::BoxBody>,
    ) -> actix_web::Result<ServiceResponse> {
        if session.contains("warned") {
            return next.call(request).await;
        }
        session.insert("warned", &true)?;
        Err(actix_web::error::ErrorUnauthorized("log in"))
    }
    let guarded =
        || web::scope("").route("/", web::get().to(HttpResponse::Ok)).wrap(from_fn(guard));
    let (store, key) = (store("memory").await, Key::generate());
    let middleware = native::SessionMiddleware::new(store.clone());
    for server in [
        serve_actix(move || guarded().wrap(middleware.clone())),
        serve_actix(move || guarded().wrap(SessionMiddleware::new(store.clone(), key.clone()))),
    ] {
        let mut visitor = Visitor::new(server);
        assert_eq!(visitor.send("GET /", "").await.status, 401);
        assert_eq!(visitor.send("GET /", "").await.status, 200);
    }
}
