//! tower-sessions' map. Its mark is one more entry, since a handler cannot list them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::LazyLock;

use serde_json::Value;
use tower_sessions_core::session::Id;

use crate::web::entries::Entries;

type Data = HashMap<String, Value>;

/// Random, so that it is no name that an application or its users could choose.
static MARK: LazyLock<String> = LazyLock::new(|| Id::default().to_string());

impl Entries for Data {
    fn marked(count: usize) -> Self {
        let mut data = Self::with_capacity(count + 1);
        mark(&mut data);
        data
    }

    fn add(&mut self, name: Cow<'_, str>, value: Value) {
        self.insert(name.into_owned(), value);
    }

    fn contains(&self, name: &str) -> bool {
        self.contains_key(name)
    }

    fn pairs(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.iter().filter(|(name, _)| **name != *MARK)
    }
}

pub(super) fn mark(data: &mut Data) {
    data.insert(MARK.clone(), Value::Null);
}

pub(super) fn was_cleared(data: &Data) -> bool {
    !data.contains_key(&*MARK)
}
