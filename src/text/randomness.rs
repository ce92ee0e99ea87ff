//! Tells a random token from a code, a number, a word or a passphrase.
//!
//! The test uses no dictionary, so training cannot weaken it. It turns away about one random token
//! in ten, which costs only a repeat.

use super::{base64, jwt, token};
use crate::pack::uuid;

/// 96 bits in hex, and 128 bits in base64.
const MIN_HEX_DIGITS: usize = 24;
const MIN_MIXED_CHARACTERS: usize = 22;

/// Whether `text` is one token, UUID or signed JWT that nobody could find by trying.
pub(crate) fn is_unguessable(text: &[u8]) -> bool {
    if let Ok(uuid) = text.try_into()
        && token::parse_uuid(text).is_some()
    {
        return is_random_uuid(uuid);
    }
    let token = jwt::split(text).map_or(text, |[.., signature]| &text[signature]);
    token.len() >= MIN_MIXED_CHARACTERS
        // The base64 of text only looks random.
        && (is_random_hex(token) || is_random_base64(token) && !base64::may_hold_text(token))
}

/// Whether a UUID looks random, and is of no version that is made from a clock or a name.
pub(crate) fn is_random_uuid(text: &[u8; uuid::CHARACTERS]) -> bool {
    let is_derived = matches!(text[14], b'1'..=b'3' | b'5' | b'6')
        && matches!(text[19].to_ascii_lowercase(), b'8' | b'9' | b'a' | b'b');
    !is_derived && mixes_letters_and_digits(text)
}

fn is_random_hex(text: &[u8]) -> bool {
    text.len() >= MIN_HEX_DIGITS
        && text.iter().all(u8::is_ascii_hexdigit)
        && mixes_letters_and_digits(text)
        // No byte of ASCII text starts with a letter when it is written in hex.
        && text.iter().step_by(2).any(u8::is_ascii_alphabetic)
}

/// Random hex changes between the two at nearly every other digit. A counter seldom does.
#[inline(always)]
fn mixes_letters_and_digits(hex: &[u8]) -> bool {
    const LETTER_BIT: u32 = 6;
    let changes = hex.iter().zip(&hex[1..]).map(|(a, b)| u32::from((a ^ b) >> LETTER_BIT & 1));
    changes.sum::<u32>() as usize >= hex.len() / 4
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
