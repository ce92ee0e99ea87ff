//! A session as a document.
//!
//! | Field | Holds |
//! |---|---|
//! | `_id` | the packed id |
//! | `c` | the creation record |
//! | `e` | the expiry, under the TTL index; absent for never |
//! | `v` | a version, which every patch raises |
//! | `d` | the dictionary's id |
//! | `a` | the attributes: an escaped name and a binary value for each |
//!
//! A tombstone has only `_id`, `e`, and after a rotation `s`: the successor's packed id.

use std::time::{SystemTime, UNIX_EPOCH};

use mongodb::bson::spec::BinarySubtype;
use mongodb::bson::{Binary, Bson, DateTime, Document, doc};
use sesspack::{Codec, Creation, DictionaryId, SessionId};

use crate::backend::{Call, Ending, Found, Record, Update};
use crate::error::{Error, Result};

/// The characters that a field name cannot hold, with the escape character first.
const ESCAPES: [(&str, &str); 4] = [("%", "%25"), (".", "%2E"), ("$", "%24"), ("\0", "%00")];
const EMPTY_NAME: &str = "%";

/// Names one state of one session.
#[derive(Clone, Copy)]
pub(super) struct Version(pub(super) i64);

impl Version {
    /// Starting from the clock keeps an id that is used again from repeating a version.
    pub(super) fn first() -> Self {
        Self(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_micros() as i64)
    }

    pub(super) fn of(document: &Document) -> Result<Self> {
        document.get_i64("v").map(Self).map_err(damaged)
    }
}

pub(super) fn binary(bytes: &[u8]) -> Binary {
    Binary { subtype: BinarySubtype::Generic, bytes: bytes.to_vec() }
}

pub(super) fn dictionary(id: DictionaryId) -> i64 {
    u32::from(id).into()
}

/// Rounded up, so that no session ends early.
pub(super) fn date(time: SystemTime) -> DateTime {
    let nanos = time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos();
    DateTime::from_millis(nanos.div_ceil(1_000_000) as i64)
}

/// Matches a session or a tombstone. The TTL index removes a document up to a minute late.
pub(super) fn unexpired(id: &SessionId) -> Document {
    doc! { "_id": binary(id.as_bytes()), "e": { "$not": { "$lte": DateTime::now() } } }
}

/// Matches the session while it lives.
pub(super) fn live(id: &SessionId, version: Option<Version>) -> Document {
    let version = version.map_or_else(|| doc! { "$exists": true }.into(), |it| Bson::Int64(it.0));
    let mut filter = unexpired(id);
    filter.insert("v", version);
    filter
}

/// The update operators that turn any document into a tombstone. A successor that it names stays.
pub(super) fn bury(successor: Option<&SessionId>) -> Document {
    let mut set = doc! { "e": date(SystemTime::now() + Ending::TOMBSTONE_LIFE) };
    set.extend(successor.map(|id| ("s".to_owned(), binary(id.as_bytes()).into())));
    doc! { "$set": set, "$unset": { "c": 1, "v": 1, "d": 1, "a": 1 } }
}

/// What a load finds in a tombstone. `None` for any other document.
pub(super) fn read_tombstone(document: &Document, codec: &Codec) -> Result<Option<Found>> {
    Ok(match document.get_binary_generic("s") {
        _ if document.contains_key("c") || document.contains_key("v") => None,
        Ok(successor) => Some(Found::Moved(codec.id_from_bytes(successor)?)),
        Err(_) => Some(Found::Nothing),
    })
}

/// Leaves the attributes out if they take `max_bytes` or more, and gives their `size` instead.
pub(super) fn at_most(max_bytes: usize) -> Document {
    let is_object = doc! { "$eq": [{ "$type": "$a" }, "object"] };
    let size = doc! { "$cond": [is_object, { "$bsonSize": "$a" }, 0] };
    let fits = doc! { "$lt": [&size, i64::try_from(max_bytes).unwrap_or(i64::MAX)] };
    doc! {
        "c": 1, "e": 1, "v": 1, "d": 1, "s": 1,
        "a": { "$cond": [&fits, "$a", "$$REMOVE"] },
        "size": { "$cond": [fits, "$$REMOVE", size] },
    }
}

pub(super) fn write(id: &SessionId, record: &Record, version: Version, call: Call<'_>) -> Document {
    let entries = record.attributes.iter();
    let attributes: Document =
        entries.map(|entry| (escape(&entry.name()), binary(entry.bytes()).into())).collect();
    let mut document = doc! {
        "_id": binary(id.as_bytes()),
        "c": binary(&record.creation.to_bytes()),
        "v": version.0,
        "d": dictionary(record.attributes.dictionary_id()),
        "a": attributes,
    };
    if let Some(expiry) = call.expiry(record.creation, SystemTime::now()) {
        document.insert("e", date(expiry));
    }
    document
}

pub(super) fn read(document: &Document, codec: &Codec) -> Result<Record> {
    // First, because it says whether the rest is of a later version.
    let creation = Creation::from_bytes(document.get_binary_generic("c").map_err(damaged)?)?;
    let dictionary = u32::try_from(document.get_i64("d").map_err(damaged)?).map_err(damaged)?;
    let fields = document.get_document("a").map_err(damaged)?.iter();
    let entries = fields.map(|(name, value)| match value {
        Bson::Binary(value) => Ok((unescape(name), &value.bytes)),
        other => Err(damaged(other)),
    });
    let entries: Vec<_> = entries.collect::<Result<_>>()?;
    Ok(Record::new(creation, codec.attributes_from_entries(dictionary.into(), entries)?))
}

/// The update operators that make the changes. They check nothing: the filter's version does.
pub(super) fn operators(update: Update<'_>, call: Call<'_>) -> Document {
    let (mut set, mut unset) = (Document::new(), Document::new());
    for change in update.patch.changes() {
        let field = format!("a.{}", escape(&change.name()));
        match change.value() {
            Some(value) => set.insert(field, binary(value)),
            None => unset.insert(field, 1),
        };
    }
    if let Some(creation) = update.creation {
        set.insert("c", binary(&creation.to_bytes()));
        match call.expiry(creation, SystemTime::now()) {
            Some(expiry) => set.insert("e", date(expiry)),
            None => unset.insert("e", 1),
        };
    }
    doc! { "$set": set, "$unset": unset, "$inc": { "v": 1_i64 } }
}

fn escape(name: &str) -> String {
    let name = ESCAPES.iter().fold(name.to_owned(), |name, (raw, safe)| name.replace(raw, safe));
    if name.is_empty() { EMPTY_NAME.to_owned() } else { name }
}

fn unescape(field: &str) -> String {
    match field {
        EMPTY_NAME => String::new(),
        _ if !field.contains('%') => field.to_owned(),
        _ => ESCAPES.iter().rfold(field.to_owned(), |name, (raw, safe)| name.replace(safe, raw)),
    }
}

fn damaged<T>(_: T) -> Error {
    Error::malformed("a field of the session's document is missing or has the wrong type")
}
