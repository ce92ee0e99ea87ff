//! The first encode and decode in a process, which pays for any table that is built on demand.

use std::env;
use std::hint::black_box;
use std::process::Command;
use std::time::{Duration, Instant};

use serde_json::json;
use sesspack::Codec;

use crate::shared::corpus::Session;
use crate::shared::formats::{USUAL_LEVEL, Zstd, message_pack, pack, unpack};
use crate::shared::table::Table;
use crate::stopwatch::Stopwatch;

/// Names the format that a child process should time.
const FORMAT_VARIABLE: &str = "SESSPACK_MEASURE_FIRST_CALL";

type RoundTrip = fn(&Session) -> Session;

const FORMATS: [(&str, RoundTrip); 3] = [
    ("sesspack", |session| {
        let codec = Codec::new();
        unpack(&codec, pack(&codec, session))
    }),
    ("rmp-serde", |session| rmp_serde::from_slice(&message_pack(session)).expect("a map")),
    ("rmp-serde + zstd", |session| {
        let mut zstd = Zstd::new(USUAL_LEVEL, &[]);
        let frame = zstd.compress(&message_pack(session)).to_vec();
        rmp_serde::from_slice(zstd.decompress(&frame)).expect("a map")
    }),
];

/// In a child of [`measure`], prints the nanoseconds of one round trip and returns true.
pub fn run_as_child() -> bool {
    let Ok(format) = env::var(FORMAT_VARIABLE) else { return false };
    let (_, round_trip) = FORMATS.iter().find(|(name, _)| *name == format).expect("a format");
    let session = Session::from_iter([
        ("user".to_owned(), json!({"id": 48_213, "email": "noor.haddad@example.org"})),
        ("notice".to_owned(), json!("Your table for four is booked.")),
    ]);
    let start = Instant::now();
    black_box(round_trip(black_box(&session)));
    print!("{}", start.elapsed().as_nanos());
    true
}

fn time_child(format: &str) -> Duration {
    let mut child = Command::new(env::current_exe().expect("this program's path"));
    let output = child.env(FORMAT_VARIABLE, format).output().expect("a child process");
    Duration::from_nanos(String::from_utf8_lossy(&output.stdout).parse().expect("nanoseconds"))
}

pub fn measure(stopwatch: &mut Stopwatch) -> Table {
    let mut table = Table::new("Nanoseconds in a new process".to_owned(), "Work");
    let row = FORMATS.map(|(format, _)| {
        let run = |iterations: u64| (0..iterations).map(|_| time_child(format)).sum();
        (format, stopwatch.time_custom(&format!("first_call/{format}"), run))
    });
    table.push("first encode and decode", row);
    table
}
