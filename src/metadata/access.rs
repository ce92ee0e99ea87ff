//! The access record: one varint, the whole seconds from creation to the last request.

use bytes::BufMut;

use super::MetadataBytes;
use crate::error::Result;
use crate::wire::{self, Cursor, varint};

/// When a session was last used, counted from its [`Creation`](crate::Creation).
///
/// It takes 1 byte for two minutes, 2 for 4.5 hours, 3 for 24 days and 4 for 8.5 years. It grows
/// further rather than wrap. The default is the moment of creation.
///
/// ```
/// use std::time::{Duration, SystemTime};
/// use sesspack::{Access, Creation};
///
/// let now = SystemTime::now();
/// let creation = Creation::new(now, None)?;
/// let here = creation.access_at(now + Duration::from_secs(60));
/// let there = Access::from_bytes(&[90])?;
/// assert_eq!(*here.to_bytes(), [60]);
/// assert_eq!(here.merge(there), there);
/// # Ok::<(), sesspack::Error>(())
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Access {
    pub(super) seconds: u64,
}

impl Access {
    /// Joins the records of two replicas: the later one wins.
    #[inline]
    #[must_use]
    pub fn merge(self, other: Self) -> Self {
        self.max(other)
    }

    /// Encodes the record.
    #[inline]
    pub fn to_bytes(&self) -> MetadataBytes {
        let mut out = MetadataBytes::EMPTY;
        varint::write(self.seconds, |byte| out.push(byte));
        out
    }

    /// Appends the record to `out`, or fails without writing if there is no room.
    #[inline]
    pub fn write_to(&self, out: &mut impl BufMut) -> Result<()> {
        wire::put(&self.to_bytes(), out)
    }

    /// Decodes exactly one record.
    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut input = Cursor::new(bytes);
        let seconds = varint::read(&mut input)?;
        input.finish().map(|()| Self { seconds })
    }

    /// Decodes the record at the start of `bytes`, and gives its length too.
    #[inline]
    pub fn from_prefix(bytes: &[u8]) -> Result<(Self, usize)> {
        let mut input = Cursor::new(bytes);
        Ok((Self { seconds: varint::read(&mut input)? }, input.position()))
    }
}
