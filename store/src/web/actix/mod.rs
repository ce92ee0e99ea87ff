//! The adapter for actix-session. Start at [`SessionMiddleware`].

mod builder;
mod exchange;
mod middleware;
mod previous;
mod state;

pub use builder::SessionMiddlewareBuilder;
pub use middleware::SessionMiddleware;

#[cfg(doctest)]
#[doc = include_str!("../../../../docs/actix.md")]
struct Guide;
