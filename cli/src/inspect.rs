//! `inspect`: shows where each byte of an encoding goes.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use anyhow::{Context, Result};
use sesspack::{Codec, Part};

use crate::record::{Packed, Plain};
use crate::{input, text};

/// A longer part shows only its start.
const SHOWN_BYTES: usize = 8;

#[derive(Clone, Copy, Default)]
struct Tally {
    parts: usize,
    bytes: usize,
}

pub fn run(codec: &Codec, file: &Path, only_summary: bool, out: &mut impl Write) -> Result<()> {
    let mut forms: BTreeMap<&'static str, Tally> = BTreeMap::new();
    input::for_each_line(file, |number, line| {
        let session = match line.trim_start().starts_with('{') {
            true => Plain::from_json(codec, line)?.pack(codec)?,
            false => Packed::from_hex(codec, line)?,
        };
        let parts = session.attributes.inspect().context("attributes")?;
        for part in &parts {
            let tally = forms.entry(part.form).or_default();
            tally.parts += 1;
            tally.bytes += part.range.len();
        }
        if !only_summary {
            write_session(number, &session, &parts, out)?;
        }
        Ok(())
    })?;
    Ok(write_summary(forms, out)?)
}

fn write_session(
    line: usize,
    session: &Packed,
    parts: &[Part],
    out: &mut impl Write,
) -> io::Result<()> {
    let (id, map) = (session.id.as_bytes(), session.attributes.to_bytes());
    writeln!(out, "line {line}: id {} bytes, attributes {} bytes", id.len(), map.len())?;
    writeln!(out, "offset  bytes  {:18}  form", "hex")?;
    write_row("", id, &format!("id  {}", session.id), out)?;
    for part in parts {
        let meaning = format!("{}{}  {}", "  ".repeat(part.depth), part.form, part.text);
        write_row(&part.range.start.to_string(), &map[part.range.clone()], &meaning, out)?;
    }
    writeln!(out)
}

fn write_row(offset: &str, bytes: &[u8], meaning: &str, out: &mut impl Write) -> io::Result<()> {
    let more = if bytes.len() > SHOWN_BYTES { ".." } else { "" };
    let hex = hex::encode(&bytes[..bytes.len().min(SHOWN_BYTES)]) + more;
    writeln!(
        out,
        "{offset:>6}  {:>5}  {hex:18}  {}",
        bytes.len(),
        text::printable(meaning.trim_end())
    )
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
