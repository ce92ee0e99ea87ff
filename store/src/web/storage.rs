//! Where a layer keeps its sessions: on a server, or in the cookie itself.

use std::sync::Arc;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::record::KeyRing;
use crate::store::Store;

/// What fits in nginx's default buffer of 4 KiB for a response's headers, beside the usual others.
const DEFAULT_BYTES: usize = 3500;

/// What four cookies hold, whatever their attributes.
const MOST_BYTES: usize = 16_000;

/// Where a layer keeps its sessions. Each layer takes a [`Store`] or a [`CookieStore`] in its place.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Storage {
    /// The cookie holds an id.
    Server(Store),
    /// The cookie holds the session.
    Cookies(CookieStore),
}

/// Sessions that are encrypted into the cookie, and need no server.
///
/// A cookie cannot merge overlapping writes, `update`, `take`, or be listed or revoked. A logout
/// removes it from the browser, but a copy works until it expires.
///
/// ```
/// use sesspack_store::{Config, KeyRing, web::CookieStore};
///
/// let keys = KeyRing::from_hex([KeyRing::generate_key()?])?; // keep yours, the same on every node
/// let cookies = CookieStore::new(Config::new().with_keys(keys))?;
/// # Ok::<(), sesspack_store::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct CookieStore {
    pub(super) config: Arc<Config>,
    pub(super) keys: KeyRing,
    pub(super) max_bytes: usize,
}

impl CookieStore {
    /// Fails if `config` has no keys, or limits a user's sessions, which cookies cannot count.
    pub fn new(mut config: Config) -> Result<Self> {
        config.check()?;
        let no_key =
            || Error::Config("sessions in cookies need a key: `sesspack key` makes one".into());
        let keys = config.keys.clone().ok_or_else(no_key)?;
        if config.sessions_per_user.is_some() {
            return Err(Error::NeedsServer("a limit on a user's sessions"));
        }
        // The visitor sees the length, and chooses some of the text.
        config.codec = config.codec.with_guess_protection();
        Ok(Self { config: Arc::new(config), keys, max_bytes: DEFAULT_BYTES })
    }

    /// Sets the most bytes of `Set-Cookie` headers that one session may take, up to 16,000. Past
    /// 4,096 it is split over several cookies.
    ///
    /// The default of 3,500 passes through nginx as it comes. Up to 7,000 needs only a larger
    /// `proxy_buffer_size`.
    pub fn with_max_bytes(self, max_bytes: usize) -> Result<Self> {
        match max_bytes {
            1..=MOST_BYTES => Ok(Self { max_bytes, ..self }),
            _ => Err(Error::Config("a session's cookies may take from 1 to 16,000 bytes".into())),
        }
    }
}

impl Storage {
    /// Opens what `url` names: `cookie`, `cookie?max_bytes=7000`, or any URL of [`Store::connect`].
    pub async fn connect(url: &str, config: Config) -> Result<Self> {
        let Some(options) = url.trim().strip_prefix("cookie") else {
            return Store::connect(url, config).await.map(Self::Server);
        };
        let max_bytes = match options {
            "" => Some(DEFAULT_BYTES),
            _ => options.strip_prefix("?max_bytes=").and_then(|bytes| bytes.parse().ok()),
        };
        let expected = || Error::Config("the URL must be `cookie` or `cookie?max_bytes=N`".into());
        CookieStore::new(config)?.with_max_bytes(max_bytes.ok_or_else(expected)?).map(Self::Cookies)
    }

    pub(crate) fn config(&self) -> &Config {
        match self {
            Self::Server(store) => store.config(),
            Self::Cookies(cookies) => &cookies.config,
        }
    }
}

impl From<Store> for Storage {
    fn from(store: Store) -> Self {
        Self::Server(store)
    }
}

impl From<CookieStore> for Storage {
    fn from(cookies: CookieStore) -> Self {
        Self::Cookies(cookies)
    }
}
