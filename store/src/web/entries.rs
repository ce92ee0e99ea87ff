//! Between stored attributes and the map of JSON values that a framework keeps.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::{Map, Value};
use sesspack::{Attributes, Category};

/// Starts the names that an adapter keeps for itself. An application's name that starts with it
/// is stored with one more, so the two never meet.
const RESERVED: char = '\0';

/// A framework's map of a session.
pub(super) trait Entries: Default {
    fn add(&mut self, name: String, value: Value);
    fn contains(&self, name: &str) -> bool;
    fn pairs(&self) -> impl Iterator<Item = (&String, &Value)>;
}

macro_rules! impl_entries {
    ($($map:ty),*) => {$(
        impl Entries for $map {
            fn add(&mut self, name: String, value: Value) {
                self.insert(name, value);
            }

            fn contains(&self, name: &str) -> bool {
                self.contains_key(name)
            }

            fn pairs(&self) -> impl Iterator<Item = (&String, &Value)> {
                self.iter()
            }
        }
    )*};
}

impl_entries!(HashMap<String, Value>, Map<String, Value>);

/// The name under which an application's attribute is stored.
pub(super) fn stored_name(name: &str) -> Cow<'_, str> {
    if name.starts_with(RESERVED) { format!("{RESERVED}{name}").into() } else { name.into() }
}

/// The inverse of [`stored_name`]. `None` for an adapter's own attribute.
fn application_name(stored: Cow<'_, str>) -> Option<String> {
    match stored.strip_prefix(RESERVED) {
        None => Some(stored.into_owned()),
        Some(rest) => rest.starts_with(RESERVED).then(|| rest.to_owned()),
    }
}

/// The names of the application's attributes.
#[cfg(feature = "tower-sessions")]
pub(super) fn names(attributes: &Attributes) -> Vec<String> {
    attributes.iter().filter_map(|entry| application_name(entry.name())).collect()
}

/// Decodes the application's attributes. One that JSON cannot hold was written through the store
/// itself, not the framework: it stays stored, and out of the map.
pub(super) fn decode<E: Entries>(attributes: &Attributes) -> sesspack::Result<E> {
    let mut entries = E::default();
    for entry in attributes.iter() {
        let Some(name) = application_name(entry.name()) else { continue };
        match entry.value() {
            Ok(value) => entries.add(name, value),
            Err(error) if error.category() == Category::Type => {
                tracing::debug!(%error, "an attribute has no JSON form, so the framework will not see it");
            }
            Err(error) => return Err(error),
        }
    }
    Ok(entries)
}

/// Makes `attributes` hold `entries`, and leaves alone each one that already has the same value.
///
/// It compares decoded values, since equal values may have different bytes.
pub(super) fn write_changes(
    entries: &impl Entries,
    attributes: &mut Attributes,
) -> sesspack::Result<()> {
    let removed: Vec<String> = attributes
        .iter()
        .filter(|entry| application_name(entry.name()).is_some_and(|name| !entries.contains(&name)))
        .filter(|entry| entry.value::<Value>().is_ok())
        .map(|entry| entry.name().into_owned())
        .collect();
    for name in removed {
        attributes.remove(&name);
    }
    for (name, value) in entries.pairs() {
        let name = stored_name(name);
        if !attributes.get::<Value>(&name).is_ok_and(|before| before.as_ref() == Some(value)) {
            attributes.insert(&name, value)?;
        }
    }
    Ok(())
}
