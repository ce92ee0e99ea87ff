//! Recognises dates and times. Samples share the moment when they were taken, and later sessions
//! do not, so a dictionary keeps no part of one.

use std::ops::Range;

use crate::dictionary::content::Constant;

/// From 2020 to 2049.
const UNIX_SECONDS: Range<u64> = 1_577_836_800..2_524_608_000;
const SEPARATORS: [char; 4] = ['-', '/', ':', 'T'];

pub(super) fn is_time(constant: Constant<&str>) -> bool {
    match constant {
        Constant::Unsigned(number) => is_unix_time(number),
        Constant::String(text) => times_in(text).next().is_some(),
        _ => false,
    }
}

/// Where `text` has a date such as `2027-01`, `02/01/2027` or `20270102`, or a Unix time.
pub(super) fn times_in(text: &str) -> impl Iterator<Item = Range<usize>> {
    let runs = text.split(|char: char| !char.is_ascii_digit() && !SEPARATORS.contains(&char));
    runs.map(|run| run.trim_matches(SEPARATORS)).filter(|run| spells_time(run)).map(|run| {
        let start = run.as_ptr().addr() - text.as_ptr().addr();
        start..start + run.len()
    })
}

fn spells_time(run: &str) -> bool {
    run.split(SEPARATORS).any(|digits| match digits.as_bytes() {
        [b'2', b'0', b'2'..=b'4', _] => digits != run,
        [b'2', b'0', b'2'..=b'4', _, b'0' | b'1', _, b'0'..=b'3', _] => true,
        _ => digits.parse().is_ok_and(is_unix_time),
    })
}

/// In seconds, or in milli-, micro- or nanoseconds.
fn is_unix_time(number: u64) -> bool {
    (0..4).any(|step| UNIX_SECONDS.contains(&(number / 1000u64.pow(step))))
}
