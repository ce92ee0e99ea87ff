//! The adapter for tower-sessions, and so for axum and axum-login. Start at [`SessionLayer`].

mod cookie;
mod data;
mod expiry;
mod layer;
#[cfg(feature = "axum-login")]
mod login;
mod previous;
mod request_store;
mod service;

pub use layer::SessionLayer;
#[cfg(feature = "axum-login")]
pub use login::AuthLayer;
pub use request_store::StoredNames;
pub use service::SessionService;

#[cfg(all(doctest, feature = "axum-login"))]
#[doc = include_str!("../../../../docs/axum.md")]
struct Guide;
