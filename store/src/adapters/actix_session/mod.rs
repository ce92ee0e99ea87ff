//! The adapter for actix-session.

mod builder;
mod middleware;
mod previous;
mod state_loader;

pub use builder::SessionMiddlewareBuilder;
pub use middleware::SessionMiddleware;
