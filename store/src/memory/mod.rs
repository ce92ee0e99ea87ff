//! The embedded back end: a sharded table that is bounded in bytes.

mod shard;

use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::Bytes;
use sesspack::SessionId;

use self::shard::{Entry, Key, NEVER, Shard, Time, weight};
use crate::backend::{Backend, Call, Ending, Found, Lease, Record, Update, async_trait};
use crate::error::{Error, Result};
use crate::flat;
use crate::flow::lock;

const SHARDS: usize = 16;
const DEFAULT_BYTES: usize = 256 << 20;

/// Sessions in this process's memory.
///
/// When it is full it drops expired sessions, then the least recently used ones that no request
/// holds. If every session is held, a write that needs room is [`Error::Busy`].
pub struct Memory {
    shards: [Arc<Mutex<Shard>>; SHARDS],
    hasher: RandomState,
    max_bytes: usize,
    used_bytes: AtomicUsize,
}

/// Keeps a session from eviction until it is dropped.
struct Pin {
    shard: Arc<Mutex<Shard>>,
    hash: u64,
}

impl Drop for Pin {
    fn drop(&mut self) {
        lock(&self.shard).unpin(self.hash);
    }
}

impl Memory {
    /// A table of at most `max_bytes`, its own bookkeeping included.
    pub fn new(max_bytes: usize) -> Self {
        let hasher = RandomState::new();
        let shards = std::array::from_fn(|_| Arc::new(Mutex::new(Shard::new(hasher.clone()))));
        Self { shards, hasher, max_bytes, used_bytes: AtomicUsize::new(0) }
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

    fn key<'a>(&self, id: &'a SessionId) -> Key<'a> {
        Key { id: id.as_bytes(), hash: self.hasher.hash_one(id.as_bytes()) }
    }

    /// The tables inside use the hash's low and top bits, so this takes middle ones.
    fn shard(&self, key: Key<'_>) -> &Arc<Mutex<Shard>> {
        &self.shards[(key.hash >> 40) as usize % SHARDS]
    }

    /// Takes the guard, because dropping a lease locks the shard.
    fn pin(&self, mut shard: MutexGuard<'_, Shard>, key: Key<'_>) -> Lease {
        shard.pin(key.hash);
        drop(shard);
        Lease::new(Pin { shard: Arc::clone(self.shard(key)), hash: key.hash })
    }

    /// Stores `entry` if there is room for it.
    fn try_put(&self, shard: &mut Shard, key: Key<'_>, entry: Entry) -> Result<bool> {
        let (old, new) = (shard.weight_of(key), weight(key.id, &entry.record));
        if new > self.max_bytes {
            return Err(Error::Busy("the session is larger than the whole embedded store"));
        }
        let resize = |used: usize| Some(used - old + new).filter(|&used| used <= self.max_bytes);
        let fits =
            self.used_bytes.fetch_update(Ordering::AcqRel, Ordering::Acquire, resize).is_ok();
        if fits {
            shard.put(key, entry);
        }
        Ok(fits)
    }

    fn release(&self, bytes: usize) {
        self.used_bytes.fetch_sub(bytes, Ordering::AcqRel);
    }

    fn drop_expired(&self, shard: &mut Shard, now: Time, call: Call<'_>) -> bool {
        let Some((bytes, entry)) = shard.drop_expired(now) else { return false };
        self.release(bytes);
        call.counters.expirations.add(is_session(&entry).into());
        true
    }

    /// Drops entries, from any shard, until `bytes` are free. No shard may be locked.
    fn make_room(&self, bytes: usize, now: Time, call: Call<'_>) -> Result<()> {
        while self.max_bytes - self.used_bytes.load(Ordering::Acquire) < bytes {
            if self.shards.iter().any(|shard| self.drop_expired(&mut lock(shard), now, call)) {
                continue;
            }
            let candidates =
                self.shards.iter().filter_map(|shard| Some((lock(shard).oldest_free()?, shard)));
            let (_, shard) = candidates
                .min_by_key(|&(oldest, _)| oldest)
                .ok_or(Error::Busy("the embedded store is full of sessions that are in use"))?;
            let mut shard = lock(shard);
            let Some((bytes, entry)) = shard.evict() else { continue };
            self.release(bytes);
            if is_session(&entry) {
                call.counters.evictions.add(1);
                tracing::debug!(bytes, "evicted a live session to make room");
            }
        }
        Ok(())
    }

    /// Stores what `change` makes of the id's unexpired entry, making room as needed. Answers the
    /// locked shard, or `None` if `change` declined.
    fn write(
        &self,
        key: Key<'_>,
        call: Call<'_>,
        mut change: impl FnMut(Option<&Entry>, SystemTime) -> Result<Option<Entry>>,
    ) -> Result<Option<MutexGuard<'_, Shard>>> {
        loop {
            let mut shard = lock(self.shard(key));
            let clock = SystemTime::now();
            let now = to_time(clock);
            // Two go for each one that comes, so expired entries never pile up.
            for _ in 0..2 {
                self.drop_expired(&mut shard, now, call);
            }
            let Some(entry) = change(shard.get(key, now), clock)? else { return Ok(None) };
            let growth = weight(key.id, &entry.record).saturating_sub(shard.weight_of(key));
            if self.try_put(&mut shard, key, entry)? {
                return Ok(Some(shard));
            }
            drop(shard);
            self.make_room(growth, now, call)?;
        }
    }
}

#[async_trait]
impl Backend for Memory {
    async fn create(
        &self,
        id: &SessionId,
        record: &Record,
        call: Call<'_>,
    ) -> Result<Option<Lease>> {
        let key = self.key(id);
        let shard = self.write(key, call, |existing, now| {
            let expiry = to_expiry(call.expiry(record.creation, now));
            Ok(existing.is_none().then(|| new_entry(record.to_vec(), expiry, now)))
        })?;
        Ok(shard.map(|shard| self.pin(shard, key)))
    }

    /// Never answers [`Found::Large`]: the record is shared with the request, not copied.
    async fn load(&self, id: &SessionId, _: usize, call: Call<'_>) -> Result<Found> {
        let key = self.key(id);
        let mut shard = lock(self.shard(key));
        let now = SystemTime::now();
        let Some(entry) = shard.get(key, to_time(now)) else { return Ok(Found::Nothing) };
        let mut found = flat::read(share(entry), false, call.codec())?;
        if let Found::Session(loaded) = &mut found {
            if let Some(later) = call.touch(loaded.record.creation, from_time(entry.expiry), now) {
                let touched = Entry { expiry: to_time(later), ..entry.clone() };
                shard.put(key, touched);
                loaded.touched = true;
            }
            loaded.lease = self.pin(shard, key);
        }
        Ok(found)
    }

    async fn patch(&self, id: &SessionId, update: Update<'_>, call: Call<'_>) -> Result<bool> {
        let shard = self.write(self.key(id), call, |existing, now| {
            let Some(entry) = existing.filter(|it| is_session(it)) else { return Ok(None) };
            let expiry = match update.creation {
                Some(creation) => to_expiry(call.expiry(creation, now)),
                None => entry.expiry,
            };
            let record = update.apply(Record::from_bytes(share(entry), call.codec())?)?;
            Ok(Some(new_entry(record.to_vec(), expiry, now)))
        })?;
        Ok(shard.is_some())
    }

    async fn delete(&self, id: &SessionId, ending: Ending<'_>, call: Call<'_>) -> Result<bool> {
        let key = self.key(id);
        let Some(tombstone) = flat::tombstone(ending) else {
            let mut shard = lock(self.shard(key));
            let is_live = shard.get(key, to_time(SystemTime::now())).is_some_and(is_session);
            if is_live {
                self.release(shard.remove(key));
            }
            return Ok(is_live);
        };
        let required = match ending {
            Ending::Move { original, .. } => Some(original.record.to_vec()),
            _ => None,
        };
        let mut was_there = false;
        let written = self.write(key, call, |existing, now| {
            was_there = existing.is_some();
            let may_end = match &required {
                Some(required) => existing.is_some_and(|entry| *entry.record == **required),
                None => existing.is_none_or(is_session),
            };
            let expiry = to_time(now + Ending::TOMBSTONE_LIFE);
            Ok(may_end.then(|| new_entry(tombstone.clone(), expiry, now)))
        })?;
        Ok(written.is_some() && was_there)
    }
}

impl Default for Memory {
    /// A table of at most 256 MiB.
    fn default() -> Self {
        Self::new(DEFAULT_BYTES)
    }
}

impl fmt::Debug for Memory {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Memory")
            .field("used_bytes", &self.used_bytes)
            .field("max_bytes", &self.max_bytes)
            .finish_non_exhaustive()
    }
}

fn is_session(entry: &Entry) -> bool {
    !flat::is_tombstone(&entry.record)
}

fn share(entry: &Entry) -> Bytes {
    Bytes::from_owner(Arc::clone(&entry.record))
}

fn new_entry(bytes: Vec<u8>, expiry: Time, now: SystemTime) -> Entry {
    Entry { record: bytes.into(), expiry, used: to_time(now) }
}

fn to_time(time: SystemTime) -> Time {
    time.duration_since(UNIX_EPOCH).unwrap_or_default().as_nanos().try_into().unwrap_or(NEVER)
}

fn to_expiry(expiry: Option<SystemTime>) -> Time {
    expiry.map_or(NEVER, to_time)
}

fn from_time(time: Time) -> SystemTime {
    UNIX_EPOCH + Duration::from_nanos(time)
}
