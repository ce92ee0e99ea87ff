//! Statements as PostgreSQL takes them.

use std::fmt::Display;

use sqlx::{Encode, Postgres, QueryBuilder, Type};

use crate::backend::splice::splice;
use crate::backends::sql::statement::{Part, Statement, now};

/// A `uuid` is the only type of 16 bytes with no length before it, which saves 8 in the index.
pub(in super::super) fn create_table(table: &str) -> String {
    format!(
        "CREATE TABLE IF NOT EXISTS {table} (
    handle     uuid PRIMARY KEY,
    expires_at bigint NOT NULL,
    version    bigint NOT NULL,
    record     bytea NOT NULL
);"
    )
}

/// Where a statement's handles and numbers go. A record is always a parameter, so that no log of
/// statements shows it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Values {
    AsParameters,
    InText,
}

pub(super) fn write_out(
    statement: &Statement,
    table: &str,
    values: Values,
) -> QueryBuilder<Postgres> {
    let mut query = QueryBuilder::default();
    for part in &statement.parts {
        match part {
            Part::Text(text) => query.push(text),
            Part::Table => query.push(table),
            Part::HandleBytes => query.push("uuid_send(handle)"),
            Part::PrimaryKey | Part::KeyColumns => query.push("handle"),
            Part::KeyValues(key) => values.push(&mut query, key.to_string(), "uuid"),
            Part::HasHandle(key) => values.push(query.push("handle = "), key.to_string(), "uuid"),
            Part::ComesAfter(key) => values.push(query.push("handle > "), key.to_string(), "uuid"),
            Part::RowsOf(keys) => {
                query.push(table).push(" WHERE handle = ANY (");
                values.push_list(&mut query, keys.iter(), "uuid[]").push(")")
            }
            Part::Touches(touches) => {
                let all = || touches.iter();
                values.push_list(query.push("unnest("), all().map(|it| it.key), "uuid[]");
                values.push_list(query.push(", "), all().map(|it| it.version), "bigint[]");
                values.push_list(query.push(", "), all().map(|it| it.expires_at), "bigint[]");
                query.push(") AS touch (touched, known, later) WHERE handle = touched")
            }
            Part::Number(number) => values.push(&mut query, *number, "bigint"),
            Part::Now => values.push(&mut query, now(), "bigint"),
            Part::Record { bytes, replaces } => push_record(&mut query, replaces, bytes),
        };
    }
    if !statement.is_durable {
        query.push(" AND (SELECT set_config('synchronous_commit', 'off', true)) IS NOT NULL");
    }
    query
}

impl Values {
    /// `value` is made of digits, and never of an application's text.
    fn push<'q>(
        self,
        query: &'q mut QueryBuilder<Postgres>,
        value: impl Display + for<'a> Encode<'a, Postgres> + Type<Postgres>,
        type_name: &str,
    ) -> &'q mut QueryBuilder<Postgres> {
        match self {
            Self::AsParameters => query.push_bind(value),
            Self::InText => query.push(format_args!("'{value}'")),
        };
        query.push("::").push(type_name)
    }

    /// The subquery hides the list's length, which would have the statement planned anew each time.
    fn push_list<'q>(
        self,
        query: &'q mut QueryBuilder<Postgres>,
        items: impl Iterator<Item = impl ToString>,
        type_name: &str,
    ) -> &'q mut QueryBuilder<Postgres> {
        let items: Vec<String> = items.map(|item| item.to_string()).collect();
        let list = format!("{{{}}}", items.join(","));
        self.push(query.push("(SELECT "), list, type_name).push(")::").push(type_name)
    }
}

/// Has the server copy what it can from the old record.
fn push_record<'q>(
    query: &'q mut QueryBuilder<Postgres>,
    old: &[u8],
    new: &[u8],
) -> &'q mut QueryBuilder<Postgres> {
    let Some(pieces) = splice(old, new) else { return query.push_bind(new) };
    let sent: Vec<&[u8]> = pieces.iter().map(|piece| &new[piece.send.clone()]).collect();
    let starts: Vec<i32> = pieces.iter().map(|piece| piece.copy.start as i32 + 1).collect();
    let lengths: Vec<i32> = pieces.iter().map(|piece| piece.copy.len() as i32).collect();
    query.push("(SELECT string_agg(sent || substr(record, start, bytes), '' ORDER BY place)");
    query.push(" FROM unnest(").push_bind(sent).push(", ").push_bind(starts).push(", ");
    query.push_bind(lengths).push(") WITH ORDINALITY AS piece (sent, start, bytes, place))")
}
