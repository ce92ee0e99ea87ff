//! Hashing, comparing and scanning text, which in a session is nearly always short.

use std::hash::Hasher;

use foldhash::SharedSeed;
use foldhash::fast::FoldHasher;

use crate::wire::little_endian;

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
