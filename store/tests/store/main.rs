//! The store on every back end. The ignored tests need the servers of `scripts/servers`.

mod backends;
mod cluster;
mod embedded;
mod flow;
mod network;
mod redis_setups;
mod support;
