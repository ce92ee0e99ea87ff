//! A key or a route as bytes: a header, a length if the header has none, and the packed characters.

use super::alphabets::COOKIE;
use super::header::{self, FIRST_SHAPED, SHAPED};
use super::shape::Shape;
use super::{Packed, Text, invalid, not_characters};
use crate::error::{Error, Result};
use crate::pack::Alphabet;
use crate::varint;
use crate::wire::Cursor;

/// Appends the shortest encoding of `text`; of equals, the one with the lowest header.
/// `None` if no alphabet has every character.
#[inline]
pub(super) fn write(text: &[u8], out: &mut Packed) -> Option<()> {
    let (len, plain) =
        header::plain_headers(text).map(|header| (body_len(header, text), header)).min()?;
    for (header, &(alphabet, shape)) in (FIRST_SHAPED..).zip(&SHAPED) {
        if shape.characters(alphabet) == text.len()
            && shape.packed_len(alphabet) < len
            && write_as(header, text, out).is_some()
        {
            return Some(());
        }
    }
    write_as(plain, text, out)
}

/// Why [`write`] refused a part of `text`.
#[cold]
pub(super) fn foreign_character(text: &[u8]) -> Error {
    invalid("a character is not allowed in a cookie", COOKIE.leading_members(text))
}

#[inline]
fn body_len(header: u8, text: &[u8]) -> usize {
    let (alphabet, shape) = header::meaning(header);
    alphabet.packed_len(text.len()) + shape.map_or(varint::len(text.len() as u64), |_| 0)
}

/// Leaves `out` as it was if `text` does not fit the header.
#[inline]
fn write_as(header: u8, text: &[u8], out: &mut Packed) -> Option<()> {
    let (alphabet, shape) = header::meaning(header);
    let start = out.len();
    out.push(header);
    let shape = shape.unwrap_or_else(|| {
        varint::write(text.len() as u64, |byte| out.push(byte));
        Shape::Plain(text.len())
    });
    let body = out.len();
    out.resize(body + shape.packed_len(alphabet), 0);
    shape.pack(alphabet, text, &mut out[body..]).map_err(|_| out.truncate(start)).ok()
}

/// A segment that has been framed, but not unpacked.
pub(super) struct Segment<'a> {
    alphabet: &'static Alphabet,
    shape: Shape,
    packed: &'a [u8],
}

impl<'a> Segment<'a> {
    #[inline]
    pub(super) fn read(input: &mut Cursor<'a>) -> Result<Self> {
        let (alphabet, shape) = header::meaning(input.byte()?);
        let shape = match shape {
            Some(shape) => shape,
            None => Shape::Plain(varint::read_usize(input)?),
        };
        Ok(Self { alphabet, shape, packed: input.take(shape.packed_len(alphabet))? })
    }

    #[inline]
    pub(super) fn characters(&self) -> usize {
        self.shape.characters(self.alphabet)
    }

    /// Unpacks into `buffer`, in place of what it held.
    #[inline]
    pub(super) fn unpack<'t>(&self, buffer: &'t mut Text) -> Result<&'t str> {
        buffer.resize(self.characters(), 0);
        self.shape.unpack(self.alphabet, self.packed, buffer).ok_or_else(not_characters)
    }
}
