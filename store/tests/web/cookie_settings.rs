//! The cookie's defaults, and the settings that browsers would drop, on all four layers.

use axum::Router;
use sesspack_store::web::{CookieSettings, SameSite, Session, SessionLayer, SessionMiddleware};
use sesspack_store::{Config, Error, Store, actix, tower};

use crate::servers::serve_axum;
use crate::visitor::Visitor;

fn store() -> Store {
    Store::memory(Config::new()).unwrap()
}

#[tokio::test]
async fn the_native_cookie_has_the_host_prefix_where_it_may() {
    let cases = [
        (CookieSettings::new(), "__Host-id", "HttpOnly; SameSite=Lax; Secure; Path=/"),
        (CookieSettings::new().with_secure(false), "id", "HttpOnly; SameSite=Lax; Path=/"),
        (
            CookieSettings::new().with_domain("a.example"),
            "id",
            "HttpOnly; SameSite=Lax; Secure; Path=/; Domain=a.example",
        ),
    ];
    for (cookie, name, attributes) in cases {
        let write = axum::routing::post(async |session: Session| session.insert("a", &1));
        let app = Router::new()
            .route("/", write)
            .layer(SessionLayer::new(store()).with_cookie(cookie).unwrap());
        let mut visitor = Visitor::new(serve_axum(app).await);
        let reply = visitor.call("POST /").await;
        assert_eq!(reply.set_cookies, [format!("{}; {attributes}", visitor.cookie)]);
        assert!(visitor.cookie.starts_with(&format!("{name}=")));
    }
}

#[test]
fn settings_that_browsers_drop_are_refused() {
    let new = CookieSettings::new;
    for cookie in [
        new().with_name("__Host-id").with_domain("a.example"),
        new().with_name("__host-id").with_path("/shop"),
        new().with_name("__Secure-id").with_secure(false),
        new().with_name("__Http-id").with_http_only(false),
        new().with_same_site(SameSite::None).with_secure(false),
        new().with_partitioned(true).with_secure(false),
        new().with_name(""),
        new().with_name("a b"),
        new().with_name("id\r\nx: y"),
        new().with_path("shop"),
        new().with_path("/; Domain=a.example"),
        new().with_domain("https://a.example"),
    ] {
        assert!(
            matches!(SessionLayer::new(store()).with_cookie(cookie.clone()), Err(Error::Config(_))),
            "{cookie:?}"
        );
        assert!(SessionMiddleware::new(store()).with_cookie(cookie).is_err());
    }
    let builder = actix::SessionMiddleware::builder(store(), actix_web::cookie::Key::generate());
    assert!(builder.cookie_name("__Host-id".into()).cookie_secure(false).try_build().is_err());
}

#[test]
#[should_panic(expected = "SameSite=None needs Secure")]
fn the_tower_adapter_refuses_them_when_it_is_applied() {
    let layer = tower::SessionLayer::new(store()).with_same_site(SameSite::None).with_secure(false);
    assert!(layer.check().is_err());
    let _app: Router = Router::new().layer(layer);
}
