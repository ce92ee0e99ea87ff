//! Checks every row of every table of examples in `docs/format.md`, on both decoders.

use sesspack::Category;

use crate::both::{Both, Verdict, dictionary_file};
use crate::from_hex;
use crate::plain::hex;

const PAGE: &str = include_str!("../../docs/format.md");

struct Row {
    /// The heading of the first column, which says what the bytes are.
    table: &'static str,
    bytes: Vec<u8>,
    expected: Verdict,
}

/// The rows of each table whose second column is "Result".
fn rows() -> Vec<Row> {
    let (mut rows, mut table) = (Vec::new(), None);
    for line in PAGE.lines() {
        let cells: Vec<&str> = line.split('|').map(str::trim).collect();
        match (table, &cells[..]) {
            (_, ["", heading, "Result", ..]) => table = Some(*heading),
            (Some(_), ["", "---", ..]) => {}
            (Some(table), ["", inputs, result, ..]) => {
                let row = |input| Row { table, bytes: bytes(input), expected: verdict(result) };
                rows.extend(inputs.split(", ").map(row));
            }
            _ => table = None,
        }
    }
    rows
}

fn bytes(input: &str) -> Vec<u8> {
    if input == "no bytes" { Vec::new() } else { from_hex(input.trim_matches('`')) }
}

fn verdict(result: &str) -> Verdict {
    match result {
        "corrupt" => Err(Category::Corrupt),
        "unsupported" => Err(Category::Unsupported),
        "conflict" => Err(Category::Conflict),
        _ => Ok(result.trim_matches('`').to_owned()),
    }
}

/// Both decoders, with the page's example dictionary.
pub fn with_example_dictionary() -> Both {
    let file = rows().into_iter().find(|row| row.table == "Dictionary file").unwrap().bytes;
    let mut both = Both::frugal();
    both.load(&file).unwrap();
    both
}

impl Row {
    fn read(&self, both: &Both, bytes: &[u8]) -> Verdict {
        let only_entry =
            |map: Vec<u8>| both.map(&map).map(|_| both.plain_map(&map).unwrap().entries.remove(0));
        match self.table {
            "Id" => both.id(bytes),
            "Creation record" => both.creation(bytes),
            "Access record" => both.access(bytes),
            "Value" => both.value(bytes),
            "Value under the example" => both.value(&both.prefixed(bytes)),
            "Map" => both.map(bytes),
            "Name" => {
                let (name, value) = only_entry([&[0x41], bytes, &[0x05]].concat())?;
                let mut written = sesspack::Attributes::new();
                written.insert_bytes(&name, &value).ok();
                assert!(value != [5] || written.to_bytes()[1..].starts_with(bytes), "{name}");
                Ok(format!("{name:?}"))
            }
            "Frame" => Ok(hex(&only_entry([&[0x41, 0xE0], bytes].concat())?.1)),
            "Patch" => both.patch(bytes),
            "Patch to apply" => both.apply(bytes, &from_hex("41 82CC32 05")),
            "Session record" => both.session(bytes),
            "Dictionary file" => Both::default().load(bytes),
            "Dictionary body" => Both::default().load(&dictionary_file(bytes)),
            table => panic!("nothing reads the table of {table}"),
        }
    }
}

/// `21×31` in a result stands for 31 times `21`, and `!×31` for 31 times `!`.
pub fn expanded(result: String) -> String {
    let Some((before, after)) = result.split_once('×') else { return result };
    let digits = after.bytes().take_while(u8::is_ascii_digit).count();
    let unit_len = if before.ends_with('!') { 1 } else { 2 };
    let (before, unit) = before.split_at(before.len() - unit_len);
    format!("{before}{}{}", unit.repeat(after[..digits].parse().unwrap()), &after[digits..])
}

#[test]
fn every_example_reads_as_the_page_says() {
    let (both, rows) = (with_example_dictionary(), rows());
    assert!(rows.len() > 200, "only {} rows were found", rows.len());
    let wrong = rows.iter().filter_map(|row| {
        let read = row.read(&both, &row.bytes);
        let is_right = read == row.expected.clone().map(expanded);
        (!is_right).then(|| format!("{} {}: {read:?}\n", row.table, hex(&row.bytes)))
    });
    let wrong: String = wrong.collect();
    assert!(wrong.is_empty(), "{wrong}");
}

#[test]
fn the_decoders_agree_on_every_example_with_any_bit_flipped() {
    let both = with_example_dictionary();
    let mut accepted = 0;
    for row in rows().iter().filter(|row| !row.table.starts_with("Dictionary")) {
        for bit in 0..row.bytes.len().min(24) * 8 {
            let mut bytes = row.bytes.clone();
            bytes[bit / 8] ^= 1 << (bit % 8);
            accepted += usize::from(row.read(&both, &bytes).is_ok());
        }
    }
    assert!(accepted > 1000);
}
