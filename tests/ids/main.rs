//! Packing, session ids and the metadata records.

mod allocation;
mod formats;
mod golden;
mod guarded;
mod kernels;
mod metadata;
#[allow(dead_code, unused_imports, reason = "only the kernels are tested from here")]
#[path = "../../src/pack/mod.rs"]
mod pack;
mod reference;
mod session_ids;

use proptest::test_runner::{Config, RngSeed};

/// The same cases on every run.
fn seeded() -> Config {
    Config {
        rng_seed: RngSeed::Fixed(1),
        cases: 2000,
        failure_persistence: None,
        ..Config::default()
    }
}

/// The generator and the text of every id in the corpus.
fn corpus() -> impl Iterator<Item = (&'static str, &'static str)> {
    include_str!("../../corpus/ids.tsv").lines().map(|line| line.split_once('\t').unwrap())
}

fn from_hex(hex: &str) -> Vec<u8> {
    let digits = hex.replace(' ', "");
    let byte = |at: usize| u8::from_str_radix(&digits[at..at + 2], 16).unwrap();
    (0..digits.len()).step_by(2).map(byte).collect()
}
