//! Web sessions in as few bytes as possible.

#[macro_use]
mod byte_table;

mod budget;
mod dictionary;
mod dictionary_file;
mod error;
mod id;
mod limits;
mod metadata;
mod pack;
mod span;
mod tags;
mod text;
mod value;
mod varint;
mod wire;

pub use dictionary::{Dictionary, DictionaryId};
pub use error::{Category, Error, ErrorKind, Result};
pub use id::{IdFormat, SessionId};
pub use limits::{Limit, Limits};
pub use metadata::{Access, Creation, MetadataBytes};
pub use pack::simd_path;
pub use value::{Part, Value, from_slice, to_vec};
