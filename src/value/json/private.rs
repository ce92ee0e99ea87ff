//! serde_json's `RawValue`, and its `Number` under `arbitrary_precision`.
//!
//! Both serialize as a struct of one specially named field that holds JSON text. Stored like
//! that, no other type could read them. So each is stored as the plain value that it spells, and
//! keeps the struct only where that value would not give back the same text.

use std::fmt::Write;

use serde::de::value::MapDeserializer;
use serde::de::{self, Deserializer, IgnoredAny, Visitor};

use super::{COMPACT, parse, print, print_string};
use crate::budget::ELEMENT;
use crate::error::Result;
use crate::value::item::Item;
use crate::value::reader::Reader;
use crate::value::serde_errors::wrong_type;
use crate::value::tape::{Node, Recorder};

#[derive(Clone, Copy, PartialEq)]
pub(in crate::value) enum Private {
    Number,
    RawValue,
}

impl Private {
    #[inline]
    pub(in crate::value) fn name(self) -> &'static str {
        match self {
            Self::Number => "$serde_json::private::Number",
            Self::RawValue => "$serde_json::private::RawValue",
        }
    }

    #[inline]
    pub(in crate::value) fn named(name: &str) -> Option<Self> {
        [Self::Number, Self::RawValue].into_iter().find(|private| private.name() == name)
    }

    /// Replaces the struct at the end of the tape with the value that it spells, if it can.
    pub(in crate::value) fn unwrap(self, recorder: &mut Recorder<'_>) {
        let [
            ..,
            map @ Node::Map { len: 1, .. },
            key @ Node::String { text: name, .. },
            value @ Node::String { text, .. },
        ] = recorder.tape.nodes[..]
        else {
            return;
        };
        let (at, budget) = (recorder.tape.nodes.len() - 3, recorder.budget);
        let text = text.of(&recorder.tape.text).to_owned();
        recorder.tape.nodes.truncate(at);
        recorder.budget.refund(ELEMENT + name.len() + text.len());
        let recorded = match self {
            Self::Number => record_number(&text, recorder),
            Self::RawValue => {
                // A reader prints the text while it holds the values.
                parse(&text, COMPACT, recorder)
                    .and_then(|()| recorder.budget.afford(text.len()))
                    .is_ok()
                    && reads_as_floats(at, recorder)
                    && !looks_private(at, recorder)
            }
        };
        if !recorded {
            recorder.tape.nodes.truncate(at);
            recorder.tape.nodes.extend([map, key, value]);
            recorder.budget = budget;
        }
    }

    /// The kind of `item` and the text inside, if it is such a struct. It is consumed only then.
    #[inline]
    pub(in crate::value) fn take<'a>(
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
    pub(in crate::value) fn visit<'de, V: Visitor<'de>>(
        self,
        text: String,
        visitor: V,
    ) -> Result<V::Value> {
        if serde_json::from_str::<IgnoredAny>(&text).is_err() {
            return visitor.visit_map(MapDeserializer::new([(self.name(), text)].into_iter()));
        }
        let mut parser = serde_json::Deserializer::from_reader(text.as_bytes());
        parser.deserialize_any(visitor).map_err(<crate::Error as de::Error>::custom)
    }

    /// Any value as the text of a `RawValue`.
    pub(in crate::value) fn raw_value<'a>(
        item: Item<'a>,
        reader: &mut Reader<'a>,
    ) -> Result<String> {
        if let Some((_, text)) = Self::take(item, reader)? {
            return Ok(text);
        }
        let mut text = String::new();
        print(item, reader, COMPACT, print_other, &mut text)?;
        Ok(text)
    }
}

fn record_number(text: &str, recorder: &mut Recorder<'_>) -> bool {
    let same = |printed: String| printed == text && !text.contains('e');
    let recorded = if let Ok(value) = text.parse::<u128>() {
        Some(recorder.integer(value, false))
    } else if let Some(value) = text.parse::<i128>().ok().filter(|&value| value < 0) {
        Some(recorder.signed(value))
    } else {
        let value = text.parse::<f64>().ok().filter(|value| same(format!("{value:?}")));
        value.map(|value| recorder.push(Node::F64(value)))
    };
    recorded.is_some()
}

/// Whether each decimal from `at` on has digits that a float holds exactly, so that reading it
/// as a float rounds only once.
fn reads_as_floats(at: usize, recorder: &Recorder<'_>) -> bool {
    let rounds = |node: &Node| matches!(node, Node::Decimal { digits, .. } if digits >> 53 != 0);
    !recorder.tape.nodes[at..].iter().any(rounds)
}

/// Whether a reader would take the value at `at` for one of the structs.
fn looks_private(at: usize, recorder: &Recorder<'_>) -> bool {
    matches!(recorder.tape.nodes[at..], [Node::Map { len: 1, .. }, Node::String { text, .. }, ..]
        if Private::named(text.of(&recorder.tape.text)).is_some())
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

fn no_json_form(item: Item<'_>) -> crate::Error {
    wrong_type("a value that JSON can hold", item.kind())
}
