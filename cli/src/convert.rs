//! `encode` and `decode`.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use sesspack::Codec;

use crate::encoded::{self, Encoded};
use crate::input;
use crate::record::{self, Plain};

pub fn encode(codec: &Codec, file: &Path, out: &mut impl Write) -> Result<()> {
    input::for_each_record(file, |_, line| {
        Ok(writeln!(out, "{}", Encoded::from(Plain::from_json(codec, line)?.pack(codec)?))?)
    })
}

pub fn decode(codec: &Codec, file: &Path, out: &mut impl Write) -> Result<()> {
    input::for_each_record(file, |_, line| {
        let Encoded { id, map } = Encoded::from_hex(codec, line)?;
        let attributes = codec.attributes_from_bytes(map).map_err(encoded::explain)?;
        record::write_json(id.as_ref(), &attributes, out)
    })
}
