//! The trait, and the answers of its methods.

use std::fmt;
use std::num::NonZeroU32;
use std::time::SystemTime;

use async_trait::async_trait;
use futures_util::future::try_join_all;

use super::call::Call;
use super::previous::PreviousStore;
use super::stored::{Found, Lease, Page, Stored, Version, Write};
use crate::error::Result;
use crate::record::Handle;

/// A place that keeps opaque records, each with a version and an expiry.
///
/// The [`Store`](crate::Store) above it merges, seals, rotates ids, lists a user's sessions, orders
/// writes and enforces deadlines. A back end must make each operation atomic, and treat a record
/// that has expired as absent. If it cannot tell whether a write ran, it answers
/// [`OutcomeUnknown`](crate::Error::OutcomeUnknown), and leaves it to the store to send it again.
/// The feature `conformance` has the tests that it must pass.
#[async_trait]
pub trait Backend: fmt::Debug + Send + Sync + 'static {
    /// Reads a record. One of `max_bytes` or more is [`Found::TooLarge`], and is not fetched.
    async fn read(&self, key: &Handle, max_bytes: usize, call: Call<'_>) -> Result<Found>;

    /// Stores a record. Answers `None`, and writes nothing, if the key already has one.
    async fn insert(&self, key: &Handle, new: Write<'_>, call: Call<'_>) -> Result<Option<Lease>>;

    /// Replaces a record if it still has the version of `old`.
    async fn swap(
        &self,
        key: &Handle,
        old: &Stored,
        new: Write<'_>,
        call: Call<'_>,
    ) -> Result<Swapped>;

    /// Puts off a record's expiry, and answers whether it still has this version. The version stays,
    /// and so does an expiry that is already later or never. It need not wait for a replica or a disk.
    async fn extend(
        &self,
        key: &Handle,
        version: Version,
        expires_at: SystemTime,
        call: Call<'_>,
    ) -> Result<bool>;

    /// Deletes a record if it has `version`. With `None`, it deletes a record of any version but
    /// [`Version::TOMBSTONE`].
    async fn delete(
        &self,
        key: &Handle,
        version: Option<Version>,
        call: Call<'_>,
    ) -> Result<Deleted>;

    /// Lists up to about a thousand keys, from the start or from the last page's `next`. A key that
    /// exists throughout a scan must be on a page. Expired keys may be, too.
    async fn scan(&self, cursor: Option<&[u8]>, call: Call<'_>) -> Result<Page<Handle>>;

    /// Reads up to a thousand records, in the order of `keys`. Unlike [`read`](Self::read), it does
    /// not count as a use of them.
    async fn read_many(
        &self,
        keys: &[Handle],
        max_bytes: usize,
        call: Call<'_>,
    ) -> Result<Vec<Found>> {
        try_join_all(keys.iter().map(|key| self.read(key, max_bytes, call))).await
    }

    /// Fails unless every server that holds records answers.
    async fn check_health(&self, call: Call<'_>) -> Result<()> {
        self.read(&Handle::from_bytes([0; 16]), 1, call).await.map(drop)
    }

    /// The state now of the earlier deletes on the connection that would delete `key`. The store
    /// asks only a back end whose [`Receipt`]s name a connection.
    async fn confirm(&self, _key: &Handle, _call: Call<'_>) -> Result<Receipt> {
        Ok(Receipt::DURABLE)
    }

    /// Whether `read` always returns by the call's deadline, so that the store need not time it too.
    #[doc(hidden)]
    fn times_its_reads(&self) -> bool {
        false
    }

    /// Which server has this key, if there are several that can fail apart. Each gets its own part
    /// of the limit on bytes in flight, so that a dead one holds up no other.
    fn shard(&self, _key: &Handle) -> Option<Shard> {
        None
    }

    /// The sessions that an earlier release left in this place, in another layout.
    fn previous_layout(&self) -> Option<&dyn PreviousStore> {
        None
    }
}

/// The answer to [`Backend::swap`].
#[derive(Debug)]
pub enum Swapped {
    /// The record was replaced.
    Done(Lease),
    /// The record has another version, or is gone. Nothing was written. A back end that has the
    /// newer record at hand saves the store a read by passing it on.
    Changed(Option<Stored>),
}

/// The answer to [`Backend::delete`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Deleted {
    /// Whether there was a record, and it was deleted.
    pub was_deleted: bool,
    /// Whether the key's state will outlast a failover.
    pub receipt: Receipt,
}

/// Whether a delete is safe from a failover. The store keeps one that is not, and sends it again.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Receipt {
    /// What the replicas said.
    pub replication: Replication,
    /// A number for the connection that carried it. While [`Backend::confirm`] gives the same one,
    /// the server is the same, and the store has no need to send the delete again.
    pub connection: Option<u64>,
}

impl Receipt {
    /// The delete is as safe as this back end can make it.
    pub const DURABLE: Self = Self { replication: Replication::Confirmed, connection: None };
}

/// Part of a [`Receipt`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replication {
    /// Nothing can undo the delete.
    Confirmed,
    /// The server should have a replica, and none has confirmed.
    Behind,
    /// The server is not known to have a replica.
    NoReplica,
}

/// One of the servers over which a back end spreads its records.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Shard {
    /// A number that this server keeps while others come and go.
    pub number: u16,
    /// How many servers there are.
    pub of: NonZeroU32,
}

impl Shard {
    /// The server with this `number`, out `of` so many.
    pub fn new(number: u16, of: NonZeroU32) -> Self {
        Self { number, of }
    }
}
