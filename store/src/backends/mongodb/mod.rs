//! The MongoDB back end. A record is one document.

mod client;
mod document;
mod driver;
mod inserts;
mod setup;
mod version_1;

pub use client::MongoDb;
