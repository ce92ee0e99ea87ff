//! Web sessions in as few bytes as possible.
//!
//! | Part of a session | Type | Usual size |
//! |---|---|---|
//! | The id, which is the store's key | [`SessionId`], or an [`IdFormat`] for ids of one kind | 6 bits a character |
//! | What is set once | [`Creation`] | 8 bytes |
//! | What each request updates | [`Access`] | 1 to 4 bytes |
//! | The application's data | [`Attributes`], and a [`Patch`] of what changed | under half of MessagePack |
//!
//! [`Session`] joins the last three in one record, and [`to_vec`] and [`from_slice`] handle one
//! value alone. All of these use the built-in dictionary and the default [`Limits`]. A [`Codec`]
//! carries other limits, and dictionaries from a [`Trainer`].
//!
//! ```
//! use sesspack::Attributes;
//!
//! let mut attributes = Attributes::new();
//! attributes.insert("cart", &["tea"])?;
//! let stored = attributes.to_bytes();
//!
//! // Two requests overlap, and each sends only its own change.
//! let mut first = Attributes::from_bytes(stored.clone())?;
//! let mut second = Attributes::from_bytes(stored.clone())?;
//! first.insert("theme", "dark")?;
//! second.remove("cart");
//! let stored = second.patch().apply(first.patch().apply(stored)?)?;
//!
//! let merged = Attributes::from_bytes(stored)?;
//! assert_eq!(merged.get("theme")?, Some("dark".to_owned()));
//! assert!(!merged.contains("cart"));
//! # Ok::<(), sesspack::Error>(())
//! ```
//!
//! The bytes are neither encrypted nor authenticated. Bad input is an [`Error`], never a panic.

#[macro_use]
mod scan;

mod attributes;
mod codec;
mod dictionary;
mod error;
mod id;
mod inspect;
mod limits;
mod metadata;
mod pack;
mod text;
mod train;
mod value;
mod wire;

pub use attributes::{Attributes, Change, Entry, Patch, Requirement};
pub use bytes;
pub use codec::{Codec, Session, from_slice, to_vec};
pub use dictionary::{Dictionary, DictionaryId};
pub use error::{Category, Error, ErrorKind, Result};
pub use id::{IdFormat, SessionId};
pub use inspect::Part;
pub use limits::{Limit, Limits};
pub use metadata::{Access, Creation, MetadataBytes};
pub use pack::simd_path;
pub use train::{Trainer, Training};
pub use value::Value;
