//! Shows where each byte of a value goes.

use std::fmt;
use std::ops::Range;

use super::item::{Item, List};
use super::reader::Reader;
use super::with_reader;
use crate::dictionary::Dictionary;
use crate::error::Result;
use crate::limits::Limits;
use crate::quoted::quoted;
use crate::tags;

/// One row of an inspection: some bytes, and what they stand for.
#[derive(Clone, PartialEq, Eq)]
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

impl Part {
    /// The rows that a damaged value has before its fault.
    pub(crate) fn before_fault(
        bytes: &[u8],
        dictionary: &Dictionary,
        limits: &Limits,
    ) -> Vec<Self> {
        let mut parts = Vec::new();
        _ = with_reader(bytes, dictionary, limits, |reader| walk(reader, "", &mut parts));
        parts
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
    use tags::*;
    match tag {
        SMALL..=SMALL_LAST | UNSIGNED..=NEGATIVE_LAST => "integer",
        NEAR => "integer delta",
        NULL..=SOME => "literal",
        F32 | F64 => "float",
        DECIMAL..=DECIMAL_LAST => "decimal",
        BYTES..=BYTE_LIST => "bytes",
        TEXT_LIST => "text as bytes",
        LIST..=LIST_LAST => "list",
        OBJECT..=OBJECT_LAST => "keys",
        SAME_KEYS..=SAME_KEYS_LAST => "same keys",
        SHAPE..=SHAPE_LAST => "shape",
        MAP => "map",
        WORD..=WORD_LAST | FAR_WORD..=FARTHEST_WORD => "word",
        REPEAT => "repeat",
        RAW..=RAW_LAST | LONG_RAW..=LONG_RAW_LAST => "raw text",
        PHRASES..=PHRASES_LAST => "phrases",
        PACKED..=TOKEN_LAST => "token",
        DECIMAL_TEXT..=DECIMAL_TEXT_LAST => "decimal text",
        UUID_LOWER | UUID_UPPER => "uuid",
        IPV4 | IPV6 => "ip address",
        TIME..=TIME_DELTA => "time",
        JWT => "jwt",
        BASE64..=BASE64_LAST => "base64",
        JSON..=JSON_LAST => "json",
        _ => "reserved",
    }
}
