//! JSON Web Tokens, whose first two parts are text in base64.

use std::ops::Range;

use memchr::memchr_iter;

use crate::pack::BASE64_URL;

/// How `{"` starts in base64.
const START: &[u8] = b"eyJ";

/// The places of the header, the payload and the signature.
#[inline]
pub(crate) fn split(text: &[u8]) -> Option<[Range<usize>; 3]> {
    if !text.starts_with(START) {
        return None;
    }
    let mut dots = memchr_iter(b'.', text);
    let (first, second) = (dots.next()?, dots.next()?);
    // A chain of tokens would be decoded once for each link.
    let is_chain = text[second + 1..].starts_with(START);
    (!is_chain).then_some([0..first, first + 1..second, second + 1..text.len()])
}

/// If `text` starts with a JWT, the length of its header and the dot after it.
#[inline]
pub(crate) fn header_len(text: &[u8]) -> Option<usize> {
    let dot = START.len() + BASE64_URL.leading_members(text.strip_prefix(START)?);
    text[dot..].strip_prefix(b".")?.starts_with(START).then_some(dot + 1)
}

/// How much of the start of a payload, whose base64 is `digits`, to take so that no claim is cut.
pub(crate) fn whole_claims_len(digits: &[u8]) -> usize {
    let mut json = vec![0; BASE64_URL.packed_len(digits.len())];
    let whole_bytes = BASE64_URL.pack(digits, &mut json).map_or(0, |_| digits.len() * 3 / 4);
    // Rounding up to four digits adds at most these two bytes.
    let end = json[..whole_bytes].windows(2).rposition(|pair| pair == b"\",");
    end.map_or(0, |end| end.div_ceil(3) * 4)
}
