//! The elements of a list that is stored as bytes.

use serde::de::{self, DeserializeSeed, Visitor};
use serde::forward_to_deserialize_any;

use super::item::Item;
use super::reader::Reader;
use crate::error::{Error, Result};

pub(super) struct ByteElements<'r, 'a, 'b> {
    pub(super) reader: &'r mut Reader<'a>,
    pub(super) bytes: &'b [u8],
}

impl<'de> de::SeqAccess<'de> for ByteElements<'_, '_, '_> {
    type Error = Error;

    #[inline(always)]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some(&value) = self.bytes.split_off_first() else { return Ok(None) };
        seed.deserialize(Byte { reader: self.reader, value }).map(Some)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.bytes.len())
    }
}

/// Gives a number straight to its visitor, and leaves to the reader whatever may nest.
struct Byte<'r, 'a> {
    reader: &'r mut Reader<'a>,
    value: u8,
}

impl<'r, 'a> Byte<'r, 'a> {
    fn into_reader(self) -> &'r mut Reader<'a> {
        self.reader.supply(Item::Unsigned(self.value.into()));
        self.reader
    }
}

impl<'de> de::Deserializer<'de> for Byte<'_, '_> {
    type Error = Error;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        visitor.visit_u64(self.value.into())
    }

    forward_to_reader! {
        deserialize_option(), deserialize_ignored_any(),
        deserialize_newtype_struct(name: &'static str),
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct seq tuple tuple_struct map struct identifier
    }
}
