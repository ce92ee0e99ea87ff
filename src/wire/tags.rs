//! The one table of tags: the first byte of every value. `docs/format.md` says what follows each.
//!
//! Tags that can be a whole value lie below 0x80, where a map stores them without a length.

use crate::error::Result;
use crate::scan::little_endian;
use crate::wire::{Cursor, varint};

/// Defines [`Form`], and a constant for each form's first and last tag.
macro_rules! forms {
    ($($form:ident: $first:ident = $from:literal $(, $last:ident = $to:literal)?;)*) => {
        $(
            pub(crate) const $first: u8 = $from;
            $(pub(crate) const $last: u8 = $to;)?
        )*

        /// What a tag introduces. A match on this is one jump, where ranges are tried in turn.
        #[derive(Clone, Copy)]
        pub(crate) enum Form {
            $($form,)*
            Reserved,
        }

        static FORMS: [Form; 256] = byte_table!(|tag| match tag {
            $($first $(..=$last)? => Form::$form,)*
            _ => Form::Reserved,
        });
    };
}

// 0xf5 to 0xfe are in reserve. 0xff names a trained dictionary before a bare value.
forms! {
    Small: SMALL = 0x00, SMALL_LAST = 0x17;
    Word: WORD = 0x18, WORD_LAST = 0x2f;
    Shape: SHAPE = 0x30, SHAPE_LAST = 0x48;
    List: LIST = 0x49, LIST_LAST = 0x51;
    Object: OBJECT = 0x52, OBJECT_LAST = 0x5a;
    Map: MAP = 0x5b;
    Null: NULL = 0x5c;
    Bool: FALSE = 0x5d, TRUE = 0x5e;
    Some: SOME = 0x5f;
    Raw: RAW = 0x60, RAW_LAST = 0x7f;
    Phrases: PHRASES = 0x80, PHRASES_LAST = 0x8f;
    FarWord: FAR_WORD = 0x90, FAR_WORD_LAST = 0x9f;
    FarthestWord: FARTHEST_WORD = 0xa0;
    LongRaw: LONG_RAW = 0xa1, LONG_RAW_LAST = 0xa3;
    Bytes: BYTES = 0xa4, BYTES_LAST = 0xa6;
    ByteList: BYTE_LIST = 0xa7;
    Unsigned: UNSIGNED = 0xa8, UNSIGNED_LAST = 0xaf;
    Negative: NEGATIVE = 0xb0, NEGATIVE_LAST = 0xb7;
    Near: NEAR = 0xb8;
    F32: F32 = 0xb9;
    F64: F64 = 0xba;
    Repeat: REPEAT = 0xbb;
    Decimal: DECIMAL = 0xbc, DECIMAL_LAST = 0xbf;
    DecimalText: DECIMAL_TEXT = 0xc0, DECIMAL_TEXT_LAST = 0xc3;
    Uuid: UUID_LOWER = 0xc4, UUID_UPPER = 0xc5;
    Ip: IPV4 = 0xc6, IPV6 = 0xc7;
    Time: TIME = 0xc8;
    TimeMillis: TIME_MILLIS = 0xc9;
    TimeDelta: TIME_DELTA = 0xca;
    Jwt: JWT = 0xcb;
    Json: JSON = 0xcc, JSON_LAST = 0xd1;
    Base64: BASE64 = 0xd2, BASE64_LAST = 0xd5;
    Packed: PACKED = 0xd6, PACKED_LAST = 0xdd;
    Token: TOKEN = 0xde, TOKEN_LAST = 0xed;
    TextList: TEXT_LIST = 0xee;
    SameKeys: SAME_KEYS = 0xef, SAME_KEYS_LAST = 0xf4;
}

impl Form {
    #[inline]
    pub(crate) fn of(tag: u8) -> Self {
        FORMS[usize::from(tag)]
    }

    #[inline]
    pub(crate) fn is_string(self) -> bool {
        use Form::*;
        matches!(
            self,
            Word | FarWord
                | FarthestWord
                | Repeat
                | Raw
                | LongRaw
                | Phrases
                | Packed
                | Token
                | Uuid
        ) || matches!(self, DecimalText | Ip | Time | TimeMillis | TimeDelta | Jwt | Json | Base64)
    }
}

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
