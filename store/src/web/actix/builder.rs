//! The middleware's settings, named as in actix-session where it has them.

use std::fmt;
use std::rc::Rc;

use actix_session::config::{
    self, BrowserSession, CookieContentSecurity, PersistentSession, TtlExtensionPolicy,
};
use actix_session::storage::SessionStore;
use actix_web::cookie::time::Duration;
use actix_web::cookie::{Key, SameSite};

use super::SessionMiddleware;
use super::exchange::{Courier, Settings};
use super::previous::{AnyStore, PreviousStore};
use crate::Store;
use crate::web::lifespan::{Lifespan, default_timeout};
use crate::web::source::Source;

/// How long a session lasts, and from when.
#[derive(Clone, Copy, Debug)]
pub(super) struct Ttl {
    length: Duration,
    reads_extend: bool,
}

impl Ttl {
    /// The lifespan of a session that is written now.
    pub(super) fn lifespan(self) -> Lifespan {
        if self.reads_extend {
            Lifespan::idle(self.length)
        } else {
            Lifespan::from_now(self.length)
        }
    }
}

/// Configures a [`SessionMiddleware`].
#[must_use]
pub struct SessionMiddlewareBuilder {
    store: Store,
    previous: Option<Rc<dyn AnyStore>>,
    cookies: config::SessionMiddlewareBuilder<Courier>,
    ttl: Ttl,
    persistent: bool,
}

macro_rules! cookie_settings {
    ($($(#[$doc:meta])* $name:ident($type:ty);)*) => {$(
        $(#[$doc])*
        pub fn $name(mut self, value: $type) -> Self {
            self.cookies = self.cookies.$name(value);
            self
        }
    )*};
}

impl SessionMiddlewareBuilder {
    pub(super) fn new(store: Store, key: Key) -> Self {
        let length = default_timeout(store.config(), Duration::DAY);
        Self {
            store,
            previous: None,
            cookies: actix_session::SessionMiddleware::builder(Courier, key),
            ttl: Ttl { length, reads_extend: true },
            persistent: false,
        }
    }

    /// Sets how long a session lasts: by default the idle timeout that was set on the store, or
    /// else a day. The store's lifetime still caps it.
    pub fn session_ttl(mut self, ttl: Duration) -> Self {
        self.ttl.length = ttl;
        self
    }

    /// Sets which requests start the TTL anew. By default every request does.
    pub fn ttl_extension_policy(mut self, policy: TtlExtensionPolicy) -> Self {
        self.ttl.reads_extend = matches!(policy, TtlExtensionPolicy::OnEveryRequest);
        self
    }

    /// Sets whether the cookie lasts as long as the session, as with `PersistentSession`. By
    /// default it ends with the browser.
    pub fn cookie_persistent(mut self, persistent: bool) -> Self {
        self.persistent = persistent;
        self
    }

    /// Names the store that the application used before. A session found only there moves over on
    /// first use, under the same cookie.
    pub fn previous_store(mut self, previous: impl SessionStore + 'static) -> Self {
        self.previous = Some(Rc::new(previous));
        self
    }

    cookie_settings! {
        /// Sets the cookie's name: `id` by default.
        cookie_name(String);
        /// Sets the cookie's Path: `/` by default.
        cookie_path(String);
        /// Sets the cookie's Domain: none by default.
        cookie_domain(Option<String>);
        /// Sets whether the cookie is hidden from scripts, as it is by default.
        cookie_http_only(bool);
        /// Sets whether the cookie travels over HTTPS only, as it does by default.
        cookie_secure(bool);
        /// Sets the cookie's SameSite: Lax by default.
        cookie_same_site(SameSite);
        /// Sets whether the cookie is Partitioned. By default it is not.
        cookie_partitioned(bool);
        /// Sets whether the cookie is encrypted, as it is by default, or only signed.
        cookie_content_security(CookieContentSecurity);
    }

    /// Finishes the middleware.
    pub fn build(self) -> SessionMiddleware {
        let Self { store, previous, cookies, ttl, persistent } = self;
        // actix-session is told only what the cookie needs: it sends one when the state changed.
        let on_changes = TtlExtensionPolicy::OnStateChanges;
        let cookies = if persistent {
            let max_age = ttl.lifespan().cookie_age(store.config());
            cookies.session_lifecycle(
                PersistentSession::default()
                    .session_ttl(max_age)
                    .session_ttl_extension_policy(on_changes),
            )
        } else {
            cookies
                .session_lifecycle(BrowserSession::default().state_ttl_extension_policy(on_changes))
        };
        let source = Source::new(store, previous.map(|store| PreviousStore { store, ttl }));
        let settings = Settings { source, ttl, cookie_slides: persistent && ttl.reads_extend };
        SessionMiddleware { cookies: cookies.build(), settings: Rc::new(settings) }
    }
}

impl fmt::Debug for SessionMiddlewareBuilder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionMiddlewareBuilder").field("ttl", &self.ttl).finish_non_exhaustive()
    }
}
