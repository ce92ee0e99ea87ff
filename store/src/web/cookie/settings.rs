//! The cookie's name and attributes, and the rules by which browsers accept them.

use std::borrow::Cow;

use cookie::time::Duration;
use cookie::{Cookie, SameSite};
use percent_encoding::percent_decode;

#[cfg(feature = "cookie-keys")]
use super::keys::Protection;
use crate::error::{Error, Result};

/// How many cookies with our name are tried, in the order in which the browser sent them.
const MAX_TRIED: usize = 4;

/// Browsers ignore a longer attribute.
const MAX_ATTRIBUTE: usize = 1024;
const MAX_NAME: usize = 256;

/// The session cookie's name and attributes. A layer refuses settings that browsers would drop.
///
/// By default it is `__Host-id`, HttpOnly, Secure and SameSite=Lax, and ends with the browser unless
/// its session is [remembered](crate::web::Session::remember). Where the settings do not allow that
/// prefix, the name is `id`.
///
/// ```
/// use sesspack_store::web::CookieSettings;
///
/// let for_plain_http = CookieSettings::new().with_secure(false);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct CookieSettings {
    name: Option<Cow<'static, str>>,
    path: Cow<'static, str>,
    domain: Option<Cow<'static, str>>,
    is_http_only: bool,
    is_secure: bool,
    same_site: SameSite,
    pub(crate) is_partitioned: bool,
    pub(crate) is_persistent: bool,
    /// Another crate's guard on the id, which is read and may be written.
    #[cfg(feature = "cookie-keys")]
    pub(crate) protection: Option<Protection>,
    /// Ids are written with the guard, and refused without it.
    #[cfg(feature = "cookie-keys")]
    is_protected: bool,
    /// A guarded value may hold a whole session of actix-session's.
    #[cfg(feature = "cookie-keys")]
    pub(crate) reads_actix_state: bool,
}

impl CookieSettings {
    /// The defaults.
    pub fn new() -> Self {
        Self {
            name: None,
            path: "/".into(),
            domain: None,
            is_http_only: true,
            is_secure: true,
            same_site: SameSite::Lax,
            is_partitioned: false,
            is_persistent: false,
            #[cfg(feature = "cookie-keys")]
            protection: None,
            #[cfg(feature = "cookie-keys")]
            is_protected: false,
            #[cfg(feature = "cookie-keys")]
            reads_actix_state: false,
        }
    }

    /// Sets the name.
    pub fn with_name(self, name: impl Into<Cow<'static, str>>) -> Self {
        Self { name: Some(name.into()), ..self }
    }

    /// Sets the Path.
    pub fn with_path(self, path: impl Into<Cow<'static, str>>) -> Self {
        Self { path: path.into(), ..self }
    }

    /// Sets the Domain, which shares the cookie with every subdomain.
    pub fn with_domain(self, domain: impl Into<Cow<'static, str>>) -> Self {
        Self { domain: Some(domain.into()), ..self }
    }

    #[cfg(feature = "actix-session")]
    pub(crate) fn without_domain(self) -> Self {
        Self { domain: None, ..self }
    }

    /// Sets whether the cookie is hidden from scripts.
    pub fn with_http_only(self, is_http_only: bool) -> Self {
        Self { is_http_only, ..self }
    }

    /// Sets whether the cookie travels over HTTPS only.
    pub fn with_secure(self, is_secure: bool) -> Self {
        Self { is_secure, ..self }
    }

    /// Sets the SameSite.
    pub fn with_same_site(self, same_site: SameSite) -> Self {
        Self { same_site, ..self }
    }

    /// Sets whether the cookie is Partitioned, for a site that others embed.
    pub fn with_partitioned(self, is_partitioned: bool) -> Self {
        Self { is_partitioned, ..self }
    }

    /// Sets whether every session's cookie lasts as long as the session, and not only a remembered one's.
    pub fn with_persistent(self, is_persistent: bool) -> Self {
        Self { is_persistent, ..self }
    }

    /// Also reads the cookies that tower-sessions or actix-session encrypted with this key, which is
    /// their `Key`'s 64 bytes. That includes whole sessions of actix-session's `CookieSessionStore`.
    #[cfg(feature = "cookie-keys")]
    pub fn also_reading_private(self, key: &[u8]) -> Result<Self> {
        self.also_reading(Protection::Private, key)
    }

    /// Like [`also_reading_private`](Self::also_reading_private), for cookies that they only signed.
    #[cfg(feature = "cookie-keys")]
    pub fn also_reading_signed(self, key: &[u8]) -> Result<Self> {
        self.also_reading(Protection::Signed, key)
    }

    #[cfg(feature = "cookie-keys")]
    fn also_reading(self, guard: fn(cookie::Key) -> Protection, key: &[u8]) -> Result<Self> {
        let key = key.try_into().map_err(|_| Error::Config("a cookie key has 64 bytes".into()))?;
        Ok(Self { protection: Some(guard(key)), reads_actix_state: true, ..self })
    }

    /// Reads ids with this guard. If `is_required`, it also writes them so, and refuses bare ones.
    #[cfg(any(feature = "actix-session", feature = "signed", feature = "private"))]
    pub(crate) fn with_protection(self, protection: Protection, is_required: bool) -> Self {
        Self { protection: Some(protection), is_protected: is_required, ..self }
    }

    fn allows_host_prefix(&self) -> bool {
        self.is_secure && self.path == "/" && self.domain.is_none()
    }

    /// Why a browser would drop a cookie of this name.
    fn fault(&self, name: &str) -> Option<&'static str> {
        let has_prefix = |prefix: &str| name.to_ascii_lowercase().starts_with(prefix);
        let is_plain = |text: &str, most: usize, banned: &str| {
            (1..=most).contains(&text.len())
                && text.chars().all(|it| it.is_ascii_graphic() && !banned.contains(it))
        };
        Some(match () {
            _ if !is_plain(name, MAX_NAME, ";=,\"") => {
                "its name must be 1 to 256 ASCII characters, without spaces or any of `;=,\"`"
            }
            _ if !is_plain(&self.path, MAX_ATTRIBUTE, ";") || !self.path.starts_with('/') => {
                "its Path must start with `/`, and be ASCII without spaces or `;`"
            }
            _ if self.domain.as_ref().is_some_and(|it| !is_plain(it, MAX_ATTRIBUTE, ";:/,*@")) => {
                "its Domain must be a host name alone, with no scheme or port"
            }
            _ if has_prefix("__host-") && !self.allows_host_prefix() => {
                "a `__Host-` name needs Secure, the Path `/` and no Domain"
            }
            _ if has_prefix("__secure-") && !self.is_secure => "a `__Secure-` name needs Secure",
            _ if (has_prefix("__http-") || has_prefix("__host-http-"))
                && !(self.is_secure && self.is_http_only) =>
            {
                "an `__Http-` name needs Secure and HttpOnly"
            }
            _ if self.same_site == SameSite::None && !self.is_secure => {
                "SameSite=None needs Secure"
            }
            _ if self.is_partitioned && !self.is_secure => "Partitioned needs Secure",
            _ => return None,
        })
    }
}

impl Default for CookieSettings {
    fn default() -> Self {
        Self::new()
    }
}

/// Settings that browsers accept.
#[derive(Clone, Debug)]
pub(crate) struct SessionCookie {
    pub(crate) name: Cow<'static, str>,
    pub(crate) settings: CookieSettings,
}

impl SessionCookie {
    pub(crate) fn new(settings: CookieSettings) -> Result<Self> {
        let default_name = if settings.allows_host_prefix() { "__Host-id" } else { "id" };
        let name = settings.name.clone().unwrap_or(default_name.into());
        match settings.fault(&name) {
            Some(fault) => {
                Err(Error::Config(format!("browsers would drop the session cookie: {fault}")))
            }
            None => Ok(Self { name, settings }),
        }
    }

    /// The first few values under `name`. Neighbours may hold any bytes. actix-session percent-encodes names.
    pub(crate) fn values<'a>(headers: &[&'a [u8]], name: &str) -> impl Iterator<Item = &'a str> {
        let pairs = headers.iter().flat_map(|header| header.split(|&byte| byte == b';'));
        let values = pairs.filter_map(move |pair| {
            let (theirs, value) = pair.split_at(pair.iter().position(|&byte| byte == b'=')?);
            let theirs = theirs.trim_ascii();
            let is_ours = theirs == name.as_bytes() || percent_decode(theirs).eq(name.bytes());
            str::from_utf8(value[1..].trim_ascii())
                .ok()
                .filter(|value| is_ours && !value.is_empty())
        });
        values.take(MAX_TRIED)
    }

    /// A `Set-Cookie` header.
    pub(crate) fn set(&self, name: &str, value: &str, max_age: Option<u64>) -> String {
        let CookieSettings { path, domain, .. } = &self.settings;
        let mut cookie = Cookie::build((name, value))
            .path(&**path)
            .http_only(self.settings.is_http_only)
            .secure(self.settings.is_secure)
            .same_site(self.settings.same_site)
            .partitioned(self.settings.is_partitioned)
            .build();
        cookie.set_max_age(max_age.map(|seconds| Duration::seconds(seconds as i64)));
        if let Some(domain) = domain {
            cookie.set_domain(&**domain);
        }
        cookie.to_string()
    }

    pub(crate) fn remove(&self, name: &str) -> String {
        self.set(name, "", Some(0))
    }

    /// The value that carries an id.
    pub(crate) fn wrap(&self, id: String) -> String {
        #[cfg(feature = "cookie-keys")]
        if let Some(protection) =
            self.settings.protection.as_ref().filter(|_| self.settings.is_protected)
        {
            return protection.protect(&self.name, id);
        }
        id
    }

    /// What a value holds, and whether a key vouches for it. `None` if it needs that and lacks it.
    pub(crate) fn unwrap<'a>(&self, value: &'a str) -> Option<(Cow<'a, str>, bool)> {
        #[cfg(feature = "cookie-keys")]
        match self.settings.protection.as_ref().and_then(|it| it.verify(&self.name, value)) {
            Some(verified) => return Some((verified.into(), true)),
            None if self.settings.is_protected => return None,
            None => {}
        }
        Some((value.into(), false))
    }
}
