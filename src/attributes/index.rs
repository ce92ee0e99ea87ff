//! Finds an entry by its name, in a map too large to scan.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::name::Name;
use crate::scan::hash_all;

/// Positions in a list of entries. Each method takes `name_at`, which gives the name at a position.
#[derive(Clone)]
pub(super) struct Index(HashTable<u32>);

impl Index {
    pub(super) fn with_capacity(entries: usize) -> Self {
        Self(HashTable::with_capacity(entries))
    }

    #[inline]
    pub(super) fn find<'a>(
        &self,
        name: Name<'_>,
        name_at: impl Fn(usize) -> Name<'a>,
    ) -> Option<usize> {
        self.0.find(hash(name), |&at| name_at(at as usize) == name).map(|&at| at as usize)
    }

    /// Adds `position`, unless its name is there already. Says whether it did.
    #[inline]
    pub(super) fn add<'a>(&mut self, position: usize, name_at: impl Fn(usize) -> Name<'a>) -> bool {
        let name = name_at(position);
        let same = |&at: &u32| name_at(at as usize) == name;
        match self.0.entry(hash(name), same, |&at| hash(name_at(at as usize))) {
            Entry::Occupied(_) => false,
            Entry::Vacant(entry) => {
                entry.insert(position as u32);
                true
            }
        }
    }

    pub(super) fn remove(&mut self, position: usize, name: Name<'_>) {
        if let Ok(entry) = self.0.find_entry(hash(name), |&at| at as usize == position) {
            entry.remove();
        }
    }
}

#[inline]
fn hash(name: Name<'_>) -> u64 {
    hash_all([&[name.lead], name.body])
}
