//! What stays for a while under the key of a session that has ended or moved.

use std::time::{Duration, SystemTime};

use bytes::Bytes;

use super::fields::{Fields, Kind, put_time};
use super::handle::Handle;
use crate::error::{Error, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Tombstone {
    pub(crate) at: SystemTime,
    pub(crate) reason: Reason,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reason {
    /// An imported session ended.
    Ended,
    /// The browser has been given an unrelated session.
    Replaced,
    /// The session has a new id, with this handle.
    Rotated(Handle),
}

impl Tombstone {
    /// The least time for which one is kept. No operation may take this long.
    pub(crate) const LIFE: Duration = Duration::from_mins(5);

    /// No tombstone has this many bytes.
    pub(crate) const MAX_LEN: usize = 24;

    /// For this long after a browser got a new id, its old one starts no session. A browser that
    /// missed the answer must soon be able to start again.
    #[cfg(feature = "web")]
    pub(crate) const GRACE: Duration = Duration::from_secs(8);

    pub(crate) fn successor(&self) -> Option<Handle> {
        match self.reason {
            Reason::Rotated(successor) => Some(successor),
            Reason::Ended | Reason::Replaced => None,
        }
    }

    /// Whether a request with the old id may have set out before the browser got the new one.
    #[cfg(feature = "web")]
    pub(crate) fn guards_new_cookie(&self, now: SystemTime) -> bool {
        self.reason != Reason::Ended && now < self.at + Self::GRACE
    }

    pub(crate) fn read(bytes: &[u8]) -> Result<Self> {
        let mut fields = Fields(bytes);
        let (reason, at) = (fields.flags(Kind::Tombstone)?, fields.time()?);
        let reason = match reason {
            0 => Reason::Ended,
            1 => Reason::Replaced,
            2 => Reason::Rotated(fields.handle()?),
            _ => return Err(Error::malformed("a tombstone has no known reason")),
        };
        fields.finish().map(|()| Self { at, reason })
    }

    pub(crate) fn to_bytes(self) -> Bytes {
        let reason = match self.reason {
            Reason::Ended => 0,
            Reason::Replaced => 1,
            Reason::Rotated(_) => 2,
        };
        let mut out = vec![Kind::Tombstone.first_byte(reason)];
        put_time(self.at, &mut out);
        out.extend(self.successor().iter().flat_map(Handle::as_bytes));
        out.into()
    }
}
