//! Between stored attributes and the map of JSON values that a framework keeps.

use serde_json::Value;
use sesspack::{Attributes, Category};

use crate::error::Result;
use crate::record::Header;
use crate::web::Session;
use crate::web::flow::Flow;
use crate::web::key::{application_name, stored_name};

/// A framework's map of a session.
pub(super) trait Entries {
    fn with_capacity(count: usize) -> Self;
    fn add(&mut self, name: String, value: Value);
    fn contains(&self, name: &str) -> bool;
    fn pairs(&self) -> impl Iterator<Item = (&String, &Value)>;
}

macro_rules! impl_entries {
    ($map:ty) => {
        impl Entries for $map {
            fn with_capacity(count: usize) -> Self {
                <$map>::with_capacity(count)
            }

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
    };
}

impl_entries!(serde_json::Map<String, Value>);
impl_entries!(std::collections::HashMap<String, Value>);

/// The attributes as the framework's map last stood for them. Changes count from here, so whatever
/// the native `Session` has written meanwhile is left alone.
pub(super) struct Baseline(pub(super) Attributes);

/// What a handler did to the attributes that it was given.
#[derive(Clone, Copy, Default)]
pub(super) struct Changes {
    kept: usize,
    replaced: usize,
    removed: usize,
    added: usize,
}

/// The session as a framework's map. A corrupt one is discarded, and gives `None`.
pub(super) async fn hand_out<E: Entries>(session: &Session) -> Result<Option<(E, Baseline)>> {
    let attributes = session.state().flow.record().attributes.clone();
    let error = match decode(&attributes) {
        Ok(entries) => return Ok(Some((entries, Baseline(attributes)))),
        Err(error) if error.category() == Category::Corrupt => error,
        Err(error) => return Err(error.into()),
    };
    let discard = async {
        let mut flow = session.turn().await;
        if let Some(stored) = flow.stored()
            && let Some(id) = stored.id()
        {
            stored.store().discard_corrupt(id, error).await;
        }
        flow.forget().map(|()| None)
    };
    Box::pin(discard).await
}

/// An attribute that JSON cannot hold was not written through the framework: it stays stored, and out
/// of the map.
fn decode<E: Entries>(attributes: &Attributes) -> sesspack::Result<E> {
    let mut entries = E::with_capacity(attributes.len());
    for (entry, value) in attributes.decode_all() {
        let Some(name) = application_name(entry.name()) else { continue };
        match value {
            Ok(value) => entries.add(name.into_owned(), value),
            Err(error) if error.category() == Category::Type => {
                tracing::debug!(%error, "an attribute has no JSON form, so the framework will not see it");
            }
            Err(error) => return Err(error),
        }
    }
    Ok(entries)
}

impl Baseline {
    /// Writes into `attributes` what differs between this and `entries`, and then stands for `entries`.
    pub(super) fn stage(
        &mut self,
        entries: &impl Entries,
        attributes: &mut Attributes,
    ) -> Result<Changes> {
        let removed: Vec<String> = (self.0.iter())
            .filter(|entry| {
                application_name(entry.name()).is_some_and(|name| !entries.contains(&name))
            })
            .filter(|entry| entry.value::<Value>().is_ok())
            .map(|entry| entry.name().into_owned())
            .collect();
        for name in &removed {
            attributes.remove(name);
            self.0.remove(name);
        }
        let mut changes = Changes { removed: removed.len(), ..Changes::default() };
        for (name, value) in entries.pairs() {
            let name = stored_name(name);
            match self.0.get::<Value>(&name) {
                Ok(Some(before)) if is_same(&before, value) => changes.kept += 1,
                before => {
                    *if let Ok(None) = before {
                        &mut changes.added
                    } else {
                        &mut changes.replaced
                    } += 1;
                    attributes.insert(&name, value)?;
                    self.0.insert(&name, value)?;
                }
            }
        }
        // The next request decodes them all, so what it could not decode is not stored.
        if changes.added + changes.replaced > 0 {
            attributes.check_decoded_size()?;
        }
        Ok(changes)
    }
}

impl Changes {
    /// Gives the session a new id. Neither framework says whether a handler cleared its map, so that
    /// is judged by what the map holds now.
    pub(super) fn rotate(self, flow: &mut Flow) -> Result<()> {
        // A new id together with new attributes is how these frameworks log a user in.
        flow.rotate(self.added + self.replaced > 0)?;
        if self.kept == 0
            && self.replaced + self.removed + self.added > 0
            && flow.saved_header().is_some()
        {
            flow.start_over()?;
        }
        if self.kept + self.replaced == 0 && self.removed > 0 && !flow.has_new_owner() {
            flow.record_mut().header = Header::new(flow.settings.config().new_creation()?);
        }
        Ok(())
    }
}

/// Whether no reader could tell the two apart. `==` overlooks the order of keys, and the sign of zero.
fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Array(one), Value::Array(other)) => {
            one.len() == other.len()
                && one.iter().zip(other).all(|(one, other)| is_same(one, other))
        }
        (Value::Object(one), Value::Object(other)) => {
            one.len() == other.len()
                && one
                    .iter()
                    .zip(other)
                    .all(|(one, other)| one.0 == other.0 && is_same(one.1, other.1))
        }
        _ => one == other && one.as_f64().map(f64::to_bits) == other.as_f64().map(f64::to_bits),
    }
}
