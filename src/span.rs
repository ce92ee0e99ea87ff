//! Text by its place in a buffer, and the hash under which tables look it up.

use std::hash::Hasher;
use std::ops::Range;

use foldhash::SharedSeed;
use foldhash::fast::FoldHasher;

use crate::wire::little_endian;

/// A range in a buffer that the limits keep under 4 GiB. It is one word, because halves that are
/// stored apart and loaded together stall the processor.
#[derive(Clone, Copy, Default)]
pub(crate) struct Span(u64);

impl Span {
    #[inline]
    pub(crate) fn new(start: usize, end: usize) -> Self {
        Self((end as u64) << 32 | u64::from(start as u32))
    }

    #[inline]
    pub(crate) fn start(self) -> usize {
        self.0 as u32 as usize
    }

    #[inline]
    pub(crate) fn end(self) -> usize {
        (self.0 >> 32) as usize
    }

    /// Appends `text` to `buffer`, and gives its place.
    #[inline]
    pub(crate) fn append(text: &str, buffer: &mut String) -> Self {
        let start = buffer.len();
        buffer.push_str(text);
        Self::new(start, buffer.len())
    }

    /// Appends this part of `buffer` to `out`.
    #[inline]
    pub(crate) fn copy(self, buffer: &str, out: &mut String) {
        // A copy of fixed size is one instruction, where one of any size is a call.
        const BLOCK: usize = 16;
        match buffer.get(self.start()..self.start() + BLOCK) {
            Some(block) if self.len() <= BLOCK => {
                out.push_str(block);
                out.truncate(out.len() - BLOCK + self.len());
            }
            _ => out.push_str(self.of(buffer)),
        }
    }

    #[inline]
    pub(crate) fn after_first(self) -> Self {
        Self(self.0 + 1)
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start()..self.end()
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        self.end() - self.start()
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

/// As `==`, but the lengths that keys have take two loads in place of a call to `memcmp`.
#[inline]
pub(crate) fn same_bytes(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len()
        && match a.len() {
            ..8 => little_endian(a) == little_endian(b),
            8..=16 => {
                a.first_chunk::<8>() == b.first_chunk() && a.last_chunk::<8>() == b.last_chunk()
            }
            _ => a == b,
        }
}

/// How many bytes at the start of `a` and `b` are the same.
#[inline]
pub(crate) fn common_prefix(a: &[u8], b: &[u8]) -> usize {
    let chunks = a.as_chunks::<8>().0.iter().zip(b.as_chunks::<8>().0);
    let start = 8 * chunks.take_while(|(a, b)| a == b).count();
    start + a[start..].iter().zip(&b[start..]).take_while(|(a, b)| a == b).count()
}

/// How many bytes at the start of `text` `belong`.
#[inline]
pub(crate) fn run(text: &[u8], belong: impl Fn(u8) -> bool) -> usize {
    // Four bytes for one branch.
    let is_whole = |chunk: &&[u8; 4]| chunk.iter().fold(true, |all, &byte| all & belong(byte));
    let start = 4 * text.as_chunks().0.iter().take_while(is_whole).count();
    start + text[start..].iter().take_while(|&&byte| belong(byte)).count()
}
