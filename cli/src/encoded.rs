//! A session as a line of hex.

use std::fmt;

use anyhow::{Context, Error, Result, anyhow, bail};
use sesspack::bytes::Bytes;
use sesspack::{Codec, ErrorKind, SessionId};

use crate::record::Packed;

pub struct Encoded {
    /// A line may hold the attributes alone.
    pub id: Option<SessionId>,
    /// The attributes, which have not been checked.
    pub map: Bytes,
}

impl Encoded {
    pub fn from_hex(codec: &Codec, line: &str) -> Result<Self> {
        let (id, map) = match line.split_once(['\t', ' ']) {
            Some((id, map)) => (Some(id), map),
            None => (None, line),
        };
        let (Ok(id), Ok(map)) =
            (id.map(const_hex::decode).transpose(), const_hex::decode(map.trim_start()))
        else {
            bail!(
                "not a line `<id hex><TAB><attributes hex>`, as `sesspack encode` prints, \
                 or `<attributes hex>` alone"
            );
        };
        let id = id.map(|id| codec.id_from_bytes(&id)).transpose().context("id")?;
        Ok(Self { id, map: map.into() })
    }
}

impl From<Packed> for Encoded {
    fn from(Packed { id, attributes }: Packed) -> Self {
        Self { id: Some(id), map: attributes.to_bytes() }
    }
}

impl fmt::Display for Encoded {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(id) = &self.id {
            write!(f, "{}\t", const_hex::encode(id))?;
        }
        f.write_str(&const_hex::encode(&self.map))
    }
}

/// Says why a map cannot be read, and what to do if there is a remedy.
pub fn explain(error: sesspack::Error) -> Error {
    match error.kind() {
        ErrorKind::MissingDictionary(_) => anyhow!("{error}; pass it with --dictionary"),
        _ => anyhow!("attributes: {error}"),
    }
}
