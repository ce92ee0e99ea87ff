//! A UUID's text: 32 hex digits, in groups of 8-4-4-4-12 that hyphens part.

use super::Alphabet;

pub(crate) const CHARACTERS: usize = 36;
pub(crate) const BYTES: usize = 16;

/// The ranges of the text that hold digits.
const GROUPS: [(usize, usize); 5] = [(0, 8), (9, 13), (14, 18), (19, 23), (24, 36)];

/// The error is the position of a character that does not fit.
#[inline]
pub(crate) fn pack(hex: &Alphabet, text: &[u8; CHARACTERS], out: &mut [u8]) -> Result<(), usize> {
    let mut digits = [0; 2 * BYTES];
    for (hyphens, (start, end)) in GROUPS.into_iter().enumerate() {
        if text.get(end).is_some_and(|&after| after != b'-') {
            return Err(end);
        }
        digits[start - hyphens..end - hyphens].copy_from_slice(&text[start..end]);
    }
    hex.pack_exact(&digits, &mut out[..BYTES])
        .map_err(|digit| GROUPS.iter().fold(digit, |at, &(_, end)| at + usize::from(at >= end)))
}

#[inline]
pub(crate) fn unpack<'o>(
    hex: &Alphabet,
    packed: &[u8],
    out: &'o mut [u8; CHARACTERS],
) -> Option<&'o str> {
    let mut digits = [0; 2 * BYTES];
    hex.unpack(packed, &mut digits)?;
    out.fill(b'-');
    for (hyphens, (start, end)) in GROUPS.into_iter().enumerate() {
        out[start..end].copy_from_slice(&digits[start - hyphens..end - hyphens]);
    }
    // SAFETY: every byte is a hyphen or comes from the ASCII text just unpacked.
    Some(unsafe { str::from_utf8_unchecked(out) })
}
