//! `encode` and `decode`.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use sesspack::Codec;

use crate::input;
use crate::record::{Packed, Plain};

pub fn encode(codec: &Codec, file: &Path, out: &mut impl Write) -> Result<()> {
    input::for_each_line(file, |_, line| {
        Ok(writeln!(out, "{}", Plain::from_json(codec, line)?.pack(codec)?.to_hex())?)
    })
}

pub fn decode(codec: &Codec, file: &Path, out: &mut impl Write) -> Result<()> {
    input::for_each_line(file, |_, line| Packed::from_hex(codec, line)?.write_json(out))
}
