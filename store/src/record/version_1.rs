//! Sessions as the first release stored them, under their ids.

use sesspack::{Attributes, Codec, Creation};

use crate::error::Result;

/// Reads a Redis string: a creation record, then an attribute map. `None` for a tombstone, which
/// starts with seven zero bytes.
#[cfg(feature = "redis")]
pub(crate) fn read_string(
    bytes: bytes::Bytes,
    codec: &Codec,
) -> Result<Option<(Creation, Attributes)>> {
    if bytes.starts_with(&[0; 7]) {
        return Ok(None);
    }
    let (creation, len) = Creation::from_prefix(&bytes)?;
    Ok(Some((creation, codec.attributes_from_bytes(bytes.slice(len..))?)))
}

/// Reads the parts of a MongoDB document, which has a field for each attribute.
#[cfg(feature = "mongodb")]
pub(crate) fn read_fields<'a>(
    creation: &[u8],
    dictionary: u32,
    fields: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    codec: &Codec,
) -> Result<(Creation, Attributes)> {
    // A field's name cannot be empty or hold some characters, so they were escaped.
    let unescape = |field: &str| match field {
        "%" => String::new(),
        _ => field.replace("%00", "\0").replace("%24", "$").replace("%2E", ".").replace("%25", "%"),
    };
    let creation = Creation::from_bytes(creation)?;
    let entries = fields.into_iter().map(|(field, value)| (unescape(field), value));
    Ok((creation, codec.attributes_from_entries(dictionary.into(), entries)?))
}
