//! Keeps the store fair and bounded under load.

mod backoff;
mod bytes_in_flight;
mod write_locks;

pub(crate) use backoff::Backoff;
pub(crate) use bytes_in_flight::BytesInFlight;
pub(crate) use write_locks::{WriteLock, WriteLocks};
