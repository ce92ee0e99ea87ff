//! Tells a random token from a code, a number, a word or a passphrase.
//!
//! The test uses no dictionary, so training cannot weaken it. It turns away about one random token
//! in ten, which costs only a repeat.

use super::{base64, jwt};

/// 96 bits in hex, and 128 bits in base64.
const MIN_HEX_DIGITS: usize = 24;
const MIN_MIXED_CHARACTERS: usize = 22;

/// Whether `text` is one token, UUID or signed JWT that nobody could find by trying.
pub(crate) fn is_unguessable(text: &[u8]) -> bool {
    let token = jwt::split(text).map_or(text, |[.., signature]| &text[signature]);
    token.len() >= MIN_MIXED_CHARACTERS
        // The base64 of text only looks random.
        && (is_random_hex(token) || is_random_base64(token) && !base64::may_hold_text(token))
}

fn is_random_hex(text: &[u8]) -> bool {
    let digits = || text.iter().filter(|&&byte| byte != b'-');
    let changes = digits().zip(digits().skip(1));
    let changes = changes.filter(|(a, b)| a.is_ascii_digit() != b.is_ascii_digit()).count();
    let len = digits().count();
    len >= MIN_HEX_DIGITS
        && digits().all(u8::is_ascii_hexdigit)
        && changes >= len / 4
        // No byte of ASCII text starts with a letter when it is written in hex.
        && digits().step_by(2).any(u8::is_ascii_alphabetic)
}

/// Random letters are half capitals and a quarter vowels. Words have fewer and more.
fn is_random_base64(text: &[u8]) -> bool {
    let count = |belongs: fn(&u8) -> bool| text.iter().filter(|byte| belongs(byte)).count();
    let (letters, capitals) = (count(u8::is_ascii_alphabetic), count(u8::is_ascii_uppercase));
    let vowels = count(|byte| b"aeiouy".contains(&byte.to_ascii_lowercase()));
    let case_changes = text.windows(2).filter(|pair| (pair[0] ^ pair[1]) & 0x60 != 0).count();
    text.iter().all(|byte| byte.is_ascii_alphanumeric() || b"-_+/=".contains(byte))
        && 3 * letters >= 2 * text.len()
        && (letters..=3 * letters).contains(&(4 * capitals))
        && 3 * vowels <= letters
        && 5 * case_changes >= 2 * text.len()
}
