//! The web-framework adapters, and what they share.
//!
//! Both frameworks hand a store the whole map and no hint of what the request loaded. So each
//! adapter is a middleware that keeps one [`visit::Visit`] per request, which knows.

#[cfg(feature = "actix-session")]
pub mod actix;
mod entries;
mod failure;
mod lifespan;
mod preconditions;
mod source;
#[cfg(feature = "tower-sessions")]
pub mod tower;
mod visit;

pub use preconditions::Preconditions;

#[cfg(doctest)]
#[doc = include_str!("../../../docs/writing-a-store.md")]
struct StoreAuthorsGuide;
