//! The SQL back end: one table, in PostgreSQL or SQLite.

mod client;
mod connections;
mod database;
mod options;
#[cfg(feature = "postgres")]
mod postgres;
mod rows;
#[cfg(feature = "sqlite")]
mod sqlite;
mod statement;
mod sweeper;
mod touches;
mod url;

pub use client::Sql;
pub use options::SqlOptions;
