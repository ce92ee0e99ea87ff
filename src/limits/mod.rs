//! Bounds on what input may cost, applied alike when writing and when reading.

pub(crate) mod budget;

pub use crate::error::Limit;
use crate::error::{Error, ErrorKind, Result};

/// The bounds that a [`Codec`](crate::Codec) applies when it writes, reads and merges.
///
/// ```
/// use sesspack::{Category, Codec, Limits};
///
/// let codec = Codec::new().with_limits(Limits { depth: 1, ..Limits::default() });
/// assert_eq!(codec.to_vec(&[["deep"]]).unwrap_err().category(), Category::Limit);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The most bytes in an encoded map or value: 8 MiB by default, and never more than 1 GiB.
    pub encoded_bytes: usize,
    /// The most that one attribute may expand to, and all of them where a whole map is decoded:
    /// 64 MiB by default, and never more than 1 GiB.
    /// Text and byte strings count their bytes, and each element of a list or map counts 64.
    pub decoded_bytes: usize,
    /// How deeply a value may nest: 128 by default. Lists, maps, options, newtypes, enums and
    /// values inside strings each count. A level takes up to about 4 KiB of stack in a debug build.
    pub depth: usize,
    /// The most characters in an id: 512 by default.
    pub id_characters: usize,
}

impl Limits {
    pub(crate) const DEFAULT: Self =
        Self { encoded_bytes: 8 << 20, decoded_bytes: 64 << 20, depth: 128, id_characters: 512 };

    /// Keeps every offset within a `u32`.
    pub(crate) fn clamped(self) -> Self {
        const CEILING: usize = 1 << 30;
        Self {
            encoded_bytes: self.encoded_bytes.min(CEILING),
            decoded_bytes: self.decoded_bytes.min(CEILING),
            ..self
        }
    }

    #[inline]
    pub(crate) fn check(&self, limit: Limit, amount: usize) -> Result<()> {
        if amount > self.maximum(limit) { Err(self.exceeded(limit)) } else { Ok(()) }
    }

    #[cold]
    pub(crate) fn exceeded(&self, limit: Limit) -> Error {
        limit.exceeded(self.maximum(limit))
    }

    #[inline]
    fn maximum(&self, limit: Limit) -> usize {
        match limit {
            Limit::EncodedBytes => self.encoded_bytes,
            Limit::DecodedBytes => self.decoded_bytes,
            Limit::Depth => self.depth,
            Limit::IdCharacters => self.id_characters,
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self::DEFAULT
    }
}

impl Limit {
    #[cold]
    #[inline(never)]
    fn exceeded(self, maximum: usize) -> Error {
        ErrorKind::LimitExceeded { limit: self, maximum }.into()
    }
}
