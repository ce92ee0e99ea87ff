//! A session as a line of JSON, and as a line of hex.

use std::io::Write;

use anyhow::{Context, Result, anyhow, bail};
use sesspack::{Attributes, Codec, ErrorKind, SessionId, Value};

use crate::{input, json};

const SHAPE: &str = r#"a session is a line {"id": "...", "attributes": {...}}"#;
/// The line's own object, and that of its attributes.
const OUTER_LEVELS: usize = 2;

/// A session as JSON holds it.
pub struct Plain {
    pub id: String,
    pub attributes: Vec<(String, Value)>,
}

/// A session as a store holds it.
pub struct Packed {
    pub id: SessionId,
    pub attributes: Attributes,
}

impl Plain {
    pub fn from_json(codec: &Codec, line: &str) -> Result<Self> {
        let Value::Map(fields) = json::parse(line, codec.limits().depth + OUTER_LEVELS)? else {
            bail!("not an object; {SHAPE}");
        };
        let (mut id, mut attributes) = (None, None);
        for (name, value) in named(fields) {
            match (name.as_str(), value) {
                ("id", Value::String(text)) => id = Some(text),
                ("id", _) => bail!(r#""id" is not a string"#),
                ("attributes", Value::Map(entries)) => attributes = Some(named(entries).collect()),
                ("attributes", _) => bail!(r#""attributes" is not an object"#),
                _ => bail!("there is a field that would be lost; {SHAPE}"),
            }
        }
        Ok(Self {
            id: id.with_context(|| format!(r#"no "id"; {SHAPE}"#))?,
            attributes: attributes.with_context(|| format!(r#"no "attributes"; {SHAPE}"#))?,
        })
    }

    pub fn pack(&self, codec: &Codec) -> Result<Packed> {
        let id = codec.parse_id(&self.id)?;
        let mut attributes = codec.attributes();
        for (index, (name, value)) in self.attributes.iter().enumerate() {
            attributes.insert(name, value).with_context(|| attribute(index))?;
        }
        Ok(Packed { id, attributes })
    }
}

impl Packed {
    pub fn from_hex(codec: &Codec, line: &str) -> Result<Self> {
        let mut columns = line.split_ascii_whitespace().map(hex::decode);
        let (Some(Ok(id)), Some(Ok(map)), None) = (columns.next(), columns.next(), columns.next())
        else {
            bail!("not a line `<id hex><TAB><attributes hex>`, as `sesspack encode` prints");
        };
        let id = codec.id_from_bytes(&id).context("id")?;
        let attributes = codec.attributes_from_bytes(map).map_err(|error| match error.kind() {
            ErrorKind::MissingDictionary(_) => anyhow!("{error}; pass it with --dictionary"),
            _ => anyhow!("attributes: {error}"),
        })?;
        Ok(Self { id, attributes })
    }

    pub fn to_hex(&self) -> String {
        format!("{}\t{}", hex::encode(self.id.as_bytes()), hex::encode(self.attributes.to_bytes()))
    }

    /// Writes the session's JSON line, or nothing if it has none.
    pub fn write_json(&self, out: &mut impl Write) -> Result<()> {
        let mut line = format!(r#"{{"id":{},"attributes":{{"#, serde_json::to_string(&self.id)?);
        for (index, entry) in self.attributes.iter().enumerate() {
            let value: Value = entry.value().with_context(|| attribute(index))?;
            let text = serde_json::to_string(&value).ok().filter(|_| !json::has_non_finite(&value));
            let text = text.with_context(|| {
                format!("{} has no JSON form; `sesspack inspect` shows it", attribute(index))
            })?;
            let comma = if index == 0 { "" } else { "," };
            line.extend([comma, &serde_json::to_string(&entry.name())?, ":", &text]);
            // Each attribute may expand to its own limit, so their sum needs one too.
            input::check_line_length(line.len()).context("as JSON")?;
        }
        Ok(writeln!(out, "{line}}}}}")?)
    }
}

/// Errors count attributes, because a name may be secret.
fn attribute(index: usize) -> String {
    format!("attribute {}", index + 1)
}

/// The entries of a JSON object, whose keys are all strings.
fn named(entries: Vec<(Value, Value)>) -> impl Iterator<Item = (String, Value)> {
    entries.into_iter().filter_map(|entry| match entry {
        (Value::String(name), value) => Some((name, value)),
        _ => None,
    })
}
