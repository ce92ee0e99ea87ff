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
    PrimaryKey,
    /// The columns that say whose row it is, and then their values for a new row.
    KeyColumns,
    KeyValues(Handle),
    /// The column `handle`, as 16 bytes.
    HandleBytes,
    /// The condition that a row has this handle.
    HasHandle(Handle),
    /// The condition that a row comes after this handle's, by primary key.
    ComesAfter(Handle),
    /// A `FROM` list and a `WHERE` clause that give at least the rows with these handles.
    RowsOf(Vec<Handle>),
    /// A `FROM` list and a `WHERE` clause that pair each row with its touch's version and expiry, as
    /// `known` and `later`.
    Touches(Vec<Touch>),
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

/// A later expiry for a record that still has this version.
#[derive(Clone, Copy)]
pub(super) struct Touch {
    pub(super) key: Handle,
    pub(super) version: i64,
    pub(super) expires_at: i64,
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
        let rows = match keys[..] {
            [key] => statement![Part::Table, " WHERE ", Part::HasHandle(key)],
            _ => statement![Part::RowsOf(keys)],
        };
        Self::select(max_bytes).then(rows).then(statement![" AND expires_at > ", Part::Now])
    }

    pub(super) fn scan(after: Option<Handle>) -> Self {
        let rows = match after {
            Some(key) => statement![Part::Table, " WHERE ", Part::ComesAfter(key)],
            None => statement![Part::Table],
        };
        let page = statement![" ORDER BY ", Part::PrimaryKey, " LIMIT ", KEYS_PER_PAGE];
        Self::select(0).then(rows).then(page)
    }

    /// It replaces only a row that is waiting to be swept.
    #[rustfmt::skip]
    pub(super) fn insert(key: Handle, new: Write<'_>) -> Self {
        let record = Part::Record { bytes: new.record.clone(), replaces: Bytes::new() };
        statement![
            "INSERT INTO ", Part::Table, " AS held (", Part::KeyColumns, ", expires_at, version, record) \
             VALUES (", Part::KeyValues(key), ", ", new.expiry.or(None), ", ", new.version, ", ", record,
            ") ON CONFLICT (", Part::PrimaryKey, ") DO UPDATE SET handle = excluded.handle, \
             expires_at = excluded.expires_at, version = excluded.version, record = excluded.record \
             WHERE held.expires_at <= ", Part::Now,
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
    pub(super) fn extend(Touch { key, version, expires_at }: Touch) -> Self {
        let update = statement![
            "UPDATE ", Part::Table, " SET expires_at = CASE WHEN expires_at < ", expires_at,
            " THEN ", expires_at, " ELSE expires_at END",
        ];
        update.where_live(key, Some(Version(version.cast_unsigned()))).not_durable()
    }

    #[rustfmt::skip]
    pub(super) fn extend_all(touches: Vec<Touch>) -> Self {
        let update = statement![
            "UPDATE ", Part::Table, " AS held SET expires_at = CASE WHEN expires_at < later THEN later \
             ELSE expires_at END FROM ", Part::Touches(touches), " AND version = known AND expires_at > ",
            Part::Now,
        ];
        update.not_durable()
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
            max_bytes, " THEN record END FROM ",
        ]
    }

    /// Without a version, it matches any but a tombstone's.
    fn where_live(self, key: Handle, version: Option<Version>) -> Self {
        let has_version = match version {
            Some(version) => statement![" AND version = ", version],
            None => statement![" AND version <> ", Version::TOMBSTONE],
        };
        self.then(statement![" WHERE ", Part::HasHandle(key)])
            .then(has_version)
            .then(statement![" AND expires_at > ", Part::Now])
    }

    fn then(mut self, rest: Self) -> Self {
        self.parts.extend(rest.parts);
        self
    }
}

impl Touch {
    pub(super) fn new(key: Handle, version: Version, expires_at: SystemTime) -> Self {
        Self { key, version: version.0.cast_signed(), expires_at: to_column(Some(expires_at)) }
    }
}

fn to_column(expiry: Option<SystemTime>) -> i64 {
    expiry.and_then(|time| to_millis(time).try_into().ok()).unwrap_or(NEVER)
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
        Self::Number(to_column(expiry))
    }
}
