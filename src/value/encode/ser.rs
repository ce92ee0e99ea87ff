//! The serde `Serializer`. It records on a tape, in the same shapes as JSON's: a struct is a map,
//! a unit variant is its name, and any other variant is a map of one entry.

use std::fmt::{self, Display, Write};

use serde::ser::{self, Serialize};

use super::recorder::{OpenList, OpenMap, Recorder};
use super::tape::Node;
use crate::error::{Error, ErrorKind, Result};
use crate::scan::Span;
use crate::value::json;

pub(super) struct List<'r, 'a> {
    recorder: &'r mut Recorder<'a>,
    list: OpenList,
    variant: Option<OpenMap>,
}

pub(super) struct Map<'r, 'a> {
    recorder: &'r mut Recorder<'a>,
    map: OpenMap,
    variant: Option<OpenMap>,
    awaits_value: bool,
    /// Set for the structs in which serde_json passes its own types.
    private: Option<json::Private>,
}

impl<'a> Recorder<'a> {
    /// Options and newtypes leave no trace, but a reader recurses through them.
    #[inline]
    fn nested<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.budget.enter()?;
        value.serialize(&mut *self)?;
        self.budget.leave();
        Ok(())
    }

    /// A failed part leaves half a value on the tape, so the whole fails even if the caller goes on.
    #[inline(always)]
    fn noting_failure(&mut self, outcome: Result<()>) -> Result<()> {
        outcome.inspect_err(|error| self.fail(error))
    }

    #[cold]
    fn fail(&mut self, error: &Error) {
        self.failure = Some(error.clone());
    }

    fn open_variant(&mut self, name: &str) -> Result<OpenMap> {
        let map = self.open_map()?;
        self.named_key(name)?;
        Ok(map)
    }

    #[inline]
    fn list(&mut self, variant: Option<OpenMap>) -> Result<List<'_, 'a>> {
        Ok(List { list: self.open_list()?, recorder: self, variant })
    }

    #[inline]
    fn map(
        &mut self,
        variant: Option<OpenMap>,
        private: Option<json::Private>,
    ) -> Result<Map<'_, 'a>> {
        Ok(Map { map: self.open_map()?, recorder: self, variant, awaits_value: false, private })
    }
}

/// Lets `Display` write straight to the tape.
struct TextWriter<'t>(&'t mut Vec<u8>);

impl Write for TextWriter<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.0.extend_from_slice(text.as_bytes());
        Ok(())
    }
}

macro_rules! integers {
    ($($method:ident: $type:ty),*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<()> {
            self.signed(value.into())
        }
    )*};
}

impl<'r, 'a> ser::Serializer for &'r mut Recorder<'a> {
    type Ok = ();
    type Error = Error;
    type SerializeSeq = List<'r, 'a>;
    type SerializeTuple = List<'r, 'a>;
    type SerializeTupleStruct = List<'r, 'a>;
    type SerializeTupleVariant = List<'r, 'a>;
    type SerializeMap = Map<'r, 'a>;
    type SerializeStruct = Map<'r, 'a>;
    type SerializeStructVariant = Map<'r, 'a>;

    integers! {
        serialize_u8: u8, serialize_u16: u16, serialize_u32: u32, serialize_u64: u64,
        serialize_i8: i8, serialize_i16: i16, serialize_i32: i32, serialize_i64: i64,
        serialize_i128: i128
    }

    fn serialize_u128(self, value: u128) -> Result<()> {
        self.integer(value, false)
    }

    #[inline]
    fn serialize_bool(self, value: bool) -> Result<()> {
        self.push(Node::Bool(value))
    }

    #[inline]
    fn serialize_f32(self, value: f32) -> Result<()> {
        self.push(Node::F32(value))
    }

    #[inline]
    fn serialize_f64(self, value: f64) -> Result<()> {
        self.push(Node::F64(value))
    }

    fn serialize_char(self, value: char) -> Result<()> {
        self.string(value.encode_utf8(&mut [0; 4]))
    }

    #[inline(always)]
    fn serialize_str(self, value: &str) -> Result<()> {
        self.string(value)
    }

    fn collect_str<T: Display + ?Sized>(self, value: &T) -> Result<()> {
        let start = self.tape.text.len();
        write!(TextWriter(&mut self.tape.text), "{value}")
            .map_err(<Error as ser::Error>::custom)?;
        self.string_at(Span::new(start, self.tape.text.len()))
    }

    fn serialize_bytes(self, value: &[u8]) -> Result<()> {
        self.bytes(value)
    }

    #[inline]
    fn serialize_none(self) -> Result<()> {
        self.push(Node::Null)
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<()> {
        let at = self.tape.nodes.len();
        self.nested(value)?;
        if matches!(self.tape.nodes.get(at), Some(Node::Null | Node::Some)) {
            self.tape.nodes.insert(at, Node::Some);
        }
        Ok(())
    }

    #[inline]
    fn serialize_unit(self) -> Result<()> {
        self.push(Node::Null)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<()> {
        self.push(Node::Null)
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<()> {
        self.string(variant)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        value: &T,
    ) -> Result<()> {
        self.nested(value)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<()> {
        let map = self.open_variant(variant)?;
        value.serialize(&mut *self)?;
        self.close_map(map);
        Ok(())
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<List<'r, 'a>> {
        self.list(None)
    }

    #[inline]
    fn serialize_tuple(self, _: usize) -> Result<List<'r, 'a>> {
        self.list(None)
    }

    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<List<'r, 'a>> {
        self.list(None)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<List<'r, 'a>> {
        let variant = self.open_variant(variant)?;
        self.list(Some(variant))
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Map<'r, 'a>> {
        self.map(None, None)
    }

    #[inline]
    fn serialize_struct(self, name: &'static str, _: usize) -> Result<Map<'r, 'a>> {
        self.map(None, json::Private::named(name))
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Map<'r, 'a>> {
        let variant = self.open_variant(variant)?;
        self.map(Some(variant), None)
    }
}

macro_rules! lists {
    ($($trait:ident::$method:ident),*) => {$(
        impl ser::$trait for List<'_, '_> {
            type Ok = ();
            type Error = Error;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
                let outcome = self.recorder.element(&mut self.list, |it| value.serialize(it));
                self.recorder.noting_failure(outcome)
            }

            #[inline]
            fn end(self) -> Result<()> {
                self.recorder.close_list(self.list)?;
                if let Some(variant) = self.variant {
                    self.recorder.close_map(variant);
                }
                Ok(())
            }
        }
    )*};
}

lists! {
    SerializeSeq::serialize_element, SerializeTuple::serialize_element,
    SerializeTupleStruct::serialize_field, SerializeTupleVariant::serialize_field
}

impl Map<'_, '_> {
    /// Keeps the tape sound when a `Serialize` impl gives keys and values out of turn.
    #[inline]
    fn check_alternation(&mut self, is_value: bool) -> Result<()> {
        if std::mem::replace(&mut self.awaits_value, !is_value) == is_value {
            return Ok(());
        }
        Err(ErrorKind::InvalidArgument("a map's keys and values must alternate").into())
    }
}

impl ser::SerializeMap for Map<'_, '_> {
    type Ok = ();
    type Error = Error;

    #[inline(always)]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<()> {
        self.check_alternation(false)?;
        let outcome = self.recorder.key(|recorder| key.serialize(recorder));
        self.recorder.noting_failure(outcome)
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<()> {
        self.check_alternation(true)?;
        let outcome = value.serialize(&mut *self.recorder);
        self.recorder.noting_failure(outcome)
    }

    #[inline]
    fn end(mut self) -> Result<()> {
        self.check_alternation(false)?;
        self.recorder.close_map(self.map);
        if let Some(variant) = self.variant {
            self.recorder.close_map(variant);
        }
        if let Some(private) = self.private {
            private.unwrap(self.map.at, self.recorder);
        }
        Ok(())
    }
}

macro_rules! structs {
    ($($trait:ident),*) => {$(
        impl ser::$trait for Map<'_, '_> {
            type Ok = ();
            type Error = Error;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, key: &'static str, value: &T) -> Result<()> {
                let outcome = self.recorder.named_key(key).and_then(|()| value.serialize(&mut *self.recorder));
                self.recorder.noting_failure(outcome)
            }

            #[inline]
            fn end(self) -> Result<()> {
                ser::SerializeMap::end(self)
            }
        }
    )*};
}

structs!(SerializeStruct, SerializeStructVariant);
