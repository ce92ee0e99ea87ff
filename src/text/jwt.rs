//! JSON Web Tokens, whose first two parts are text in base64.

use std::ops::Range;

use memchr::memchr_iter;

/// How `{"` starts in base64.
pub(crate) const START: &[u8] = b"eyJ";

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
