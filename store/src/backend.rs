//! The five operations that keep sessions somewhere. Implement [`Backend`] to add a place.

use std::any::Any;
use std::fmt;
use std::time::Duration;

pub use async_trait::async_trait;
use bytes::Bytes;
use sesspack::{Attributes, Codec, Creation, Patch, SessionId};
use tokio::time::Instant;

use crate::config::Config;
use crate::error::{Error, Result};
use crate::flow::LARGE;
pub use crate::memory::Memory;
use crate::stats::Counters;

/// A place that keeps sessions.
///
/// The [`Store`](crate::Store) above it orders writes, bounds memory, enforces deadlines and deals
/// with corrupt records. A back end must make each operation atomic, treat an expired session as
/// absent, and never send a write twice unless the first is known not to have run. The feature
/// `conformance` has the tests that it must pass.
#[async_trait]
pub trait Backend: fmt::Debug + Send + Sync + 'static {
    /// Stores a session that expires at [`Config::expiry`]. Answers `None`, and writes nothing, if
    /// the id has a live session or a tombstone.
    async fn create(
        &self,
        id: &SessionId,
        record: &Record,
        call: Call<'_>,
    ) -> Result<Option<Lease>>;

    /// Reads a live session, and slides its expiry if [`Config::touch`] says so. A session of
    /// `max_bytes` or more should be reported as [`Found::Large`] and not be fetched.
    async fn load(&self, id: &SessionId, max_bytes: usize, call: Call<'_>) -> Result<Found>;

    /// Applies an update, within the codec's limits. Answers `false`, and writes nothing, if the
    /// session is not live.
    async fn patch(&self, id: &SessionId, update: Update<'_>, call: Call<'_>) -> Result<bool>;

    /// Ends a session, unless it has changed since `only_if` was loaded, and answers whether it did.
    /// Leaves a [tombstone](Call::tombstone) if the call asks for one and `only_if` allows it.
    async fn delete(
        &self,
        id: &SessionId,
        only_if: Option<&Loaded>,
        call: Call<'_>,
    ) -> Result<bool>;

    /// Moves a live session to a new id, with an update that the old id never shows. Answers `None`,
    /// and leaves nothing behind, if the session is not live.
    ///
    /// This version copies the session and deletes the original only if it is unchanged, so the two
    /// ids may be on different servers.
    async fn rotate(
        &self,
        old: &SessionId,
        new: &SessionId,
        update: Update<'_>,
        call: Call<'_>,
    ) -> Result<Option<Lease>> {
        // A small session must not travel with the large ones.
        let mut max_bytes = LARGE;
        while Instant::now() < call.deadline {
            let original = match self.load(old, max_bytes, call).await? {
                Found::Nothing => return Ok(None),
                Found::Session(original) => original,
                Found::Large(_) => {
                    max_bytes = usize::MAX;
                    continue;
                }
            };
            let copy = update.apply(original.record.clone())?;
            let lease = self.create(new, &copy, call).await?.ok_or(Error::IdTaken)?;
            if self.delete(old, Some(&original), call).await? {
                return Ok(Some(lease));
            }
            self.delete(new, None, Call { tombstone: None, ..call }).await?;
        }
        Err(Error::Busy("the session kept changing while its id was rotated"))
    }
}

/// The terms of one operation.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Call<'a> {
    /// The store's codec and expiry rule.
    pub config: &'a Config,
    /// When to give up. The store drops the operation's future shortly afterwards.
    pub deadline: Instant,
    /// For how long a deleted id must go on refusing [`Backend::create`].
    pub tombstone: Option<Duration>,
    pub(crate) counters: &'a Counters,
}

/// What is stored for one session, apart from its expiry.
#[derive(Clone, Debug)]
pub struct Record {
    /// When the session began, and how long it may idle and live.
    pub creation: Creation,
    /// Its attributes.
    pub attributes: Attributes,
}

impl Record {
    /// The creation record, then the attribute map.
    pub fn to_vec(&self) -> Vec<u8> {
        [&self.creation.to_bytes()[..], &self.attributes.to_bytes()].concat()
    }

    /// The inverse of [`to_vec`](Self::to_vec).
    pub fn from_bytes(mut bytes: Bytes, codec: &Codec) -> Result<Self> {
        let (creation, len) = Creation::from_prefix(&bytes)?;
        bytes::Buf::advance(&mut bytes, len);
        Ok(Self { creation, attributes: codec.attributes_from_bytes(bytes)? })
    }
}

/// The answer to [`Backend::load`].
#[derive(Debug)]
#[allow(clippy::large_enum_variant, reason = "the large variant is the usual one")]
pub enum Found {
    /// The id has no live session.
    Nothing,
    /// The session takes this many bytes. The store makes room, and asks again.
    Large(usize),
    /// The session.
    Session(Loaded),
}

/// A session as a back end read it.
#[derive(Debug)]
pub struct Loaded {
    /// What is stored.
    pub record: Record,
    /// Whether the load wrote a later expiry.
    pub touched: bool,
    /// The back end's own state for this reading.
    pub lease: Lease,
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
    /// A new creation record. The session then expires at [`Config::expiry`] of this one.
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
