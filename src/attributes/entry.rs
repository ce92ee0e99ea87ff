//! One attribute, as iteration yields it.

use std::borrow::Cow;
use std::fmt;

use serde::de::DeserializeOwned;

use super::config::Config;
use super::name::Name;
use crate::error::Result;

/// One attribute of [`Attributes::iter`](super::Attributes::iter). Nothing is decoded until asked.
#[derive(Clone, Copy)]
pub struct Entry<'a> {
    pub(super) config: &'a Config,
    pub(super) name: Name<'a>,
    pub(super) bytes: &'a [u8],
}

impl<'a> Entry<'a> {
    /// The attribute's name.
    #[inline]
    pub fn name(&self) -> Cow<'a, str> {
        self.name.text(self.config.dictionary())
    }

    /// The encoded value, as [`Attributes::get_bytes`](super::Attributes::get_bytes) gives it.
    #[inline]
    pub fn bytes(&self) -> &'a [u8] {
        self.bytes
    }

    /// Decodes the value. [`Value`](crate::Value) takes any.
    #[inline]
    pub fn value<T: DeserializeOwned>(&self) -> Result<T> {
        self.config.decode(self.bytes)
    }
}

impl fmt::Debug for Entry<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Entry").field("value_len", &self.bytes.len()).finish_non_exhaustive()
    }
}
