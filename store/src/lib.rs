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
//! | `conformance` | the test suite for back ends |

pub mod backend;
mod config;
#[cfg(feature = "conformance")]
pub mod conformance;
mod error;
mod flow;
mod memory;
#[cfg(feature = "mongodb")]
mod mongo;
#[cfg(feature = "redis")]
mod redis;
mod session;
mod stats;
mod store;

pub use config::Config;
pub use error::{Cause, Error, Result};
pub use session::{Outcome, Session};
pub use sesspack;
pub use stats::Stats;
pub use store::Store;
