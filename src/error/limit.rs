//! The names by which errors refer to limits.

use std::fmt;

#[cfg(doc)]
use crate::Limits;

/// Names one field of [`Limits`] in an error.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Limit {
    /// [`Limits::encoded_bytes`].
    EncodedBytes,
    /// [`Limits::decoded_bytes`].
    DecodedBytes,
    /// [`Limits::depth`].
    Depth,
    /// [`Limits::id_characters`].
    IdCharacters,
}

impl fmt::Display for Limit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Limit::EncodedBytes => "encoded bytes",
            Limit::DecodedBytes => "decoded bytes",
            Limit::Depth => "depth",
            Limit::IdCharacters => "id characters",
        })
    }
}
