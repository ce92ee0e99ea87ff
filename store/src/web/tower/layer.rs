//! The layer and its settings, named as in `SessionManagerLayer`.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use tower_cookies::CookieManager;
use tower_cookies::cookie::SameSite;
use tower_layer::Layer;
use tower_sessions_core::SessionStore;
use tower_sessions_core::session::Expiry;

use super::cookie::SessionCookie;
use super::previous::PreviousStore;
use super::service::{SessionService, Settings};
use crate::Store;
use crate::web::source::Source;

/// Takes the place of tower-sessions' `SessionManagerLayer`. Handlers keep `tower_sessions::Session`.
///
/// ```
/// use sesspack_store::{Config, Store, tower::SessionLayer};
/// use tower_sessions::{Expiry, cookie::time::Duration};
///
/// let sessions = SessionLayer::new(Store::memory(Config::new())?)
///     .with_expiry(Expiry::OnInactivity(Duration::minutes(30)));
/// let app: axum::Router = axum::Router::new().layer(sessions);
/// # Ok::<(), sesspack_store::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct SessionLayer {
    store: Store,
    previous: Option<Arc<dyn SessionStore>>,
    cookie: SessionCookie,
    expiry: Option<Expiry>,
}

impl SessionLayer {
    /// A layer with tower-sessions' defaults: a cookie `id` that is HttpOnly, Secure and
    /// SameSite=Strict and ends with the browser, for a session that may idle for two weeks, unless
    /// an idle timeout was set on the store.
    pub fn new(store: Store) -> Self {
        Self { store, previous: None, cookie: SessionCookie::default(), expiry: None }
    }

    /// Sets the expiry of every session that has none of its own. It takes the place of the
    /// store's idle timeout; the store's lifetime still caps it.
    pub fn with_expiry(mut self, expiry: Expiry) -> Self {
        self.expiry = Some(expiry);
        self
    }

    /// Names the store that the application used before. A session found only there moves over on
    /// first use, under the same cookie.
    pub fn with_previous_store(mut self, previous: impl SessionStore) -> Self {
        self.previous = Some(Arc::new(previous));
        self
    }

    /// Sets the cookie's name.
    pub fn with_name(mut self, name: impl Into<Cow<'static, str>>) -> Self {
        self.cookie.name = name.into();
        self
    }

    /// Sets the cookie's Path.
    pub fn with_path(mut self, path: impl Into<Cow<'static, str>>) -> Self {
        self.cookie.path = path.into();
        self
    }

    /// Sets the cookie's Domain.
    pub fn with_domain(mut self, domain: impl Into<Cow<'static, str>>) -> Self {
        self.cookie.domain = Some(domain.into());
        self
    }

    /// Sets whether the cookie is hidden from scripts.
    pub fn with_http_only(mut self, http_only: bool) -> Self {
        self.cookie.http_only = http_only;
        self
    }

    /// Sets whether the cookie travels over HTTPS only.
    pub fn with_secure(mut self, secure: bool) -> Self {
        self.cookie.secure = secure;
        self
    }

    /// Sets the cookie's SameSite.
    pub fn with_same_site(mut self, same_site: SameSite) -> Self {
        self.cookie.same_site = same_site;
        self
    }

    /// Signs the cookie with `key`. It needs the feature `signed`.
    #[cfg(feature = "signed")]
    pub fn with_signed(mut self, key: tower_cookies::Key) -> Self {
        self.cookie.protection = super::cookie::Protection::Signed(key);
        self
    }

    /// Encrypts the cookie with `key`. It needs the feature `private`.
    #[cfg(feature = "private")]
    pub fn with_private(mut self, key: tower_cookies::Key) -> Self {
        self.cookie.protection = super::cookie::Protection::Private(key);
        self
    }
}

impl<S> Layer<S> for SessionLayer {
    type Service = CookieManager<SessionService<S>>;

    fn layer(&self, inner: S) -> Self::Service {
        let Self { store, previous, cookie, expiry } = self.clone();
        let previous = previous.map(|store| PreviousStore { store, default_expiry: expiry });
        let settings = Arc::new(Settings { source: Source::new(store, previous), cookie, expiry });
        CookieManager::new(SessionService { inner, settings })
    }
}

// The previous store's `Debug` may print its sessions.
impl fmt::Debug for SessionLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionLayer")
            .field("cookie", &self.cookie)
            .field("expiry", &self.expiry)
            .finish_non_exhaustive()
    }
}
