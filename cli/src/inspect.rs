//! `inspect`: shows where each byte of an encoding goes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use sesspack::{Codec, Part};

use crate::encoded::{self, Encoded};
use crate::record::Plain;
use crate::{input, text};

/// A longer part shows only its start.
const SHOWN_BYTES: usize = 8;
const SHOWN_CHARACTERS: usize = 100;

#[derive(Clone, Copy, Default)]
struct Tally {
    parts: usize,
    bytes: usize,
}

pub fn run(codec: &Codec, file: &Path, only_summary: bool, out: &mut impl Write) -> Result<()> {
    let mut forms: BTreeMap<&'static str, Tally> = BTreeMap::new();
    let mut parts = Vec::new();
    input::for_each_record(file, |number, line| {
        let session = match line.starts_with('{') {
            true => Plain::from_json(codec, line)?.pack(codec)?.into(),
            false => Encoded::from_hex(codec, line)?,
        };
        parts.clear();
        let outcome = codec.inspect(&session.map, &mut parts);
        for part in &parts {
            let tally = forms.entry(part.form).or_default();
            tally.parts += 1;
            tally.bytes += part.range.len();
        }
        if !only_summary {
            write_session(number, &session, &parts, out)?;
        }
        outcome.map_err(encoded::explain)
    })?;
    Ok(write_summary(forms, out)?)
}

fn write_session(
    line: usize,
    session: &Encoded,
    parts: &[Part],
    out: &mut impl Write,
) -> io::Result<()> {
    let Encoded { id, map } = session;
    let id_size = id.as_ref().map(|id| format!("id {} bytes, ", id.as_bytes().len()));
    writeln!(out, "line {line}: {}attributes {} bytes", id_size.unwrap_or_default(), map.len())?;
    writeln!(out, "offset  bytes  {:18}  form", "hex")?;
    if let Some(id) = id {
        write!(out, "{:6}", "")?;
        write_bytes(id.as_bytes(), out)?;
        write_meaning("id", &id.to_string(), out)?;
    }
    for part in parts {
        write!(out, "{:>6}", part.range.start)?;
        write_bytes(&map[part.range.clone()], out)?;
        (0..part.depth).try_for_each(|_| out.write_all(b"  "))?;
        write_meaning(part.form, &part.text, out)?;
    }
    writeln!(out)
}

fn write_bytes(bytes: &[u8], out: &mut impl Write) -> io::Result<()> {
    let mut column = [b' '; 2 * SHOWN_BYTES + 4];
    let shown = &bytes[..bytes.len().min(SHOWN_BYTES)];
    let (hex, rest) = column.split_at_mut(2 * shown.len());
    const_hex::encode_to_slice(shown, hex).map_err(io::Error::other)?;
    if bytes.len() > shown.len() {
        rest[..2].fill(b'.');
    }
    write!(out, "  {:>5}  ", bytes.len())?;
    out.write_all(&column)
}

fn write_meaning(form: &str, text: &str, out: &mut impl Write) -> io::Result<()> {
    let (shown, more) = match text.char_indices().nth(SHOWN_CHARACTERS) {
        Some((end, _)) => (&text[..end], ".."),
        None => (text, ""),
    };
    writeln!(out, "{form}  {}{more}", text::printable(shown))
}

fn write_summary(forms: BTreeMap<&str, Tally>, out: &mut impl Write) -> io::Result<()> {
    let mut forms = Vec::from_iter(forms);
    forms.sort_by_key(|(_, tally)| Reverse(tally.bytes));
    let total = Tally {
        parts: forms.iter().map(|(_, tally)| tally.parts).sum(),
        bytes: forms.iter().map(|(_, tally)| tally.bytes).sum(),
    };
    forms.push(("all attributes", total));
    let mut rows = vec![["form", "parts", "bytes", "share"].map(String::from)];
    rows.extend(forms.iter().map(|(form, Tally { parts, bytes })| {
        let share = 100.0 * *bytes as f64 / total.bytes.max(1) as f64;
        [form.to_string(), parts.to_string(), bytes.to_string(), format!("{share:.1}%")]
    }));
    text::table(&rows, out)
}
