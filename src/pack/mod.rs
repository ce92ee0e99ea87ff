//! Packs ASCII text at 4 to 7 bits a character, for ids and strings alike.
//!
//! A character's code is its index in an [`Alphabet`]. Codes are laid end to end, highest bit first
//! as in base64, and zero bits fill the last byte.
//!
//! This module uses nothing else in the crate, so that tests, benches and fuzzers can compile it in
//! and run each [`Kernel`] by itself.

#![allow(unsafe_code, reason = "the packing kernel is the one place for it")]

#[cfg(target_arch = "x86_64")]
mod avx512;
mod kernel;
#[cfg(any(target_arch = "x86_64", all(target_arch = "aarch64", target_endian = "little")))]
mod lanes;
mod portable;
mod runs;
pub(crate) mod uuid;

use std::fmt;

pub(crate) use kernel::Kernel;
pub use kernel::simd_path;
use runs::Runs;

pub(crate) static HEX_LOWER: Alphabet = Alphabet::new(b"0123456789abcdef");
pub(crate) static HEX_UPPER: Alphabet = Alphabet::new(b"0123456789ABCDEF");
pub(crate) static BASE32_UPPER: Alphabet = Alphabet::new(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567");
pub(crate) static IDENTIFIER: Alphabet = Alphabet::new(b"abcdefghijklmnopqrstuvwxyz_-.:/ ");
pub(crate) static BASE64_URL: Alphabet =
    Alphabet::new(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_");
pub(crate) static BASE64: Alphabet =
    Alphabet::new(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/");

/// Fills the unused places of both tables. No symbol or code has its top bit.
const ABSENT: u8 = 0x80;

/// Up to 128 ASCII symbols, each coded by its index in as few bits as hold them all (at least 4).
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C, align(64))]
pub(crate) struct Alphabet {
    /// By character.
    codes: [u8; 256],
    /// By code, repeated to the end, so that bits above a code do not matter.
    symbols: [u8; 128],
    /// The codes again, for AVX2 and NEON. With none, they pack by the portable kernel.
    runs: Option<Runs>,
    bits: u8,
    /// Every code has a symbol, and takes at most 6 bits.
    is_dense: bool,
}

impl Alphabet {
    /// For constants: panics unless the symbols are ASCII and distinct.
    pub(crate) const fn new(symbols: &[u8]) -> Self {
        Self::checked(symbols).expect("an alphabet is distinct ASCII characters")
    }

    pub(crate) const fn checked(symbols: &[u8]) -> Option<Self> {
        let is_dense = matches!(symbols.len(), 16 | 32 | 64);
        let mut alphabet =
            Self { codes: [ABSENT; _], symbols: [ABSENT; _], runs: None, bits: 4, is_dense };
        let mut code = 0;
        while code < symbols.len() {
            let symbol = symbols[code];
            if !symbol.is_ascii() || alphabet.code(symbol).is_some() {
                return None;
            }
            alphabet.codes[symbol as usize] = code as u8;
            alphabet.symbols[code] = symbol;
            if code >> alphabet.bits != 0 {
                alphabet.bits += 1;
            }
            code += 1;
        }
        code = 1 << alphabet.bits;
        while code < alphabet.symbols.len() {
            alphabet.symbols[code] = alphabet.symbols[code - (1 << alphabet.bits)];
            code += 1;
        }
        alphabet.runs = Runs::of(&alphabet.codes);
        Some(alphabet)
    }

    /// The bits that a character takes.
    #[inline]
    pub(crate) const fn bits(&self) -> usize {
        self.bits as usize
    }

    /// The bytes that `chars` characters take. It cannot overflow.
    #[inline]
    pub(crate) const fn packed_len(&self, chars: usize) -> usize {
        chars / 8 * self.bits() + (chars % 8 * self.bits()).div_ceil(8)
    }

    #[inline]
    pub(crate) const fn code(&self, byte: u8) -> Option<u8> {
        match self.codes[byte as usize] {
            ABSENT => None,
            code => Some(code),
        }
    }

    /// Packs `text` at the start of `out`, and gives the packed length, or else the position of the
    /// first foreign character. Panics if `out` is shorter than [`Self::packed_len`].
    #[inline]
    pub(crate) fn pack(&self, text: &[u8], out: &mut [u8]) -> Result<usize, usize> {
        let len = self.packed_len(text.len());
        self.pack_exact(text, &mut out[..len]).map(|()| len)
    }

    /// Like [`Self::pack`], but fills `out`, which may lack a last byte that only the last
    /// character reaches into. If that byte would not be zero, that character is the misfit.
    #[inline(always)]
    pub(crate) fn pack_exact(&self, text: &[u8], out: &mut [u8]) -> Result<(), usize> {
        Kernel::best().pack(self, text, out)
    }

    /// How many characters come before the first foreign one.
    #[cold]
    pub(crate) fn leading_members(&self, text: &[u8]) -> usize {
        text.iter().take_while(|&&byte| self.code(byte).is_some()).count()
    }

    /// In the order of their codes.
    pub(crate) fn symbols(&self) -> &[u8] {
        let symbols = &self.symbols[..1 << self.bits];
        &symbols[..symbols.partition_point(|&symbol| symbol != ABSENT)]
    }

    /// Unpacks `out.len()` characters. `packed` may lack its last byte, which then reads as zero.
    /// Refuses any other length, padding bits that are set, and codes outside the alphabet.
    #[inline(always)]
    pub(crate) fn unpack<'o>(&self, packed: &[u8], out: &'o mut [u8]) -> Option<&'o str> {
        Kernel::best().unpack(self, packed, out)
    }

    /// Like [`Self::unpack`], but appends. A refusal leaves `out` as it was.
    #[inline]
    pub(crate) fn unpack_onto(&self, packed: &[u8], chars: usize, out: &mut String) -> bool {
        Kernel::best().unpack_onto(self, packed, chars, out)
    }

    /// Whether the bits of `text` past `len` bytes, if there are any, are zero.
    #[inline]
    fn drops_only_zeros(&self, text: &[u8], len: usize) -> bool {
        if len == self.packed_len(text.len()) {
            return true;
        }
        let dropped = 8 - self.padding(text.len());
        let last = text.last().and_then(|&last| self.code(last));
        last.is_some_and(|code| code.trailing_zeros() >= dropped)
    }

    /// Whether `packed` has the length and the padding of `chars` characters.
    #[inline]
    fn holds(&self, packed: &[u8], chars: usize) -> bool {
        let len = self.packed_len(chars);
        if packed.len() != len {
            return packed.len() + 1 == len;
        }
        packed.last().is_none_or(|last| last.trailing_zeros() >= self.padding(chars))
    }

    /// The bits that fill the last byte.
    #[inline]
    fn padding(&self, chars: usize) -> u32 {
        (chars.wrapping_mul(self.bits()).wrapping_neg() % 8) as u32
    }
}

impl fmt::Debug for Alphabet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.symbols().escape_ascii())
    }
}
