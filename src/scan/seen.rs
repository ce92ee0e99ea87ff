//! A hash table for what one value has shown so far, which is emptied without touching its slots.
//!
//! It is exact. One that forgot entries on a collision would let an encoding's length show which
//! slot a secret falls in.

use std::ops::{Index, IndexMut};

const FIRST_SLOTS: usize = 256;
/// A larger table is freed when it is cleared, so that one large value does not stay with a thread.
const KEEP_SLOTS: usize = 1 << 14;

/// A slot is empty unless its number is that of a present entry.
#[derive(Clone, Copy, Default)]
struct Slot {
    hash: u32,
    number: u32,
}

/// Entries in the order in which they were added, found by their hashes.
pub(crate) struct Seen<T> {
    slots: Vec<Slot>,
    entries: Vec<T>,
    /// The number of the first entry. Numbers go on rising when the table is cleared.
    first: u32,
}

impl<T> Default for Seen<T> {
    fn default() -> Self {
        Self { slots: vec![Slot::default(); FIRST_SLOTS], entries: Vec::new(), first: 1 }
    }
}

impl<T> Seen<T> {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.first += self.entries.len() as u32;
        self.entries.clear();
        if self.first > u32::MAX / 2 || self.slots.len() > KEEP_SLOTS {
            *self = Self::default();
        }
    }

    /// The bytes that the entries take.
    #[inline]
    pub(crate) fn size(&self) -> usize {
        size_of_val(&self.entries[..])
    }

    /// The index of the entry that is the `same`, or else the place to [`add`](Self::add) it.
    #[inline(always)]
    pub(crate) fn find(&self, hash: u64, same: impl Fn(&T) -> bool) -> Result<usize, Vacancy> {
        let (hash, mask) = (hash as u32, self.slots.len() - 1);
        let mut at = hash as usize & mask;
        loop {
            let slot = self.slots[at];
            let index = slot.number.wrapping_sub(self.first) as usize;
            match self.entries.get(index) {
                None => return Err(Vacancy { at, hash }),
                Some(entry) if slot.hash == hash && same(entry) => return Ok(index),
                Some(_) => at = (at + 1) & mask,
            }
        }
    }

    /// Gives the entry's index. Nothing may have been added since `vacancy` was found.
    #[inline(always)]
    pub(crate) fn add(&mut self, vacancy: Vacancy, entry: T) -> usize {
        let index = self.entries.len();
        self.slots[vacancy.at] = Slot { hash: vacancy.hash, number: self.first + index as u32 };
        self.entries.push(entry);
        // A small table stays roomy, since each collision mispredicts a branch.
        if index >= self.slots.len() / if self.slots.len() < KEEP_SLOTS { 4 } else { 2 } {
            self.grow();
        }
        index
    }

    #[cold]
    fn grow(&mut self) {
        let larger = vec![Slot::default(); 2 * self.slots.len()];
        for slot in std::mem::replace(&mut self.slots, larger) {
            if slot.number >= self.first
                && let Err(vacancy) = self.find(slot.hash.into(), |_| false)
            {
                self.slots[vacancy.at] = slot;
            }
        }
    }
}

/// The slot for an entry that was not found.
pub(crate) struct Vacancy {
    at: usize,
    hash: u32,
}

impl<T> Index<usize> for Seen<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        &self.entries[index]
    }
}

impl<T> IndexMut<usize> for Seen<T> {
    #[inline]
    fn index_mut(&mut self, index: usize) -> &mut T {
        &mut self.entries[index]
    }
}
