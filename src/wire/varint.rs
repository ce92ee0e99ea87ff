//! Unsigned LEB128: seven bits a byte, lowest first, with exactly one encoding for each number.

use crate::error::Result;
use crate::wire::Cursor;

/// The most bytes that a `u64` takes.
pub(crate) const MAX_LEN: usize = 10;

/// The bytes that `value` takes.
#[inline]
pub(crate) fn len(value: u64) -> usize {
    (value | 1).ilog2() as usize / 7 + 1
}

/// Hands each byte of `value` to `push`.
#[inline]
pub(crate) fn write(mut value: u64, mut push: impl FnMut(u8)) {
    while value >= 0x80 {
        push(value as u8 | 0x80);
        value >>= 7;
    }
    push(value as u8);
}

#[inline]
pub(crate) fn read(input: &mut Cursor<'_>) -> Result<u64> {
    let mut value = 0;
    for index in 0..MAX_LEN {
        let byte = input.byte()?;
        if index == MAX_LEN - 1 && byte > 1 {
            break;
        }
        value |= u64::from(byte & 0x7f) << (7 * index);
        if byte < 0x80 {
            if byte == 0 && index > 0 {
                return Err(input.malformed("a varint is padded"));
            }
            return Ok(value);
        }
    }
    Err(input.malformed("a varint is over 64 bits"))
}

/// Reads a length or an index. One that `usize` cannot hold saturates, so that the caller's own
/// bound refuses it alike on every target.
#[inline]
pub(crate) fn read_usize(input: &mut Cursor<'_>) -> Result<usize> {
    Ok(usize::try_from(read(input)?).unwrap_or(usize::MAX))
}

/// Maps 0, -1, 1, -2, ... to 0, 1, 2, 3, ...
#[inline]
pub(crate) fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

#[inline]
pub(crate) fn unzigzag(value: u64) -> i64 {
    (value >> 1) as i64 ^ -((value & 1) as i64)
}
