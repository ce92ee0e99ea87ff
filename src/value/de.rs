//! The serde `Deserializer`.

use serde::de::value::{MapDeserializer, StrDeserializer};
use serde::de::{self, DeserializeSeed, Visitor};
use serde::forward_to_deserialize_any;

use super::json::Private;
use super::reader::{Item, List, Map, Reader};
use super::serde_errors::wrong_type;
use crate::error::{Error, ErrorKind, Result};

impl<'a> Reader<'a> {
    /// Runs `read` one level deeper.
    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.budget.enter()?;
        let value = read(self);
        self.budget.leave();
        value
    }

    /// Advances for `read`, and gives its errors that item's position.
    #[inline(always)]
    fn with_item<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.advance().map_err(|error| error.at_byte(self.item_start))?;
        let start = self.item_start;
        let mut result = read(self);
        if let Err(error) = &mut result {
            error.place_at_byte(start);
        }
        result
    }

    #[inline]
    fn visit<'de, V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value> {
        match self.item {
            Item::Null => visitor.visit_unit(),
            Item::Bool(value) => visitor.visit_bool(value),
            Item::Some => self.nested(|reader| visitor.visit_some(reader)),
            Item::Unsigned(value) => visitor.visit_u64(value),
            Item::Negative(value) => match i64::try_from(value) {
                Ok(value) => visitor.visit_i64(!value),
                Err(_) => visitor.visit_i128(!i128::from(value)),
            },
            Item::Wide { magnitude, negative: false } => {
                visitor.visit_u128(u128::from_le_bytes(*magnitude))
            }
            Item::Wide { magnitude, negative: true } => {
                visitor.visit_i128(!i128::from_le_bytes(*magnitude))
            }
            Item::F32(value) => visitor.visit_f32(value),
            Item::F64(value) => visitor.visit_f64(value),
            Item::Decimal(decimal) => visitor.visit_f64(decimal.to_float()),
            Item::String(text) => visitor.visit_str(self.text(text)),
            Item::Bytes(bytes) => visitor.visit_bytes(bytes),
            Item::List(list) => self.nested(|reader| {
                let mut elements = Elements { reader, list };
                let value = visitor.visit_seq(&mut elements)?;
                all_read(elements.list.len(), "a longer list").map(|()| value)
            }),
            Item::Map(map) => self.nested(|reader| {
                let mut entries = Entries { reader, map, awaits_value: false };
                let value = visitor.visit_map(&mut entries)?;
                all_read(entries.map.len() + usize::from(entries.awaits_value), "a longer map")
                    .map(|()| value)
            }),
        }
    }
}

#[inline]
fn all_read(left: usize, found: &'static str) -> Result<()> {
    match left {
        0 => Ok(()),
        _ => Err(wrong_type("fewer elements", found)),
    }
}

impl<'de> de::Deserializer<'de> for &mut Reader<'_> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.with_item(|reader| reader.visit(visitor))
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 char str string unit unit_struct map struct identifier
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.with_item(|reader| match Private::take(reader.item, reader)? {
            Some(text) => {
                visitor.visit_f64(text.trim().parse().map_err(<Error as de::Error>::custom)?)
            }
            None => reader.visit(visitor),
        })
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.with_item(|reader| match reader.item {
            Item::List(list) if let Some(bytes) = reader.list_bytes(list) => {
                visitor.visit_bytes(bytes)
            }
            _ => reader.visit(visitor),
        })
    }

    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_bytes(visitor)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.with_item(|reader| {
            if let Item::Bytes(bytes) = reader.item {
                reader.item = Item::List(List::Bytes(bytes));
            }
            reader.visit(visitor)
        })
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_tuple_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: usize,
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_seq(visitor)
    }

    #[inline]
    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.with_item(|reader| {
            match reader.item {
                Item::Null => return visitor.visit_none(),
                Item::Some => {}
                _ => reader.pending = true,
            }
            reader.nested(|reader| visitor.visit_some(reader))
        })
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value> {
        if name == Private::RawValue.name() {
            let text = self.with_item(|reader| Private::raw_value(reader.item, reader))?;
            return visitor.visit_map(MapDeserializer::new([(name, text)].into_iter()));
        }
        self.nested(|reader| visitor.visit_newtype_struct(reader))
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.with_item(|reader| match reader.item {
            Item::String(name) => visitor.visit_enum(StrDeserializer::new(reader.text(name))),
            Item::Map(map) if map.len() == 1 => reader.nested(|reader| {
                visitor.visit_enum(&mut Entries { reader, map, awaits_value: false })
            }),
            _ => Err(wrong_type(&visitor as &dyn de::Expected, reader.item.kind())),
        })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.with_item(|reader| reader.skip(reader.item))?;
        visitor.visit_unit()
    }
}

struct Elements<'r, 'a> {
    reader: &'r mut Reader<'a>,
    list: List<'a>,
}

impl<'de> de::SeqAccess<'de> for Elements<'_, '_> {
    type Error = Error;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        if !self.reader.next_element(&mut self.list) {
            return Ok(None);
        }
        seed.deserialize(&mut *self.reader).map(Some)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.list.len())
    }
}

struct Entries<'r, 'a> {
    reader: &'r mut Reader<'a>,
    map: Map,
    awaits_value: bool,
}

impl<'a> Entries<'_, 'a> {
    #[inline]
    fn value(&mut self) -> Result<&mut Reader<'a>> {
        if !std::mem::take(&mut self.awaits_value) {
            return Err(ErrorKind::InvalidArgument("a map's keys and values must alternate").into());
        }
        self.reader.step_to_value(&self.map)?;
        Ok(self.reader)
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_, '_> {
    type Error = Error;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        if self.awaits_value {
            self.next_value::<de::IgnoredAny>()?;
        }
        if !self.reader.advance_to_key(&mut self.map)? {
            return Ok(None);
        }
        self.awaits_value = true;
        seed.deserialize(Key { reader: self.reader }).map(Some)
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value> {
        seed.deserialize(self.value()?)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.map.len())
    }
}

impl<'de> de::EnumAccess<'de> for &mut Entries<'_, '_> {
    type Error = Error;
    type Variant = Self;

    fn variant_seed<V: DeserializeSeed<'de>>(self, seed: V) -> Result<(V::Value, Self)> {
        let name = de::MapAccess::next_key_seed(self, seed)?;
        Ok((name.ok_or_else(|| self.reader.input.truncated())?, self))
    }
}

impl<'de> de::VariantAccess<'de> for &mut Entries<'_, '_> {
    type Error = Error;

    fn unit_variant(self) -> Result<()> {
        de::Deserialize::deserialize(self.value()?)
    }

    fn newtype_variant_seed<T: DeserializeSeed<'de>>(self, seed: T) -> Result<T::Value> {
        seed.deserialize(self.value()?)
    }

    fn tuple_variant<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value> {
        de::Deserializer::deserialize_seq(self.value()?, visitor)
    }

    fn struct_variant<V: Visitor<'de>>(
        self,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        de::Deserializer::deserialize_any(self.value()?, visitor)
    }
}

/// A map's key. As in JSON, integer and boolean keys read as strings and back, so a map may pass
/// through `serde_json::Value` on either side.
struct Key<'r, 'a> {
    reader: &'r mut Reader<'a>,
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

macro_rules! plain_keys {
    ($($method:ident($($argument:ident: $type:ty),*)),*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value> {
            self.into_reader().$method($($argument,)* visitor)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Key<'_, '_> {
    type Error = Error;

    #[inline]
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

    plain_keys! {
        deserialize_bytes(), deserialize_byte_buf(), deserialize_option(), deserialize_seq(),
        deserialize_ignored_any(), deserialize_tuple(len: usize),
        deserialize_tuple_struct(name: &'static str, len: usize),
        deserialize_enum(name: &'static str, variants: &'static [&'static str])
    }

    forward_to_deserialize_any!(f32 f64 char unit unit_struct map struct identifier);
}
