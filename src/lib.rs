//! Web sessions in as few bytes as possible.

#[macro_use]
mod byte_table;

mod attributes;
mod budget;
mod codec;
mod dictionary;
mod dictionary_file;
mod error;
mod id;
mod limits;
mod metadata;
mod pack;
mod session;
mod span;
mod tags;
mod text;
mod train;
mod value;
mod varint;
mod wire;

pub use attributes::{Attributes, Change, Entry, Patch, Requirement};
pub use codec::Codec;
pub use dictionary::{Dictionary, DictionaryId};
pub use error::{Category, Error, ErrorKind, Result};
pub use id::{IdFormat, SessionId};
pub use limits::{Limit, Limits};
pub use metadata::{Access, Creation, MetadataBytes};
pub use pack::simd_path;
pub use session::Session;
pub use train::{Trainer, Training};
pub use value::{Part, Value, from_slice, to_vec};
