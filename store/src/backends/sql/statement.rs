//! The statements that both databases run. Each database writes out their parts in its own dialect.

use std::time::{SystemTime, UNIX_EPOCH};

use bytes::Bytes;

use crate::backend::{Expiry, Version, Write};
use crate::clock::to_millis;
use crate::record::Handle;

/// The expiry of a row that has none, so that one comparison serves every row.
pub(super) const NEVER: i64 = i64::MAX;

pub(super) const KEYS_PER_PAGE: usize = 1000;

pub(super) enum Part {
    Text(&'static str),
    Table,
    /// The column `handle`, as 16 bytes.
    HandleBytes,
    Handle(Handle),
    /// The condition that a row has one of these handles.
    HasHandle(Vec<Handle>),
    Number(i64),
    /// The time at which the statement is sent, which may be long after it was made.
    Now,
    /// `replaces` is what the row holds, from which a server can copy the bytes that stay.
    Record {
        bytes: Bytes,
        #[cfg_attr(not(feature = "postgres"), expect(dead_code))]
        replaces: Bytes,
    },
}

pub(super) struct Statement {
    pub(super) parts: Vec<Part>,
    /// Whether its answer must wait for the disk.
    pub(super) is_durable: bool,
}

/// Joins SQL text, numbers and other parts. Only text that lives for ever is taken as SQL.
macro_rules! statement {
    ($($part:expr),* $(,)?) => {
        Statement { parts: vec![$(Part::from($part)),*], is_durable: true }
    };
}
pub(super) use statement;

impl Statement {
    /// A record of `max_bytes` or more comes as `NULL`.
    pub(super) fn read(keys: Vec<Handle>, max_bytes: usize) -> Self {
        let live = statement![Part::HasHandle(keys), " AND expires_at > ", Part::Now];
        Self::select(max_bytes).then(live)
    }

    pub(super) fn scan(after: Option<Handle>) -> Self {
        let start = match after {
            Some(key) => statement!["handle > ", Part::Handle(key)],
            None => statement!["TRUE"],
        };
        Self::select(0).then(start).then(statement![" ORDER BY handle LIMIT ", KEYS_PER_PAGE])
    }

    /// It replaces only a row that is waiting to be swept.
    #[rustfmt::skip]
    pub(super) fn insert(key: Handle, new: Write<'_>) -> Self {
        let record = Part::Record { bytes: new.record.clone(), replaces: Bytes::new() };
        statement![
            "INSERT INTO ", Part::Table, " AS held (handle, expires_at, version, record) VALUES (",
            Part::Handle(key), ", ", new.expiry.or(None), ", ", new.version, ", ", record,
            ") ON CONFLICT (handle) DO UPDATE SET expires_at = excluded.expires_at, \
             version = excluded.version, record = excluded.record WHERE held.expires_at <= ", Part::Now,
        ]
    }

    pub(super) fn swap(key: Handle, version: Version, replaces: Bytes, new: Write<'_>) -> Self {
        let record = Part::Record { bytes: new.record.clone(), replaces };
        let expiry = match new.expiry {
            Expiry::Unchanged => statement![],
            expiry => statement![", expires_at = ", expiry.or(None)],
        };
        statement!["UPDATE ", Part::Table, " SET version = ", new.version, ", record = ", record]
            .then(expiry)
            .where_live(key, Some(version))
    }

    #[rustfmt::skip]
    pub(super) fn extend(key: Handle, version: Version, expires_at: SystemTime) -> Self {
        let update = statement![
            "UPDATE ", Part::Table, " SET expires_at = CASE WHEN expires_at < ", Some(expires_at),
            " THEN ", Some(expires_at), " ELSE expires_at END",
        ];
        update.where_live(key, Some(version)).not_durable()
    }

    pub(super) fn delete(key: Handle, version: Option<Version>) -> Self {
        statement!["DELETE FROM ", Part::Table].where_live(key, version)
    }

    /// The statement must end in its `WHERE` clause.
    pub(super) fn not_durable(self) -> Self {
        Self { is_durable: false, ..self }
    }

    #[rustfmt::skip]
    fn select(max_bytes: usize) -> Self {
        statement![
            "SELECT ", Part::HandleBytes, ", expires_at, version, CASE WHEN length(record) < ",
            max_bytes, " THEN record END FROM ", Part::Table, " WHERE ",
        ]
    }

    /// Without a version, it matches any but a tombstone's.
    fn where_live(self, key: Handle, version: Option<Version>) -> Self {
        let has_version = match version {
            Some(version) => statement![" AND version = ", version],
            None => statement![" AND version <> ", Version::TOMBSTONE],
        };
        self.then(statement![" WHERE ", Part::HasHandle(vec![key])])
            .then(has_version)
            .then(statement![" AND expires_at > ", Part::Now])
    }

    fn then(mut self, rest: Self) -> Self {
        self.parts.extend(rest.parts);
        self
    }
}

/// Milliseconds since 1970, rounded down so that no session ends early.
pub(super) fn now() -> i64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64
}

impl From<&'static str> for Part {
    fn from(text: &'static str) -> Self {
        Self::Text(text)
    }
}

impl From<i64> for Part {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl From<usize> for Part {
    fn from(number: usize) -> Self {
        Self::Number(number.try_into().unwrap_or(i64::MAX))
    }
}

impl From<Version> for Part {
    fn from(version: Version) -> Self {
        Self::Number(version.0.cast_signed())
    }
}

impl From<Option<SystemTime>> for Part {
    fn from(expiry: Option<SystemTime>) -> Self {
        Self::Number(expiry.and_then(|time| to_millis(time).try_into().ok()).unwrap_or(NEVER))
    }
}
