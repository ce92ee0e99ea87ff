//! Every call to the back end: within the deadline and the limit on bytes in flight, and sent again
//! where that is safe.

use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures_util::TryFutureExt;
use tokio::time::Instant;

use super::inner::Store;
use crate::backend::{Call, Deleted, Expiry, Found, LARGE, Lease, Stored, Swapped, Version, Write};
use crate::error::{Error, NotReplicated, Result};
use crate::record::{Handle, Kind, Record, Tombstone};
use crate::task::until;

/// Time for a back end to report its own timeout, since it knows whether a write went out.
const GRACE: Duration = Duration::from_millis(50);

/// Room for the longest list of a user's sessions, however low the codec's limit is.
const MAX_LIST_BYTES: usize = 1 << 20;

/// How many records one call to `read_many` asks for.
pub(super) const BATCH: usize = 500;

/// A record up to this size is read with the rest of its batch, and a larger one alone.
pub(super) const BATCHED_BYTES: usize = 16 << 10;

const MAX_RESENDS: usize = 3;

/// A [`Write`] that owns its bytes.
pub(super) struct NewRecord {
    pub(super) bytes: Bytes,
    pub(super) version: Version,
    pub(super) expiry: Expiry,
    pub(super) depends_on: Option<Handle>,
}

/// What a swap did.
pub(super) enum Swap {
    Done(Stored),
    /// The record has changed. This is the newer one, if the back end passed it on.
    Lost(Option<Stored>),
}

/// What a key holds, as far as its first bytes show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Presence {
    Live { expires_at: Option<SystemTime> },
    Tombstone,
    Missing,
}

impl NewRecord {
    pub(super) fn tombstone(tombstone: Tombstone, expiry: Expiry) -> Self {
        Self { bytes: tombstone.to_bytes(), version: Version::TOMBSTONE, expiry, depends_on: None }
    }

    fn as_write(&self) -> Write<'_> {
        let Self { bytes, version, expiry, depends_on } = self;
        Write { record: bytes, version: *version, expiry: *expiry, depends_on: *depends_on }
    }

    fn stored(&self, old_expiry: Option<SystemTime>, lease: Lease) -> Stored {
        let (record, expires_at) = (self.bytes.clone(), self.expiry.or(old_expiry));
        Stored { record, version: self.version, expires_at, lease }
    }
}

/// A back end's own clock may be behind the store's.
pub(super) fn has_expired(expires_at: Option<SystemTime>, call: Call<'_>) -> bool {
    expires_at.is_some_and(|time| time <= call.now())
}

impl Store {
    pub(super) fn encode(
        &self,
        key: &Handle,
        record: &Record,
        expiry: Expiry,
    ) -> Result<NewRecord> {
        let config = self.config();
        Ok(NewRecord {
            bytes: record.to_bytes(key, config.keys.as_ref(), &config.codec)?,
            version: self.new_version(),
            expiry,
            depends_on: record.header.owner_name().map(Handle::of_user),
        })
    }

    pub(super) fn fetch(
        &self,
        key: &Handle,
        call: Call<'_>,
    ) -> impl Future<Output = Result<Option<Stored>>> {
        let is_live = move |stored: &Stored| !has_expired(stored.expires_at, call);
        self.read(key, call).map_ok(move |stored| stored.filter(is_live))
    }

    /// A record's size is unknown until it is read, so a read reserves the most that a small one
    /// takes. A large one gives that back before it queues for room of its own.
    pub(super) async fn read(&self, key: &Handle, call: Call<'_>) -> Result<Option<Stored>> {
        let backend = &self.inner.backend;
        for max_bytes in [LARGE, call.config.max_record_bytes().max(MAX_LIST_BYTES)] {
            let room = &self.inner.bytes_in_flight;
            let _room = room.reserve(max_bytes - 1, backend.shard(key), call.deadline).await?;
            let read = backend.read(key, max_bytes, call);
            let found =
                if backend.times_its_reads() { read.await } else { answered(call, read).await };
            match found? {
                Found::Nothing => return Ok(None),
                Found::Record(stored) => return Ok(Some(stored)),
                Found::TooLarge { .. } => {}
            }
        }
        Err(call.over_the_limit())
    }

    /// At most [`BATCH`] records.
    pub(super) async fn fetch_many(
        &self,
        keys: &[Handle],
        max_bytes: usize,
        call: Call<'_>,
    ) -> Result<Vec<Found>> {
        if keys.is_empty() {
            return Ok(Vec::new());
        }
        let mut all = answered(call, self.inner.backend.read_many(keys, max_bytes, call)).await?;
        for found in &mut all {
            if let Found::TooLarge { expires_at } | Found::Record(Stored { expires_at, .. }) = found
                && has_expired(*expires_at, call)
            {
                *found = Found::Nothing;
            }
        }
        Ok(all)
    }

    /// Reads alone a record that was too large for its batch.
    pub(super) async fn whole(
        &self,
        key: &Handle,
        found: Found,
        call: Call<'_>,
    ) -> Result<Option<Stored>> {
        match found {
            Found::Nothing => Ok(None),
            Found::Record(stored) => Ok(Some(stored)),
            Found::TooLarge { .. } => Box::pin(self.fetch(key, call)).await,
        }
    }

    /// Tells sessions from tombstones by reading only what is as short as a tombstone.
    pub(super) async fn presence(&self, keys: &[Handle], call: Call<'_>) -> Result<Vec<Presence>> {
        let mut all = Vec::with_capacity(keys.len());
        for batch in keys.chunks(BATCH) {
            let found = self.fetch_many(batch, Tombstone::MAX_LEN, call).await?;
            all.extend(found.into_iter().map(|found| match found {
                Found::Nothing => Presence::Missing,
                Found::Record(it) if matches!(Kind::of(&it.record), Ok(Kind::Tombstone)) => {
                    Presence::Tombstone
                }
                Found::Record(Stored { expires_at, .. }) | Found::TooLarge { expires_at } => {
                    Presence::Live { expires_at }
                }
            }));
        }
        Ok(all)
    }

    /// `None` if the key is taken. It is safe to send again, since the version shows whose write is there.
    pub(super) async fn insert(
        &self,
        key: &Handle,
        new: &NewRecord,
        call: Call<'_>,
    ) -> Result<Option<Stored>> {
        let backend = &self.inner.backend;
        let insert = |call| {
            self.admit(key, new.bytes.len(), call, backend.insert(key, new.as_write(), call))
        };
        if let (Some(lease), _) = resend(call, insert).await? {
            return Ok(Some(new.stored(None, lease)));
        }
        match Box::pin(self.read(key, call)).await? {
            Some(ours) if ours.version == new.version && ours.record == new.bytes => Ok(Some(ours)),
            Some(expired) if has_expired(expired.expires_at, call) => {
                match Box::pin(self.swap(key, &expired, new, call)).await? {
                    Swap::Done(stored) => Ok(Some(stored)),
                    Swap::Lost(_) => Ok(None),
                }
            }
            _ => Ok(None),
        }
    }

    /// It is sent once. After another request's write, nothing could show whether it had landed.
    pub(super) async fn swap(
        &self,
        key: &Handle,
        old: &Stored,
        new: &NewRecord,
        call: Call<'_>,
    ) -> Result<Swap> {
        let swap = self.inner.backend.swap(key, old, new.as_write(), call);
        Ok(match self.admit(key, new.bytes.len(), call, swap).await? {
            Swapped::Done(lease) => Swap::Done(new.stored(old.expires_at, lease)),
            Swapped::Changed(newer) => {
                Swap::Lost(newer.filter(|newer| !has_expired(newer.expires_at, call)))
            }
        })
    }

    pub(super) async fn extend(
        &self,
        key: &Handle,
        old: &Stored,
        expires_at: SystemTime,
        call: Call<'_>,
    ) -> Result<bool> {
        self.admit(key, 0, call, self.inner.backend.extend(key, old.version, expires_at, call))
            .await
    }

    pub(super) async fn remove(
        &self,
        key: &Handle,
        version: Option<Version>,
        call: Call<'_>,
    ) -> Result<Deleted> {
        self.admit(key, 0, call, self.inner.backend.delete(key, version, call)).await
    }

    async fn admit<T>(
        &self,
        key: &Handle,
        bytes: usize,
        call: Call<'_>,
        write: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let shard = self.inner.backend.shard(key);
        let _room = self.inner.bytes_in_flight.reserve(bytes, shard, call.deadline).await?;
        if Instant::now() >= call.deadline {
            return Err(Error::Busy("the deadline passed before the write's turn"));
        }
        until(call.deadline + GRACE, write).await.ok_or_else(Error::unanswered_write)?
    }
}

/// Gives up on a read at the deadline.
pub(super) async fn answered<T>(
    call: Call<'_>,
    read: impl Future<Output = Result<T>>,
) -> Result<T> {
    until(call.deadline + GRACE, read).await.ok_or(Error::NO_ANSWER)?
}

/// Runs a write that is harmless if it lands twice, and sends it again if its answer is lost. The
/// first attempt gets half of the time. It also answers whether an earlier attempt may have landed.
pub(super) async fn resend<'a, T, F: Future<Output = Result<T>>>(
    call: Call<'a>,
    attempt: impl Fn(Call<'a>) -> F,
) -> Result<(T, bool)> {
    let now = Instant::now();
    let mut this_call = call.no_later_than(now + call.deadline.saturating_duration_since(now) / 2);
    let mut unknown = None;
    for resends in 0.. {
        let error = match attempt(this_call).await {
            Ok(answer) => return Ok((answer, unknown.is_some())),
            Err(error) => error,
        };
        match error {
            Error::OutcomeUnknown(cause)
                if !cause.is::<NotReplicated>() && resends < MAX_RESENDS =>
            {
                unknown = Some(Error::OutcomeUnknown(cause));
            }
            Error::Busy(_) | Error::Unavailable(_) if resends == 0 => {}
            error => return Err(unknown.unwrap_or(error)),
        }
        this_call = call;
    }
    unreachable!("the last resend returns")
}
