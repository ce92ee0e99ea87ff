//! The layer and its settings, named as in `SessionManagerLayer`.

use std::borrow::Cow;
use std::fmt;
use std::sync::{Arc, OnceLock};

use sesspack::IdFormat;
use tower_cookies::CookieManager;
use tower_layer::Layer;
use tower_sessions_core::SessionStore;
use tower_sessions_core::session::Expiry;

use super::expiry;
use super::previous::{TowerStore, tower_id};
use super::request_store::Options;
use super::service::SessionService;
use crate::adapters::previous::attach;
use crate::error::Result;
#[cfg(any(feature = "signed", feature = "private"))]
use crate::web::cookie::keys::Protection;
use crate::web::settings::Settings;
use crate::web::{CookieSettings, SameSite, Storage, TestBrowser};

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
///
/// # Panics
///
/// Applying the layer panics if browsers would drop its cookie. [`check`](Self::check) says so without one.
#[derive(Clone)]
#[must_use]
pub struct SessionLayer {
    storage: Storage,
    previous: Option<Arc<dyn SessionStore>>,
    cookie: CookieSettings,
    options: Options,
    /// Made at the first use, since axum applies a layer again for each route and connection.
    settings: Arc<OnceLock<Arc<Settings>>>,
}

impl SessionLayer {
    /// A layer with tower-sessions' defaults: a cookie `id` that is HttpOnly, Secure and
    /// SameSite=Strict and ends with the browser, for a session that may idle for two weeks, unless
    /// an idle timeout was set on the store.
    pub fn new(storage: impl Into<Storage>) -> Self {
        let cookie = CookieSettings::new().with_name("id").with_same_site(SameSite::Strict);
        let options = Options { default_expiry: None, login_attribute: None };
        Self { storage: storage.into(), previous: None, cookie, options, settings: Arc::default() }
    }

    /// Sets the expiry of every session that has none of its own. It takes the place of the
    /// store's idle timeout; the store's lifetime still caps it.
    pub fn with_expiry(mut self, expiry: Expiry) -> Self {
        self.options.default_expiry = Some(expiry);
        self.with_cookie(|cookie| cookie.with_persistent(expiry::outlasts_browser(Some(expiry))))
    }

    /// Names the store that the application used before. A session found only there moves over on
    /// first use, under the same cookie.
    pub fn with_previous_store(self, previous: impl SessionStore) -> Self {
        Self { previous: Some(Arc::new(previous)), settings: Arc::default(), ..self }
    }

    /// Sets the cookie's name.
    pub fn with_name(self, name: impl Into<Cow<'static, str>>) -> Self {
        self.with_cookie(|cookie| cookie.with_name(name))
    }

    /// Sets the cookie's Path.
    pub fn with_path(self, path: impl Into<Cow<'static, str>>) -> Self {
        self.with_cookie(|cookie| cookie.with_path(path))
    }

    /// Sets the cookie's Domain.
    pub fn with_domain(self, domain: impl Into<Cow<'static, str>>) -> Self {
        self.with_cookie(|cookie| cookie.with_domain(domain))
    }

    /// Sets whether the cookie is hidden from scripts.
    pub fn with_http_only(self, http_only: bool) -> Self {
        self.with_cookie(|cookie| cookie.with_http_only(http_only))
    }

    /// Sets whether the cookie travels over HTTPS only.
    pub fn with_secure(self, secure: bool) -> Self {
        self.with_cookie(|cookie| cookie.with_secure(secure))
    }

    /// Sets the cookie's SameSite.
    pub fn with_same_site(self, same_site: SameSite) -> Self {
        self.with_cookie(|cookie| cookie.with_same_site(same_site))
    }

    /// Signs the cookie with `key`. It needs the feature `signed`.
    #[cfg(feature = "signed")]
    pub fn with_signed(self, key: tower_cookies::Key) -> Self {
        self.with_cookie(|cookie| cookie.with_protection(Protection::Signed(key), true))
    }

    /// Encrypts the cookie with `key`. It needs the feature `private`.
    #[cfg(feature = "private")]
    pub fn with_private(self, key: tower_cookies::Key) -> Self {
        self.with_cookie(|cookie| cookie.with_protection(Protection::Private(key), true))
    }

    /// Fails if browsers would drop the cookie, or if the settings do not fit together.
    pub fn check(&self) -> Result<()> {
        self.make_settings().map(drop)
    }

    /// A visitor of this layer, for the application's tests.
    pub fn test_browser(&self) -> TestBrowser {
        TestBrowser::new(self.settings())
    }

    #[cfg(feature = "axum-login")]
    pub(crate) fn with_login_attribute(mut self, name: &'static str) -> Self {
        self.options.login_attribute = Some(name);
        self
    }

    fn with_cookie(self, change: impl FnOnce(CookieSettings) -> CookieSettings) -> Self {
        Self { cookie: change(self.cookie), settings: Arc::default(), ..self }
    }

    fn settings(&self) -> Arc<Settings> {
        let make = || self.make_settings().unwrap_or_else(|error| panic!("{error}")).into();
        Arc::clone(self.settings.get_or_init(make))
    }

    fn make_settings(&self) -> Result<Settings> {
        let (mut storage, default) = (self.storage.clone(), self.options.default_expiry);
        if let Some(store) = self.previous.clone() {
            storage = attach(storage, TowerStore { store, default_expiry: Some(default) })?;
        }
        let makes_tower_ids = tower_id(&storage.config().id_format.generate()?).is_some();
        Ok(Settings {
            lifespan: Some(expiry::lifespan(default, storage.config())),
            own_lifespan: expiry::own_lifespan,
            id_format: (!makes_tower_ids).then_some(IdFormat::TOWER_SESSIONS),
            ..Settings::new(storage, self.cookie.clone())?
        })
    }
}

impl<S> Layer<S> for SessionLayer {
    /// Handlers can extract `tower_cookies::Cookies`, as they can under tower-sessions' own layer.
    type Service = CookieManager<SessionService<S>>;

    fn layer(&self, inner: S) -> Self::Service {
        CookieManager::new(SessionService {
            inner,
            settings: self.settings(),
            options: self.options,
        })
    }
}

// The previous store's `Debug` may print its sessions.
impl fmt::Debug for SessionLayer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionLayer")
            .field("cookie", &self.cookie)
            .field("expiry", &self.options.default_expiry)
            .finish_non_exhaustive()
    }
}
