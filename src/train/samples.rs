//! An even, repeatable draw from any number of samples, in bounded memory.

use std::collections::BTreeMap;
use std::hash::BuildHasher;

use foldhash::quality::FixedState;

use crate::attributes::Attributes;
use crate::codec::{Codec, from_slice, to_vec};
use crate::dictionary::Dictionary;
use crate::error::Result;
use crate::limits::Limits;
use crate::value::{self, Encoder, Observer, Value};

const MAX_SAMPLES: usize = 4000;
const MAX_BYTES: usize = 2 << 20;
/// A sample's attributes are taken up to this size, so that a few large ones crowd out no others.
const MAX_SAMPLE_BYTES: usize = 64 << 10;

/// What an entry counts for beyond its bytes, so that very many tiny ones are bounded too.
const ENTRY_BYTES: usize = 12;

/// Names, and values under the built-in dictionary.
#[derive(Default)]
pub(super) struct Sample {
    /// The same for the samples of one owner. In a draw those stand together, numbered from 1.
    pub(super) owner: usize,
    entries: Vec<(String, Vec<u8>)>,
    bytes: usize,
    /// The size of the attributes that were too large to take.
    left_out: usize,
}

impl Sample {
    fn of(attributes: &Attributes) -> Result<Self> {
        let mut sample = Self::default();
        attributes.check_decoded_size()?;
        for entry in attributes.iter() {
            let name = entry.name();
            let size = name.len() + entry.bytes().len();
            if sample.bytes + size > MAX_SAMPLE_BYTES {
                sample.left_out += size;
            } else {
                let value = to_vec(&entry.value::<Value>()?)?;
                sample.bytes += ENTRY_BYTES + name.len() + value.len();
                sample.entries.push((name.into_owned(), value));
            }
        }
        Ok(sample)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> {
        self.entries.iter().map(|(name, _)| name.as_str())
    }

    /// Encodes each value while `observer` watches.
    pub(super) fn encode(
        &self,
        dictionary: &Dictionary,
        observer: &mut impl Observer,
    ) -> Result<()> {
        self.entries.iter().try_for_each(|(_, bytes)| {
            let value: Value = from_slice(bytes)?;
            let encoder = Encoder { dictionary, limits: &Limits::DEFAULT, guess_protection: false };
            value::encode(&value, encoder, Some(observer), |_| Ok(()))
        })
    }

    pub(super) fn encoded_len(&self, dictionary: &Dictionary) -> Result<usize> {
        let mut attributes = Codec::new().with_dictionary(dictionary.clone()).attributes();
        for (name, bytes) in &self.entries {
            attributes.insert(name, &from_slice::<Value>(bytes)?)?;
        }
        Ok(attributes.encoded_len() + self.left_out)
    }
}

/// Keeps the samples with the lowest ranks, where a rank is a hash of the sample's number.
pub(super) struct Reservoir {
    /// Each sample, after a hash of its owner's name if it has one.
    kept: BTreeMap<u64, (Option<u64>, Sample)>,
    bytes: usize,
    offered: usize,
    /// The lowest rank that was dropped.
    cutoff: u64,
}

impl Reservoir {
    pub(super) fn new() -> Self {
        Self { kept: BTreeMap::new(), bytes: 0, offered: 0, cutoff: u64::MAX }
    }

    pub(super) fn offer(&mut self, owner: Option<&str>, attributes: &Attributes) -> Result<()> {
        // Multiples of the golden ratio spread evenly, and fall in step with no period.
        let rank = (self.offered as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        if rank < self.cutoff {
            let sample = Sample::of(attributes)?;
            self.bytes += sample.bytes;
            // Two owners whose hashes collide count as one, which is the safe side.
            self.kept
                .insert(rank, (owner.map(|owner| FixedState::default().hash_one(owner)), sample));
        }
        self.offered += 1;
        while (self.kept.len() > MAX_SAMPLES || self.bytes > MAX_BYTES)
            && let Some((rank, (_, sample))) = self.kept.pop_last()
        {
            self.cutoff = rank;
            self.bytes -= sample.bytes;
        }
        Ok(())
    }

    pub(super) fn offered(&self) -> usize {
        self.offered
    }

    pub(super) fn into_samples(self) -> Vec<Sample> {
        let mut numbers: BTreeMap<u64, usize> = BTreeMap::new();
        let numbered = (1..).zip(self.kept.into_values()).map(|(number, (owner, sample))| {
            let owner = owner.map_or(number, |owner| *numbers.entry(owner).or_insert(number));
            Sample { owner, ..sample }
        });
        let mut samples: Vec<Sample> = numbered.collect();
        samples.sort_by_key(|sample| sample.owner);
        samples
    }
}
