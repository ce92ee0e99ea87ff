//! A record on its way to or from a back end.

use std::any::Any;
use std::fmt;
use std::sync::Arc;
use std::time::SystemTime;

use bytes::Bytes;

use crate::record::Handle;

/// The size from which a record is large, and travels apart from the small ones.
pub(crate) const LARGE: usize = 64 << 10;

/// Names one write. The store chooses it, and never uses one twice for a key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Version(pub u64);

impl Version {
    /// The version of every tombstone, which a logout must not delete.
    pub const TOMBSTONE: Self = Self(0);
}

/// A record as a back end holds it.
#[derive(Clone)]
pub struct Stored {
    /// Its bytes, which mean nothing to a back end.
    pub record: Bytes,
    /// The version that it was written with.
    pub version: Version,
    /// `None` is never.
    pub expires_at: Option<SystemTime>,
    /// The back end's own state for it.
    pub lease: Lease,
}

/// The answer to a back end's `read`.
#[derive(Debug)]
pub enum Found {
    /// The key has no record.
    Nothing,
    /// The record is too large for this read.
    TooLarge {
        /// `None` is never.
        expires_at: Option<SystemTime>,
    },
    /// The record.
    Record(Stored),
}

/// One page of a scan.
#[derive(Debug)]
pub struct Page<T> {
    /// What was found. A page may be empty without being the last.
    pub items: Vec<T>,
    /// Where the next page starts. `None` after the last.
    pub next: Option<Vec<u8>>,
}

/// A record to store.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Write<'a> {
    /// Its bytes.
    pub record: &'a Bytes,
    /// Its version.
    pub version: Version,
    /// When it expires.
    pub expiry: Expiry,
    /// The key of another record that this one needs. A back end that evicts should keep that one
    /// for as long as it keeps this.
    pub depends_on: Option<Handle>,
}

/// When a [`Write`] expires.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Expiry {
    /// At this time.
    At(SystemTime),
    /// Never.
    Never,
    /// When the record that it replaces would have. An insert does not have this one.
    Unchanged,
}

impl From<Option<SystemTime>> for Expiry {
    fn from(time: Option<SystemTime>) -> Self {
        time.map_or(Self::Never, Self::At)
    }
}

impl Expiry {
    /// The time, for a record that replaces one which expires at `before`.
    pub fn or(self, before: Option<SystemTime>) -> Option<SystemTime> {
        match self {
            Self::At(time) => Some(time),
            Self::Never => None,
            Self::Unchanged => before,
        }
    }
}

/// A back end's own state, such as a pin, which lives while a request holds the record. Most back
/// ends need none, and use the default.
#[derive(Clone, Default)]
pub struct Lease(Option<Arc<dyn Any + Send + Sync>>);

impl Lease {
    /// A lease that holds `state`.
    pub fn new(state: impl Any + Send + Sync) -> Self {
        Self(Some(Arc::new(state)))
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

impl fmt::Debug for Stored {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stored")
            .field("bytes", &self.record.len())
            .field("expires_at", &self.expires_at)
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Write<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Write")
            .field("bytes", &self.record.len())
            .field("expiry", &self.expiry)
            .finish_non_exhaustive()
    }
}
