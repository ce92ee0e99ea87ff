//! The middleware's settings, named as in actix-session where it has them.

use std::any::Any;
use std::fmt;
use std::time::Duration;

use actix_session::config::{CookieContentSecurity, TtlExtensionPolicy};
use actix_session::storage::{CookieSessionStore, SessionStore};
use actix_web::cookie::{self, Key};

use super::middleware::SessionMiddleware;
use super::previous::{Start, starter};
use crate::adapters::timeouts::{default_timeout, unsigned};
use crate::error::{Error, Result};
use crate::web::cookie::keys::Protection;
use crate::web::lifespan::Lifespan;
use crate::web::settings::Settings;
use crate::web::{CookieSettings, SameSite, Storage};

/// Configures a [`SessionMiddleware`].
#[must_use]
pub struct SessionMiddlewareBuilder {
    storage: Storage,
    previous: Option<Start>,
    cookie: CookieSettings,
    key: Key,
    content_security: CookieContentSecurity,
    is_plain: bool,
    ttl: Duration,
    reads_extend: bool,
}

impl SessionMiddleware {
    /// A middleware with actix-session's cookie: `id`, encrypted with `key`, HttpOnly, Secure and
    /// SameSite=Lax, which ends with the browser. A session may idle for a day, unless an idle
    /// timeout was set on the store.
    pub fn new(storage: impl Into<Storage>, key: Key) -> Self {
        Self::builder(storage, key).build()
    }

    /// Starts from the same defaults, to change some.
    pub fn builder(storage: impl Into<Storage>, key: Key) -> SessionMiddlewareBuilder {
        let storage = storage.into();
        SessionMiddlewareBuilder {
            ttl: default_timeout(storage.config(), Duration::from_hours(24)),
            storage,
            previous: None,
            cookie: CookieSettings::new().with_name("id"),
            key,
            content_security: CookieContentSecurity::Private,
            is_plain: false,
            reads_extend: true,
        }
    }
}

impl SessionMiddlewareBuilder {
    /// Sets how long a session lasts: by default the idle timeout that was set on the store, or
    /// else a day. The store's lifetime still caps it.
    pub fn session_ttl(self, ttl: cookie::time::Duration) -> Self {
        Self { ttl: unsigned(ttl), ..self }
    }

    /// Sets which requests start the TTL anew. By default every request does.
    pub fn ttl_extension_policy(self, policy: TtlExtensionPolicy) -> Self {
        Self { reads_extend: matches!(policy, TtlExtensionPolicy::OnEveryRequest), ..self }
    }

    /// Names the store that the application used before. A session found only there moves over on
    /// first use. That store may be `CookieSessionStore`, whose cookies the middleware's key then opens.
    pub fn previous_store(mut self, previous: impl SessionStore + 'static) -> Self {
        match (&previous as &dyn Any).is::<CookieSessionStore>() {
            true => self.cookie.reads_actix_state = true,
            false => self.previous = Some(starter(previous)),
        }
        self
    }

    /// Sets whether the cookie lasts as long as the session, as with `PersistentSession`. By
    /// default it ends with the browser.
    pub fn cookie_persistent(self, persistent: bool) -> Self {
        Self { cookie: self.cookie.with_persistent(persistent), ..self }
    }

    /// Sets the cookie's name: `id` by default.
    pub fn cookie_name(self, name: String) -> Self {
        Self { cookie: self.cookie.with_name(name), ..self }
    }

    /// Sets the cookie's Path: `/` by default.
    pub fn cookie_path(self, path: String) -> Self {
        Self { cookie: self.cookie.with_path(path), ..self }
    }

    /// Sets the cookie's Domain: none by default.
    pub fn cookie_domain(self, domain: Option<String>) -> Self {
        let cookie = match domain {
            Some(domain) => self.cookie.with_domain(domain),
            None => self.cookie.without_domain(),
        };
        Self { cookie, ..self }
    }

    /// Sets whether the cookie is hidden from scripts, as it is by default.
    pub fn cookie_http_only(self, http_only: bool) -> Self {
        Self { cookie: self.cookie.with_http_only(http_only), ..self }
    }

    /// Sets whether the cookie travels over HTTPS only, as it does by default.
    pub fn cookie_secure(self, secure: bool) -> Self {
        Self { cookie: self.cookie.with_secure(secure), ..self }
    }

    /// Sets the cookie's SameSite: Lax by default.
    pub fn cookie_same_site(self, same_site: cookie::SameSite) -> Self {
        let same_site = match same_site {
            cookie::SameSite::Strict => SameSite::Strict,
            cookie::SameSite::Lax => SameSite::Lax,
            cookie::SameSite::None => SameSite::None,
        };
        Self { cookie: self.cookie.with_same_site(same_site), ..self }
    }

    /// Sets whether the cookie is Partitioned, and so Secure. By default it is not.
    pub fn cookie_partitioned(self, partitioned: bool) -> Self {
        Self { cookie: self.cookie.with_partitioned(partitioned), ..self }
    }

    /// Sets whether the cookie is encrypted, as it is by default, or only signed.
    pub fn cookie_content_security(self, content_security: CookieContentSecurity) -> Self {
        Self { content_security, ..self }
    }

    /// Sets whether the cookie holds the bare id, as the other layers' does, so that they can share
    /// its sessions. Cookies that the key has guarded are still read.
    pub fn cookie_plain(self, is_plain: bool) -> Self {
        Self { is_plain, ..self }
    }

    /// Finishes the middleware.
    ///
    /// # Panics
    ///
    /// Where [`try_build`](Self::try_build) fails.
    pub fn build(self) -> SessionMiddleware {
        self.try_build().unwrap_or_else(|error| panic!("{error}"))
    }

    /// Finishes the middleware, unless browsers would drop its cookie or the settings do not fit together.
    pub fn try_build(self) -> Result<SessionMiddleware> {
        if self.previous.is_some() && matches!(self.storage, Storage::Cookies(_)) {
            return Err(Error::NeedsServer("moving sessions out of a previous store"));
        }
        let key = ::cookie::Key::from(self.key.master());
        let protection = match self.content_security {
            CookieContentSecurity::Private => Protection::Private(key),
            CookieContentSecurity::Signed => Protection::Signed(key),
        };
        let mut cookie = self.cookie.with_protection(protection, !self.is_plain);
        if cookie.is_partitioned {
            cookie = cookie.with_secure(true);
        }
        let lifespan =
            if self.reads_extend { Lifespan::Idle } else { Lifespan::SinceChange }(self.ttl);
        let settings =
            Settings { lifespan: Some(lifespan), ..Settings::new(self.storage, cookie)? };
        Ok(SessionMiddleware { settings: settings.into(), previous: self.previous })
    }
}

impl fmt::Debug for SessionMiddlewareBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionMiddlewareBuilder").field("ttl", &self.ttl).finish_non_exhaustive()
    }
}
