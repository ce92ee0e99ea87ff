//! The id by which stored bytes and errors name a dictionary.

use std::fmt;

/// Names a [`Dictionary`](crate::Dictionary) in stored bytes: four bytes of the hash of its content.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DictionaryId(u32);

impl DictionaryId {
    /// The number reserved for the built-in dictionary.
    pub const BUILT_IN: Self = Self(0);
}

impl From<u32> for DictionaryId {
    fn from(number: u32) -> Self {
        Self(number)
    }
}

impl From<DictionaryId> for u32 {
    fn from(id: DictionaryId) -> Self {
        id.0
    }
}

impl fmt::Display for DictionaryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::BUILT_IN => f.write_str("built-in"),
            Self(number) => write!(f, "{number:08x}"),
        }
    }
}

impl fmt::Debug for DictionaryId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "DictionaryId({self})")
    }
}
