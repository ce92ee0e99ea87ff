//! axum-login on the layer: login, logout and a password change.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::Extension;
use axum::routing::{get, post};
use axum_login::{AuthSession, AuthUser, AuthnBackend};
use serde_json::json;
use sesspack_store::tower::{AuthLayer, SessionLayer};
use tokio::sync::Barrier;

use crate::servers::{serve_axum, store_and_clock};
use crate::visitor::{Visitor, assert_no_cookie, let_another_request_in};

on_every_back_end!(login_logout_and_password_change);

#[derive(Clone, Debug)]
struct User {
    id: u64,
    password: String,
}

impl AuthUser for User {
    type Id = u64;

    fn id(&self) -> u64 {
        self.id
    }

    fn session_auth_hash(&self) -> &[u8] {
        self.password.as_bytes()
    }
}

#[derive(Clone)]
struct OneUser(Arc<Mutex<User>>);

impl AuthnBackend for OneUser {
    type User = User;
    type Credentials = String;
    type Error = Infallible;

    async fn authenticate(&self, password: String) -> Result<Option<User>, Infallible> {
        Ok(self.get_user(&0).await?.filter(|user| user.password == password))
    }

    async fn get_user(&self, _: &u64) -> Result<Option<User>, Infallible> {
        Ok(Some(self.0.lock().unwrap().clone()))
    }
}

type Auth = AuthSession<OneUser>;

async fn log_in(auth: Auth, password: String) {
    let user = auth.authenticate(password).await.unwrap().unwrap();
    auth.login(&user).await.unwrap();
}

async fn change_password(auth: Auth, password: String) {
    auth.backend().0.lock().unwrap().password.clone_from(&password);
    log_in(auth, password).await;
}

async fn slow_log_in(auth: Auth, gate: Extension<Arc<Barrier>>) {
    let_another_request_in(&gate).await;
    log_in(auth, "second".to_owned()).await;
}

async fn is_logged_in(visitor: &mut Visitor) -> bool {
    visitor.call("GET /me").await.body.parse().unwrap()
}

fn app(id: u64, sessions: SessionLayer, gate: &Arc<Barrier>) -> axum::Router {
    let users = OneUser(Arc::new(Mutex::new(User { id, password: "first".to_owned() })));
    crate::tower::routes()
        .route("/me", get(async |auth: Auth| auth.user().await.is_some().to_string()))
        .route("/logo", get(([("cache-control", "public")], "logo")))
        .route("/login", post(log_in).delete(async |auth: Auth| drop(auth.logout().await.unwrap())))
        .route("/slow-login", post(slow_log_in))
        .route("/password", post(change_password))
        .layer(Extension(Arc::clone(gate)))
        .layer(AuthLayer::new(users, sessions))
}

#[tokio::test]
async fn a_login_from_before_owners_gets_one_and_an_image_gets_no_cookie() {
    let ((store, clock), gate) = (store_and_clock("memory").await, Arc::new(Barrier::new(2)));
    let mut old = store.new_session().unwrap();
    old.insert("axum-login.data", &json!({"user_id": 7, "auth_hash": b"first"})).unwrap();
    assert_eq!(old.commit().await.unwrap(), sesspack_store::Outcome::Created);
    let sessions = SessionLayer::new(store.clone()).with_expiry(crate::tower::MONTH);
    let server = serve_axum(app(7, sessions, &gate)).await;
    let mut visitor = Visitor { server, cookie: format!("id={}", old.id().unwrap()) };
    assert!(is_logged_in(&mut visitor).await);

    clock.advance(std::time::Duration::from_mins(5));
    assert_no_cookie(&visitor.call("GET /logo").await);
    assert!(visitor.call("GET /me").await.cookie().is_some());
    assert_eq!(store.end_sessions_of("7").await.unwrap(), 1);
    assert!(!is_logged_in(&mut visitor).await);
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn an_outage_is_a_503() {
    let (proxy, url) = crate::faults::redis_proxy().await;
    let config = sesspack_store::Config::new().with_deadline(std::time::Duration::from_secs(1));
    let store = sesspack_store::Store::connect(&url, config).await.unwrap();
    let mut visitor = Visitor::new(
        serve_axum(app(1, SessionLayer::new(store), &Arc::new(Barrier::new(2)))).await,
    );
    visitor.cookie = "id=AAAAAAAAAAAAAAAAAAAAAA".to_owned();
    proxy.set_down(true);
    assert_eq!(visitor.send("GET /me", "").await.status, 503);
}

async fn login_logout_and_password_change(url: String) {
    let ((store, _), gate, id) =
        (store_and_clock(&url).await, Arc::new(Barrier::new(2)), fastrand::u64(..));
    let app = app(id, SessionLayer::new(store.clone()), &gate);
    let server = serve_axum(app).await;
    let (mut laptop, mut phone) = (Visitor::new(server), Visitor::new(server));

    laptop.put("a", "1").await;
    let mut anonymous = laptop.clone();
    laptop.send("POST /login", "first").await;
    assert!(is_logged_in(&mut laptop).await);
    assert_eq!(laptop.session().await, json!({"a": 1}), "a login keeps the cart");
    assert_eq!(anonymous.session().await, json!({}), "and ends the id from before");

    phone.send("POST /login", "first").await;
    assert!(is_logged_in(&mut phone).await);
    assert_eq!(store.sessions_of(&id.to_string()).await.unwrap().len(), 2);
    laptop.send("POST /password", "second").await;
    assert!(is_logged_in(&mut laptop).await);
    assert!(!is_logged_in(&mut phone).await);

    let mut before_logout = laptop.clone();
    assert_no_cookie(
        &before_logout.gated("POST /slow-login", &gate, laptop.call("DELETE /login")).await,
    );
    assert!(!is_logged_in(&mut laptop).await);
    assert!(!is_logged_in(&mut before_logout).await);
}
