//! What starts a map, a patch or a bare value: above all, the dictionary that it needs.

use bytes::BufMut;

use crate::dictionary::DictionaryId;
use crate::error::{ErrorKind, Result};
use crate::wire::{Cursor, varint};

const VERSION: u8 = 1;
const VERSION_SHIFT: u8 = 6;
const TRAINED: u8 = 0x20;
/// The count field's mask. As its value, it says that the rest of the count is a varint.
const LONG_COUNT: u8 = 0x1f;
const ID_LEN: usize = 4;
/// Starts a bare value that needs a trained dictionary. No value has this tag.
const VALUE_PREFIX: u8 = 0xff;

/// The start of a map or a patch.
#[derive(Clone, Copy)]
pub(crate) struct Header {
    pub(crate) dictionary: DictionaryId,
    pub(crate) count: usize,
}

impl Header {
    #[inline]
    pub(crate) fn read(input: &mut Cursor<'_>) -> Result<Self> {
        let first = input.byte()?;
        match first >> VERSION_SHIFT {
            VERSION => {}
            0 => return Err(input.malformed("the format version is zero")),
            later => return Err(input.fault(ErrorKind::UnknownVersion(later))),
        }
        let dictionary = match first & TRAINED {
            0 => DictionaryId::BUILT_IN,
            _ => read_trained_id(input)?,
        };
        let count = match first & LONG_COUNT {
            LONG_COUNT => varint::read_usize(input)?.saturating_add(LONG_COUNT.into()),
            short => short.into(),
        };
        Ok(Self { dictionary, count })
    }

    #[inline]
    pub(crate) fn encoded_len(self) -> usize {
        1 + if self.is_trained() { ID_LEN } else { 0 } + self.long_count().map_or(0, varint::len)
    }

    #[inline]
    pub(crate) fn write(self, out: &mut impl BufMut) {
        let trained = if self.is_trained() { TRAINED } else { 0 };
        out.put_u8(VERSION << VERSION_SHIFT | trained | self.count.min(LONG_COUNT.into()) as u8);
        if self.is_trained() {
            out.put_u32(self.dictionary.into());
        }
        if let Some(rest) = self.long_count() {
            varint::write(rest, |byte| out.put_u8(byte));
        }
    }

    #[inline]
    fn is_trained(self) -> bool {
        self.dictionary != DictionaryId::BUILT_IN
    }

    #[inline]
    fn long_count(self) -> Option<u64> {
        (self.count as u64).checked_sub(LONG_COUNT.into())
    }
}

/// What goes before a value that is stored outside a map.
#[inline]
pub(crate) fn value_prefix(dictionary: DictionaryId) -> Option<[u8; 1 + ID_LEN]> {
    let [a, b, c, d] = u32::from(dictionary).to_be_bytes();
    (dictionary != DictionaryId::BUILT_IN).then_some([VALUE_PREFIX, a, b, c, d])
}

/// Splits a bare value into the trained dictionary that it names, if any, and the value proper.
#[inline]
pub(crate) fn split_value_prefix(bytes: &[u8]) -> Result<(Option<DictionaryId>, &[u8])> {
    let mut input = Cursor::new(bytes);
    match input.byte()? {
        VALUE_PREFIX => Ok((Some(read_trained_id(&mut input)?), input.rest())),
        _ => Ok((None, bytes)),
    }
}

fn read_trained_id(input: &mut Cursor<'_>) -> Result<DictionaryId> {
    match DictionaryId::from(u32::from_be_bytes(input.array()?)) {
        DictionaryId::BUILT_IN => Err(input.malformed("a trained dictionary's id is zero")),
        id => Ok(id),
    }
}
