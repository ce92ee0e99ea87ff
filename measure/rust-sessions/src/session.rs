//! Collects a session's attributes as JSON.

use serde::Serialize;
use serde::de::DeserializeOwned;
use sesspack::Attributes;

use crate::Result;

/// The members of a JSON object, in the order of insertion.
#[derive(Default)]
pub struct Session(Vec<String>);

impl Session {
    /// Adds an attribute, and checks that sesspack reads it back as the same `T`.
    pub fn insert<T: Serialize + DeserializeOwned>(&mut self, name: &str, value: &T) -> Result<()> {
        let mut attributes = Attributes::new();
        attributes.insert(name, value)?;
        let read: T = Attributes::from_bytes(attributes.to_bytes())?.get(name)?.ok_or("lost")?;
        // Secret types have no `PartialEq`, so their JSON is compared.
        assert_eq!(serde_json::to_value(&read)?, serde_json::to_value(value)?, "{name} changed");
        self.0.push(format!("{}:{}", serde_json::to_string(name)?, serde_json::to_string(value)?));
        Ok(())
    }

    /// A line of a corpus file.
    pub fn to_line(&self, id: &str) -> Result<String> {
        let (id, members) = (serde_json::to_string(id)?, self.0.join(","));
        Ok(format!("{{\"id\":{id},\"attributes\":{{{members}}}}}\n"))
    }
}
