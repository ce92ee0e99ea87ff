//! The one table of tags: the first byte of every value. `docs/format.md` says what follows each.
//!
//! Tags that can be a whole value lie below 0x80, where a map stores them without a length.

use crate::error::Result;
use crate::varint;
use crate::wire::{Cursor, little_endian};

pub(crate) const SMALL: u8 = 0x00;
pub(crate) const SMALL_LAST: u8 = 0x17;
pub(crate) const WORD: u8 = 0x18;
pub(crate) const WORD_LAST: u8 = 0x2f;
pub(crate) const SHAPE: u8 = 0x30;
pub(crate) const SHAPE_LAST: u8 = 0x48;
pub(crate) const LIST: u8 = 0x49;
pub(crate) const LIST_LAST: u8 = 0x51;
pub(crate) const OBJECT: u8 = 0x52;
pub(crate) const OBJECT_LAST: u8 = 0x5a;
pub(crate) const MAP: u8 = 0x5b;
pub(crate) const NULL: u8 = 0x5c;
pub(crate) const FALSE: u8 = 0x5d;
pub(crate) const TRUE: u8 = 0x5e;
pub(crate) const SOME: u8 = 0x5f;
pub(crate) const RAW: u8 = 0x60;
pub(crate) const RAW_LAST: u8 = 0x7f;
/// The low four bits are the start of the bit stream.
pub(crate) const PHRASES: u8 = 0x80;
pub(crate) const PHRASES_LAST: u8 = 0x8f;
pub(crate) const FAR_WORD: u8 = 0x90;
pub(crate) const FAR_WORD_LAST: u8 = 0x9f;
pub(crate) const FARTHEST_WORD: u8 = 0xa0;
pub(crate) const LONG_RAW: u8 = 0xa1;
pub(crate) const LONG_RAW_LAST: u8 = 0xa3;
pub(crate) const BYTES: u8 = 0xa4;
pub(crate) const BYTES_LAST: u8 = 0xa6;
pub(crate) const BYTE_LIST: u8 = 0xa7;
pub(crate) const UNSIGNED: u8 = 0xa8;
pub(crate) const UNSIGNED_LAST: u8 = 0xaf;
pub(crate) const NEGATIVE: u8 = 0xb0;
pub(crate) const NEGATIVE_LAST: u8 = 0xb7;
pub(crate) const NEAR: u8 = 0xb8;
pub(crate) const F32: u8 = 0xb9;
pub(crate) const F64: u8 = 0xba;
pub(crate) const REPEAT: u8 = 0xbb;
pub(crate) const DECIMAL: u8 = 0xbc;
pub(crate) const DECIMAL_LAST: u8 = 0xbf;
pub(crate) const DECIMAL_TEXT: u8 = 0xc0;
pub(crate) const DECIMAL_TEXT_LAST: u8 = 0xc3;
pub(crate) const UUID_LOWER: u8 = 0xc4;
pub(crate) const UUID_UPPER: u8 = 0xc5;
pub(crate) const IPV4: u8 = 0xc6;
pub(crate) const IPV6: u8 = 0xc7;
pub(crate) const TIME: u8 = 0xc8;
pub(crate) const TIME_MILLIS: u8 = 0xc9;
pub(crate) const TIME_DELTA: u8 = 0xca;
pub(crate) const JWT: u8 = 0xcb;
pub(crate) const JSON: u8 = 0xcc;
pub(crate) const JSON_LAST: u8 = 0xd1;
pub(crate) const BASE64: u8 = 0xd2;
pub(crate) const BASE64_LAST: u8 = 0xd5;
pub(crate) const PACKED: u8 = 0xd6;
pub(crate) const PACKED_LAST: u8 = 0xdd;
pub(crate) const TOKEN: u8 = 0xde;
pub(crate) const TOKEN_LAST: u8 = 0xed;
pub(crate) const TEXT_LIST: u8 = 0xee;
pub(crate) const SAME_KEYS: u8 = 0xef;
pub(crate) const SAME_KEYS_LAST: u8 = 0xf4;
// 0xf5 to 0xfe are in reserve. 0xff names a trained dictionary before a bare value.

/// Words with a one-byte form, and with at most a two-byte form.
pub(crate) const NEAR_WORDS: usize = (WORD_LAST - WORD) as usize + 1;
pub(crate) const FAR_WORDS: usize = NEAR_WORDS + ((FAR_WORD_LAST - FAR_WORD) as usize + 1) * 256;

/// The bytes after each of the eight `UNSIGNED` and `NEGATIVE` tags.
pub(crate) const INTEGER_WIDTHS: [usize; 8] = [1, 2, 3, 4, 5, 6, 8, 16];

/// An unsigned integer of at least this becomes the base of the next `NEAR`.
pub(crate) const NEAR_FLOOR: u64 = 1 << 30;

/// Writes `number` with a range of tags: in the tag itself, or after the last tag as a varint.
#[inline]
pub(crate) fn write_counted(first: u8, last: u8, number: usize, out: &mut Vec<u8>) {
    match number.checked_sub(usize::from(last - first)) {
        None => out.push(first + number as u8),
        Some(excess) => write_with_varint(last, excess as u64, out),
    }
}

#[inline]
pub(crate) fn read_counted(first: u8, last: u8, tag: u8, input: &mut Cursor<'_>) -> Result<usize> {
    let excess = if tag == last { varint::read_usize(input)? } else { 0 };
    Ok(excess.saturating_add(usize::from(tag - first)))
}

#[inline]
pub(crate) fn write_with_varint(tag: u8, number: u64, out: &mut Vec<u8>) {
    out.push(tag);
    varint::write(number, |byte| out.push(byte));
}

/// Which of three tags holds `len`, and in how many bytes. These are MessagePack's sizes, so that
/// what fits no form never costs more than it does there.
#[inline]
pub(crate) fn length_width(len: usize) -> (u8, usize) {
    match len {
        0..=0xff => (0, 1),
        0x100..=0xffff => (1, 2),
        _ => (2, 4),
    }
}

pub(crate) fn write_sized(first: u8, bytes: &[u8], out: &mut Vec<u8>) {
    let (step, width) = length_width(bytes.len());
    out.push(first + step);
    out.extend_from_slice(&(bytes.len() as u32).to_le_bytes()[..width]);
    out.extend_from_slice(bytes);
}

pub(crate) fn read_sized<'a>(step: u8, input: &mut Cursor<'a>) -> Result<&'a [u8]> {
    let len = little_endian(input.take(1 << step)?) as usize;
    if length_width(len).0 != step {
        return Err(input.malformed("a length is padded"));
    }
    input.take(len)
}
