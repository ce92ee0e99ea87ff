//! The kinds of byte that the writer tells apart, as bits that one lookup gives.

use crate::scan;

pub(super) const ALPHANUMERIC: u8 = 1;
/// Everything that tokens are made of: RFC 9110's `token68`, `%` escapes, and other scripts.
pub(super) const IN_WORD: u8 = 4;
/// What JSON puts before a line break.
pub(super) const ENDS_LINE: u8 = 2;

static CLASSES: [u8; 256] = byte_table!(|byte| match byte {
    _ if byte.is_ascii_alphanumeric() => IN_WORD | ALPHANUMERIC,
    b'-' | b'.' | b'_' | b'~' | b'+' | b'/' | b'=' | b'%' | 0x80.. => IN_WORD,
    b'"' | b',' | b'{' | b'}' | b'[' | b']' | b'\r' => ENDS_LINE,
    _ => 0,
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
