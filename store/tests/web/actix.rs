//! What actix-session promises its users, held against the middleware.

use std::net::SocketAddr;

use actix_session::Session;
use actix_session::config::{CookieContentSecurity, TtlExtensionPolicy};
use actix_web::cookie::time::Duration;
use actix_web::cookie::{Cookie, Key, SameSite};
use actix_web::web::{self, Json, Path};
use actix_web::{HttpResponse, Scope};
use serde_json::{Value, json};
use sesspack_store::actix::{SessionMiddleware, SessionMiddlewareBuilder};
use sesspack_store::{Config, Store};

use crate::servers::{serve_actix, store};
use crate::visitor::{Visitor, assert_no_cookie, max_age, pause};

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

async fn act(session: Session, action: Path<String>) -> HttpResponse {
    match action.as_str() {
        "status" => return HttpResponse::Ok().body(format!("{:?}", session.status())),
        "rotate" => session.renew(),
        "clear" => session.clear(),
        "log-in" | "start-over" => {
            pause(1500).await;
            if *action == "start-over" {
                session.clear();
            }
            session.renew();
            // The very value that was loaded, so that no comparison can show the `clear`.
            session.insert("user", "ada").unwrap();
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
    assert_eq!(visitor.clone().call("POST /same").await.set_cookies, ["theme=dark"]);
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
    let server = serve(&store(&url).await, |builder| builder);
    let after = async |route| {
        let (mut old, mut new) = (Visitor::logged_in(server).await, Visitor::new(server));
        let reply = old.clone().overlap(route, "", old.put("b", "2")).await;
        new.cookie = reply.cookie().unwrap().to_owned();
        assert_eq!(old.session().await, json!({}));
        new.session().await
    };
    assert_eq!(
        tokio::join!(after("POST /log-in"), after("POST /start-over")),
        (json!({"user": "ada", "b": 2}), json!({"user": "ada"}))
    );
}

async fn ttl_policies(url: String) {
    let store = store(&url).await;
    let sliding = serve(&store, |builder| builder.session_ttl(Duration::seconds(2)));
    let on_changes = serve(&store, |builder| {
        builder
            .session_ttl(Duration::seconds(2))
            .cookie_persistent(true)
            .ttl_extension_policy(TtlExtensionPolicy::OnStateChanges)
    });
    let mut reader = Visitor::logged_in(sliding).await;
    let (mut strict_reader, mut writer) =
        (Visitor::logged_in(on_changes).await, Visitor::logged_in(on_changes).await);
    for round in 0..7 {
        pause(500).await;
        assert_no_cookie(&reader.call("GET /session").await);
        assert_no_cookie(&strict_reader.call("GET /session").await);
        assert_eq!(max_age(&writer.put("a", &round.to_string()).await), Some(2));
    }
    assert_eq!(reader.session().await, json!({"user": "ada"}));
    assert_eq!(strict_reader.session().await, json!({}));
    assert_eq!(writer.session().await, json!({"user": "ada", "a": 6}));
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
            "{}; SameSite=None; Secure; Path=/p; Domain=example.com; Partitioned",
            visitor.cookie
        )]
    );
    assert_eq!(visitor.session().await, json!({"a": 1}));
    let unsigned = &visitor.cookie[visitor.cookie.len() - 22..];
    assert_eq!(Visitor { server, cookie: format!("s={unsigned}") }.session().await, json!({}));
}
