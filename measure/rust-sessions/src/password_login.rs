//! An axum application with axum-login and axum-messages. Their session types are private, so a
//! request runs through the real middleware and the session is read from the store.

use std::collections::BTreeMap;
use std::convert::Infallible;

use axum::body::Body;
use axum::http::Request;
use axum::http::header::SET_COOKIE;
use axum::{Router, routing::get};
use axum_login::{AuthManagerLayerBuilder, AuthSession, AuthUser, AuthnBackend};
use axum_messages::{Messages, MessagesManagerLayer};
use base64::Engine;
use base64::prelude::BASE64_STANDARD_NO_PAD;
use serde::Serialize;
use tower::ServiceExt;
use tower_sessions::cookie::Cookie;
use tower_sessions::{MemoryStore, SessionManagerLayer, SessionStore};

use crate::{Result, Session, Visitor};

#[derive(Clone, Debug)]
struct User {
    id: i64,
    password_hash: String,
}

impl AuthUser for User {
    type Id = i64;

    fn id(&self) -> i64 {
        self.id
    }

    // As in axum-login's own examples.
    fn session_auth_hash(&self) -> &[u8] {
        self.password_hash.as_bytes()
    }
}

/// The handler logs its user in directly, so nobody is ever looked up.
#[derive(Clone)]
struct NoUsers;

impl AuthnBackend for NoUsers {
    type User = User;
    type Credentials = ();
    type Error = Infallible;

    async fn authenticate(&self, (): ()) -> std::result::Result<Option<User>, Infallible> {
        Ok(None)
    }

    async fn get_user(&self, _: &i64) -> std::result::Result<Option<User>, Infallible> {
        Ok(None)
    }
}

#[derive(Clone, Copy, Serialize)]
enum Density {
    Comfortable,
    Compact,
}

#[derive(Clone, Serialize)]
struct Workspace {
    workspace_id: uuid::Uuid,
    slug: String,
    density: Density,
    pinned_boards: Vec<u32>,
}

pub async fn visit(visitor: &mut Visitor) -> Result<Session> {
    let [salt, hash] = [16, 32].map(|len| BASE64_STANDARD_NO_PAD.encode(visitor.bytes(len)));
    let user = visitor.chance(75).then(|| User {
        id: visitor.number(1..400_000).into(),
        password_hash: format!("$argon2id$v=19$m=19456,t=2,p=1${salt}${hash}"),
    });
    let workspace = (user.is_some() && visitor.chance(60)).then(|| Workspace {
        workspace_id: visitor.uuid(),
        slug: visitor.words("-"),
        density: visitor.pick(&[Density::Comfortable, Density::Compact]),
        pinned_boards: (0..visitor.number(0..6)).map(|_| visitor.number(1..90_000)).collect(),
    });
    let greeting = visitor.chance(35).then(|| format!("Good to see you, {}!", visitor.given_name));
    let (csrf_token, page, now) = (visitor.token(32), visitor.page(), visitor.now);

    let handler = move |mut auth: AuthSession<NoUsers>, messages: Messages| async move {
        let session = auth.session.clone();
        session.insert("csrf_token", csrf_token).await.expect("a session");
        session.insert("last_active", now).await.expect("a session");
        if let Some(workspace) = workspace {
            session.insert("workspace", workspace).await.expect("a session");
        }
        match &user {
            Some(user) => auth.login(user).await.expect("a login"),
            None => session.insert("next_url", page).await.expect("a session"),
        }
        match (user, greeting) {
            (Some(_), Some(greeting)) => drop(messages.success(greeting)),
            (None, Some(_)) => drop(messages.error("Those credentials didn't work.")),
            (_, None) => {}
        }
    };
    let store = MemoryStore::default();
    let sessions = SessionManagerLayer::new(store.clone());
    let application = Router::new()
        .route("/", get(handler))
        .layer(MessagesManagerLayer)
        .layer(AuthManagerLayerBuilder::new(NoUsers, sessions).build());
    let response = application.oneshot(Request::new(Body::empty())).await?;

    let id = Cookie::parse(response.headers()[SET_COOKIE].to_str()?)?.value().parse()?;
    let record = store.load(&id).await?.ok_or("no session was stored")?;
    let mut session = Session::default();
    for (name, value) in BTreeMap::from_iter(record.data) {
        session.insert(&name, &value)?;
    }
    Ok(session)
}
