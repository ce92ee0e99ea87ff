//! axum-login on top of the session layer.

use axum_login::{AuthManager, AuthnBackend};
use tower_layer::Layer;

use super::tower_sessions::SessionLayer;

/// Takes the place of axum-login's `AuthManagerLayerBuilder`, which accepts only tower-sessions'
/// own layer. Handlers keep `AuthSession`, and routes keep `login_required!`.
///
/// A login makes the user's id the session's owner: a string as it is, and any other id as JSON.
#[derive(Clone, Debug)]
#[must_use]
pub struct AuthLayer<Users> {
    users: Users,
    sessions: SessionLayer,
    data_key: &'static str,
}

impl<Users: AuthnBackend> AuthLayer<Users> {
    /// A layer that finds users in `users`, and keeps their logins in `sessions`.
    pub fn new(users: Users, sessions: SessionLayer) -> Self {
        Self { users, sessions, data_key: "" }.with_data_key("axum-login.data")
    }

    /// Sets the attribute that holds the login. The default is axum-login's.
    pub fn with_data_key(self, data_key: &'static str) -> Self {
        Self { sessions: self.sessions.with_login_attribute(data_key), data_key, ..self }
    }
}

impl<S, Users: AuthnBackend> Layer<S> for AuthLayer<Users> {
    type Service = <SessionLayer as Layer<AuthManager<S, Users>>>::Service;

    fn layer(&self, inner: S) -> Self::Service {
        self.sessions.layer(AuthManager::new(inner, self.users.clone(), self.data_key))
    }
}
