//! From characters to codes by their runs, and from codes to bytes by multiplying and adding.

use fearless_simd::prelude::*;
use fearless_simd::{i8x32, i16x16, u8x32, u16x16, u64x4};

use super::{
    GROUP, INSIDE, LANE, for_each_step, is_ascii, lane, lane_mut, load_lanes, padding, shuffle,
    whole_groups,
};
use crate::pack::runs::Runs;
use crate::pack::{Alphabet, portable};

const WORD: usize = size_of::<u64>();

#[inline(always)]
pub(in crate::pack) fn pack<S: Simd, const BITS: usize>(
    simd: S,
    alphabet: &Alphabet,
    text: &[u8],
    out: &mut [u8],
) -> bool {
    let groups = whole_groups::<BITS>(text.len(), out.len());
    let (Some(runs), Some(last_lane), 2..) = (&alphabet.runs, text.last_chunk(), groups) else {
        return portable::pack::<BITS>(alphabet, text, out);
    };
    let mut misfits = u8x32::splat(simd, 0);
    if text.len() > groups * GROUP {
        let [_, end, ..] = pack_lanes::<S, BITS>(runs, [last_lane; 2], &mut misfits);
        // This spoils bytes before the tail, so it comes before the whole groups.
        let tail = end.swap_bytes() << 8 >> (8 - padding::<BITS>(text.len(), out.len()));
        *out.last_chunk_mut().expect(INSIDE) = tail.to_be_bytes();
    }
    let text = &text.as_chunks::<GROUP>().0[..groups];
    let out = &mut out.as_chunks_mut::<BITS>().0[..groups];
    for_each_step(
        groups,
        #[inline(always)]
        |first, second| {
            let chars = |group| lane(text, group).first_chunk().expect(INSIDE);
            let [a, b, c, d] =
                pack_lanes::<S, BITS>(runs, [chars(first), chars(second)], &mut misfits);
            store_words([a, b], lane_mut(out, first));
            store_words([c, d], lane_mut(out, second));
        },
    );
    is_ascii(misfits)
}

/// Packs each lane to two words. A foreign character sets a top bit in `misfits`.
#[inline(always)]
fn pack_lanes<S: Simd, const BITS: usize>(
    runs: &Runs,
    lanes: [&[u8; LANE]; 2],
    misfits: &mut u8x32<S>,
) -> [u64; 4] {
    let chars = load_lanes(misfits.simd, lanes);
    // The top bit is ignored here: a character that has it then lies far past its run.
    let rows = (chars.bitcast::<u16x16<S>>() >> 3u32).bitcast::<u8x32<S>>() & 0x0e;
    let borders: i8x32<S> = shuffle(&runs.borders, rows).bitcast();
    let is_second = chars.bitcast::<i8x32<S>>().simd_gt(borders);
    let run = is_second.select(rows + 1, rows);
    let offsets = chars - shuffle(&runs.first_symbols, run);
    *misfits |= offsets.saturating_add(shuffle(&runs.headroom, run));
    join::<S, BITS>(offsets + shuffle(&runs.first_codes, run)).to_array()
}

#[inline(always)]
fn store_words([first, second]: [u64; 2], lane: &mut [u8]) {
    *lane.first_chunk_mut().expect(INSIDE) = first.to_le_bytes();
    *lane.last_chunk_mut().expect(INSIDE) = second.to_le_bytes();
}

/// From 16 codes in each lane to its two words of packed bytes.
#[inline(always)]
fn join<S: Simd, const BITS: usize>(codes: u8x32<S>) -> u64x4<S> {
    let shifts: [i16; 16] = std::array::from_fn(|at| if at % 2 == 0 { 1 << (2 * BITS) } else { 1 });
    let twos = join_neighbours::<S, BITS>(codes);
    let mut numbers: u64x4<S> = twos.pairwise_dot_product(shifts).bitcast();
    // At an even width, four codes already make whole bytes.
    if BITS % 2 == 1 {
        numbers = (numbers & 0xffff_ffff) << (4 * BITS as u32) | numbers >> 32u32;
    }
    numbers.swizzle_dyn_within_blocks(const { gather(BITS) })
}

/// Shifts the first of each two codes above the second. AVX2 has one instruction for it.
#[inline(always)]
fn join_neighbours<S: Simd, const BITS: usize>(codes: u8x32<S>) -> i16x16<S> {
    #[cfg(target_arch = "x86_64")]
    if let Some(avx2) = codes.simd.level().as_avx2() {
        use std::arch::x86_64::{__m256i, _mm256_maddubs_epi16, _mm256_set1_epi16};
        fearless_simd::kernel!(
            #[inline(always)]
            fn multiply_add(_simd: Avx2, factors: i16, codes: __m256i) -> __m256i {
                _mm256_maddubs_epi16(_mm256_set1_epi16(factors), codes)
            }
        );
        let bytes = u8x32::load_array(avx2, codes.to_array());
        let twos = multiply_add(avx2, 1 << BITS | 1 << 8, bytes.into());
        return i16x16::load_array(codes.simd, i16x16::simd_from(avx2, twos).to_array());
    }
    let pairs: u16x16<S> = codes.bitcast();
    ((pairs & 0xff) << BITS as u32 | pairs >> 8u32).bitcast()
}

/// The shuffle from a lane's little-endian numbers to its two words.
const fn gather(bits: usize) -> [u8; 2 * LANE] {
    let (size, filled) = if bits % 2 == 1 { (8, bits) } else { (4, bits / 2) };
    let mut gather = [0; _];
    let mut at = 0;
    while at < gather.len() {
        let byte = at % WORD + at % LANE / WORD * (2 * bits - WORD);
        gather[at] = (byte / filled * size + (filled - 1 - byte % filled)) as u8;
        at += 1;
    }
    gather
}
