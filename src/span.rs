//! Text by its place in a buffer, and the hash under which tables look it up.

use std::hash::Hasher;
use std::ops::Range;

use foldhash::SharedSeed;
use foldhash::fast::FoldHasher;

/// A range in a buffer that the limits keep under 4 GiB.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    #[inline]
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// Appends `text` to `buffer`, and gives its place.
    #[inline]
    pub(crate) fn append(text: &str, buffer: &mut String) -> Self {
        let start = buffer.len();
        buffer.push_str(text);
        Self::new(start, buffer.len())
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub(crate) fn of(self, buffer: &str) -> &str {
        &buffer[self.range()]
    }

    #[inline]
    pub(crate) fn bytes_of(self, buffer: &str) -> &[u8] {
        &buffer.as_bytes()[self.range()]
    }
}

/// Seeded afresh in each process, so that visitors cannot choose colliding text. Every table is
/// exact, so no encoding depends on the seed.
#[inline]
pub(crate) fn hash_all<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u64 {
    let mut hasher = FoldHasher::with_seed(0, SharedSeed::global_random());
    parts.into_iter().for_each(|part| hasher.write(part));
    hasher.finish()
}

#[inline]
pub(crate) fn hash(text: &[u8]) -> u64 {
    hash_all([text])
}
