//! The session cookie, in the same form as tower-sessions writes it.

use std::borrow::Cow;

use tower_cookies::cookie::SameSite;
use tower_cookies::{Cookie, Cookies};

/// How the cookie's value is guarded. `Key` hides itself from `Debug`.
#[derive(Clone, Debug)]
pub(super) enum Protection {
    Plain,
    #[cfg(feature = "signed")]
    Signed(tower_cookies::Key),
    #[cfg(feature = "private")]
    Private(tower_cookies::Key),
}

#[derive(Clone, Debug)]
pub(super) struct SessionCookie {
    pub(super) name: Cow<'static, str>,
    pub(super) path: Cow<'static, str>,
    pub(super) domain: Option<Cow<'static, str>>,
    pub(super) http_only: bool,
    pub(super) secure: bool,
    pub(super) same_site: SameSite,
    pub(super) protection: Protection,
}

impl Default for SessionCookie {
    fn default() -> Self {
        Self {
            name: "id".into(),
            path: "/".into(),
            domain: None,
            http_only: true,
            secure: true,
            same_site: SameSite::Strict,
            protection: Protection::Plain,
        }
    }
}

impl SessionCookie {
    pub(super) fn read<'a>(&self, cookies: &'a Cookies) -> Option<Cookie<'a>> {
        match &self.protection {
            Protection::Plain => cookies.get(&self.name),
            #[cfg(feature = "signed")]
            Protection::Signed(key) => cookies.signed(key).get(&self.name),
            #[cfg(feature = "private")]
            Protection::Private(key) => cookies.private(key).get(&self.name),
        }
    }

    pub(super) fn send(&self, cookies: &Cookies, id: String, max_age: Option<time::Duration>) {
        let mut cookie = self.with_value(id);
        cookie.set_max_age(max_age);
        match &self.protection {
            Protection::Plain => cookies.add(cookie),
            #[cfg(feature = "signed")]
            Protection::Signed(key) => cookies.signed(key).add(cookie),
            #[cfg(feature = "private")]
            Protection::Private(key) => cookies.private(key).add(cookie),
        }
    }

    pub(super) fn remove(&self, cookies: &Cookies) {
        cookies.remove(self.with_value(String::new()));
    }

    fn with_value(&self, value: String) -> Cookie<'static> {
        let mut cookie = Cookie::build((self.name.clone(), value))
            .path(self.path.clone())
            .http_only(self.http_only)
            .secure(self.secure)
            .same_site(self.same_site)
            .build();
        if let Some(domain) = &self.domain {
            cookie.set_domain(domain.clone());
        }
        cookie
    }
}
