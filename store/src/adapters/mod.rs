//! Other crates' session types, translated onto the web flow.
//!
//! Each framework keeps a session as a map of JSON values. An adapter decodes the map on the way in,
//! and on the way out writes what differs from it.

#[cfg(feature = "actix-session")]
pub(crate) mod actix_session;
#[cfg(feature = "axum-login")]
pub(crate) mod axum_login;
mod entries;
mod preconditions;
mod previous;
mod timeouts;
#[cfg(feature = "tower-sessions")]
pub(crate) mod tower_sessions;

pub use preconditions::Preconditions;
