//! axum-login on the layer: login, logout and a password change.

use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::routing::{get, post};
use axum_login::{AuthSession, AuthUser, AuthnBackend};
use serde_json::json;
use sesspack_store::tower::{AuthLayer, SessionLayer};

use crate::servers::{serve_axum, store};
use crate::visitor::{Visitor, assert_no_cookie, pause};

on_every_back_end!(login_logout_and_password_change);

#[derive(Clone, Debug)]
struct User {
    password: String,
}

impl AuthUser for User {
    type Id = u64;

    fn id(&self) -> u64 {
        1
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
        Ok(self.get_user(&1).await?.filter(|user| user.password == password))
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

async fn slow_log_in(auth: Auth, password: String) {
    pause(1500).await;
    log_in(auth, password).await;
}

async fn is_logged_in(visitor: &mut Visitor) -> bool {
    visitor.call("GET /me").await.body.parse().unwrap()
}

async fn login_logout_and_password_change(url: String) {
    let users = OneUser(Arc::new(Mutex::new(User { password: "first".to_owned() })));
    let app = crate::tower::routes()
        .route("/me", get(async |auth: Auth| auth.user().await.is_some().to_string()))
        .route("/login", post(log_in).delete(async |auth: Auth| drop(auth.logout().await.unwrap())))
        .route("/slow-login", post(slow_log_in))
        .route("/password", post(change_password))
        .layer(AuthLayer::new(users, SessionLayer::new(store(&url).await)));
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
    laptop.send("POST /password", "second").await;
    assert!(is_logged_in(&mut laptop).await);
    assert!(!is_logged_in(&mut phone).await);

    let mut before_logout = laptop.clone();
    assert_no_cookie(
        &before_logout.overlap("POST /slow-login", "second", laptop.call("DELETE /login")).await,
    );
    assert!(!is_logged_in(&mut laptop).await);
    assert!(!is_logged_in(&mut before_logout).await);
}
