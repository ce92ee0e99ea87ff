//! The kinds of byte that the writer tells apart, as bits that one lookup gives.

use crate::scan;

pub(super) const DIGIT: u8 = 1;
pub(super) const UPPER: u8 = 2;
pub(super) const LOWER: u8 = 4;
pub(super) const ALPHANUMERIC: u8 = DIGIT | UPPER | LOWER;
pub(super) const HEX: u8 = 8;
pub(super) const OTHER_SCRIPT: u8 = 16;
/// Everything that tokens are made of: RFC 9110's `token68`, `%` escapes, and other scripts.
pub(super) const IN_WORD: u8 = 32;

static CLASSES: [u8; 256] = byte_table!(|byte| {
    let hex = if byte.is_ascii_hexdigit() { HEX } else { 0 };
    match byte {
        b'0'..=b'9' => IN_WORD | hex | DIGIT,
        b'A'..=b'Z' => IN_WORD | hex | UPPER,
        b'a'..=b'z' => IN_WORD | hex | LOWER,
        b'-' | b'.' | b'_' | b'~' | b'+' | b'/' | b'=' | b'%' => IN_WORD,
        0x80.. => IN_WORD | OTHER_SCRIPT,
        _ => 0,
    }
});

#[inline]
pub(super) fn of(byte: u8) -> u8 {
    CLASSES[usize::from(byte)]
}

#[inline]
pub(super) fn is(byte: u8, classes: u8) -> bool {
    of(byte) & classes != 0
}

/// How many bytes at the start of `text` are of one `class`.
#[inline]
pub(super) fn run(text: &[u8], class: u8) -> usize {
    scan::run(text, |byte| is(byte, class))
}
