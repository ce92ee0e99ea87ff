//! What the size and speed benchmarks share.

pub mod corpus;
pub mod formats;
pub mod table;
