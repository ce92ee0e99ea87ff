//! Text by its place in a buffer.

use std::ops::Range;

/// A range in a buffer that the limits keep under 4 GiB. It is one word, because halves that are
/// stored apart and loaded together stall the processor.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span(u64);

impl Span {
    #[inline]
    pub(crate) const fn new(start: usize, end: usize) -> Self {
        Self((end as u64) << 32 | start as u32 as u64)
    }

    #[inline]
    pub(crate) fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    #[inline]
    pub(crate) fn to_bits(self) -> u64 {
        self.0
    }

    #[inline]
    pub(crate) const fn start(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline]
    pub(crate) const fn end(self) -> usize {
        (self.0 >> 32) as usize
    }

    /// Appends `text` to `buffer`, and gives its place.
    #[inline]
    pub(crate) fn append(text: &str, buffer: &mut String) -> Self {
        let start = buffer.len();
        buffer.push_str(text);
        Self::new(start, buffer.len())
    }

    /// Adds `by` to both ends. To move back, pass the result of a `wrapping_sub`.
    #[inline]
    pub(crate) fn shifted(self, by: usize) -> Self {
        Self::new(self.start().wrapping_add(by), self.end().wrapping_add(by))
    }

    #[inline]
    pub(crate) fn after_first(self) -> Self {
        Self(self.0 + 1)
    }

    #[inline]
    pub(crate) const fn range(self) -> Range<usize> {
        self.start()..self.end()
    }

    #[inline]
    pub(crate) const fn len(self) -> usize {
        self.end() - self.start()
    }

    #[inline(always)]
    pub(crate) fn of(self, buffer: &str) -> &str {
        &buffer[self.range()]
    }

    /// As indexing, which a `const fn` may not use.
    pub(crate) const fn slice(self, buffer: &[u8]) -> &[u8] {
        buffer.split_at(self.end()).0.split_at(self.start()).1
    }

    #[inline]
    pub(crate) fn bytes_of(self, buffer: &str) -> &[u8] {
        &buffer.as_bytes()[self.range()]
    }
}
