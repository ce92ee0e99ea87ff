//! Packs ASCII text at 4 to 7 bits a character, for ids and strings alike.
//!
//! A character's code is its index in an [`Alphabet`]. Codes are laid end to end, highest bit first
//! as in base64, and zero bits fill the last byte.

#![allow(unsafe_code, reason = "the packing kernel is the one place for it")]

mod portable;

use std::fmt;
use std::mem::MaybeUninit;

pub(crate) static HEX_LOWER: Alphabet = Alphabet::new(b"0123456789abcdef");
pub(crate) static HEX_UPPER: Alphabet = Alphabet::new(b"0123456789ABCDEF");
pub(crate) static BASE32_UPPER: Alphabet = Alphabet::new(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ234567");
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
    /// By code.
    symbols: [u8; 128],
    bits: u8,
}

impl Alphabet {
    /// For constants: panics unless the symbols are ASCII and distinct.
    pub(crate) const fn new(symbols: &[u8]) -> Self {
        Self::checked(symbols).expect("an alphabet is distinct ASCII characters")
    }

    pub(crate) const fn checked(symbols: &[u8]) -> Option<Self> {
        let mut alphabet = Self { codes: [ABSENT; 256], symbols: [ABSENT; 128], bits: 4 };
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

    /// Like [`Self::pack`], but fills `out`, which may lack the last byte if that would be zero.
    /// If it would not be, the last character is the misfit.
    #[inline(always)]
    pub(crate) fn pack_exact(&self, text: &[u8], out: &mut [u8]) -> Result<(), usize> {
        let spare = (text.len() * self.bits()).saturating_sub(out.len() * 8);
        let ends_well = spare == 0
            || text
                .last()
                .and_then(|&last| self.code(last))
                .is_some_and(|code| code.trailing_zeros() as usize >= spare);
        if ends_well && portable::pack(self, text, out) {
            Ok(())
        } else {
            Err(self.leading_members(text).min(text.len() - 1))
        }
    }

    /// How many characters come before the first foreign one.
    pub(crate) fn leading_members(&self, text: &[u8]) -> usize {
        text.iter().take_while(|&&byte| self.code(byte).is_some()).count()
    }

    /// In the order of their codes.
    pub(crate) fn symbols(&self) -> &[u8] {
        &self.symbols[..self.symbols.partition_point(|&symbol| symbol != ABSENT)]
    }

    /// Unpacks `out.len()` characters. `packed` may lack its last byte, which then reads as zero.
    /// Refuses any other length, padding bits that are set, and codes outside the alphabet.
    #[inline]
    pub(crate) fn unpack<'o>(&self, packed: &[u8], out: &'o mut [u8]) -> Option<&'o str> {
        // SAFETY: the layouts are the same, and the kernels write only initialised bytes.
        let out = unsafe { &mut *(out as *mut [u8] as *mut [MaybeUninit<u8>]) };
        // SAFETY: on success all of `out` is ASCII.
        self.fill(packed, out).then(|| unsafe { str::from_utf8_unchecked(out.assume_init_ref()) })
    }

    /// Like [`Self::unpack`], but appends. A refusal leaves `out` as it was.
    #[inline]
    pub(crate) fn unpack_onto(&self, packed: &[u8], chars: usize, out: &mut String) -> bool {
        if !self.holds(packed, chars) {
            return false;
        }
        out.reserve(chars);
        // SAFETY: the string grows only over bytes that `fill` has set to ASCII.
        unsafe {
            let bytes = out.as_mut_vec();
            let sound = self.fill(packed, &mut bytes.spare_capacity_mut()[..chars]);
            if sound {
                bytes.set_len(bytes.len() + chars);
            }
            sound
        }
    }

    /// Sets all of `out` to ASCII, or gives false.
    #[inline]
    fn fill(&self, packed: &[u8], out: &mut [MaybeUninit<u8>]) -> bool {
        self.holds(packed, out.len()) && portable::unpack(self, packed, out)
    }

    /// Whether `packed` has the length and the padding of `chars` characters.
    #[inline]
    fn holds(&self, packed: &[u8], chars: usize) -> bool {
        let len = self.packed_len(chars);
        if packed.len() != len {
            return packed.len() + 1 == len;
        }
        let padding = chars.wrapping_mul(self.bits()).wrapping_neg() % 8;
        packed.last().is_none_or(|last| last & ((1 << padding) - 1) == 0)
    }
}

impl fmt::Debug for Alphabet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\"", self.symbols().escape_ascii())
    }
}
