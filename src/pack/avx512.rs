//! The AVX-512 VBMI kernel: 64 characters a step, at any width.
//!
//! It is written in intrinsics for the masked loads and stores, which take a text of any length
//! with no scalar tail, and touch no memory outside their mask.

use std::arch::x86_64::*;
use std::mem::MaybeUninit;

use fearless_simd::{Avx512, kernel};

use super::Alphabet;

const BLOCK: usize = 64;

/// What a block needs to know of its width. A `u64` lane holds eight characters, or their bits.
#[repr(C, align(64))]
struct Width {
    /// Picks each packed byte out of the lanes.
    gather: [u8; BLOCK],
    /// Deals the packed bytes into the lanes.
    scatter: [u8; BLOCK],
    /// Where in its lane each character's code starts.
    offsets: [u8; 8],
    /// Multipliers that shift the first of two neighbours above the second, for 1, 2 and 4 codes.
    shifts: (i16, i32, i64),
}

static WIDTHS: [Width; 4] = [Width::new(4), Width::new(5), Width::new(6), Width::new(7)];

impl Width {
    const fn new(bits: usize) -> Self {
        let shifts = (1 << bits | 1 << 8, 1 << (2 * bits) | 1 << 16, 1 << (4 * bits));
        let mut width = Self { gather: [0; _], scatter: [0; _], offsets: [0; _], shifts };
        let mut byte = 0;
        while byte < 8 * bits {
            let place = byte / bits * 8 + (bits - 1 - byte % bits);
            width.gather[byte] = place as u8;
            width.scatter[place] = byte as u8;
            width.offsets[byte % 8] = ((7 - byte % 8) * bits) as u8;
            byte += 1;
        }
        width
    }

    #[inline(always)]
    fn of(alphabet: &Alphabet) -> &'static Self {
        &WIDTHS[alphabet.bits() % 4]
    }
}

#[inline(always)]
pub(super) fn pack(simd: Avx512, alphabet: &Alphabet, text: &[u8], out: &mut [u8]) -> bool {
    if text.len() <= BLOCK {
        pack_block(simd, alphabet, Width::of(alphabet), text, out)
    } else {
        pack_blocks(simd, alphabet, text, out)
    }
}

#[inline(always)]
pub(super) fn unpack(
    simd: Avx512,
    alphabet: &Alphabet,
    packed: &[u8],
    out: &mut [MaybeUninit<u8>],
) -> bool {
    let width = Width::of(alphabet);
    if out.len() > BLOCK {
        unpack_blocks(simd, alphabet, packed, out)
    } else if alphabet.is_dense {
        unpack_block::<true>(simd, alphabet, width, packed, out)
    } else {
        unpack_block::<false>(simd, alphabet, width, packed, out)
    }
}

kernel!(
    fn pack_blocks(simd: Avx512, alphabet: &Alphabet, text: &[u8], out: &mut [u8]) -> bool {
        let mut blocks = text.chunks(BLOCK).zip(out.chunks_mut(8 * alphabet.bits()));
        blocks.all(|(text, out)| pack_block(simd, alphabet, Width::of(alphabet), text, out))
    }
);

kernel!(
    fn unpack_blocks(
        simd: Avx512,
        alphabet: &Alphabet,
        packed: &[u8],
        out: &mut [MaybeUninit<u8>],
    ) -> bool {
        let mut blocks = packed.chunks(8 * alphabet.bits());
        out.chunks_mut(BLOCK).all(|out| {
            let packed = blocks.next().unwrap_or_default();
            unpack_block::<false>(simd, alphabet, Width::of(alphabet), packed, out)
        })
    }
);

kernel!(
    #[inline(always)]
    fn pack_block(
        simd: Avx512,
        alphabet: &Alphabet,
        width: &Width,
        text: &[u8],
        out: &mut [u8],
    ) -> bool {
        let chars = load(simd, text);
        let codes = look_up(simd, &alphabet.codes, chars, text.len());

        let twos = _mm512_maddubs_epi16(_mm512_set1_epi16(width.shifts.0), codes);
        let fours = _mm512_madd_epi16(twos, _mm512_set1_epi32(width.shifts.1));
        let first_four = _mm512_mul_epu32(fours, _mm512_set1_epi64(width.shifts.2));
        let eights = _mm512_or_si512(first_four, _mm512_srli_epi64::<32>(fours));
        let packed = _mm512_permutexvar_epi8(load(simd, &width.gather), eights);

        // SAFETY: the mask covers only bytes of `out`.
        unsafe { _mm512_mask_storeu_epi8(out.as_mut_ptr().cast(), mask(simd, out.len()), packed) };
        _mm512_movepi8_mask(_mm512_or_si512(chars, codes)) == 0
    }
);

kernel!(
    /// A `DENSE` alphabet needs only half the table, and no check.
    #[inline(always)]
    fn unpack_block<const DENSE: bool>(
        simd: Avx512,
        alphabet: &Alphabet,
        width: &Width,
        packed: &[u8],
        out: &mut [MaybeUninit<u8>],
    ) -> bool {
        let eights = _mm512_permutexvar_epi8(load(simd, &width.scatter), load(simd, packed));
        let offsets = _mm512_set1_epi64(i64::from_le_bytes(width.offsets));
        // A neighbour's bits stay above each code, which the repeating table of symbols forgives.
        let codes = _mm512_multishift_epi64_epi8(offsets, eights);
        let chars = if DENSE {
            _mm512_permutexvar_epi8(codes, load(simd, &alphabet.symbols[..BLOCK]))
        } else {
            look_up(simd, &alphabet.symbols, codes, out.len())
        };

        // SAFETY: the mask covers only bytes of `out`.
        unsafe { _mm512_mask_storeu_epi8(out.as_mut_ptr().cast(), mask(simd, out.len()), chars) };
        DENSE || _mm512_movepi8_mask(chars) == 0
    }
);

kernel!(
    /// `table[index % 128]` for the first `len` indices, and then zeros.
    #[inline(always)]
    fn look_up(simd: Avx512, table: &[u8], indices: __m512i, len: usize) -> __m512i {
        let (low, high) = (load(simd, &table[..BLOCK]), load(simd, &table[BLOCK..2 * BLOCK]));
        _mm512_maskz_permutex2var_epi8(mask(simd, len), low, indices, high)
    }
);

kernel!(
    /// Up to a block of bytes, and then zeros.
    #[inline(always)]
    fn load(simd: Avx512, bytes: &[u8]) -> __m512i {
        // SAFETY: the mask covers only `bytes`.
        unsafe { _mm512_maskz_loadu_epi8(mask(simd, bytes.len()), bytes.as_ptr().cast()) }
    }
);

kernel!(
    /// The lowest `len` bits, for `len` up to a block. Never more than `len` bits for any other.
    #[inline(always)]
    fn mask(_simd: Avx512, len: usize) -> __mmask64 {
        _bzhi_u64(u64::MAX, len as u32)
    }
);
