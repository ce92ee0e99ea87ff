//! The key of a record.

use std::fmt;
use std::str::FromStr;

use sesspack::SessionId;
use sha2::{Digest, Sha256};

use crate::error::Error;

/// Names a session without giving access to it: a digest of its id, shown as 32 hex digits.
///
/// It is the session's key in the store, and the name by which it is listed, revoked and logged.
/// A new id has a new handle.
///
/// ```
/// use sesspack_store::{Handle, sesspack::SessionId};
///
/// let handle = Handle::of(&SessionId::generate()?);
/// assert_eq!(handle.to_string().parse::<Handle>()?, handle);
/// # Ok::<(), sesspack_store::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Handle([u8; 16]);

impl Handle {
    /// The handle of the session with this id.
    pub fn of(id: &SessionId) -> Self {
        Self(digest("sesspack id\0", id.as_bytes()))
    }

    /// The key of the list of this user's sessions.
    pub(crate) fn of_user(owner: &str) -> Self {
        Self(digest("sesspack user\0", owner.as_bytes()))
    }

    /// The key of the tombstone which says that a cookie has moved to the server, under this id.
    #[cfg(feature = "web")]
    pub(crate) fn of_moved_cookie(id: &SessionId) -> Self {
        Self(digest("sesspack moved\0", id.as_bytes()))
    }

    /// The inverse of [`as_bytes`](Self::as_bytes).
    pub const fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    /// The bytes, for a back end to use as a key.
    pub const fn as_bytes(&self) -> &[u8; 16] {
        &self.0
    }
}

/// The start of a SHA-256 hash. `purpose` keeps the digests of different things apart.
pub(super) fn digest<const N: usize>(purpose: &str, bytes: &[u8]) -> [u8; N] {
    let hash = Sha256::new().chain_update(purpose).chain_update(bytes).finalize();
    *hash.first_chunk().expect("a digest is no longer than its hash")
}

impl FromStr for Handle {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let bytes = const_hex::decode_to_array(text);
        bytes.map(Self).map_err(|_| Error::Usage("a session's handle is 32 hex digits"))
    }
}

impl fmt::Display for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(const_hex::Buffer::<16>::new().format(&self.0))
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Handle({self})")
    }
}

impl serde::Serialize for Handle {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> serde::Deserialize<'de> for Handle {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
