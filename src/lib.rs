//! Web sessions in as few bytes as possible.

mod error;
mod limits;
mod pack;
mod varint;
mod wire;

pub use error::{Category, Error, ErrorKind, Result};
pub use limits::{Limit, Limits};
