//! The kernel for AVX2 and NEON, written once over 16-byte lanes: two lanes a step.
//!
//! Eight characters make a *group*, which packs to whole bytes. A lane holds two groups, or their 8
//! to 14 bytes as two words that may overlap. The last lanes step back over work already done, so
//! no access leaves its slice. The *tail*, which follows the whole groups, has a step of its own.

mod pack;
mod unpack;

use fearless_simd::prelude::*;
use fearless_simd::{i8x32, u8x16, u8x32};

pub(super) use pack::pack;
pub(super) use unpack::unpack;

const LANE: usize = 16;
const GROUP: usize = 8;
const INSIDE: &str = "two groups fill a lane of text, and at least a word of bytes";

#[inline(always)]
fn whole_groups<const BITS: usize>(chars: usize, bytes: usize) -> usize {
    (chars / GROUP).min(bytes / BITS)
}

/// The bits that fill the last byte, up to 7. It is down to -8 if that byte is left out.
#[inline(always)]
fn padding<const BITS: usize>(chars: usize, bytes: usize) -> isize {
    bytes.wrapping_mul(8).wrapping_sub(chars.wrapping_mul(BITS)) as isize
}

/// Covers two or more groups, giving `step` the group at which each of its lanes starts. The
/// lengths of ids enter no loop, whose bookkeeping would cost as much as their steps.
#[inline(always)]
fn for_each_step(groups: usize, mut step: impl FnMut(usize, usize)) {
    if groups <= 4 {
        return step(0, groups - 2);
    }
    step(0, 2);
    let mut group = 4;
    while group < groups - 4 {
        step(group, group + 2);
        group += 4;
    }
    step(groups - 4, groups - 2);
}

#[inline(always)]
fn lane<T, const N: usize>(groups: &[[T; N]], first: usize) -> &[T] {
    groups[first..first + 2].as_flattened()
}

#[inline(always)]
fn lane_mut<T, const N: usize>(groups: &mut [[T; N]], first: usize) -> &mut [T] {
    groups[first..first + 2].as_flattened_mut()
}

#[inline(always)]
fn load_lanes<S: Simd>(simd: S, [first, second]: [&[u8; LANE]; 2]) -> u8x32<S> {
    u8x16::load_array_ref(simd, first).combine(u8x16::load_array_ref(simd, second))
}

/// `table[index]`, for indices below 16.
#[inline(always)]
fn shuffle<S: Simd>(table: &[u8; LANE], indices: u8x32<S>) -> u8x32<S> {
    u8x32::block_splat(u8x16::load_array_ref(indices.simd, table))
        .swizzle_dyn_within_blocks(indices)
}

#[inline(always)]
fn is_ascii<S: Simd>(bytes: u8x32<S>) -> bool {
    !bytes.bitcast::<i8x32<S>>().simd_lt(0).any_true()
}
