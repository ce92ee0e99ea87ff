//! One lock's share of the embedded table.

use std::collections::hash_map::Entry as MapEntry;
use std::collections::{BTreeSet, HashMap};
use std::hash::{BuildHasher, RandomState};
use std::sync::Arc;

use hashlink::LinkedHashMap;
use hashlink::linked_hash_map::RawEntryMut;

/// Nanoseconds since 1970.
pub(super) type Time = u64;

pub(super) const NEVER: Time = Time::MAX;

/// What an entry takes beyond its id and record: its node, its places in the table and the expiry
/// index, and the allocator's own bytes.
const ENTRY_OVERHEAD: usize = 176;

/// An id, and its hash under the table's hasher.
#[derive(Clone, Copy)]
pub(super) struct Key<'a> {
    pub(super) id: &'a [u8],
    pub(super) hash: u64,
}

#[derive(Clone)]
pub(super) struct Entry {
    /// Or a tombstone.
    pub(super) record: Arc<[u8]>,
    pub(super) expiry: Time,
    pub(super) used: Time,
}

/// An entry that has left the table, after the weight that this freed.
pub(super) type Removed = (usize, Entry);

pub(super) struct Shard {
    /// From the least recently used to the most.
    entries: LinkedHashMap<Box<[u8]>, Entry, RandomState>,
    expiries: BTreeSet<(Time, u64)>,
    /// How many requests hold each session that is in use, by hash. Idle ones pay nothing for this.
    pins: HashMap<u64, usize, foldhash::fast::RandomState>,
}

/// The bytes that an entry counts for.
pub(super) fn weight(id: &[u8], record: &[u8]) -> usize {
    ENTRY_OVERHEAD + id.len() + record.len()
}

impl Shard {
    pub(super) fn new(hasher: RandomState) -> Self {
        let (expiries, pins) = Default::default();
        Self { entries: LinkedHashMap::with_hasher(hasher), expiries, pins }
    }

    /// The session or tombstone, if it has not expired. It becomes the most recently used.
    pub(super) fn get(&mut self, key: Key<'_>, now: Time) -> Option<&Entry> {
        match self.entries.raw_entry_mut().from_key_hashed_nocheck(key.hash, key.id) {
            RawEntryMut::Occupied(mut found) if found.get().expiry > now => {
                found.to_back();
                found.get_mut().used = now;
                Some(found.into_mut())
            }
            _ => None,
        }
    }

    /// The weight of whatever the id holds, expired or not.
    pub(super) fn weight_of(&self, key: Key<'_>) -> usize {
        let found = self.entries.raw_entry().from_key_hashed_nocheck(key.hash, key.id);
        found.map_or(0, |(id, entry)| weight(id, &entry.record))
    }

    pub(super) fn put(&mut self, key: Key<'_>, entry: Entry) {
        let expiry = entry.expiry;
        let old = match self.entries.raw_entry_mut().from_key_hashed_nocheck(key.hash, key.id) {
            RawEntryMut::Occupied(mut found) => {
                found.to_back();
                found.replace_value(entry).expiry
            }
            RawEntryMut::Vacant(place) => {
                place.insert_hashed_nocheck(key.hash, key.id.into(), entry);
                NEVER
            }
        };
        if old != expiry {
            self.expiries.remove(&(old, key.hash));
            self.expiries.extend((expiry != NEVER).then_some((expiry, key.hash)));
        }
    }

    /// Answers the weight that was freed.
    pub(super) fn remove(&mut self, key: Key<'_>) -> usize {
        self.remove_where(key.hash, |id| id == key.id).map_or(0, |(weight, _)| weight)
    }

    /// Drops one expired entry.
    pub(super) fn drop_expired(&mut self, now: Time) -> Option<Removed> {
        self.expiries.first().filter(|&&(expiry, _)| expiry <= now)?;
        let (_, hash) = self.expiries.pop_first()?;
        self.remove_hashed(hash)
    }

    /// When the least recently used entry that no request holds was used, and its hash.
    pub(super) fn oldest_free(&self) -> Option<(Time, u64)> {
        let hasher = self.entries.hasher();
        let mut by_age = self.entries.iter().map(|(id, entry)| (entry.used, hasher.hash_one(id)));
        by_age.find(|(_, hash)| !self.pins.contains_key(hash))
    }

    /// Drops the entry that [`oldest_free`](Self::oldest_free) names.
    pub(super) fn evict(&mut self) -> Option<Removed> {
        self.remove_hashed(self.oldest_free()?.1)
    }

    pub(super) fn pin(&mut self, hash: u64) {
        *self.pins.entry(hash).or_default() += 1;
    }

    pub(super) fn unpin(&mut self, hash: u64) {
        if let MapEntry::Occupied(mut holders) = self.pins.entry(hash) {
            *holders.get_mut() -= 1;
            if *holders.get() == 0 {
                holders.remove();
            }
        }
    }

    /// The hash is keyed and 64 bits wide, so it names one entry.
    fn remove_hashed(&mut self, hash: u64) -> Option<Removed> {
        let hasher = self.entries.hasher().clone();
        self.remove_where(hash, |id| hasher.hash_one(id) == hash)
    }

    fn remove_where(&mut self, hash: u64, matches: impl Fn(&[u8]) -> bool) -> Option<Removed> {
        let place = self.entries.raw_entry_mut().from_hash(hash, |id| matches(id));
        let RawEntryMut::Occupied(found) = place else { return None };
        let (id, entry) = found.remove_entry();
        self.expiries.remove(&(entry.expiry, hash));
        Some((weight(&id, &entry.record), entry))
    }
}
