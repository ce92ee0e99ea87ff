//! The length before a value, which lets a reader step over the value without knowing its tags.

use bytes::BufMut;

use crate::error::Result;
use crate::wire::{Cursor, varint};

/// A first byte below this is the whole value. From here on it counts 1 to 127 bytes.
const SHORT: u8 = 0x80;
const LONG: u8 = 0xff;
const LONG_FROM: usize = 128;

/// Reads a frame and returns the value inside it.
#[inline(always)]
pub(crate) fn read<'a>(input: &mut Cursor<'a>) -> Result<&'a [u8]> {
    if input.peek()? < SHORT {
        return input.take(1);
    }
    let len = match input.byte()? {
        LONG => varint::read_usize(input)?.saturating_add(LONG_FROM),
        short => usize::from(short - SHORT) + 1,
    };
    match input.take(len)? {
        [0..SHORT] => Err(input.malformed("a value that frames itself has a length")),
        value => Ok(value),
    }
}

/// The bytes that `value` takes with its frame.
#[inline]
pub(crate) fn encoded_len(value: &[u8]) -> usize {
    match value {
        [0..SHORT] => 1,
        _ if value.len() < LONG_FROM => 1 + value.len(),
        _ => 1 + varint::len((value.len() - LONG_FROM) as u64) + value.len(),
    }
}

/// Writes `value`, which is not empty, with its frame.
#[inline(always)]
pub(crate) fn write(value: &[u8], out: &mut impl BufMut) {
    match value {
        [byte @ 0..SHORT] => return out.put_u8(*byte),
        _ if value.len() < LONG_FROM => out.put_u8(SHORT + (value.len() - 1) as u8),
        _ => {
            out.put_u8(LONG);
            varint::write((value.len() - LONG_FROM) as u64, |byte| out.put_u8(byte));
        }
    }
    out.put_slice(value);
}
