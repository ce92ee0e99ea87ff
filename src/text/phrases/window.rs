//! Classifies 64 bytes of a string at once, into a bit for each byte, the first lowest.

use fearless_simd::prelude::*;
use fearless_simd::u8x64;

pub(super) const WINDOW: usize = 64;
/// How far past a place its bit looks. Only the bits before the last so many can be trusted.
pub(super) const LOOKAHEAD: usize = 16;

/// The letters, digits and bytes beyond ASCII of a window.
#[derive(Clone, Copy)]
pub(super) struct Window<S: Simd> {
    bytes: u8x64<S>,
    /// The bytes that belong to the string.
    valid: u64,
    upper: u64,
    lower: u64,
    digits: u64,
    other_script: u64,
}

/// Where the words of a window are.
#[derive(Clone, Copy, Default)]
pub(super) struct Words {
    /// Where a repeat or a token could begin.
    pub(super) starts: u64,
    in_word: u64,
    /// Where eight letters or digits start.
    eight_alphanumeric: u64,
    /// The string may go on past the window.
    has_more: bool,
}

impl<S: Simd> Window<S> {
    /// The first `len` of `bytes` are the rest of the string.
    #[inline(always)]
    pub(super) fn new(simd: S, bytes: &[u8; WINDOW], len: usize) -> Self {
        let bytes = u8x64::from_slice(simd, bytes);
        Self {
            bytes,
            valid: u64::MAX >> WINDOW.saturating_sub(len),
            upper: within(bytes, b'A', b'Z'),
            lower: within(bytes, b'a', b'z'),
            digits: within(bytes, b'0', b'9'),
            other_script: within(bytes, 0x80, 0xff),
        }
    }

    /// Where a phrase could begin: not inside a number or a word, but at each capital that follows
    /// a small letter, and at each character of a script such as Chinese if there are phrases
    /// `in_other_scripts`.
    #[inline(always)]
    pub(super) fn piece_starts(&self, in_other_scripts: bool) -> u64 {
        let Self { upper, lower, digits, other_script, .. } = *self;
        let mut continues =
            lower & (lower | upper) << 1 | upper & upper << 1 | digits & digits << 1;
        if other_script != 0 {
            let last = if in_other_scripts { 0xdf } else { 0xff };
            continues |= within(self.bytes, 0x80, last) & other_script << 1;
        }
        !continues | 1 << (WINDOW - 1)
    }

    /// This agrees with `class::IN_WORD`. It takes the window to start a word, if it can.
    #[inline(always)]
    pub(super) fn words(&self, in_json: bool) -> Words {
        let bytes = self.bytes;
        let alphanumeric = self.upper | self.lower | self.digits;
        let equals_signs = bytes.simd_eq(b'=').to_bitmask();
        let others =
            bytes.simd_eq(b'_') | bytes.simd_eq(b'~') | bytes.simd_eq(b'+') | bytes.simd_eq(b'%');
        let marks = others.to_bitmask() | within(bytes, b'-', b'/') | equals_signs;
        let in_word = (alphanumeric | self.other_script | marks) & self.valid;
        let four_in_word = runs_of(4, in_word);
        let eight_alphanumeric = runs_of(8, alphanumeric & self.valid);
        let tokens = (eight_alphanumeric & !(alphanumeric << 1) | equals_signs << 1)
            & runs_of(LOOKAHEAD, in_word);
        let line_breaks = if in_json { bytes.simd_eq(b'\n').to_bitmask() & self.valid } else { 0 };
        let line_ends =
            (line_breaks | line_breaks >> 1 | line_breaks >> 2 | line_breaks >> 3) & !in_word;
        Words {
            starts: four_in_word & !(in_word << 1) | tokens | line_ends,
            in_word,
            eight_alphanumeric,
            has_more: self.valid == u64::MAX,
        }
    }
}

impl Words {
    /// Whether random text could start at `offset`, which may be past the window.
    #[inline(always)]
    pub(super) fn may_start_token(&self, offset: usize) -> bool {
        self.has_more && offset >= WINDOW - LOOKAHEAD
            || self.eight_alphanumeric.unbounded_shr(offset as u32) & 1 != 0
    }

    /// How many bytes from `offset` are in a word, as far as the window goes.
    #[inline(always)]
    pub(super) fn run(&self, offset: usize) -> usize {
        (self.in_word >> offset).trailing_ones() as usize
    }
}

#[inline(always)]
fn within<S: Simd>(bytes: u8x64<S>, first: u8, last: u8) -> u64 {
    (bytes - first).simd_le(last - first).to_bitmask()
}

/// The bits at which `len` set bits start. `len` is a power of two.
#[inline(always)]
fn runs_of(len: usize, bits: u64) -> u64 {
    (0..len.ilog2()).fold(bits, |bits, step| bits & bits >> (1 << step))
}
