//! Reads serde_json's private structs, and any value as a `RawValue`.

use std::fmt::Write;

use serde::de::value::MapDeserializer;
use serde::de::{self, Deserializer, IgnoredAny, Visitor};

use super::item::Item;
use super::json::{print, print_string};
use super::reader::Reader;
use crate::error::{Error, Result, wrong_type};
use crate::value::json::{COMPACT, Private};

impl Private {
    /// The kind of `item` and the text inside, if it is such a struct. It is consumed only then.
    #[inline]
    pub(super) fn take<'a>(
        item: Item<'a>,
        reader: &mut Reader<'a>,
    ) -> Result<Option<(Self, String)>> {
        let Item::Map(mut map) = item else { return Ok(None) };
        let Some(private) = reader.key_of_only_string(&map).and_then(Self::named) else {
            return Ok(None);
        };
        reader.next_key(&mut map)?;
        match reader.next_value(&map)? {
            Item::String(text) => Ok(Some((private, reader.text(text).to_owned()))),
            other => Err(no_json_form(other)),
        }
    }

    /// Gives the JSON in such a struct to a visitor that takes any value. serde_json parses it,
    /// and so uses its private form only in a build whose types know that form.
    #[cold]
    pub(super) fn visit<'de, V: Visitor<'de>>(self, text: String, visitor: V) -> Result<V::Value> {
        if serde_json::from_str::<IgnoredAny>(&text).is_err() {
            return visitor.visit_map(MapDeserializer::new([(self.name(), text)].into_iter()));
        }
        let mut parser = serde_json::Deserializer::from_reader(text.as_bytes());
        parser.deserialize_any(visitor).map_err(<Error as de::Error>::custom)
    }

    /// Any value as the text of a `RawValue`.
    pub(super) fn raw_value<'a>(item: Item<'a>, reader: &mut Reader<'a>) -> Result<String> {
        if let Some((_, text)) = Self::take(item, reader)? {
            return Ok(text);
        }
        let mut text = String::new();
        print(item, reader, COMPACT, print_other, &mut text)?;
        Ok(text)
    }
}

/// Prints what JSON has no exact form for, as serde_json would.
fn print_other<'a>(item: Item<'a>, reader: &mut Reader<'a>, out: &mut String) -> Result<()> {
    let printed = match item {
        Item::Wide { .. } => out.write_str(&reader.key_text(item).unwrap_or_default()),
        Item::Decimal(decimal) => write!(out, "{:?}", decimal.to_float()),
        Item::F32(value) if value.is_finite() => write!(out, "{value:?}"),
        Item::F64(value) if value.is_finite() => write!(out, "{value:?}"),
        Item::Bytes(bytes) => out.write_str(&format!("{bytes:?}").replace(' ', "")),
        Item::Some => {
            reader.skip(item)?;
            out.write_str("null")
        }
        Item::Map(mut map) => {
            reader.budget.enter()?;
            let mut separator = '{';
            while let Some(key) = reader.next_key(&mut map)? {
                out.push(std::mem::replace(&mut separator, ','));
                let key = reader.key_text(key).ok_or_else(|| no_json_form(key))?;
                print_string(&key, COMPACT, &reader.budget, out)?;
                out.push(':');
                print(reader.next_value(&map)?, reader, COMPACT, print_other, out)?;
            }
            reader.budget.leave();
            out.write_char('}')
        }
        _ => return Err(no_json_form(item)),
    };
    printed.expect("a String takes any text");
    Ok(())
}

fn no_json_form(item: Item<'_>) -> Error {
    wrong_type("a value that JSON can hold", item.kind())
}
