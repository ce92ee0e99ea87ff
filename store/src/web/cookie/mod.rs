//! The session's cookie: its settings, reading it from a request, and what its value may be.

#[cfg(feature = "cookie-keys")]
pub(crate) mod keys;
pub(crate) mod sealed;
mod settings;

pub use settings::CookieSettings;
pub(crate) use settings::SessionCookie;
