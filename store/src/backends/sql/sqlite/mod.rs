//! SQLite, in a file that several processes may share.

mod dialect;
mod file;
mod locks;
mod setup;
mod writer;

pub(super) use dialect::create_table;
pub(super) use setup::{connect, open};
