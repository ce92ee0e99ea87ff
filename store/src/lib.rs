//! Sessions for axum and actix-web: in memory, SQLite, PostgreSQL, Redis, MongoDB or a cookie.
//!
//! Overlapping requests keep each other's writes, a read never overwrites, and nothing undoes a
//! logout. An application starts at the module `web`. Underneath it is a [`Store`], from which each
//! request loads a [`Session`].
//!
//! | Cargo feature | Adds |
//! |---|---|
//! | `axum` | `web::SessionLayer`, the native layer for axum |
//! | `actix-web` | `web::SessionMiddleware`, the native middleware for actix-web |
//! | `sqlite`, `postgres`, `mongodb` | those databases |
//! | `redis` | Redis and Valkey: one server, Sentinel or Cluster |
//! | `redis-tls` | the same over TLS |
//! | `tower-sessions` | `tower::SessionLayer`, for handlers that use tower-sessions |
//! | `signed`, `private` | that layer's signed and encrypted cookies |
//! | `axum-login` | `tower::AuthLayer` on top of that layer |
//! | `actix-session` | `actix::SessionMiddleware`, for handlers that use actix-session |
//! | `cookie-keys` | reading those crates' signed and encrypted cookies in a native layer |
//! | `metrics` | counters and latencies for the `metrics` facade |
//! | `conformance` | the test suite for back ends |

#![deny(unreachable_pub)]

#[cfg(any(feature = "actix-session", feature = "tower-sessions"))]
mod adapters;
mod admission;
mod backends;
mod clock;
mod config;
#[cfg(feature = "conformance")]
pub mod conformance;
mod error;
mod events;
mod record;
mod stats;
mod store;
mod task;
#[cfg(feature = "web")]
#[cfg_attr(
    not(any(feature = "axum", feature = "actix-web")),
    allow(dead_code, reason = "no layer")
)]
pub mod web;

/// The places that keep sessions. Implement [`Backend`](backend::Backend) to add one.
pub mod backend {
    mod call;
    mod contract;
    mod previous;
    #[cfg(any(feature = "redis", feature = "mongodb", feature = "postgres"))]
    pub(crate) mod splice;
    mod stored;

    pub use async_trait::async_trait;

    pub use self::call::Call;
    pub use self::contract::{Backend, Deleted, Receipt, Replication, Shard, Swapped};
    pub use self::previous::{PreviousSession, PreviousStore};
    pub(crate) use self::stored::LARGE;
    pub use self::stored::{Expiry, Found, Lease, Page, Stored, Version, Write};
    pub use crate::backends::memory::Memory;
    #[cfg(feature = "mongodb")]
    pub use crate::backends::mongodb::MongoDb;
    #[cfg(feature = "redis")]
    pub use crate::backends::redis::Redis;
    #[cfg(any(feature = "postgres", feature = "sqlite"))]
    pub use crate::backends::sql::{Sql, SqlOptions};
}

/// The adapter for actix-session. Start at [`SessionMiddleware`](actix::SessionMiddleware).
#[cfg(feature = "actix-session")]
pub mod actix {
    pub use crate::adapters::actix_session::{SessionMiddleware, SessionMiddlewareBuilder};
}

/// The adapter for tower-sessions and axum-login. Start at [`SessionLayer`](tower::SessionLayer).
#[cfg(feature = "tower-sessions")]
pub mod tower {
    #[cfg(feature = "axum-login")]
    pub use crate::adapters::axum_login::AuthLayer;
    pub use crate::adapters::tower_sessions::{
        SessionLayer, SessionService, StoredNames, status_of,
    };
}

#[cfg(any(feature = "actix-session", feature = "tower-sessions"))]
pub use adapters::Preconditions;
pub use clock::Clock;
pub use config::{Config, WhenFull};
pub use error::{Cause, Error, Result};
pub use events::{Event, EventKind};
pub use record::{Handle, KeyRing};
pub use sesspack;
pub use stats::Stats;
pub use store::{Outcome, Scan, Scanned, Session, SessionInfo, Store, StoredSession};

/// The guides' programs, which `cargo test` compiles and runs.
#[cfg(doctest)]
mod guides {
    macro_rules! guides {
        ($($name:ident: $file:literal,)*) => {$(
            #[doc = include_str!(concat!("../../", $file))]
            struct $name;
        )*};
    }

    guides! {
        Readme: "README.md",
        Actix: "docs/actix.md",
        ActixSession: "docs/actix-session.md",
        Axum: "docs/axum.md",
        Cookies: "docs/cookies.md",
        Operations: "docs/operations.md",
        Recipes: "docs/recipes.md",
        Sql: "docs/sql.md",
        Store: "docs/store.md",
        TowerSessions: "docs/tower-sessions.md",
        WritingAStore: "docs/writing-a-store.md",
    }
}
