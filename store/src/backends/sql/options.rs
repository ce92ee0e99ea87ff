//! The back end's settings.

use std::time::Duration;

use crate::error::{Error, Result};

/// PostgreSQL would cut a longer name short, so that two tables could become one.
const MAX_NAME_BYTES: usize = 63;

/// Where an [`Sql`](crate::backend::Sql) back end keeps sessions, and how often it sweeps them.
///
/// ```
/// use sesspack_store::backend::SqlOptions;
///
/// let options = SqlOptions::new().with_schema("auth").with_table("sessions");
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SqlOptions {
    table: String,
    schema: Option<String>,
    pub(super) sweep_interval: Option<Duration>,
    #[cfg(feature = "postgres")]
    pub(super) prepared_statements: Option<bool>,
}

impl SqlOptions {
    /// The defaults.
    pub fn new() -> Self {
        Self {
            table: "sesspack_sessions".into(),
            schema: None,
            sweep_interval: Some(Duration::from_mins(5)),
            #[cfg(feature = "postgres")]
            prepared_statements: None,
        }
    }

    /// Sets the table's name, which is `sesspack_sessions` by default. It is quoted, so it may hold
    /// any character, and a dot in it does not name a schema.
    pub fn with_table(self, table: impl Into<String>) -> Self {
        Self { table: table.into(), ..self }
    }

    /// Sets the table's schema. By default PostgreSQL's `search_path` decides. In SQLite, a schema is
    /// an attached database.
    pub fn with_schema(self, schema: impl Into<String>) -> Self {
        Self { schema: Some(schema.into()), ..self }
    }

    /// Sets the time between two sweeps for expired rows: five minutes by default. With `None`, this
    /// process leaves them to another.
    pub fn with_sweep_interval(self, sweep_interval: Option<Duration>) -> Self {
        Self { sweep_interval, ..self }
    }

    /// Sets whether to keep prepared statements on PostgreSQL's connections. By default they are
    /// kept only if no pooler, such as PgBouncer, stands before the server.
    #[cfg(feature = "postgres")]
    pub fn with_prepared_statements(self, are_kept: bool) -> Self {
        Self { prepared_statements: Some(are_kept), ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        let is_sound = |it: &String| (1..=MAX_NAME_BYTES).contains(&it.len()) && !it.contains('\0');
        if !self.schema.iter().chain([&self.table]).all(is_sound) {
            let rule = "the name of a table or a schema must have 1 to 63 bytes, and no NUL";
            return Err(Error::Config(rule.into()));
        }
        if self.sweep_interval == Some(Duration::ZERO) {
            return Err(Error::Config("the sweep interval cannot be zero: `None` is never".into()));
        }
        Ok(())
    }

    pub(super) fn quoted_schema(&self) -> Option<String> {
        self.schema.as_deref().map(quote)
    }

    /// With its schema, if it has one.
    pub(super) fn quoted_table(&self) -> String {
        let table = quote(&self.table);
        self.quoted_schema().map_or(table.clone(), |schema| format!("{schema}.{table}"))
    }
}

impl Default for SqlOptions {
    fn default() -> Self {
        Self::new()
    }
}

fn quote(name: &str) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}
