//! What the crate reads, as the plain decoder's records.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use sesspack::Value;

use crate::plain;

/// `SystemTime` cannot show an access much later than this, so later ones compare as equal.
pub const LATEST_ACCESS: u64 = 1 << 62;

pub fn value(stored: Value) -> plain::Value {
    match stored {
        Value::Null => plain::Value::Null,
        Value::Bool(bool) => plain::Value::Bool(bool),
        Value::Unsigned(integer) => plain::Value::Unsigned(integer),
        Value::Negative(integer) => plain::Value::Negative(integer),
        Value::F32(float) => plain::Value::F32(float),
        Value::F64(float) => plain::Value::F64(float),
        Value::String(text) => plain::Value::String(text),
        Value::Bytes(bytes) => plain::Value::Bytes(bytes),
        Value::Some(inner) => plain::Value::Some(Box::new(value(*inner))),
        Value::List(items) => plain::Value::List(items.into_iter().map(value).collect()),
        Value::Map(entries) => {
            plain::Value::Map(entries.into_iter().map(|(a, b)| (value(a), value(b))).collect())
        }
    }
}

fn since_1970(time: SystemTime) -> Duration {
    time.duration_since(UNIX_EPOCH).unwrap()
}

pub fn creation(creation: sesspack::Creation) -> plain::Creation {
    plain::Creation {
        millis: since_1970(creation.created_at()).as_millis() as u64,
        idle_timeout: creation.idle_timeout().map(|timeout| timeout.as_secs()),
        lifetime: creation.lifetime().map(|lifetime| lifetime.as_secs()),
    }
}

pub fn access(access: sesspack::Access) -> u64 {
    let at_once = sesspack::Creation::new(UNIX_EPOCH, Some(Duration::ZERO)).unwrap();
    let seconds = at_once.expires_at(access).map_or(u64::MAX, |time| since_1970(time).as_secs());
    seconds.min(LATEST_ACCESS)
}

pub fn map(attributes: &sesspack::Attributes) -> plain::Map {
    let entries = attributes.iter().map(|entry| (entry.name().into(), entry.bytes().into()));
    plain::Map { dictionary: attributes.dictionary_id().into(), entries: entries.collect() }
}

pub fn patch(patch: &sesspack::Patch) -> plain::Patch {
    let changes = patch.changes().map(|change| plain::Change {
        name: change.name().into(),
        requires: match change.requires() {
            sesspack::Requirement::Nothing => plain::Requirement::Nothing,
            sesspack::Requirement::Absent => plain::Requirement::Absent,
            sesspack::Requirement::Bytes(bytes) => plain::Requirement::Bytes(bytes.into()),
        },
        value: change.value().map(Vec::from),
    });
    plain::Patch { dictionary: patch.dictionary_id().into(), changes: changes.collect() }
}

pub fn session(session: &sesspack::Session) -> plain::Session {
    plain::Session {
        creation: creation(session.creation),
        access: access(session.access),
        map: map(&session.attributes),
    }
}
