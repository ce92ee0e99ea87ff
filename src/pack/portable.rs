//! The kernel for any processor: eight characters at a time through a `u64`.

use std::mem::MaybeUninit;

use super::{ABSENT, Alphabet};

#[inline(never)]
pub(super) fn pack<const BITS: usize>(alphabet: &Alphabet, text: &[u8], out: &mut [u8]) -> bool {
    let mut seen = 0;
    let mut join = |chars: &[u8]| {
        let mut word = 0;
        for (index, &char) in chars.iter().enumerate() {
            let code = alphabet.codes[usize::from(char)];
            seen |= code;
            word |= u64::from(code) << (64 - BITS * (index + 1));
        }
        word
    };
    let (groups, last_chars) = text.as_chunks::<8>();
    let (whole, last_bytes) = out.split_at_mut(groups.len() * BITS);
    for (chars, bytes) in groups.iter().zip(whole.as_chunks_mut::<BITS>().0) {
        bytes.copy_from_slice(&join(chars).to_be_bytes()[..BITS]);
    }
    let mut word = join(last_chars);
    for byte in last_bytes {
        word = word.rotate_left(8);
        *byte = word as u8;
    }
    seen & ABSENT == 0
}

#[inline(never)]
pub(super) fn unpack<const BITS: usize>(
    alphabet: &Alphabet,
    packed: &[u8],
    out: &mut [MaybeUninit<u8>],
) -> bool {
    let mut seen = 0;
    let mut split = |mut word: u64, chars: &mut [MaybeUninit<u8>]| {
        for char in chars {
            word = word.rotate_left(BITS as u32);
            seen |= *char.write(alphabet.symbols[word as usize % (1 << BITS)]);
        }
    };
    let (groups, last_chars) = out.as_chunks_mut::<8>();
    let mut rest = packed;
    for chars in groups {
        split(leading_word(rest), chars);
        rest = rest.get(BITS..).unwrap_or_default();
    }
    split(leading_word(rest), last_chars);
    seen & ABSENT == 0
}

/// The first eight bytes as a big-endian number, with zeros for those that are missing.
#[inline]
fn leading_word(bytes: &[u8]) -> u64 {
    match bytes.first_chunk() {
        Some(&word) => u64::from_be_bytes(word),
        None => bytes.iter().rev().fold(0, |word, &byte| word >> 8 | u64::from(byte) << 56),
    }
}
