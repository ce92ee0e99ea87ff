//! A key or a route as bytes: a header, a length if the header has none, and the packed characters.

use super::header::{self, FIRST_SHAPED, SHAPED};
use super::not_characters;
use super::shape::Shape;
use crate::error::Result;
use crate::pack::Alphabet;
use crate::varint;
use crate::wire::Cursor;

/// A text that is about to become a segment, and its best header among the plain alphabets.
pub(super) struct Draft<'a> {
    text: &'a [u8],
    header: u8,
    /// The most bytes that the segment will take.
    pub(super) room: usize,
}

impl<'a> Draft<'a> {
    /// `None` if no alphabet has every character.
    #[inline(always)]
    pub(super) fn new(text: &'a [u8]) -> Option<Self> {
        header::shortest_plain(text).map(|(header, room)| Self { text, header, room })
    }

    #[inline]
    pub(super) fn may_hold(&self, character: u8) -> bool {
        header::meaning(self.header).0.code(character).is_some()
    }

    /// Writes the shortest encoding, or of equals the one with the lowest header. Gives its length.
    pub(super) fn write(&self, out: &mut [u8]) -> usize {
        for (index, &(alphabet, shape)) in SHAPED.iter().enumerate() {
            let len = 1 + shape.packed_len(alphabet);
            if shape.characters(alphabet) == self.text.len()
                && len < self.room
                && shape.pack(alphabet, self.text, &mut out[1..len]).is_ok()
            {
                out[0] = FIRST_SHAPED + index as u8;
                return len;
            }
        }
        let (alphabet, shape) = header::meaning(self.header);
        out[0] = self.header;
        let mut start = 1;
        if shape.is_none() {
            varint::write(self.text.len() as u64, |byte| {
                out[start] = byte;
                start += 1;
            });
        }
        start
            + alphabet.pack(self.text, &mut out[start..]).expect("the alphabet has every character")
    }
}

/// A segment that has been framed, but not unpacked.
pub(super) struct Segment<'a> {
    alphabet: &'static Alphabet,
    shape: Shape,
    packed: &'a [u8],
}

impl<'a> Segment<'a> {
    #[inline(always)]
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

    /// `out` has room for exactly the segment's characters.
    #[inline(always)]
    pub(super) fn unpack<'t>(&self, out: &'t mut [u8]) -> Result<&'t str> {
        self.shape.unpack(self.alphabet, self.packed, out).ok_or_else(not_characters)
    }
}
