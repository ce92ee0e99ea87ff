//! How an id's characters map to packed bytes, given an alphabet.

use crate::pack::Alphabet;

/// The ranges of a UUID's text that hold digits. Hyphens part them.
const UUID_GROUPS: [(usize, usize); 5] = [(0, 8), (9, 13), (14, 18), (19, 23), (24, 36)];
const RACK_PREFIX: &[u8; 3] = b"2::";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// This many characters, all packed.
    Plain(usize),
    /// The unpadded text of this many bytes. The last character's spare bits are zero.
    Bytes(usize),
    /// 32 digits, in groups of 8-4-4-4-12.
    Uuid,
    /// `2::` and 64 digits: the key that Rack derives from a cookie.
    RackPrivate,
}

impl Shape {
    #[inline]
    pub(super) const fn characters(self, alphabet: &Alphabet) -> usize {
        match self {
            Self::Plain(characters) => characters,
            Self::Bytes(len) => (len * 8).div_ceil(alphabet.bits()),
            Self::Uuid => 36,
            Self::RackPrivate => 67,
        }
    }

    #[inline]
    pub(super) const fn packed_len(self, alphabet: &Alphabet) -> usize {
        match self {
            Self::Plain(characters) => alphabet.packed_len(characters),
            Self::Bytes(len) => len,
            Self::Uuid => 16,
            Self::RackPrivate => 32,
        }
    }

    /// Both slices have exactly this shape's lengths. The error is a misfit character's position.
    #[inline(always)]
    pub(super) fn pack(
        self,
        alphabet: &Alphabet,
        text: &[u8],
        out: &mut [u8],
    ) -> Result<(), usize> {
        match self {
            Self::Plain(_) | Self::Bytes(_) => alphabet.pack_exact(text, out),
            Self::Uuid => pack_uuid(alphabet, text, out),
            Self::RackPrivate => match text.strip_prefix(RACK_PREFIX) {
                Some(digits) => {
                    alphabet.pack_exact(digits, out).map_err(|at| at + RACK_PREFIX.len())
                }
                None => Err(0),
            },
        }
    }

    /// Both slices have exactly this shape's lengths.
    #[inline(always)]
    pub(super) fn unpack<'o>(
        self,
        alphabet: &Alphabet,
        packed: &[u8],
        out: &'o mut [u8],
    ) -> Option<&'o str> {
        match self {
            Self::Plain(_) | Self::Bytes(_) => alphabet.unpack(packed, out),
            Self::Uuid => unpack_uuid(alphabet, packed, out),
            Self::RackPrivate => {
                let (prefix, digits) = out.split_first_chunk_mut()?;
                *prefix = *RACK_PREFIX;
                alphabet.unpack(packed, digits)?;
                str::from_utf8(out).ok()
            }
        }
    }
}

fn pack_uuid(alphabet: &Alphabet, text: &[u8], out: &mut [u8]) -> Result<(), usize> {
    let mut digits = [0; 32];
    for (hyphens, (start, end)) in UUID_GROUPS.into_iter().enumerate() {
        if text.get(end).is_some_and(|&after| after != b'-') {
            return Err(end);
        }
        digits[start - hyphens..end - hyphens].copy_from_slice(&text[start..end]);
    }
    alphabet.pack_exact(&digits, out).map_err(|digit| {
        UUID_GROUPS.iter().fold(digit, |at, &(_, end)| at + usize::from(at >= end))
    })
}

fn unpack_uuid<'o>(alphabet: &Alphabet, packed: &[u8], out: &'o mut [u8]) -> Option<&'o str> {
    let mut digits = [0; 32];
    alphabet.unpack(packed, &mut digits)?;
    let out = out.first_chunk_mut::<36>()?;
    out.fill(b'-');
    for (hyphens, (start, end)) in UUID_GROUPS.into_iter().enumerate() {
        out[start..end].copy_from_slice(&digits[start - hyphens..end - hyphens]);
    }
    str::from_utf8(out).ok()
}
