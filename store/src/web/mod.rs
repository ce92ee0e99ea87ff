//! Sessions in handlers: the [`Session`] extractor, and the layers that provide it.
//!
//! `SessionLayer` is for axum, and `SessionMiddleware` for actix-web. Both bind one flow, which knows
//! no framework, and so do the adapters for tower-sessions and actix-session.

#[cfg(feature = "actix-web")]
pub(crate) mod actix;
#[cfg(feature = "axum")]
pub(crate) mod axum;
mod browser;
pub(crate) mod cookie;
mod devices;
pub(crate) mod flow;
pub(crate) mod headers;
mod in_cookie;
pub(crate) mod key;
pub(crate) mod lifespan;
mod opening;
mod session;
pub(crate) mod settings;
pub(crate) mod shared;
pub(crate) mod slot;
mod storage;

pub use ::cookie::SameSite;

#[cfg(feature = "actix-web")]
pub use self::actix::SessionMiddleware;
#[cfg(feature = "axum")]
pub use self::axum::{ResponseFuture, SessionLayer, SessionService};
pub use self::browser::TestBrowser;
pub use self::cookie::CookieSettings;
pub use self::key::{Key, Name, NameOf};
pub use self::shared::Session;
pub use self::slot::PeekedSession;
pub use self::storage::{CookieStore, Storage};
