//! The serde `Deserializer`.

use std::any::type_name;

use serde::de::value::{MapDeserializer, StrDeserializer};
use serde::de::{self, DeserializeSeed, Visitor};
use serde::forward_to_deserialize_any;
use smallvec::SmallVec;

use super::bytes::ByteElements;
use super::item::{Item, List, Map};
use super::key::Key;
use super::reader::Reader;
use crate::error::{Category, Error, ErrorKind, Result, wrong_type};
use crate::value::any::AnyValue;
use crate::value::json::Private;
use crate::wire::tags;

impl<'a> Reader<'a> {
    /// Runs `read` one level deeper.
    #[inline]
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.budget.enter().inspect_err(|error| self.note_fault(error))?;
        let value = read(self);
        self.budget.leave();
        value
    }

    /// Advances for `read`, and gives its errors that item's position.
    #[inline(always)]
    fn with_item<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if let Err(error) = self.advance() {
            return Err(self.failed_at(self.item_start, error));
        }
        let start = self.item_start;
        match read(self) {
            Ok(value) => Ok(value),
            Err(error) => Err(self.failed_at(start, error)),
        }
    }

    #[cold]
    fn failed_at(&mut self, start: usize, error: Error) -> Error {
        let error = error.at_byte(start);
        self.note_fault(&error);
        error
    }

    /// After any error but a type's, the place in the input is lost. So the whole read must fail,
    /// even if a `Deserialize` impl goes on.
    #[cold]
    fn note_fault(&mut self, error: &Error) {
        if error.category() != Category::Type && self.fault.is_none() {
            self.fault = Some(error.clone());
        }
    }

    #[inline]
    fn visit<'de, V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value> {
        match self.item {
            Item::Null => visitor.visit_unit(),
            Item::Bool(value) => visitor.visit_bool(value),
            Item::Some => self.nested(|reader| {
                let start = reader.input.position();
                visitor.visit_some(&mut *reader).map_err(|error| {
                    if reader.input.position() == start {
                        reader.abandon(Item::Some, Some(error))
                    } else {
                        error
                    }
                })
            }),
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
            Item::List(list) => self.elements(list, visitor),
            Item::Map(map) => self.entries(map, |entries| visitor.visit_map(entries)),
        }
    }

    #[inline]
    fn elements<'de, V: Visitor<'de>>(&mut self, list: List<'a>, visitor: V) -> Result<V::Value> {
        self.nested(|reader| {
            let copy: SmallVec<[u8; 128]>;
            let bytes = match list {
                List::Values(left) => {
                    let mut elements = Elements { reader, left };
                    let value = visitor.visit_seq(&mut elements);
                    return match elements.left {
                        0 => value,
                        left => Err(reader.abandon(Item::List(List::Values(left)), value.err())),
                    };
                }
                List::Bytes(bytes) => bytes,
                // The elements may not borrow from the reader that they are read through.
                List::Text(_) => {
                    copy = SmallVec::from_slice(reader.list_bytes(list).unwrap_or_default());
                    &copy
                }
            };
            let mut elements = ByteElements { reader, bytes };
            let value = visitor.visit_seq(&mut elements);
            match elements.bytes {
                [] => value,
                _ => Err(reader.abandon(Item::List(list), value.err())),
            }
        })
    }

    /// For a type that did not find the kind of item that it asked for, and may take another.
    #[cold]
    #[inline(never)]
    fn visit_unexpected<'de, V: Visitor<'de>>(&mut self, visitor: V) -> Result<V::Value> {
        self.visit(visitor)
    }

    #[inline]
    fn entries<T>(
        &mut self,
        map: Map,
        read: impl FnOnce(&mut Entries<'_, 'a>) -> Result<T>,
    ) -> Result<T> {
        self.nested(|reader| {
            let mut entries = Entries { reader, map, awaits_value: false };
            let value = read(&mut entries);
            match entries.map.len() + usize::from(entries.awaits_value) {
                0 => value,
                _ => Err(entries.abandon(value.err())),
            }
        })
    }

    #[cold]
    fn skip_value_of(&mut self, map: Map) -> Result<()> {
        self.step_to_value(&map)?;
        self.with_item(|reader| reader.skip(reader.item))
    }

    /// Skips what a visitor left of `item`, and gives the error to report. A type that falls back
    /// on a default after an error thus leaves the next value in its place.
    #[cold]
    fn abandon(&mut self, item: Item<'a>, error: Option<Error>) -> Error {
        let error = error.unwrap_or_else(|| wrong_type("fewer elements", item.kind()));
        match error.category() {
            Category::Type => self.skip_children(item).err().unwrap_or(error),
            _ => error,
        }
    }
}

/// Defines methods that have the `$item` that they expect in line, and all others out of it.
macro_rules! expecting {
    (|$reader:ident, $visitor:ident| $($item:pat => $visit:expr, for $($method:ident)+;)*) => {$($(
        #[inline]
        fn $method<V: Visitor<'de>>(self, $visitor: V) -> Result<V::Value> {
            self.with_item(|$reader| match $reader.item {
                $item => $visit,
                _ => $reader.visit_unexpected($visitor),
            })
        }
    )+)*};
}

impl<'de> de::Deserializer<'de> for &mut Reader<'_> {
    type Error = Error;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.with_item(|reader| {
            // A `Value` keeps serde_json's structs, so that it is written again with the same text.
            if matches!(&reader.item, Item::Map(map) if map.len() == 1)
                && type_name::<V>() != type_name::<AnyValue>()
                && let Some((private, text)) = Private::take(reader.item, reader)?
            {
                return private.visit(text, visitor);
            }
            reader.visit(visitor)
        })
    }

    expecting! {
        |reader, visitor|
        Item::Bool(value) => visitor.visit_bool(value), for deserialize_bool;
        Item::Unsigned(value) => visitor.visit_u64(value), for
            deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128
            deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128;
        Item::String(text) => visitor.visit_str(reader.text(text)), for
            deserialize_char deserialize_str deserialize_string deserialize_identifier;
        Item::Map(map) => reader.entries(map, |entries| visitor.visit_map(entries)), for deserialize_map;
    }

    #[inline]
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value> {
        self.deserialize_map(visitor)
    }

    forward_to_deserialize_any!(unit unit_struct);

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.deserialize_f64(visitor)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.with_item(|reader| match Private::take(reader.item, reader)? {
            Some((_, text)) => {
                visitor.visit_f64(text.trim().parse().map_err(<Error as de::Error>::custom)?)
            }
            None => reader.visit(visitor),
        })
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.with_item(|reader| match reader.item {
            Item::List(list @ (List::Bytes(_) | List::Text(_))) => {
                visitor.visit_bytes(reader.list_bytes(list).unwrap_or_default())
            }
            // A few small numbers are a plain list, in which each is its own tag.
            Item::List(List::Values(len))
                if reader.input.rest().iter().take(len).all(|&tag| tag <= tags::SMALL_LAST) =>
            {
                visitor.visit_bytes(reader.input.take(len)?)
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
            let list = match reader.item {
                Item::List(list) => list,
                Item::Bytes(bytes) => List::Bytes(bytes),
                _ => return reader.visit_unexpected(visitor),
            };
            reader.elements(list, visitor)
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
            Item::Map(map) if map.len() == 1 => {
                reader.entries(map, |entries| visitor.visit_enum(entries))
            }
            item => {
                reader.skip(item).and(Err(wrong_type(&visitor as &dyn de::Expected, item.kind())))
            }
        })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value> {
        self.with_item(|reader| reader.skip(reader.item))?;
        visitor.visit_unit()
    }
}

struct Elements<'r, 'a> {
    reader: &'r mut Reader<'a>,
    left: usize,
}

impl<'de> de::SeqAccess<'de> for Elements<'_, '_> {
    type Error = Error;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>> {
        let Some(left) = self.left.checked_sub(1) else { return Ok(None) };
        self.left = left;
        seed.deserialize(&mut *self.reader).map(Some)
    }

    #[inline]
    fn size_hint(&self) -> Option<usize> {
        Some(self.left)
    }
}

struct Entries<'r, 'a> {
    reader: &'r mut Reader<'a>,
    map: Map,
    awaits_value: bool,
}

impl<'a> Entries<'_, 'a> {
    #[inline(always)]
    fn value(&mut self) -> Result<&mut Reader<'a>> {
        if !std::mem::take(&mut self.awaits_value) {
            return Err(ErrorKind::InvalidArgument("a map's keys and values must alternate").into());
        }
        self.reader.step_to_value(&self.map)?;
        Ok(self.reader)
    }

    #[inline(always)]
    fn skip_awaited_value(&mut self) -> Result<()> {
        if self.awaits_value {
            self.awaits_value = false;
            self.reader.skip_value_of(self.map)?;
        }
        Ok(())
    }

    #[cold]
    fn abandon(mut self, error: Option<Error>) -> Error {
        let is_sound = error.as_ref().is_none_or(|error| error.category() == Category::Type);
        let skipped = if is_sound { self.skip_awaited_value() } else { Ok(()) };
        self.reader.abandon(Item::Map(self.map), skipped.err().or(error))
    }
}

impl<'de> de::MapAccess<'de> for Entries<'_, '_> {
    type Error = Error;

    #[inline(always)]
    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>> {
        self.skip_awaited_value()?;
        if !self.reader.advance_to_key(&mut self.map)? {
            return Ok(None);
        }
        self.awaits_value = true;
        seed.deserialize(Key { reader: self.reader }).map(Some)
    }

    #[inline(always)]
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
        de::Deserializer::deserialize_map(self.value()?, visitor)
    }
}
