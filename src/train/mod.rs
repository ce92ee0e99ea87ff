//! Learns a dictionary from sample sessions, by watching the real encoder work on them.

mod code_lengths;
mod learn;
mod observers;
mod samples;
mod tally;
mod times;

use std::fmt;

use self::samples::Reservoir;
use self::tally::MIN_OWNERS;
use crate::attributes::Attributes;
use crate::dictionary::Dictionary;
use crate::error::{ErrorKind, Result};

const DEFAULT_BYTES: usize = 16 << 10;
const SIZES: std::ops::RangeInclusive<usize> = 1 << 10..=256 << 10;
/// One sample in this many is held out to measure the gain.
const HOLD_OUT: usize = 5;

/// Learns a [`Dictionary`] from an application's own sessions.
///
/// The same samples in the same order give the same dictionary. It keeps only text that at least
/// three owners share, and no date or time. Memory is bounded: from any number of samples it draws
/// up to 4,000, and up to 2 MiB of them.
///
/// ```
/// use sesspack::{Attributes, Codec, Trainer};
///
/// let mut trainer = Trainer::new();
/// for visitor in 0..50 {
///     let mut sample = Attributes::new();
///     sample.insert("last_seen_on", &format!("https://quokka.example/aisles/{visitor}"))?;
///     trainer.add(&sample)?;
/// }
/// let training = trainer.finish(|_done, _total| {})?;
/// assert!(training.held_out_trained_bytes < training.held_out_built_in_bytes);
/// let codec = Codec::new().with_dictionary(training.dictionary);
/// # Ok::<(), sesspack::Error>(())
/// ```
pub struct Trainer {
    reservoir: Reservoir,
    max_bytes: usize,
}

/// A trained dictionary, and what it gains.
///
/// The gain is measured on samples that a first training did not see. The dictionary then comes
/// from a second training, on those samples too. What a sample holds beyond 64 KiB is not learned
/// from, and counts as gaining nothing.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Training {
    /// What was learned.
    pub dictionary: Dictionary,
    /// How many samples were added.
    pub samples: usize,
    /// How many were held out.
    pub held_out: usize,
    /// Their bytes with the built-in dictionary.
    pub held_out_built_in_bytes: usize,
    /// Their bytes with a dictionary trained on the others.
    pub held_out_trained_bytes: usize,
}

impl Trainer {
    /// A trainer for a dictionary of at most 16 KiB.
    pub fn new() -> Self {
        Self { reservoir: Reservoir::new(), max_bytes: DEFAULT_BYTES }
    }

    /// Sets the most bytes in the dictionary's file, from 1 KiB to 256 KiB.
    pub fn with_max_bytes(self, max_bytes: usize) -> Self {
        Self { max_bytes, ..self }
    }

    /// Offers one session, which counts as an owner of its own. Where one user may have several
    /// sessions, use [`add_for_owner`](Self::add_for_owner).
    pub fn add(&mut self, sample: &Attributes) -> Result<()> {
        self.reservoir.offer(None, sample)
    }

    /// Offers one session of the user `owner`. However many sessions a user has, they count once
    /// towards the three that must share a text, so they cannot put that user's address in the
    /// dictionary.
    ///
    /// ```
    /// let mut session = sesspack::Attributes::new();
    /// session.insert("email", "ada@quokka.example")?;
    /// let mut trainer = sesspack::Trainer::new();
    /// for _device in 0..10 {
    ///     trainer.add_for_owner("user 7", &session)?;
    /// }
    /// assert_eq!(trainer.finish(|_, _| {})?.dictionary.words().count(), 0);
    /// # Ok::<(), sesspack::Error>(())
    /// ```
    pub fn add_for_owner(&mut self, owner: &str, attributes: &Attributes) -> Result<()> {
        self.reservoir.offer(Some(owner), attributes)
    }

    /// Trains, and calls `progress` with the steps done and the steps in all.
    pub fn finish(self, mut progress: impl FnMut(usize, usize)) -> Result<Training> {
        if !SIZES.contains(&self.max_bytes) {
            return Err(
                ErrorKind::InvalidArgument("a dictionary's size must be 1 KiB to 256 KiB").into()
            );
        }
        let samples = self.reservoir.offered();
        if samples < MIN_OWNERS {
            return Err(ErrorKind::InvalidArgument("training needs at least three samples").into());
        }
        let drawn = self.reservoir.into_samples();
        let (held_out, rest) = drawn.split_at(drawn.len().div_ceil(HOLD_OUT));
        let mut done = 0;
        let mut step = || {
            done += 1;
            progress(done, 2 * learn::PASSES);
        };
        let trial = learn::learn(rest, self.max_bytes, &mut step)?;
        let size = |dictionary: &Dictionary| -> Result<usize> {
            held_out.iter().map(|sample| sample.encoded_len(dictionary)).sum()
        };
        Ok(Training {
            dictionary: learn::learn(&drawn, self.max_bytes, &mut step)?,
            samples,
            held_out: held_out.len(),
            held_out_built_in_bytes: size(Dictionary::built_in())?,
            held_out_trained_bytes: size(&trial)?,
        })
    }
}

impl Default for Trainer {
    fn default() -> Self {
        Self::new()
    }
}

impl fmt::Debug for Trainer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Trainer")
            .field("samples", &self.reservoir.offered())
            .finish_non_exhaustive()
    }
}
