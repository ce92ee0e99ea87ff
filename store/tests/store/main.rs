//! The store on every back end. The ignored tests need the servers of `scripts/servers`.

mod backends;
#[cfg(feature = "redis")]
mod cluster;
mod embedded;
mod flow;
#[cfg(all(feature = "redis", feature = "mongodb"))]
mod network;
#[cfg(feature = "redis")]
mod redis_setups;
mod support;
