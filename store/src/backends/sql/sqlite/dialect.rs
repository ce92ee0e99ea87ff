//! Statements as SQLite takes them.

use sqlx::{QueryBuilder, Sqlite};

use crate::backends::sql::statement::{Part, Statement, now};

pub(in super::super) fn create_table(table: &str) -> String {
    format!(
        "CREATE TABLE IF NOT EXISTS {table} (
    handle     BLOB PRIMARY KEY,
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
            Part::HandleBytes => query.push("handle"),
            Part::Handle(key) => query.push_bind(&key.as_bytes()[..]),
            Part::HasHandle(keys) if keys.len() == 1 => {
                query.push("handle = ").push_bind(&keys[0].as_bytes()[..])
            }
            Part::HasHandle(keys) => {
                // As one parameter, lists of every length share a prepared statement.
                let keys: Vec<String> = keys.iter().map(|key| format!("\"{key}\"")).collect();
                query.push("handle IN (SELECT unhex(value) FROM json_each(");
                query.push_bind(format!("[{}]", keys.join(","))).push("))")
            }
            Part::Number(number) => query.push_bind(number),
            Part::Now => query.push_bind(now()),
            Part::Record { bytes, .. } => query.push_bind(&bytes[..]),
        };
    }
    query
}
