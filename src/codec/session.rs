//! Creation, access and attributes as one record.

use std::time::SystemTime;

use bytes::{BufMut, Bytes};

use crate::attributes::{Attributes, Config};
use crate::error::Result;
use crate::metadata::{Access, Creation};
use crate::wire;

/// A whole session but for its id, for a store that keeps one value under each key.
///
/// ```
/// use std::time::{Duration, SystemTime};
/// use sesspack::{Attributes, Creation, Session};
///
/// let (now, minute) = (SystemTime::now(), Duration::from_secs(60));
/// let mut session = Session::new(Creation::new(now, Some(30 * minute))?, Attributes::new());
/// session.attributes.insert("user", "ada")?;
/// session.touch(now + 20 * minute);
///
/// let session = Session::from_bytes(session.to_bytes())?;
/// assert!(!session.is_expired(now + 45 * minute));
/// assert!(session.is_expired(now + 55 * minute));
/// # Ok::<(), sesspack::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Session {
    /// When the session began, and how long it may last.
    pub creation: Creation,
    /// When it was last used.
    pub access: Access,
    /// What it holds.
    pub attributes: Attributes,
}

impl Session {
    /// A session that was last used when it was created.
    pub fn new(creation: Creation, attributes: Attributes) -> Self {
        Self { creation, access: creation.access_at(creation.created_at()), attributes }
    }

    /// Reads a record with the built-in dictionary and the default limits, without copying it.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        Self::read(&Config::DEFAULT, bytes.into())
    }

    pub(crate) fn read(config: &Config, mut bytes: Bytes) -> Result<Self> {
        let (creation, creation_len) = Creation::from_prefix(&bytes)?;
        let (access, access_len) = Access::from_prefix(&bytes[creation_len..])
            .map_err(|error| error.shifted(creation_len))?;
        let start = creation_len + access_len;
        bytes::Buf::advance(&mut bytes, start);
        let attributes = Attributes::read(config, bytes).map_err(|error| error.shifted(start))?;
        Ok(Self { creation, access, attributes })
    }

    /// The encoding: the creation record, the access record, then the map.
    pub fn to_bytes(&self) -> Bytes {
        let mut bytes = Vec::with_capacity(self.encoded_len());
        self.write(&mut bytes);
        bytes.into()
    }

    /// Writes the encoding into `out`, whole or not at all.
    pub fn write_to(&self, out: &mut impl BufMut) -> Result<()> {
        wire::ensure_room(out, self.encoded_len())?;
        self.write(out);
        Ok(())
    }

    /// Records a use at `now`. The last access never moves back.
    pub fn touch(&mut self, now: SystemTime) {
        self.access = self.access.merge(self.creation.access_at(now));
    }

    /// Whether the idle timeout or the lifetime has run out at `now`.
    pub fn is_expired(&self, now: SystemTime) -> bool {
        self.creation.is_expired(self.access, now)
    }

    fn encoded_len(&self) -> usize {
        let metadata = self.creation.to_bytes().len() + self.access.to_bytes().len();
        metadata + self.attributes.encoded_len()
    }

    fn write(&self, out: &mut impl BufMut) {
        out.put_slice(&self.creation.to_bytes());
        out.put_slice(&self.access.to_bytes());
        self.attributes.write(out);
    }
}
