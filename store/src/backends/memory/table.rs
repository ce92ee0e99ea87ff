//! Finds records by key, and decides which ones make room.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

use super::blocks::{BLOCK_BYTES, Blocks, Head, Index, Millis, NONE, blocks_for};
use crate::backend::Version;
use crate::record::{Handle, Kind};

/// The most that the index takes for one block, while it grows included.
const INDEX_BYTES: usize = 12;

pub(super) struct Table {
    pub(super) blocks: Blocks,
    index: HashTable<Index>,
    hasher: RandomState,
    /// Records that nobody has read since they were stored, then those that somebody has.
    queues: [Queue; 2],
    max_blocks: usize,
    /// What was dropped since the back end last asked.
    pub(super) dropped: Dropped,
}

#[derive(Default)]
pub(super) struct Dropped {
    pub(super) expired: usize,
    pub(super) evicted_sessions: Vec<Handle>,
}

/// Records from the least to the most recently used.
#[derive(Clone, Copy)]
struct Queue {
    oldest: Index,
    newest: Index,
    records: usize,
    blocks: usize,
}

impl Table {
    pub(super) fn new(max_bytes: usize) -> Self {
        Self {
            blocks: Blocks::new(),
            index: HashTable::new(),
            hasher: RandomState::default(),
            queues: [Queue { oldest: NONE, newest: NONE, records: 0, blocks: 0 }; 2],
            max_blocks: (max_bytes / (BLOCK_BYTES + INDEX_BYTES)).min(NONE as usize),
            dropped: Dropped::default(),
        }
    }

    pub(super) fn find_live(&self, key: &Handle, now: Millis) -> Option<Index> {
        self.find(key).filter(|&index| self.blocks.head(index).expires_at > now)
    }

    /// Notes a request's read. A tombstone gains nothing by it, or logins could crowd sessions out.
    pub(super) fn mark_read(&mut self, index: Index) {
        self.unlink(index);
        let head = self.blocks.head_mut(index);
        head.was_read = head.version != Version::TOMBSTONE;
        self.link(index);
    }

    pub(super) fn pin(&mut self, key: &Handle, change: i32) {
        if let Some(index) = self.find(key) {
            let pins = &mut self.blocks.head_mut(index).pins;
            *pins = pins.saturating_add_signed(change);
        }
    }

    /// Stores a record in place of any with its key. Answers `false` if there is no room.
    pub(super) fn put(&mut self, mut head: Head, record: &[u8], now: Millis) -> bool {
        let (key, depends_on) = (head.key, head.depends_on);
        if let Some(index) = self.find(&key).filter(|&it| self.blocks.head(it).expires_at <= now) {
            self.remove(index);
            self.dropped.expired += 1;
        }
        let place = self.find(&key);
        let freed = place.map_or(0, |index| self.blocks.head(index).blocks());
        let needed = blocks_for(record.len());
        // The pins keep both from being the ones that make room.
        depends_on.iter().chain([&key]).for_each(|key| self.pin(key, 1));
        let fits = needed <= self.max_blocks && self.make_room(needed.saturating_sub(freed), now);
        self.pin(&key, -1);
        if !fits {
            depends_on.inspect(|key| self.pin(key, -1));
            return false;
        }
        if let Some(index) = place {
            self.release(index);
            let old = self.blocks.head(index);
            head.pins = old.pins;
            head.was_read = old.was_read && head.version != Version::TOMBSTONE;
        }
        let index = self.blocks.store(head, record, place);
        self.link(index);
        if place.is_none() {
            let Self { index: table, hasher, blocks, .. } = self;
            let hash = |index: &Index| hasher.hash_one(blocks.head(*index).key);
            table.insert_unique(hash(&index), index, hash);
        }
        true
    }

    pub(super) fn remove(&mut self, index: Index) {
        self.release(index);
        let hash = self.hasher.hash_one(self.blocks.head(index).key);
        if let Ok(entry) = self.index.find_entry(hash, |&listed| listed == index) {
            entry.remove();
        }
        self.blocks.free(index);
    }

    fn find(&self, key: &Handle) -> Option<Index> {
        let has_key = |&index: &Index| self.blocks.head(index).key == *key;
        self.index.find(self.hasher.hash_one(key), has_key).copied()
    }

    /// Expired records go before any more memory is taken, and live ones only at the limit.
    fn make_room(&mut self, blocks: usize, now: Millis) -> bool {
        while self.blocks.used + blocks > self.blocks.made {
            let expired = self.blocks.some_expired(now);
            if !expired.is_empty() {
                self.dropped.expired += expired.len();
                expired.into_iter().for_each(|index| self.remove(index));
            } else if self.blocks.used + blocks <= self.max_blocks {
                break;
            } else if !self.evict() {
                return false;
            }
        }
        true
    }

    /// Records that were never read go first, but keep a tenth of the room, so that a new visitor's
    /// session lasts until its second request.
    fn evict(&mut self) -> bool {
        let first = usize::from(self.queues[1].blocks > self.max_blocks / 10 * 9);
        let Some(index) = self.oldest_unpinned(first).or_else(|| self.oldest_unpinned(1 - first))
        else {
            return false;
        };
        let head = self.blocks.head(index);
        if matches!(Kind::of(head.first_bytes()), Ok(Kind::Session)) {
            self.dropped.evicted_sessions.push(head.key);
        }
        self.remove(index);
        true
    }

    fn oldest_unpinned(&mut self, queue: usize) -> Option<Index> {
        for _ in 0..self.queues[queue].records {
            let oldest = self.queues[queue].oldest;
            if self.blocks.head(oldest).pins == 0 {
                return Some(oldest);
            }
            self.unlink(oldest);
            self.link(oldest);
        }
        None
    }

    /// Takes a record out of its queue, and lets go of the one that it depends on.
    fn release(&mut self, index: Index) {
        self.unlink(index);
        if let Some(key) = self.blocks.head(index).depends_on {
            self.pin(&key, -1);
        }
    }

    fn link(&mut self, index: Index) {
        let head = self.blocks.head_mut(index);
        let queue = &mut self.queues[usize::from(head.was_read)];
        (head.older, head.newer) = (queue.newest, NONE);
        queue.records += 1;
        queue.blocks += head.blocks();
        match std::mem::replace(&mut queue.newest, index) {
            NONE => queue.oldest = index,
            older => self.blocks.head_mut(older).newer = index,
        }
    }

    fn unlink(&mut self, index: Index) {
        let head = self.blocks.head(index);
        let (older, newer) = (head.older, head.newer);
        let queue = &mut self.queues[usize::from(head.was_read)];
        queue.records -= 1;
        queue.blocks -= head.blocks();
        match older {
            NONE => queue.oldest = newer,
            _ => self.blocks.head_mut(older).newer = newer,
        }
        match newer {
            NONE => queue.newest = older,
            _ => self.blocks.head_mut(newer).older = older,
        }
    }
}
