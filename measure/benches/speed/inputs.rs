//! Seeded inputs that owe nothing to the corpus's sessions.

use std::iter::repeat_with;
use std::ops::RangeInclusive;

use bitcode::{Decode, Encode};
use fastrand::Rng;
use serde::{Deserialize, Serialize};

/// An English text. Prose is drawn from its plain words.
const ENGLISH: &str = include_str!("../../../corpus/MANIFEST.md");

/// A row of the kind that applications keep in lists.
#[derive(Decode, Deserialize, Encode, PartialEq, Serialize)]
pub struct Booking {
    reference: String,
    guest_note: String,
    room: u32,
    nightly_rate: f64,
    arrives_at: u64,
    breakfast: Option<bool>,
}

/// Makes the same inputs on every run.
pub struct Inputs {
    rng: Rng,
    english: Vec<&'static str>,
}

impl Inputs {
    pub fn new() -> Self {
        let is_plain = |word: &&str| word.chars().all(char::is_alphabetic);
        let english = ENGLISH.split_whitespace().filter(is_plain).collect();
        Self { rng: Rng::with_seed(1), english }
    }

    pub fn bytes(&mut self, len: usize) -> Vec<u8> {
        repeat_with(|| self.rng.u8(..)).take(len).collect()
    }

    pub fn token(&mut self, len: usize) -> String {
        repeat_with(|| self.rng.alphanumeric()).take(len).collect()
    }

    /// About `len` bytes of English words in a random order.
    pub fn prose(&mut self, len: usize) -> String {
        words(len, || self.english[self.rng.usize(..self.english.len())].to_owned())
    }

    /// About `len` bytes of made-up words in the given letters.
    pub fn script(&mut self, letters: RangeInclusive<char>, len: usize) -> String {
        words(len, || (0..self.rng.usize(2..10)).map(|_| self.rng.char(letters.clone())).collect())
    }

    pub fn bookings(&mut self, count: usize) -> Vec<Booking> {
        let booking = || Booking {
            reference: self.token(8).to_uppercase(),
            guest_note: self.prose(24),
            room: self.rng.u32(100..900),
            nightly_rate: f64::from(self.rng.u32(4_000..40_000)) / 100.0,
            arrives_at: self.rng.u64(1_800_000_000..1_830_000_000),
            breakfast: self.rng.bool().then(|| self.rng.bool()),
        };
        repeat_with(booking).take(count).collect()
    }
}

fn words(len: usize, mut word: impl FnMut() -> String) -> String {
    let mut text = word();
    while text.len() < len {
        text.push(' ');
        text.push_str(&word());
    }
    text
}
