//! From bytes to codes through 16-bit windows, and from codes to characters by table.

use std::hint::black_box;
use std::mem::MaybeUninit;

use fearless_simd::prelude::*;
use fearless_simd::{i8x32, u8x32, u16x16, u64x4};

use super::{
    GROUP, INSIDE, LANE, for_each_step, is_ascii, lane, lane_mut, load_lanes, padding, shuffle,
    whole_groups,
};
use crate::pack::{Alphabet, portable};

#[inline(always)]
pub(in crate::pack) fn unpack<S: Simd, const BITS: usize>(
    simd: S,
    alphabet: &Alphabet,
    packed: &[u8],
    out: &mut [MaybeUninit<u8>],
) -> bool {
    let groups = whole_groups::<BITS>(out.len(), packed.len());
    let (Some(&end), 2..) = (packed.last_chunk(), groups) else {
        return portable::unpack::<BITS>(alphabet, packed, out);
    };
    let mut seen = u8x32::splat(simd, 0);
    // Hidden from the optimiser, which would turn each multiplication into four instructions.
    let [of_words, of_ends] = black_box(
        &const {
            [
                Windows::new(BITS, [0, LANE - BITS, LANE, 2 * LANE - BITS]),
                Windows::new(BITS, [0, BITS, 2 * LANE - 2 * BITS, 2 * LANE - BITS]),
            ]
        },
    );
    if out.len() > groups * GROUP {
        let (end, padding) = (u64::from_be_bytes(end), padding::<BITS>(out.len(), packed.len()));
        let tail = if padding < 0 { end << -padding } else { end >> padding };
        // The other groups are of code 0, which every alphabet has.
        let bytes = u64x4::load_array(simd, [0, tail.swap_bytes(), 0, 0]).bitcast();
        let chars = unpack_lanes::<S, BITS>(alphabet, bytes, of_words, &mut seen);
        out.last_chunk_mut::<GROUP>().expect(INSIDE).write_copy_of_slice(&chars[GROUP..LANE]);
    }
    let packed = &packed.as_chunks::<BITS>().0[..groups];
    let out = &mut out.as_chunks_mut::<GROUP>().0[..groups];
    for_each_step(
        groups,
        #[inline(always)]
        |first, second| {
            // Four groups in a row are long enough for two whole loads, one from each end.
            let (bytes, windows) = if second == first + 2 {
                let bytes = packed[first..first + 4].as_flattened();
                let ends = [bytes.first_chunk(), bytes.last_chunk()];
                (load_lanes(simd, ends.map(|end| end.expect(INSIDE))), of_ends)
            } else {
                let ([a, b], [c, d]) =
                    (load_words(lane(packed, first)), load_words(lane(packed, second)));
                (u64x4::load_array(simd, [a, b, c, d]).bitcast(), of_words)
            };
            let chars = unpack_lanes::<S, BITS>(alphabet, bytes, windows, &mut seen);
            lane_mut(out, first).write_copy_of_slice(&chars[..LANE]);
            lane_mut(out, second).write_copy_of_slice(&chars[LANE..]);
        },
    );
    is_ascii(seen)
}

/// A code with no symbol sets a top bit in `seen`.
#[inline(always)]
fn unpack_lanes<S: Simd, const BITS: usize>(
    alphabet: &Alphabet,
    bytes: u8x32<S>,
    windows: &[Windows; 2],
    seen: &mut u8x32<S>,
) -> [u8; 2 * LANE] {
    let chars = look_up(&alphabet.symbols[..1 << BITS], split::<S, BITS>(bytes, windows));
    *seen |= chars;
    chars.to_array()
}

#[inline(always)]
fn load_words(lane: &[u8]) -> [u64; 2] {
    let (first, second) = (lane.first_chunk().expect(INSIDE), lane.last_chunk().expect(INSIDE));
    [u64::from_le_bytes(*first), u64::from_le_bytes(*second)]
}

/// `table[index % table.len()]`, by one shuffle for each row of 16.
#[inline(always)]
fn look_up<S: Simd>(table: &[u8], indices: u8x32<S>) -> u8x32<S> {
    let columns = indices & 0x0f;
    let mut found = [columns; 8];
    let mut rows = table.len() / LANE;
    for (found, row) in found.iter_mut().zip(table.as_chunks().0) {
        *found = shuffle(row, columns);
    }
    // Each higher bit of the index halves the candidates.
    for bit in 4..7u32 {
        rows /= 2;
        let odd = (indices.bitcast::<u16x16<S>>() << (7 - bit)).bitcast::<i8x32<S>>().simd_lt(0);
        for row in 0..rows {
            found[row] = odd.select(found[2 * row + 1], found[2 * row]);
        }
    }
    found[0]
}

/// From the bytes of four groups to their codes.
#[inline(always)]
fn split<S: Simd, const BITS: usize>(bytes: u8x32<S>, windows: &[Windows; 2]) -> u8x32<S> {
    let bits = BITS as u32;
    let first = windows[0].raise(bytes);
    // Below 7 bits, the 16 that hold a code hold the next one too.
    let second =
        if BITS < 7 { first << (2 * bits - 8) } else { windows[1].raise(bytes) >> (8 - bits) };
    (first >> (16 - bits) | second & (((1 << BITS) - 1) << 8)).bitcast()
}

/// For every other code of two lanes: two bytes that hold it, and the factor that raises it.
#[repr(align(32))]
struct Windows {
    bytes: [u8; 2 * LANE],
    factors: [u16; LANE],
}

impl Windows {
    /// For the even codes and the odd ones, given the byte at which each group starts.
    const fn new(bits: usize, groups: [usize; 4]) -> [Self; 2] {
        let mut both = [const { Self { bytes: [0; _], factors: [0; _] } }; 2];
        let mut code = 0;
        while code < 2 * LANE {
            let (windows, pair) = (&mut both[code % 2], code / 2);
            let start = groups[code / GROUP] * 8 + code % GROUP * bits;
            windows.bytes[2 * pair] = ((start / 8 + 1) % LANE) as u8;
            windows.bytes[2 * pair + 1] = (start / 8 % LANE) as u8;
            windows.factors[pair] = 1 << (start % 8);
            code += 1;
        }
        both
    }

    /// Brings each code to the top of a 16-bit number.
    #[inline(always)]
    fn raise<S: Simd>(&self, bytes: u8x32<S>) -> u16x16<S> {
        let factors = u16x16::load_array_ref(bytes.simd, &self.factors);
        bytes.swizzle_dyn_within_blocks(self.bytes).bitcast::<u16x16<S>>() * factors
    }
}
