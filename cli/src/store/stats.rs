//! `stats`: how many sessions and bytes a store has, and which attributes take them.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::io::Write;

use anyhow::Result;
use sesspack_store::{Handle, Store, StoredSession};

use super::walk::{Skipped, Walk};
use crate::text;

/// Some applications put a random token in a name. Past this many, the lighter half is forgotten.
const MAX_NAMES: usize = 50_000;
const MAX_NAME_BYTES: usize = 60;

#[derive(Default)]
struct Totals {
    sessions: u64,
    owned: u64,
    outdated: u64,
    bytes: u64,
    largest: Option<(usize, Handle)>,
    value_bytes: u64,
    names: HashMap<String, Usage>,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    values: u64,
    bytes: u64,
}

pub async fn run(store: &Store, top: usize, out: &mut impl Write) -> Result<()> {
    let (mut walk, mut totals) = (Walk::new(store), Totals::default());
    while let Some(session) = walk.next().await? {
        totals.add(&session);
    }
    let skipped = walk.finish();
    totals.write_summary(skipped, out)?;
    if totals.sessions > 0 {
        totals.write_attributes(top, out)?;
    }
    skipped.check()
}

impl Totals {
    fn add(&mut self, session: &StoredSession) {
        self.sessions += 1;
        self.owned += u64::from(session.owner().is_some());
        self.outdated += u64::from(session.is_outdated());
        self.bytes += session.bytes() as u64;
        self.largest = self.largest.max(Some((session.bytes(), session.info().handle)));
        for entry in session.attributes().iter() {
            let name = entry.name();
            self.add_value(&name[..name.floor_char_boundary(MAX_NAME_BYTES)], entry.bytes().len());
        }
    }

    fn add_value(&mut self, name: &str, bytes: usize) {
        let usage = match self.names.get_mut(name) {
            Some(usage) => usage,
            None => {
                if self.names.len() >= MAX_NAMES {
                    self.names = self.take_heaviest(MAX_NAMES / 2).into_iter().collect();
                }
                self.names.entry(name.to_owned()).or_default()
            }
        };
        usage.values += 1;
        usage.bytes += bytes as u64;
        self.value_bytes += bytes as u64;
    }

    fn take_heaviest(&mut self, count: usize) -> Vec<(String, Usage)> {
        let mut names: Vec<(String, Usage)> = self.names.drain().collect();
        names.sort_unstable_by(|one, other| {
            (Reverse(one.1.bytes), &one.0).cmp(&(Reverse(other.1.bytes), &other.0))
        });
        names.truncate(count);
        names
    }

    fn write_summary(&self, skipped: Skipped, out: &mut impl Write) -> Result<()> {
        let rows = [
            ("sessions", self.sessions),
            ("  with an owner", self.owned),
            ("  to upgrade", self.outdated),
            ("unreadable records", skipped.0),
            ("bytes", self.bytes),
        ];
        text::table(&rows.map(|(name, count)| [name.to_owned(), count.to_string()]), out)?;
        if let Some((bytes, handle)) = self.largest {
            let mean = self.bytes as f64 / self.sessions as f64;
            writeln!(
                out,
                "\nThe mean is {mean:.1} bytes. The largest is {handle}, with {bytes}.\n"
            )?;
        }
        Ok(())
    }

    fn write_attributes(mut self, top: usize, out: &mut impl Write) -> Result<()> {
        let shown = self.take_heaviest(top);
        let row = |name: &str, sessions: String, bytes: u64| {
            let share = format!("{:.1}%", 100.0 * bytes as f64 / self.bytes as f64);
            [text::printable(name).into_owned(), sessions, bytes.to_string(), share]
        };
        let mut rows = vec![["attribute", "sessions", "bytes", "share"].map(String::from)];
        rows.extend(shown.iter().map(|(name, it)| row(name, it.values.to_string(), it.bytes)));
        let others = self.value_bytes - shown.iter().map(|(_, usage)| usage.bytes).sum::<u64>();
        rows.extend((others > 0).then(|| row("(other attributes)", String::new(), others)));
        rows.push(row("(names, metadata and seals)", String::new(), self.bytes - self.value_bytes));
        Ok(text::table(&rows, out)?)
    }
}
