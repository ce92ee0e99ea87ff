//! Records as chains of equal blocks.
//!
//! Any free block serves a record of any size. An allocator would keep what small sessions had freed
//! while it found new room for large ones, and the process would outgrow its budget.

use crate::backend::Version;
use crate::record::Handle;

pub(super) const BLOCK_BYTES: usize = 128;
const HEAD_BYTES: usize = 56;
const TAIL_BYTES: usize = 120;

/// Blocks are allocated, and swept for expired records, this many at a time.
const SLAB: usize = 256;

/// The number of a block.
pub(super) type Index = u32;
pub(super) const NONE: Index = Index::MAX;

/// Milliseconds since 1970.
pub(super) type Millis = u64;
pub(super) const NEVER: Millis = Millis::MAX;

/// A record's first block.
pub(super) struct Head {
    pub(super) key: Handle,
    pub(super) version: Version,
    pub(super) expires_at: Millis,
    pub(super) depends_on: Option<Handle>,
    /// The requests that hold the record, and the records that depend on it.
    pub(super) pins: u32,
    pub(super) was_read: bool,
    pub(super) older: Index,
    pub(super) newer: Index,
    pub(super) len: u32,
    next: Index,
    bytes: [u8; HEAD_BYTES],
}

enum Block {
    Free { next: Index },
    Head(Head),
    Tail { next: Index, bytes: [u8; TAIL_BYTES] },
}

const _: () = assert!(size_of::<Block>() == BLOCK_BYTES);

pub(super) struct Blocks {
    slabs: Vec<Vec<Block>>,
    /// For each slab, a time before which none of its records expires.
    first_expiries: Vec<Millis>,
    first_expiry: Millis,
    first_free: Index,
    /// Blocks that hold a record.
    pub(super) used: usize,
    /// Blocks that memory has been taken for.
    pub(super) made: usize,
}

impl Head {
    pub(super) fn new(key: Handle, version: Version, depends_on: Option<Handle>) -> Self {
        Self {
            key,
            version,
            expires_at: NEVER,
            depends_on,
            pins: 0,
            was_read: false,
            older: NONE,
            newer: NONE,
            len: 0,
            next: NONE,
            bytes: [0; HEAD_BYTES],
        }
    }

    pub(super) fn blocks(&self) -> usize {
        blocks_for(self.len as usize)
    }

    pub(super) fn first_bytes(&self) -> &[u8] {
        &self.bytes[..HEAD_BYTES.min(self.len as usize)]
    }
}

pub(super) fn blocks_for(bytes: usize) -> usize {
    1 + bytes.saturating_sub(HEAD_BYTES).div_ceil(TAIL_BYTES)
}

impl Blocks {
    pub(super) fn new() -> Self {
        let (slabs, first_expiries) = Default::default();
        Self { slabs, first_expiries, first_expiry: NEVER, first_free: NONE, used: 0, made: 0 }
    }

    pub(super) fn head(&self, index: Index) -> &Head {
        let Block::Head(head) = self.block(index) else { unreachable!("only heads are listed") };
        head
    }

    pub(super) fn head_mut(&mut self, index: Index) -> &mut Head {
        let Block::Head(head) = self.block_mut(index) else {
            unreachable!("only heads are listed")
        };
        head
    }

    /// A record that replaces the one at `place` stays there, so that a scan cannot miss it.
    pub(super) fn store(&mut self, mut head: Head, record: &[u8], place: Option<Index>) -> Index {
        if let Some(index) = place {
            self.free(self.head(index).next);
        }
        let (first, rest) = record.split_at(record.len().min(HEAD_BYTES));
        for chunk in rest.chunks(TAIL_BYTES).rev() {
            let mut bytes = [0; TAIL_BYTES];
            bytes[..chunk.len()].copy_from_slice(chunk);
            head.next = self.take(Block::Tail { next: head.next, bytes });
        }
        head.bytes[..first.len()].copy_from_slice(first);
        head.len = record.len() as u32;
        let expires_at = head.expires_at;
        let index = match place {
            Some(index) => {
                *self.head_mut(index) = head;
                index
            }
            None => self.take(Block::Head(head)),
        };
        let of_slab = &mut self.first_expiries[index as usize / SLAB];
        *of_slab = expires_at.min(*of_slab);
        self.first_expiry = expires_at.min(self.first_expiry);
        index
    }

    pub(super) fn record(&self, index: Index) -> Vec<u8> {
        let head = self.head(index);
        let (len, mut next) = (head.len as usize, head.next);
        let mut record = Vec::with_capacity(len);
        record.extend_from_slice(head.first_bytes());
        while next != NONE
            && let Block::Tail { next: after, bytes } = self.block(next)
        {
            record.extend_from_slice(&bytes[..TAIL_BYTES.min(len - record.len())]);
            next = *after;
        }
        record
    }

    pub(super) fn free(&mut self, mut index: Index) {
        while index != NONE {
            let free = Block::Free { next: std::mem::replace(&mut self.first_free, index) };
            let (Block::Head(Head { next, .. }) | Block::Tail { next, .. } | Block::Free { next }) =
                std::mem::replace(self.block_mut(index), free);
            self.used -= 1;
            index = next;
        }
    }

    /// The expired records of one slab, which the caller must free. Empty only if there are none.
    pub(super) fn some_expired(&mut self, now: Millis) -> Vec<Index> {
        if self.first_expiry > now {
            return Vec::new();
        }
        for slab in 0..self.slabs.len() {
            if self.first_expiries[slab] > now {
                continue;
            }
            let (expired, live): (Vec<_>, Vec<_>) =
                self.heads(slab).partition(|(_, head)| head.expires_at <= now);
            let expired: Vec<Index> = expired.into_iter().map(|(index, _)| index).collect();
            let first = live.into_iter().map(|(_, head)| head.expires_at).min();
            self.first_expiries[slab] = first.unwrap_or(NEVER);
            if !expired.is_empty() {
                return expired;
            }
        }
        self.first_expiry = self.first_expiries.iter().copied().min().unwrap_or(NEVER);
        Vec::new()
    }

    pub(super) fn slab_count(&self) -> usize {
        self.slabs.len()
    }

    pub(super) fn heads(&self, slab: usize) -> impl Iterator<Item = (Index, &Head)> {
        let blocks = ((slab * SLAB) as Index..).zip(&self.slabs[slab]);
        blocks.filter_map(|(index, block)| match block {
            Block::Head(head) => Some((index, head)),
            _ => None,
        })
    }

    fn take(&mut self, block: Block) -> Index {
        self.used += 1;
        let index = self.first_free;
        if index != NONE {
            if let Block::Free { next } = std::mem::replace(self.block_mut(index), block) {
                self.first_free = next;
            }
            return index;
        }
        if self.made.is_multiple_of(SLAB) {
            self.slabs.push(Vec::with_capacity(SLAB));
            self.first_expiries.push(NEVER);
        }
        self.slabs[self.made / SLAB].push(block);
        self.made += 1;
        (self.made - 1) as Index
    }

    fn block(&self, index: Index) -> &Block {
        &self.slabs[index as usize / SLAB][index as usize % SLAB]
    }

    fn block_mut(&mut self, index: Index) -> &mut Block {
        &mut self.slabs[index as usize / SLAB][index as usize % SLAB]
    }
}
