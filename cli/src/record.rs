//! A session as a line of JSON.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};
use sesspack::{Attributes, Codec, SessionId, Value};

use crate::{input, json};

const SHAPE: &str = r#"a session is an object {"id": "...", "attributes": {...}}"#;
/// The line's own object, and that of its attributes.
const OUTER_LEVELS: usize = 2;

/// A session as JSON holds it.
pub struct Plain {
    pub id: String,
    /// The user that the session belongs to. Only training uses it.
    pub owner: Option<String>,
    pub attributes: Vec<(String, Value)>,
}

/// A session as a store holds it.
pub struct Packed {
    pub id: SessionId,
    pub attributes: Attributes,
}

impl Plain {
    pub fn from_json(codec: &Codec, line: &str) -> Result<Self> {
        let parsed =
            line.starts_with('{').then(|| json::parse(line, codec.limits().depth + OUTER_LEVELS));
        let Some(Value::Map(fields)) = parsed.transpose()? else {
            bail!("not a JSON object; {SHAPE}");
        };
        let (mut id, mut owner, mut attributes, mut has_others) = (None, None, None, false);
        for (name, value) in named(fields) {
            match (name.as_str(), value) {
                ("id", Value::String(text)) => id = Some(text),
                ("id", _) => bail!(r#""id" is not a string"#),
                ("owner", Value::String(text)) => owner = Some(text),
                ("owner", Value::Null) => {}
                ("owner", _) => bail!(r#""owner" is not a string"#),
                ("attributes", Value::Map(entries)) => attributes = Some(named(entries).collect()),
                ("attributes", _) => bail!(r#""attributes" is not an object"#),
                _ => has_others = true,
            }
        }
        let id = id.with_context(|| format!(r#"no "id"; {SHAPE}"#))?;
        let attributes = attributes.with_context(|| format!(r#"no "attributes"; {SHAPE}"#))?;
        ensure!(!has_others, "there is a field that would be lost; {SHAPE}");
        Ok(Self { id, owner, attributes })
    }

    pub fn pack(&self, codec: &Codec) -> Result<Packed> {
        let id = codec.parse_id(&self.id)?;
        let mut attributes = codec.attributes();
        for (index, (name, value)) in self.attributes.iter().enumerate() {
            attributes.insert(name, value).with_context(|| attribute(index))?;
        }
        attributes.check_decoded_size().context("all attributes together")?;
        Ok(Packed { id, attributes })
    }
}

/// Writes a session's JSON line, or nothing if it has none.
pub fn write_json(
    id: Option<&SessionId>,
    attributes: &Attributes,
    out: &mut impl Write,
) -> Result<()> {
    let mut line = Vec::with_capacity(4 * attributes.encoded_len());
    line.push(b'{');
    if let Some(id) = id {
        // No character of an id needs escaping.
        write!(line, r#""id":"{id}","#)?;
    }
    finish_line(attributes, &mut line)?;
    Ok(out.write_all(&line)?)
}

/// Appends the field `attributes`, which is the last, and the end of the line.
pub fn finish_line(attributes: &Attributes, line: &mut Vec<u8>) -> Result<()> {
    line.extend(br#""attributes":{"#);
    for (index, (entry, value)) in attributes.decode_all::<Value>().enumerate() {
        let value = value.with_context(|| attribute(index))?;
        line.extend((index > 0).then_some(b','));
        serde_json::to_writer(&mut *line, &entry.name())?;
        line.push(b':');
        ensure!(
            !json::has_non_finite(&value) && serde_json::to_writer(&mut *line, &value).is_ok(),
            "{} has no JSON form; `sesspack inspect` shows it",
            attribute(index)
        );
        // Escapes can make the line longer than `encode` would read.
        input::check_record_length(line.len()).context("as JSON")?;
    }
    line.extend(b"}}\n");
    Ok(())
}

/// Errors count attributes, because a name may be secret.
pub fn attribute(index: usize) -> String {
    format!("attribute {}", index + 1)
}

/// The entries of a JSON object, whose keys are all strings.
fn named(entries: Vec<(Value, Value)>) -> impl Iterator<Item = (String, Value)> {
    entries.into_iter().filter_map(|entry| match entry {
        (Value::String(name), value) => Some((name, value)),
        _ => None,
    })
}
