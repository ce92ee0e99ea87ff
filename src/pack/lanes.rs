//! The kernel for AVX2 and NEON, written once over 16-byte lanes: 32 characters a step.
//!
//! A lane holds 16 characters, or their 8 to 14 packed bytes as two words that may overlap. The last
//! lanes step back over work already done, so no access leaves its slice. Fewer than eight
//! characters remain, and go to the portable kernel.

use std::mem::MaybeUninit;

use fearless_simd::prelude::*;
use fearless_simd::{u8x16, u8x32, u16x16, u32x8, u64x4};

use super::{ABSENT, Alphabet, portable};

/// Less input than this is not worth a step.
pub(super) const LANE: usize = 16;

#[inline(never)]
pub(super) fn pack<S: Simd, const BITS: usize>(
    simd: S,
    alphabet: &Alphabet,
    text: &[u8],
    out: &mut [u8],
) -> bool {
    let groups = whole_groups::<BITS>(text.len(), out.len());
    let (text, last_chars) = text.split_at(groups * 8);
    let (out, last_bytes) = out.split_at_mut(groups * BITS);
    simd.vectorize(
        #[inline(always)]
        || {
            let mut seen = u8x32::splat(simd, 0);
            for lanes in steps(groups) {
                let [first, second] = lanes.map(|group| &text[group * 8..][..LANE]);
                let chars = u8x16::from_slice(simd, first).combine(u8x16::from_slice(simd, second));
                let codes = look_up(&alphabet.codes[..128], chars);
                seen |= chars | codes;
                let packed = join::<S, BITS>(codes).to_array();
                for (group, lane) in lanes.into_iter().zip(packed.as_chunks::<LANE>().0) {
                    let bytes = &mut out[group * BITS..][..2 * BITS];
                    bytes[..8].copy_from_slice(&lane[..8]);
                    bytes[2 * BITS - 8..].copy_from_slice(&lane[8..]);
                }
            }
            is_ascii(seen)
        },
    ) && (last_chars.is_empty() || portable::pack::<BITS>(alphabet, last_chars, last_bytes))
}

#[inline(never)]
pub(super) fn unpack<S: Simd, const BITS: usize>(
    simd: S,
    alphabet: &Alphabet,
    packed: &[u8],
    out: &mut [MaybeUninit<u8>],
) -> bool {
    let groups = whole_groups::<BITS>(out.len(), packed.len());
    let (packed, last_bytes) = packed.split_at(groups * BITS);
    let (out, last_chars) = out.split_at_mut(groups * 8);
    simd.vectorize(
        #[inline(always)]
        || {
            let mut seen = u8x32::splat(simd, 0);
            for lanes in steps(groups) {
                let [first, second] = [lanes[0] * BITS, lanes[1] * BITS];
                let (word, step) = (|at: usize| little_word(&packed[at..]), 2 * BITS - 8);
                let words = [word(first), word(first + step), word(second), word(second + step)];
                let codes = split::<S, BITS>(u64x4::load_array(simd, words).bitcast());
                let chars = look_up(&alphabet.symbols[..1 << BITS], codes);
                seen |= chars;
                for (group, lane) in lanes.into_iter().zip(chars.to_array().as_chunks::<LANE>().0) {
                    out[group * 8..][..LANE].write_copy_of_slice(lane);
                }
            }
            is_ascii(seen)
        },
    ) && (last_chars.is_empty() || portable::unpack::<BITS>(alphabet, last_bytes, last_chars))
}

#[inline(always)]
fn little_word(bytes: &[u8]) -> u64 {
    u64::from_le_bytes(*bytes.first_chunk().expect("a lane lies inside its slice"))
}

/// How many groups of eight characters the lanes take: none, or at least two.
#[inline(always)]
fn whole_groups<const BITS: usize>(chars: usize, bytes: usize) -> usize {
    Some((chars / 8).min(bytes / BITS)).filter(|&groups| groups >= 2).unwrap_or(0)
}

/// The group at which each of a step's two lanes starts.
#[inline(always)]
fn steps(groups: usize) -> impl Iterator<Item = [usize; 2]> {
    (0..groups.div_ceil(4)).map(move |step| [4 * step, 4 * step + 2].map(|at| at.min(groups - 2)))
}

/// `table[index]`, by one shuffle for each row of 16. Any index past the table gives some entry.
#[inline(always)]
fn look_up<S: Simd>(table: &[u8], indices: u8x32<S>) -> u8x32<S> {
    let simd = indices.simd;
    let columns = indices & 0x0f;
    let mut found = [columns; 8];
    let mut rows = table.len() / LANE;
    for (found, row) in found.iter_mut().zip(table.as_chunks::<LANE>().0) {
        let row = u8x32::block_splat(u8x16::load_array_ref(simd, row));
        *found = row.swizzle_dyn_within_blocks(columns);
    }
    // Each higher bit of the index halves the candidates.
    for bit in [0x10, 0x20, 0x40] {
        rows /= 2;
        let odd = (indices & bit).simd_eq(bit);
        for row in 0..rows {
            found[row] = odd.select(found[2 * row + 1], found[2 * row]);
        }
    }
    found[0]
}

#[inline(always)]
fn is_ascii<S: Simd>(bytes: u8x32<S>) -> bool {
    (bytes & ABSENT).simd_eq(0).all_true()
}

/// From 16 codes in each lane to its two words of packed bytes.
#[inline(always)]
fn join<S: Simd, const BITS: usize>(codes: u8x32<S>) -> u8x32<S> {
    let bits = BITS as u32;
    let ones: u16x16<S> = codes.bitcast();
    let twos: u32x8<S> = ((ones & 0xff) << bits | ones >> 8).bitcast();
    let fours: u64x4<S> = ((twos & 0xffff) << (2 * bits) | twos >> 16).bitcast();
    let eights: u8x32<S> = ((fours & 0xffff_ffff) << (4 * bits) | fours >> 32).bitcast();
    eights.swizzle_dyn_within_blocks(const { shuffles(BITS).0 })
}

/// The inverse of [`join`].
#[inline(always)]
fn split<S: Simd, const BITS: usize>(packed: u8x32<S>) -> u8x32<S> {
    let bits = BITS as u32;
    let eights: u64x4<S> = packed.swizzle_dyn_within_blocks(const { shuffles(BITS).1 }).bitcast();
    let fours: u32x8<S> = (eights >> (4 * bits) & 0xffff_ffff | eights << 32).bitcast();
    let twos: u16x16<S> = (fours >> (2 * bits) & 0xffff | fours << 16).bitcast();
    let ones: u8x32<S> = (twos >> bits & 0xff | twos << 8).bitcast();
    ones & ((1 << BITS) - 1) as u8
}

/// The shuffle from two little-endian numbers of `bits` bytes to a lane's two words, and its inverse.
const fn shuffles(bits: usize) -> ([u8; 32], [u8; 32]) {
    let (mut gather, mut scatter) = ([0; 32], [0; 32]);
    let mut index = 0;
    while index < LANE {
        let byte = if index < 8 { index } else { index + 2 * bits - LANE };
        let place = byte / bits * 8 + (bits - 1 - byte % bits);
        (gather[index], gather[LANE + index]) = (place as u8, place as u8);
        (scatter[place], scatter[LANE + place]) = (index as u8, index as u8);
        index += 1;
    }
    (gather, scatter)
}
