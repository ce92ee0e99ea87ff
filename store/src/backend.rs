//! The four operations that keep sessions somewhere. Implement [`Backend`] to add a place.

use std::any::Any;
use std::fmt;
use std::num::NonZeroU32;
use std::time::Duration;

pub use async_trait::async_trait;
use bytes::Bytes;
use sesspack::{Attributes, Codec, Creation, Patch, SessionId};
use tokio::time::Instant;

use crate::config::Config;
use crate::error::Result;
pub use crate::memory::Memory;
use crate::stats::Counters;

/// A place that keeps sessions.
///
/// The [`Store`](crate::Store) above it orders writes, rotates ids, bounds memory, enforces deadlines
/// and deals with corrupt records. A back end must make each operation atomic, treat whatever has
/// expired as absent, and never send a write twice unless the first is known not to have run. The
/// feature `conformance` has the tests that it must pass.
#[async_trait]
pub trait Backend: fmt::Debug + Send + Sync + 'static {
    /// Stores a session that expires at [`Call::expiry`]. Answers `None`, and writes nothing, if the
    /// id has a live session or a tombstone.
    async fn create(
        &self,
        id: &SessionId,
        record: &Record,
        call: Call<'_>,
    ) -> Result<Option<Lease>>;

    /// Reads a live session, and slides its expiry if [`Call::touch`] says so. A session of
    /// `max_bytes` or more should be reported as [`Found::Large`] and not be fetched.
    async fn load(&self, id: &SessionId, max_bytes: usize, call: Call<'_>) -> Result<Found>;

    /// Applies an update, within the codec's limits. Answers `false`, and writes nothing, if the
    /// session is not live.
    async fn patch(&self, id: &SessionId, update: Update<'_>, call: Call<'_>) -> Result<bool>;

    /// Ends a session, and answers whether it did. A tombstone that is already there stays.
    async fn delete(&self, id: &SessionId, ending: Ending<'_>, call: Call<'_>) -> Result<bool>;

    /// Which server has this id, if there are several that can fail apart. Each gets its own part
    /// of the limit on bytes in flight, so that a dead one holds up no other.
    fn shard(&self, _id: &SessionId) -> Option<Shard> {
        None
    }
}

/// The terms of one operation.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub(crate) config: &'a Config,
    pub(crate) deadline: Instant,
    pub(crate) counters: &'a Counters,
}

impl<'a> Call<'a> {
    /// The store's limits and dictionaries.
    pub fn codec(&self) -> &'a Codec {
        &self.config.codec
    }

    /// When to give up. The store drops the operation's future shortly afterwards.
    pub fn deadline(&self) -> Instant {
        self.deadline
    }
}

/// What is stored for one session, apart from its expiry.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Record {
    /// When the session began, and how long it may idle and live.
    pub creation: Creation,
    /// Its attributes.
    pub attributes: Attributes,
}

impl Record {
    /// A record from its parts.
    pub fn new(creation: Creation, attributes: Attributes) -> Self {
        Self { creation, attributes }
    }

    /// The creation record, then the attribute map.
    pub fn to_vec(&self) -> Vec<u8> {
        [&self.creation.to_bytes()[..], &self.attributes.to_bytes()].concat()
    }

    /// The inverse of [`to_vec`](Self::to_vec).
    pub fn from_bytes(bytes: impl Into<Bytes>, codec: &Codec) -> Result<Self> {
        let mut bytes = bytes.into();
        let (creation, len) = Creation::from_prefix(&bytes)?;
        bytes::Buf::advance(&mut bytes, len);
        Ok(Self { creation, attributes: codec.attributes_from_bytes(bytes)? })
    }
}

/// The answer to [`Backend::load`].
#[derive(Debug)]
#[non_exhaustive]
#[allow(clippy::large_enum_variant, reason = "the large variant is the usual one")]
pub enum Found {
    /// The id has no live session, and no tombstone that names a successor.
    Nothing,
    /// The id has the tombstone of an [`Ending::Move`], which names this successor.
    Moved(SessionId),
    /// The session takes this many bytes. The store makes room, and asks again.
    Large(usize),
    /// The session.
    Session(Loaded),
}

/// A session as a back end read it.
#[derive(Debug)]
#[non_exhaustive]
pub struct Loaded {
    /// What is stored.
    pub record: Record,
    /// Whether the load wrote a later expiry.
    pub touched: bool,
    /// The back end's own state for this reading.
    pub lease: Lease,
}

impl Loaded {
    /// A reading from its parts.
    pub fn new(record: Record, touched: bool, lease: Lease) -> Self {
        Self { record, touched, lease }
    }
}

/// A back end's own state, such as a pin or a version, which lives while the request has the session.
#[derive(Default)]
pub struct Lease(Option<Box<dyn Any + Send + Sync>>);

impl Lease {
    /// A lease that holds `state`.
    pub fn new(state: impl Any + Send + Sync) -> Self {
        Self(Some(Box::new(state)))
    }

    /// The state, if it is a `T`.
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0.as_ref()?.downcast_ref()
    }
}

impl fmt::Debug for Lease {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Lease").finish_non_exhaustive()
    }
}

/// What one request changed.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Update<'a> {
    /// The changes to attributes.
    pub patch: &'a Patch,
    /// A new creation record. The session then expires at [`Call::expiry`] of this one.
    pub creation: Option<Creation>,
    /// The lease of the very reading that the patch was made from, if there is one. While the
    /// session is as it was then, the patch is known to meet its requirements and the limits.
    pub base: Option<&'a Lease>,
}

impl Update<'_> {
    /// The record after this update, or the reason that it does not apply.
    pub fn apply(&self, mut record: Record) -> Result<Record> {
        record.attributes.apply(self.patch)?;
        record.creation = self.creation.unwrap_or(record.creation);
        Ok(record)
    }
}

/// How [`Backend::delete`] ends a session. The list is closed, since a back end must honour each.
#[derive(Clone, Copy, Debug)]
pub enum Ending<'a> {
    /// Leave nothing.
    Erase,
    /// Leave a tombstone, even if there was no session.
    Bar,
    /// Leave a tombstone that names the session's new id. Do nothing if the session has changed.
    #[non_exhaustive]
    Move {
        /// The reading that was copied to the new id.
        original: &'a Loaded,
        /// The new id.
        successor: &'a SessionId,
    },
}

impl Ending<'_> {
    /// How long a tombstone lasts.
    pub const TOMBSTONE_LIFE: Duration = Duration::from_mins(5);
}

/// One of the servers over which a back end spreads its sessions.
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
