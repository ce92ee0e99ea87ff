//! Between stored attributes and the map of JSON values that a framework keeps.

use std::borrow::Cow;

use serde_json::Value;
use sesspack::{Attributes, Category};

/// Starts the names that an adapter keeps for itself. An application's name that starts with it
/// is stored with one more, so the two never meet.
const RESERVED: char = '\0';

/// A framework's map of a session.
///
/// Neither framework says that a handler emptied the map before it filled it again. So each map is
/// handed out with a mark that handlers cannot see, and that emptying it removes.
pub(super) trait Entries {
    /// An empty map with room for `count` entries, which is marked once they have been added.
    fn marked(count: usize) -> Self;
    fn add(&mut self, name: Cow<'_, str>, value: Value);
    fn contains(&self, name: &str) -> bool;
    /// The application's entries.
    fn pairs(&self) -> impl Iterator<Item = (&String, &Value)>;
}

/// The name under which an application's attribute is stored.
pub(super) fn stored_name(name: &str) -> Cow<'_, str> {
    if name.starts_with(RESERVED) { format!("{RESERVED}{name}").into() } else { name.into() }
}

/// The inverse of [`stored_name`]. `None` for an adapter's own attribute.
fn application_name(stored: Cow<'_, str>) -> Option<Cow<'_, str>> {
    match stored.strip_prefix(RESERVED) {
        None => Some(stored),
        Some(rest) => rest.starts_with(RESERVED).then(|| rest.to_owned().into()),
    }
}

/// The names of the application's attributes.
#[cfg(feature = "tower-sessions")]
pub(super) fn names(attributes: &Attributes) -> Vec<String> {
    attributes
        .iter()
        .filter_map(|entry| application_name(entry.name()))
        .map(Cow::into_owned)
        .collect()
}

/// Decodes the application's attributes. One that JSON cannot hold was written through the store
/// itself, not the framework: it stays stored, and out of the map.
pub(super) fn decode<E: Entries>(attributes: &Attributes) -> sesspack::Result<E> {
    let mut entries = E::marked(attributes.len());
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
