//! The Redis and Valkey back end. A record is one string, after 8 bytes of version, and the key's TTL
//! is its expiry.

mod client;
mod connection;
mod dialer;
mod keys;
mod node;
mod probe;
mod request;
mod routes;
mod scripts;
#[cfg(feature = "redis-tls")]
mod tls;
mod url;
mod version_1;

pub use client::Redis;
