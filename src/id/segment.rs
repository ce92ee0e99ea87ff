//! A key or a route as bytes: a header, a length if the header has none, and the packed characters.

use super::header::Header;
use super::layout::Layout;
use super::ranking::candidates;
use super::{Packed, not_characters};
use crate::error::Result;
use crate::wire::{Cursor, varint};

/// Writes `text` under its one header, from `start`. Gives the end, unless a character is foreign.
pub(super) fn write(text: &[u8], out: &mut Packed, start: usize) -> Option<usize> {
    candidates(text).find_map(|header| write_under(header, text, out, start))
}

/// Writes from `start` and gives the end, if `header` can give back `text`. `out` grows to fit.
#[inline(always)]
pub(super) fn write_under(
    header: &Header,
    text: &[u8],
    out: &mut Packed,
    start: usize,
) -> Option<usize> {
    let (layout, count_len) = match header.layout {
        Some(layout) => (layout, 0),
        None => (Layout::Plain(text.len()), varint::len(text.len() as u64)),
    };
    let end = start + 1 + count_len + layout.packed_len(header.alphabet);
    if end > out.len() {
        out.resize(end, 0);
    }
    let (head, packed) = out[start..end].split_at_mut(1 + count_len);
    head[0] = header.byte;
    if header.layout.is_none() {
        let mut at = 0;
        varint::write(text.len() as u64, |byte| {
            at += 1;
            head[at] = byte;
        });
    }
    layout.pack(header.alphabet, text, packed).is_ok().then_some(end)
}

/// A segment that has been framed, but not unpacked.
pub(super) struct Segment<'a> {
    header: &'static Header,
    layout: Layout,
    packed: &'a [u8],
}

impl<'a> Segment<'a> {
    #[inline(always)]
    pub(super) fn read(input: &mut Cursor<'a>) -> Result<Self> {
        let header = Header::of(input.byte()?);
        let layout = match header.layout {
            Some(layout) => layout,
            None => Layout::Plain(varint::read_usize(input)?),
        };
        Ok(Self { header, layout, packed: input.take(layout.packed_len(header.alphabet))? })
    }

    #[inline]
    pub(super) fn characters(&self) -> usize {
        self.layout.characters(self.header.alphabet)
    }

    /// Whether `text`, which this segment gave, has no route and no better header to try.
    #[inline(always)]
    pub(super) fn is_first_choice(&self, text: &[u8]) -> bool {
        let first = candidates(text).next();
        first.is_some_and(|first| first.byte == self.header.byte && first.route_dot(text).is_none())
    }

    /// `out` has room for exactly the segment's characters.
    #[inline(always)]
    pub(super) fn unpack<'t>(&self, out: &'t mut [u8]) -> Result<&'t str> {
        self.layout.unpack(self.header.alphabet, self.packed, out).ok_or_else(not_characters)
    }
}
