//! A web session store that sends only what changed: in memory, on Redis or Valkey, or on MongoDB.
//!
//! Overlapping requests keep each other's writes, a read never overwrites, and nothing undoes a
//! logout. Start at [`Store`]; each request works on a [`Session`].
//!
//! | Cargo feature | Adds |
//! |---|---|
//! | `redis` | Redis and Valkey: one server, Sentinel or Cluster |
//! | `redis-tls` | the same over TLS |
//! | `mongodb` | MongoDB |
//! | `tower-sessions` | `tower::SessionLayer`, for axum |
//! | `signed`, `private` | that layer's signed and encrypted cookies |
//! | `axum-login` | `tower::AuthLayer` on top of that layer |
//! | `actix-session` | `actix::SessionMiddleware`, for actix-web |
//! | `conformance` | the test suite for back ends |

pub mod backend;
mod config;
#[cfg(feature = "conformance")]
pub mod conformance;
mod error;
mod expiry;
mod flat;
mod flow;
mod memory;
#[cfg(feature = "mongodb")]
mod mongo;
#[cfg(feature = "redis")]
mod redis;
mod session;
mod stats;
mod store;
#[cfg(any(feature = "actix-session", feature = "tower-sessions"))]
mod web;

pub use config::Config;
pub use error::{Cause, Error, Result};
pub use session::{Outcome, Session};
pub use sesspack;
pub use stats::Stats;
pub use store::Store;
#[cfg(any(feature = "actix-session", feature = "tower-sessions"))]
pub use web::Preconditions;
#[cfg(feature = "actix-session")]
pub use web::actix;
#[cfg(feature = "tower-sessions")]
pub use web::tower;

#[cfg(doctest)]
#[doc = include_str!("../../docs/store.md")]
struct Manual;
