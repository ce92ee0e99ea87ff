//! Counts how often things occur, and for how many owners. A sample with no owner counts as one.

use std::borrow::Borrow;
use std::hash::Hash;

use foldhash::HashMap;

/// Nothing that fewer owners share is ever kept.
pub(super) const MIN_OWNERS: usize = 3;

#[derive(Clone, Copy, Default)]
pub(super) struct Count {
    pub(super) uses: usize,
    pub(super) owners: usize,
    last_owner: usize,
}

impl Count {
    /// Owners are numbered from 1, and come in order.
    pub(super) fn add(&mut self, owner: usize) {
        self.uses += 1;
        self.owners += usize::from(std::mem::replace(&mut self.last_owner, owner) != owner);
    }
}

pub(super) struct Tally<Key>(HashMap<Key, Count>);

impl<Key> Default for Tally<Key> {
    fn default() -> Self {
        Self(HashMap::default())
    }
}

impl<Key: Hash + Eq> Tally<Key> {
    pub(super) fn add<Lent>(&mut self, key: &Lent, owner: usize)
    where
        Lent: ToOwned<Owned = Key> + Hash + Eq + ?Sized,
        Key: Borrow<Lent>,
    {
        match self.0.get_mut(key) {
            Some(count) => count.add(owner),
            None => self.0.entry(key.to_owned()).or_default().add(owner),
        }
    }

    pub(super) fn get(&self, key: &Key) -> Count {
        self.0.get(key).copied().unwrap_or_default()
    }

    /// What at least so many `owners` share, in no particular order.
    pub(super) fn shared_by(self, owners: usize) -> impl Iterator<Item = (Key, Count)> {
        self.0.into_iter().filter(move |(_, count)| count.owners >= owners)
    }
}
