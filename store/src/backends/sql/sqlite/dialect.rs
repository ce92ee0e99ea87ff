//! Statements as SQLite takes them.
//!
//! A row's `place`, which is its rowid, starts with its handle's first seven bytes. The last byte tells
//! apart the handles that share those. So the table needs no index, whose pages a sweep would have to
//! write one for each row. `WITHOUT ROWID` would do too, but takes 4 KiB for a record of 1 KiB.

use sqlx::{QueryBuilder, Sqlite};

use crate::backends::sql::statement::{Part, Statement, Touch, now};
use crate::record::Handle;

const LAST_BYTE: i64 = 0xff;

pub(in super::super) fn create_table(table: &str) -> String {
    format!(
        "CREATE TABLE IF NOT EXISTS {table} (
    place      INTEGER PRIMARY KEY,
    handle     BLOB NOT NULL,
    expires_at INTEGER NOT NULL,
    version    INTEGER NOT NULL,
    record     BLOB NOT NULL
) STRICT;"
    )
}

pub(super) fn write_out(statement: &Statement, table: &str) -> QueryBuilder<Sqlite> {
    let mut query = QueryBuilder::default();
    for part in &statement.parts {
        match part {
            Part::Text(text) => query.push(text),
            Part::Table => query.push(table),
            Part::PrimaryKey => query.push("place"),
            Part::KeyColumns => query.push("place, handle"),
            Part::KeyValues(key) => {
                push_place_for(&mut query, key, table).push(", ").push_bind(&key.as_bytes()[..])
            }
            Part::HandleBytes => query.push("handle"),
            Part::HasHandle(key) => {
                push_is_near(&mut query, key).push(" AND handle = ").push_bind(&key.as_bytes()[..])
            }
            Part::ComesAfter(key) => {
                query.push("place >= ").push_bind(first_place(key));
                query.push(" AND handle <> ").push_bind(&key.as_bytes()[..])
            }
            Part::RowsOf(keys) => {
                let places = json_list(keys.iter().map(|key| first_place(key).to_string()));
                query.push("json_each(").push_bind(places).push(") AS wanted CROSS JOIN ");
                query.push(table).push(" AS held WHERE place BETWEEN value AND value + ");
                query.push(LAST_BYTE)
            }
            Part::Touches(touches) => push_touches(&mut query, touches),
            Part::Number(number) => query.push_bind(number),
            Part::Now => query.push_bind(now()),
            Part::Record { bytes, .. } => query.push_bind(&bytes[..]),
        };
    }
    query
}

fn first_place(key: &Handle) -> i64 {
    (u128::from_be_bytes(*key.as_bytes()) >> 64) as i64 & !LAST_BYTE
}

fn push_is_near<'q>(
    query: &'q mut QueryBuilder<Sqlite>,
    key: &Handle,
) -> &'q mut QueryBuilder<Sqlite> {
    let first = first_place(key);
    query.push("place BETWEEN ").push_bind(first).push(" AND ").push_bind(first | LAST_BYTE)
}

/// The place that the handle has, or else the next one that it may have.
fn push_place_for<'q>(
    query: &'q mut QueryBuilder<Sqlite>,
    key: &Handle,
    table: &str,
) -> &'q mut QueryBuilder<Sqlite> {
    let first = first_place(key);
    query.push("(SELECT coalesce(max(place) FILTER (WHERE handle = ");
    query.push_bind(&key.as_bytes()[..]).push("), min(max(place) + 1, ");
    query.push_bind(first | LAST_BYTE).push("), ").push_bind(first);
    push_is_near(query.push(") FROM ").push(table).push(" WHERE "), key).push(")")
}

fn push_touches<'q>(
    query: &'q mut QueryBuilder<Sqlite>,
    touches: &[Touch],
) -> &'q mut QueryBuilder<Sqlite> {
    let as_json = |Touch { key, version, expires_at }: &Touch| {
        format!("[{},\"{key}\",{version},{expires_at}]", first_place(key))
    };
    query.push("(SELECT value ->> 0 AS near, unhex(value ->> 1) AS touched, value ->> 2 AS known,");
    query.push(" value ->> 3 AS later FROM json_each(");
    query.push_bind(json_list(touches.iter().map(as_json)));
    query.push(")) WHERE handle = touched AND place BETWEEN near AND near + ").push(LAST_BYTE)
}

/// As one parameter, lists of every length share a prepared statement.
fn json_list(items: impl Iterator<Item = String>) -> String {
    format!("[{}]", items.collect::<Vec<_>>().join(","))
}
