//! Web sessions in as few bytes as possible.

mod error;
mod id;
mod limits;
mod metadata;
mod pack;
mod varint;
mod wire;

pub use error::{Category, Error, ErrorKind, Result};
pub use id::{IdFormat, SessionId};
pub use limits::{Limit, Limits};
pub use metadata::{Access, Creation, MetadataBytes};
pub use pack::simd_path;
