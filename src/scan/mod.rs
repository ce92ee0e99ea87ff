//! Hashing, comparing and scanning text, which in a session is nearly always short.

#[macro_use]
mod const_loops;
mod quoted;
mod seen;
mod span;
mod staging;

use std::hash::Hasher;

use foldhash::SharedSeed;
use foldhash::fast::FoldHasher;

pub(crate) use self::quoted::quoted;
pub(crate) use self::seen::{Seen, Vacancy};
pub(crate) use self::span::Span;
pub(crate) use self::staging::Staging;

/// Seeded afresh in each process, so that visitors cannot choose colliding text. Every table is
/// exact, so no encoding depends on the seed.
#[inline(always)]
pub(crate) fn hash_all<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> u64 {
    let mut hasher = FoldHasher::with_seed(0, SharedSeed::global_random());
    for part in parts {
        hasher.write(part);
    }
    hasher.finish()
}

#[inline(always)]
pub(crate) fn hash(text: &[u8]) -> u64 {
    match (text.first_chunk::<16>(), text.last_chunk::<16>()) {
        // Parts of up to 16 bytes are hashed in line, and longer ones by a call.
        (Some(start), Some(end)) if text.len() <= 32 => hash_all([&start[..], end]),
        _ => hash_all([text]),
    }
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
    let mut len = 0;
    while let (Some(&a), Some(&b)) = (a[len..].first_chunk(), b[len..].first_chunk()) {
        match u64::from_le_bytes(a) ^ u64::from_le_bytes(b) {
            0 => len += 8,
            differing => return len + differing.trailing_zeros() as usize / 8,
        }
    }
    len + a[len..].iter().zip(&b[len..]).take_while(|(a, b)| a == b).count()
}

/// How many bytes at the start of `text` `belong`.
#[inline]
pub(crate) fn run(text: &[u8], belong: impl Fn(u8) -> bool) -> usize {
    // Four bytes for one branch.
    let is_whole = |chunk: &&[u8; 4]| chunk.iter().fold(true, |all, &byte| all & belong(byte));
    let start = 4 * text.as_chunks().0.iter().take_while(is_whole).count();
    start + text[start..].iter().take_while(|&&byte| belong(byte)).count()
}

/// The number in up to eight bytes, lowest first.
#[inline]
pub(crate) const fn little_endian(bytes: &[u8]) -> u64 {
    // Loads that overlap cover any length without a loop.
    match (bytes.first_chunk(), bytes.last_chunk(), bytes.len()) {
        (Some(&low), Some(&high), len) => {
            u32::from_le_bytes(low) as u64 | (u32::from_le_bytes(high) as u64) << (8 * (len - 4))
        }
        (_, _, 0) => 0,
        (_, _, len) => {
            let (middle, last) = (len / 2, len - 1);
            bytes[0] as u64
                | (bytes[middle] as u64) << (8 * middle)
                | (bytes[last] as u64) << (8 * last)
        }
    }
}

/// The first eight bytes of `text`, lowest first, with zeros for those that it lacks.
#[inline(always)]
pub(crate) const fn first_eight(text: &[u8]) -> u64 {
    match text.first_chunk() {
        Some(&bytes) => u64::from_le_bytes(bytes),
        None => little_endian(text),
    }
}
