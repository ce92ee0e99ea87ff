//! Counts how often things occur, and in how many samples.

use std::borrow::Borrow;
use std::hash::Hash;

use foldhash::HashMap;

/// Nothing that fewer samples share is ever kept.
pub(super) const MIN_SAMPLES: usize = 3;

#[derive(Clone, Copy, Default)]
pub(super) struct Count {
    pub(super) uses: usize,
    pub(super) samples: usize,
    last_sample: usize,
}

impl Count {
    /// Samples are numbered from 1, and come in order.
    pub(super) fn add(&mut self, sample: usize) {
        self.uses += 1;
        self.samples += usize::from(std::mem::replace(&mut self.last_sample, sample) != sample);
    }
}

pub(super) struct Tally<Key>(HashMap<Key, Count>);

impl<Key> Default for Tally<Key> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<Key: Hash + Eq> Tally<Key> {
    pub(super) fn add<Lent>(&mut self, key: &Lent, sample: usize)
    where
        Lent: ToOwned<Owned = Key> + Hash + Eq + ?Sized,
        Key: Borrow<Lent>,
    {
        match self.0.get_mut(key) {
            Some(count) => count.add(sample),
            None => self.0.entry(key.to_owned()).or_default().add(sample),
        }
    }

    pub(super) fn get(&self, key: &Key) -> Count {
        self.0.get(key).copied().unwrap_or_default()
    }

    /// What at least `samples` samples share, in no particular order.
    pub(super) fn shared_by(self, samples: usize) -> impl Iterator<Item = (Key, Count)> {
        self.0.into_iter().filter(move |(_, count)| count.samples >= samples)
    }
}
