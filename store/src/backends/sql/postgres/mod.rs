//! PostgreSQL, directly or behind a pooler.

mod dialect;
mod server;
mod setup;

pub(super) use dialect::create_table;
pub(super) use setup::{connect, open};
