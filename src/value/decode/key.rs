//! The `Deserializer` for a map's key.

use serde::de::{self, Visitor};
use serde::forward_to_deserialize_any;

use super::item::Item;
use super::reader::Reader;
use crate::error::{Error, Result};

/// The key in the reader's `item`. As in JSON, integer and boolean keys read as strings and back,
/// so a map may pass through `serde_json::Value` on either side.
pub(super) struct Key<'r, 'a> {
    pub(super) reader: &'r mut Reader<'a>,
}

impl<'r, 'a> Key<'r, 'a> {
    #[inline]
    fn into_reader(self) -> &'r mut Reader<'a> {
        self.reader.pending = true;
        self.reader
    }
}

macro_rules! parsed_keys {
    ($($method:ident => $visit:ident),*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
            if let Item::String(text) = self.reader.item && let Ok(value) = self.reader.text(text).parse() {
                return visitor.$visit(value);
            }
            self.into_reader().$method(visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Key<'_, '_> {
    type Error = Error;

    #[inline(always)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        match self.reader.item {
            Item::String(text) => visitor.visit_str(self.reader.text(text)),
            _ => self.into_reader().deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        if !matches!(self.reader.item, Item::String(_))
            && let Some(text) = self.reader.key_text(self.reader.item)
        {
            return visitor.visit_str(&text);
        }
        self.deserialize_any(visitor)
    }

    #[inline]
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_str(visitor)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        self.reader.nested(|reader| visitor.visit_newtype_struct(Key { reader }))
    }

    parsed_keys! {
        deserialize_bool => visit_bool,
        deserialize_u8 => visit_u8, deserialize_u16 => visit_u16, deserialize_u32 => visit_u32,
        deserialize_u64 => visit_u64, deserialize_u128 => visit_u128,
        deserialize_i8 => visit_i8, deserialize_i16 => visit_i16, deserialize_i32 => visit_i32,
        deserialize_i64 => visit_i64, deserialize_i128 => visit_i128
    }

    forward_to_reader! {
        deserialize_bytes(), deserialize_byte_buf(), deserialize_option(), deserialize_seq(),
        deserialize_ignored_any(), deserialize_tuple(len: usize),
        deserialize_tuple_struct(name: &'static str, len: usize),
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    forward_to_deserialize_any!(f32 f64 char unit unit_struct map struct identifier);
}
