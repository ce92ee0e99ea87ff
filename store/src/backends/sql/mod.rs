//! The SQL back end: one table, in PostgreSQL or SQLite.

mod background;
mod client;
mod database;
mod options;
#[cfg(feature = "postgres")]
mod postgres;
mod queue;
mod reads;
#[cfg(feature = "sqlite")]
mod sqlite;
mod statement;
mod sweeper;
mod url;

pub use client::Sql;
pub use options::SqlOptions;
