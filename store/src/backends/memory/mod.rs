//! The embedded back end: a table that is bounded in bytes.

mod blocks;
mod table;

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;

use self::blocks::{Head, Index, Millis, NEVER};
use self::table::Table;
use crate::backend::{
    Backend, Call, Deleted, Expiry, Found, Lease, Page, Receipt, Stored, Swapped, Version, Write,
    async_trait,
};
use crate::clock::{from_millis, to_millis};
use crate::error::{Error, Result};
use crate::events::EventKind;
use crate::record::Handle;
use crate::task::lock;

const DEFAULT_BYTES: usize = 256 << 20;
const SLABS_PER_PAGE: usize = 4;

/// Sessions in this process's memory. Clones share them.
///
/// When it is full it drops expired sessions, then those that were never used again, then the least
/// recently used. It never drops one that a request holds: if all are held, a write that needs room
/// is [`Error::Busy`].
#[derive(Clone)]
pub struct Memory(Arc<Mutex<Table>>);

/// Keeps a record from eviction until it is dropped.
struct Pin(Memory, Handle);

impl Drop for Pin {
    fn drop(&mut self) {
        self.0.table().pin(&self.1, -1);
    }
}

impl Memory {
    /// A table of at most `max_bytes`, its own bookkeeping included.
    pub fn new(max_bytes: usize) -> Self {
        Self(Arc::new(Mutex::new(Table::new(max_bytes))))
    }

    pub(crate) fn from_url(url: &str) -> Result<Self> {
        let options = url.trim_start_matches("memory").trim_start_matches("://");
        if options.is_empty() {
            return Ok(Self::default());
        }
        let max_bytes = options.strip_prefix("?max_bytes=").and_then(|bytes| bytes.parse().ok());
        let expected = "the URL must be `memory` or `memory?max_bytes=N`, with N above zero";
        max_bytes.filter(|&bytes| bytes > 0).map(Self::new).ok_or(Error::Config(expected.into()))
    }

    fn table(&self) -> MutexGuard<'_, Table> {
        lock(&self.0)
    }

    /// Stores `new` if `is_allowed` says so of the live record, if any, that has the key.
    fn put(
        &self,
        key: &Handle,
        new: Write<'_>,
        call: Call<'_>,
        is_allowed: impl FnOnce(Option<&Head>) -> bool,
    ) -> Result<Option<Lease>> {
        let (now, mut table) = (now(call), self.table());
        let old = table.find_live(key, now).map(|index| table.blocks.head(index));
        if !is_allowed(old) {
            return Ok(None);
        }
        let mut head = Head::new(*key, new.version, new.depends_on);
        head.expires_at = match new.expiry {
            Expiry::At(time) => to_millis(time),
            Expiry::Never => NEVER,
            Expiry::Unchanged => old.map_or(NEVER, |old| old.expires_at),
        };
        let fits = table.put(head, new.record, now);
        table.pin(key, fits.into());
        let dropped = std::mem::take(&mut table.dropped);
        // The application's listener must not run under the lock.
        drop(table);
        if dropped.expired > 0 {
            call.counters.expirations.add(dropped.expired);
        }
        for handle in dropped.evicted_sessions {
            call.counters.evictions.add(1);
            call.config.announce(EventKind::Evicted, handle, None, None);
        }
        match fits {
            true => Ok(Some(Lease::new(Pin(self.clone(), *key)))),
            false => Err(Error::Busy("the embedded store has no room for the session")),
        }
    }
}

#[async_trait]
impl Backend for Memory {
    async fn read(&self, key: &Handle, max_bytes: usize, call: Call<'_>) -> Result<Found> {
        let (now, mut table) = (now(call), self.table());
        let Some(index) = table.find_live(key, now) else { return Ok(Found::Nothing) };
        let mut found = copy_out(&table, index, max_bytes);
        if let Found::Record(stored) = &mut found {
            table.mark_read(index);
            table.blocks.head_mut(index).pins += 1;
            drop(table);
            stored.lease = Lease::new(Pin(self.clone(), *key));
        }
        Ok(found)
    }

    async fn insert(&self, key: &Handle, new: Write<'_>, call: Call<'_>) -> Result<Option<Lease>> {
        self.put(key, new, call, |old| old.is_none())
    }

    async fn swap(
        &self,
        key: &Handle,
        old: &Stored,
        new: Write<'_>,
        call: Call<'_>,
    ) -> Result<Swapped> {
        let lease =
            self.put(key, new, call, |it| it.is_some_and(|it| it.version == old.version))?;
        Ok(lease.map_or(Swapped::Changed(None), Swapped::Done))
    }

    async fn extend(
        &self,
        key: &Handle,
        version: Version,
        expires_at: SystemTime,
        call: Call<'_>,
    ) -> Result<bool> {
        let (now, mut table) = (now(call), self.table());
        let head = table.find_live(key, now).map(|index| table.blocks.head_mut(index));
        let Some(head) = head.filter(|head| head.version == version) else { return Ok(false) };
        head.expires_at = head.expires_at.max(to_millis(expires_at));
        Ok(true)
    }

    async fn delete(
        &self,
        key: &Handle,
        version: Option<Version>,
        call: Call<'_>,
    ) -> Result<Deleted> {
        let (now, mut table) = (now(call), self.table());
        let index = table.find_live(key, now).filter(|&index| {
            let stored = table.blocks.head(index).version;
            version.map_or(stored != Version::TOMBSTONE, |version| stored == version)
        });
        let was_deleted = index.map(|index| table.remove(index)).is_some();
        Ok(Deleted { was_deleted, receipt: Receipt::DURABLE })
    }

    async fn scan(&self, cursor: Option<&[u8]>, _: Call<'_>) -> Result<Page<Handle>> {
        let start = cursor.and_then(|it| it.try_into().ok()).map_or(0, usize::from_be_bytes);
        let table = self.table();
        let (count, end) = (table.blocks.slab_count(), start + SLABS_PER_PAGE);
        let heads = (start..end.min(count)).flat_map(|slab| table.blocks.heads(slab));
        let items = heads.map(|(_, head)| head.key).collect();
        Ok(Page { items, next: (end < count).then(|| end.to_be_bytes().into()) })
    }

    async fn read_many(
        &self,
        keys: &[Handle],
        max_bytes: usize,
        call: Call<'_>,
    ) -> Result<Vec<Found>> {
        let now = now(call);
        let read = |key| {
            let table = self.table();
            let index = table.find_live(key, now);
            index.map_or(Found::Nothing, |index| copy_out(&table, index, max_bytes))
        };
        Ok(keys.iter().map(read).collect())
    }
}

/// The last whole millisecond, so that nothing expires early.
fn now(call: Call<'_>) -> Millis {
    to_millis(call.now()).saturating_sub(1)
}

fn copy_out(table: &Table, index: Index, max_bytes: usize) -> Found {
    let head = table.blocks.head(index);
    let expires_at = (head.expires_at != NEVER).then(|| from_millis(head.expires_at));
    if head.len as usize >= max_bytes {
        return Found::TooLarge { expires_at };
    }
    let record = table.blocks.record(index).into();
    Found::Record(Stored { record, version: head.version, expires_at, lease: Lease::default() })
}

impl Default for Memory {
    /// A table of at most 256 MiB.
    fn default() -> Self {
        Self::new(DEFAULT_BYTES)
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory").finish_non_exhaustive()
    }
}
