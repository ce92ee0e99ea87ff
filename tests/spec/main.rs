//! Holds the crate to `docs/format.md`.

mod agreement;
mod both;
#[path = "../values/corpus.rs"]
mod corpus;
mod dictionaries;
#[path = "../values/generate.rs"]
mod generate;
mod golden;
mod ids;
mod names;
mod page;
mod plain;
mod real;

/// Hex digits, where spaces only group. `AB×3` and `(AB CD)×3` repeat.
fn from_hex(text: &str) -> Vec<u8> {
    let Some((before, after)) = text.split_once('×') else {
        let digits = text.replace(' ', "");
        let byte = |at: usize| u8::from_str_radix(&digits[at..at + 2], 16).expect(text);
        return (0..digits.len()).step_by(2).map(byte).collect();
    };
    let (before, unit) = match before.strip_suffix(')') {
        Some(before) => before.rsplit_once('(').unwrap(),
        None => before.split_at(before.len() - 2),
    };
    let (count, after) = after.split_at(after.find([' ', ')']).unwrap_or(after.len()));
    from_hex(&format!("{before}{}{after}", unit.repeat(count.parse().unwrap())))
}
