//! Sets of styles, which a parser narrows as it reads.

use std::ops::BitAndAssign;

use super::{LETTERED, STYLES, Style, starts_with_time};
use crate::scan::run;

/// A bit for each of `STYLES`.
#[derive(Clone, Copy)]
pub(in crate::value) struct Styles(u8);

/// The bits of the styles of which `$test` holds, worked out while compiling.
macro_rules! styles_where {
    (|$style:ident| $test:expr) => {{
        let (mut bits, mut index) = (0_u8, 0);
        while index < STYLES.len() {
            let $style: &Style = &STYLES[index];
            bits |= ($test as u8) << index;
            index += 1;
        }
        bits
    }};
}

const SPACED: u8 = styles_where!(|style| style.spaced);
const PLAIN_TIMES: u8 = styles_where!(|style| style.plain_times);
const UPPER_HEX: u8 = styles_where!(|style| style.hex_digits[10] == b'A');
/// For each byte, the styles that escape it.
static ESCAPING: [u8; 256] =
    byte_table!(|byte| styles_where!(|style| style.escaped[byte as usize]));

impl Styles {
    pub(in crate::value) const ALL: Self = Self((1 << STYLES.len()) - 1);
    pub(in crate::value) const COMPACT: Self = Self(1);

    #[inline]
    pub(in crate::value) fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The index of the first.
    #[inline]
    pub(in crate::value) fn first(self) -> u8 {
        self.0.trailing_zeros() as u8
    }

    /// Those that put a space after punctuation, or those that do not.
    #[inline]
    pub(in crate::value) fn with_spaces(spaced: bool) -> Self {
        Self(if spaced { SPACED } else { !SPACED })
    }

    /// How many bytes of `text` come before one that every style escapes, and the styles that
    /// escape none of those.
    #[inline(always)]
    pub(in crate::value) fn plain_run(text: &[u8]) -> (usize, Self) {
        let (mut len, mut escaping) = (0, 0);
        loop {
            len += run(&text[len..], |byte| ESCAPING[usize::from(byte)] == 0);
            let Some(&byte) = text.get(len) else { break };
            match ESCAPING[usize::from(byte)] {
                styles if styles == Self::ALL.0 => break,
                styles => escaping |= styles,
            }
            len += 1;
        }
        (len, Self(Self::ALL.0 & !escaping))
    }

    /// The character that the letter at `index` of `LETTERS` stands for, and the styles that use it.
    pub(in crate::value) fn with_lettered_escape(index: usize) -> (u8, Self) {
        let byte = LETTERED[index];
        let lettered = styles_where!(|style| index < style.lettered.len());
        (byte, Self(ESCAPING[usize::from(byte)] & lettered))
    }

    /// Those that write `character` as `escapes`, which are one or two of `\u` and hex digits.
    pub(in crate::value) fn with_hex_escape(character: char, escapes: &[u8]) -> Self {
        let lead = character.encode_utf8(&mut [0; 4]).as_bytes()[0];
        let lettered = LETTERED.iter().position(|&known| known == lead);
        let lettered = lettered.map_or(0, |index| Self::with_lettered_escape(index).1.0);
        let cases = escapes.iter().fold(u8::MAX, |styles, digit| match digit {
            b'a'..=b'f' => styles & !UPPER_HEX,
            b'A'..=b'F' => styles & UPPER_HEX,
            _ => styles,
        });
        Self(ESCAPING[usize::from(lead)] & !lettered & cases)
    }

    /// Corrects the styles that fit a string's escapes, for those that write times compactly.
    #[inline(always)]
    pub(in crate::value) fn for_string<'t>(self, text: impl FnOnce() -> &'t [u8]) -> Self {
        let as_compact = if self.0 & Self::COMPACT.0 == 0 { 0 } else { PLAIN_TIMES };
        let as_time = self.0 & !PLAIN_TIMES | as_compact;
        if as_time != self.0 && starts_with_time(text()) { Self(as_time) } else { self }
    }
}

impl BitAndAssign for Styles {
    #[inline]
    fn bitand_assign(&mut self, other: Self) {
        self.0 &= other.0;
    }
}
