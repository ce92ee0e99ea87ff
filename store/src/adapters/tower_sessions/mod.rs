//! The adapter for tower-sessions.

mod expiry;
mod layer;
mod login;
mod previous;
mod request_store;
mod service;

pub use layer::SessionLayer;
pub use request_store::{StoredNames, status_of};
pub use service::SessionService;
