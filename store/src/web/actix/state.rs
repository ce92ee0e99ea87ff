//! actix-session's map. A handler can list it, so its mark is the spare capacity of its names: an
//! insert under a name that is there keeps the map's own `String`, and only a removal drops it.

use std::borrow::Cow;

use serde_json::{Map, Value};
use sesspack::Attributes;

use crate::web::entries::{Entries, stored_name};

pub(super) type State = Map<String, Value>;

/// More than a short name gets by growing.
const SPARE_CAPACITY: usize = 61;

impl Entries for State {
    fn marked(count: usize) -> Self {
        Self::with_capacity(count)
    }

    fn add(&mut self, name: Cow<'_, str>, value: Value) {
        let mut marked = String::with_capacity(name.len() + SPARE_CAPACITY);
        marked.push_str(&name);
        self.insert(marked, value);
    }

    fn contains(&self, name: &str) -> bool {
        self.contains_key(name)
    }

    fn pairs(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.iter()
    }
}

/// Whether the handler has removed every attribute that was `loaded`, at once or one by one.
pub(super) fn was_cleared(state: &State, loaded: &Attributes) -> bool {
    !state.keys().any(|name| {
        name.capacity() - name.len() == SPARE_CAPACITY && loaded.contains(&stored_name(name))
    })
}
