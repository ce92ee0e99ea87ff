//! A made-up person, and the seeded choices that they make.

use std::ops::Range;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use chrono::{DateTime, TimeDelta, Utc};
use fake::Fake;
use fake::faker::internet::en::{SafeEmail, Username};
use fake::faker::lorem::en::Words;
use fake::faker::name::raw::{FirstName, LastName};
use fake::locales::{DE_DE, Data, EN, FR_FR, JA_JP, PT_BR};
use fake::rand::SeedableRng;
use fake::rand::rngs::StdRng;
use uuid::{Builder, Uuid};

const FORTNIGHT_START: i64 = 1_798_761_600;
const FORTNIGHT_MICROSECONDS: i64 = 14 * 86_400 * 1_000_000;

pub struct Visitor {
    rng: StdRng,
    pub given_name: String,
    pub family_name: String,
    pub locale: &'static str,
    pub username: String,
    pub email: String,
    /// When the visit takes place.
    pub now: DateTime<Utc>,
}

impl Visitor {
    pub fn new(seed: u64) -> Self {
        let mut rng = StdRng::seed_from_u64(seed);
        let (locale, (given_name, family_name)) = match (0..10).fake_with_rng::<u8, _>(&mut rng) {
            0 => ("de-DE", names(DE_DE, &mut rng)),
            1 => ("fr-FR", names(FR_FR, &mut rng)),
            2 => ("ja-JP", names(JA_JP, &mut rng)),
            3 => ("pt-BR", names(PT_BR, &mut rng)),
            _ => ("en-US", names(EN, &mut rng)),
        };
        let now = DateTime::UNIX_EPOCH
            + TimeDelta::seconds(FORTNIGHT_START)
            + TimeDelta::microseconds((0..FORTNIGHT_MICROSECONDS).fake_with_rng(&mut rng));
        let username = Username().fake_with_rng(&mut rng);
        let email = SafeEmail().fake_with_rng(&mut rng);
        Self { rng, given_name, family_name, locale, username, email, now }
    }

    pub fn full_name(&self) -> String {
        format!("{} {}", self.given_name, self.family_name)
    }

    pub fn number(&mut self, range: Range<u32>) -> u32 {
        range.fake_with_rng(&mut self.rng)
    }

    pub fn chance(&mut self, percent: u32) -> bool {
        self.number(0..100) < percent
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.number(0..choices.len() as u32) as usize]
    }

    pub fn bytes(&mut self, len: usize) -> Vec<u8> {
        (0..len).map(|_| self.number(0..256) as u8).collect()
    }

    /// `len` random bytes in base64url.
    pub fn token(&mut self, len: usize) -> String {
        BASE64_URL_SAFE_NO_PAD.encode(self.bytes(len))
    }

    pub fn uuid(&mut self) -> Uuid {
        Builder::from_random_bytes(std::array::from_fn(|_| self.number(0..256) as u8)).into_uuid()
    }

    /// A few words of filler, joined by `separator`.
    pub fn words(&mut self, separator: &str) -> String {
        Words(1..4).fake_with_rng::<Vec<String>, _>(&mut self.rng).join(separator)
    }

    /// A page that the visitor wanted before being sent to log in.
    pub fn page(&mut self) -> String {
        let section = self.pick(&["boards", "notebooks", "runs", "releases"]);
        let query = self.pick(&["", "", "?tab=activity", "?page=2&sort=newest"]);
        format!("/{section}/{}/{}{query}", self.number(1..90_000), self.words("-"))
    }
}

fn names(locale: impl Data + Copy, rng: &mut StdRng) -> (String, String) {
    (FirstName(locale).fake_with_rng(rng), LastName(locale).fake_with_rng(rng))
}
