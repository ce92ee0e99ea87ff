//! Shows where each byte of a value goes.

use std::fmt;
use std::ops::Range;

use crate::error::Result;
use crate::scan::quoted;
use crate::value::decode::{Item, List, Reader};
use crate::wire::tags::Form;

/// One row of an inspection: some bytes, and what they stand for.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct Part {
    /// The bytes. They are none for what the dictionary's shape supplies.
    pub range: Range<usize>,
    /// How deeply the value is nested.
    pub depth: usize,
    /// The form that the bytes have, such as `"uuid"`.
    pub form: &'static str,
    /// The value, after its key. It may be secret, so `Debug` leaves it out.
    pub text: String,
}

impl fmt::Debug for Part {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Part")
            .field("range", &self.range)
            .field("form", &self.form)
            .finish_non_exhaustive()
    }
}

/// Adds the rows of the next value, the first of them labelled with `key`.
pub(super) fn walk(reader: &mut Reader<'_>, key: &str, parts: &mut Vec<Part>) -> Result<()> {
    let (start, depth) = (reader.input.position(), reader.budget.depth);
    let form = if reader.pending { "constant" } else { form(reader.input.peek()?) };
    let item = reader.next()?;
    let text = format!("{key}{}", describe(item, reader));
    parts.push(Part { range: start..reader.input.position(), depth, form, text });
    if !matches!(item, Item::Some | Item::List(List::Values(_)) | Item::Map(_)) {
        return Ok(());
    }
    reader.budget.enter()?;
    match item {
        Item::Map(mut map) if map.has_string_keys() => {
            while let Some(key) = reader.next_key(&mut map)? {
                reader.step_to_value(&map)?;
                walk(reader, &format!("{}: ", describe(key, reader)), parts)?;
            }
        }
        Item::Map(map) => (0..2 * map.len())
            .try_for_each(|at| walk(reader, ["key: ", "value: "][at % 2], parts))?,
        Item::List(list) => (0..list.len()).try_for_each(|_| walk(reader, "", parts))?,
        _ => walk(reader, "", parts)?,
    }
    reader.budget.leave();
    Ok(())
}

fn describe(item: Item<'_>, reader: &Reader<'_>) -> String {
    match item {
        Item::Null => "null".into(),
        Item::Some => "Some".into(),
        Item::F32(value) => format!("{value:?}"),
        Item::F64(value) => format!("{value:?}"),
        Item::Decimal(decimal) => format!("{:?}", decimal.to_float()),
        Item::String(text) => quoted(reader.text(text)),
        Item::Bytes(bytes) | Item::List(List::Bytes(bytes)) => format!("{bytes:?}"),
        Item::List(List::Text(text)) => format!("the bytes of {}", quoted(reader.text(text))),
        Item::List(list) => format!("a list of {}", list.len()),
        Item::Map(map) => format!("a map of {}", map.len()),
        _ => reader.key_text(item).unwrap_or_default().into_owned(),
    }
}

fn form(tag: u8) -> &'static str {
    match Form::of(tag) {
        Form::Small | Form::Unsigned | Form::Negative => "integer",
        Form::Near => "integer delta",
        Form::Null | Form::Bool | Form::Some => "literal",
        Form::F32 | Form::F64 => "float",
        Form::Decimal => "decimal",
        Form::Bytes | Form::ByteList => "bytes",
        Form::TextList => "text as bytes",
        Form::List => "list",
        Form::Object => "keys",
        Form::SameKeys => "same keys",
        Form::Shape => "shape",
        Form::Map => "map",
        Form::Word | Form::FarWord | Form::FarthestWord => "word",
        Form::Repeat => "repeat",
        Form::Raw | Form::LongRaw => "raw text",
        Form::Phrases => "phrases",
        Form::Packed | Form::Token => "token",
        Form::DecimalText => "decimal text",
        Form::Uuid => "uuid",
        Form::Ip => "ip address",
        Form::Time | Form::TimeMillis | Form::TimeDelta => "time",
        Form::Jwt => "jwt",
        Form::Json => "json",
        Form::Base64 => "base64",
        Form::Reserved => "reserved",
    }
}
