//! A stand-in for a browser, for an application's own tests.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use cookie::Cookie;

use super::settings::Settings;
use super::shared::Session;
use super::slot::Slot;
use crate::error::Result;

/// A cookie jar that can log in and move the clock, so that a test needs no server and no login form.
/// Every layer has a method `test_browser` that makes one.
///
/// ```
/// use std::time::Duration;
/// use sesspack_store::{Config, Store, web::SessionLayer};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> sesspack_store::Result<()> {
/// let layer = SessionLayer::new(Store::memory(Config::new())?);
/// let mut browser = layer.test_browser();
/// browser.log_in("ada").await?;
/// // Send `browser.cookie_header()` as the `Cookie` header of a request to the application.
///
/// browser.advance_clock(Duration::from_hours(1));
/// assert_eq!(browser.visit(async |session| Ok(session.owner())).await?, None);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct TestBrowser {
    settings: Arc<Settings>,
    cookies: BTreeMap<String, String>,
}

impl TestBrowser {
    pub(crate) fn new(settings: Arc<Settings>) -> Self {
        Self { settings, cookies: BTreeMap::new() }
    }

    /// Logs `owner` in, and keeps the cookie.
    pub async fn log_in(&mut self, owner: &str) -> Result<()> {
        self.visit(async |session| session.log_in(owner)).await
    }

    /// Runs `handler` as one request of this browser, to prepare its session or to look into it.
    pub async fn visit<R>(&mut self, handler: impl AsyncFnOnce(Session) -> Result<R>) -> Result<R> {
        let (slot, _owner) = Slot::new(&self.settings);
        let session = Slot::extract(Some(&slot), &[self.cookie_header().as_bytes()], true).await?;
        let answer = handler(session.clone()).await;
        let closing = session.close(answer.is_ok()).await;
        self.receive(closing.cookies);
        closing.error.map_or(answer, Err)
    }

    /// The value for a request's `Cookie` header.
    pub fn cookie_header(&self) -> String {
        self.cookies
            .iter()
            .map(|(name, value)| format!("{name}={value}"))
            .collect::<Vec<_>>()
            .join("; ")
    }

    /// Keeps or removes the cookies that a response's `Set-Cookie` headers name.
    pub fn receive(&mut self, set_cookie: impl IntoIterator<Item = impl AsRef<[u8]>>) {
        for header in set_cookie {
            let Ok(cookie) = Cookie::parse(String::from_utf8_lossy(header.as_ref())) else {
                continue;
            };
            match cookie.max_age() {
                Some(age) if !age.is_positive() => self.cookies.remove(cookie.name()),
                _ => self.cookies.insert(cookie.name().to_owned(), cookie.value().to_owned()),
            };
        }
    }

    /// Moves the [`Clock`](crate::Clock) of the layer's sessions forward.
    pub fn advance_clock(&self, by: Duration) {
        self.settings.config().clock.advance(by);
    }
}

impl fmt::Debug for TestBrowser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TestBrowser").field("cookies", &self.cookies.keys()).finish_non_exhaustive()
    }
}
