//! The store on every back end. The ignored tests need the servers of `scripts/servers`.

mod admission;
mod backends;
mod cluster;
mod embedded;
mod mongodb_setups;
mod network;
mod operators;
mod redis_failover;
mod redis_setups;
mod support;
mod version_1;
