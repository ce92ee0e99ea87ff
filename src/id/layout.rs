//! How an id's characters map to packed bytes, given an alphabet.

use crate::pack::{Alphabet, uuid};

const RACK_PREFIX: &[u8; 3] = b"2::";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Layout {
    /// This many characters, all packed.
    Plain(usize),
    /// The unpadded text of this many bytes. The last character's spare bits are zero.
    Bytes(usize),
    /// 32 digits, in groups of 8-4-4-4-12.
    Uuid,
    /// `2::` and 64 digits: the key that Rack derives from a cookie.
    RackPrivate,
}

impl Layout {
    #[inline]
    pub(super) const fn characters(self, alphabet: &Alphabet) -> usize {
        match self {
            Self::Plain(characters) => characters,
            Self::Bytes(len) => (len * 8).div_ceil(alphabet.bits()),
            Self::Uuid => uuid::CHARACTERS,
            Self::RackPrivate => 67,
        }
    }

    #[inline]
    pub(super) const fn packed_len(self, alphabet: &Alphabet) -> usize {
        match self {
            Self::Plain(characters) => alphabet.packed_len(characters),
            Self::Bytes(len) => len,
            Self::Uuid => uuid::BYTES,
            Self::RackPrivate => 32,
        }
    }

    /// Both slices have exactly this layout's lengths. The error is a misfit character's position.
    #[inline(always)]
    pub(super) fn pack(
        self,
        alphabet: &Alphabet,
        text: &[u8],
        out: &mut [u8],
    ) -> Result<(), usize> {
        match self {
            Self::Plain(_) | Self::Bytes(_) => alphabet.pack_exact(text, out),
            Self::Uuid => uuid::pack(alphabet, text.first_chunk().ok_or(text.len())?, out),
            Self::RackPrivate => match text.strip_prefix(RACK_PREFIX) {
                Some(digits) => {
                    alphabet.pack_exact(digits, out).map_err(|at| at + RACK_PREFIX.len())
                }
                None => Err(0),
            },
        }
    }

    /// Both slices have exactly this layout's lengths.
    #[inline(always)]
    pub(super) fn unpack<'o>(
        self,
        alphabet: &Alphabet,
        packed: &[u8],
        out: &'o mut [u8],
    ) -> Option<&'o str> {
        match self {
            Self::Plain(_) | Self::Bytes(_) => alphabet.unpack(packed, out),
            Self::Uuid => uuid::unpack(alphabet, packed, out.first_chunk_mut()?),
            Self::RackPrivate => {
                let (prefix, digits) = out.split_first_chunk_mut()?;
                *prefix = *RACK_PREFIX;
                alphabet.unpack(packed, digits)?;
                str::from_utf8(out).ok()
            }
        }
    }
}
