//! A session's record, plain or sealed.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::{Buf, Bytes};
use sesspack::{Attributes, Codec, Creation};

use super::fields::{Fields, Kind, put_text, put_time};
use super::handle::Handle;
use super::key_ring::{KeyRing, SEAL_LEN};
use crate::error::{Error, Result};

const SEALED: u8 = 0x10;
const OWNED: u8 = 0x08;
const REMEMBERED: u8 = 0x04;
const IMPORTED: u8 = 0x02;
const COPY: u8 = 0x01;

const MAX_OWNER: usize = 4096;
const MAX_LABEL: usize = 512;

/// Room for the first byte, a key's id, the seal, the creation record and an owner's fixed fields.
const FIXED_OVERHEAD: usize = 1 + 4 + SEAL_LEN + 16 + 10;

/// The most that a record holds beside its attribute map.
pub(crate) const MAX_OVERHEAD: usize = FIXED_OVERHEAD + MAX_OWNER + MAX_LABEL;

#[derive(Clone)]
#[cfg_attr(test, derive(Debug))]
pub(crate) struct Record {
    pub(crate) header: Header,
    pub(crate) attributes: Attributes,
}

/// All of a session but its attributes and its expiry.
#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(test, derive(Debug))]
pub(crate) struct Header {
    pub(crate) creation: Creation,
    pub(crate) owner: Option<Arc<Owner>>,
    /// The timeouts are the session's own, and no layer's defaults replace them.
    pub(crate) is_remembered: bool,
    /// It came from another store, so its end must leave a tombstone that stops a second import.
    pub(crate) is_imported: bool,
    /// It is as `copy` wrote it, so a later copy may replace it.
    pub(crate) is_copy: bool,
}

#[derive(Clone, PartialEq, Eq)]
#[cfg_attr(test, derive(Debug))]
pub(crate) struct Owner {
    pub(crate) name: String,
    /// Empty for none.
    pub(crate) label: String,
    /// The last use, for a session whose expiry does not show it.
    pub(crate) used_at: SystemTime,
}

impl Owner {
    pub(crate) fn new(name: &str, label: &str, used_at: SystemTime) -> Result<Arc<Self>> {
        if name.len() > MAX_OWNER {
            return Err(Error::Usage("a session's owner may have at most 4,096 bytes"));
        }
        if label.len() > MAX_LABEL {
            return Err(Error::Usage("a session's label may have at most 512 bytes"));
        }
        Ok(Arc::new(Self { name: name.to_owned(), label: label.to_owned(), used_at }))
    }
}

impl Header {
    pub(crate) fn new(creation: Creation) -> Self {
        Self { creation, owner: None, is_remembered: false, is_imported: false, is_copy: false }
    }

    pub(crate) fn owner_name(&self) -> Option<&str> {
        self.owner.as_ref().map(|owner| owner.name.as_str())
    }

    /// Records the owner, and starts the lifetime again. The same owner keeps the label.
    pub(crate) fn log_in(&mut self, name: &str, now: SystemTime) -> Result<()> {
        let same = self.owner.as_ref().filter(|owner| owner.name == name);
        let owner = Owner::new(name, same.map_or("", |owner| &owner.label), now)?;
        let restarted = Creation::new(now, self.creation.idle_timeout())?;
        self.creation = restarted.with_lifetime(self.creation.lifetime())?;
        self.owner = Some(owner);
        Ok(())
    }

    pub(crate) fn set_label(&mut self, label: &str) -> Result<()> {
        let no_owner = Error::Usage("only a session that a user has logged in to has a label");
        let owner = self.owner.as_mut().ok_or(no_owner)?;
        *owner = Owner::new(&owner.name, label, owner.used_at)?;
        Ok(())
    }

    /// Ends the session at `end`, or after the `longest` lifetime if that is sooner.
    pub(crate) fn end_at(
        &mut self,
        end: Option<SystemTime>,
        longest: Option<Duration>,
    ) -> Result<()> {
        let own = end.map(|end| end.duration_since(self.creation.created_at()).unwrap_or_default());
        self.creation = self.creation.with_lifetime(own.into_iter().chain(longest).min())?;
        Ok(())
    }

    pub(crate) fn mark_used(&mut self, now: SystemTime) {
        if let Some(owner) = &mut self.owner {
            Arc::make_mut(owner).used_at = now;
        }
    }

    /// Reads a stored record up to its attribute map, which needs no dictionary, and gives the map.
    pub(crate) fn read(
        mut bytes: Bytes,
        key: &Handle,
        keys: Option<&KeyRing>,
    ) -> Result<(Self, Bytes)> {
        let mut fields = Fields(&bytes);
        let flags = fields.flags(Kind::Session)?;
        if flags & SEALED == 0 {
            bytes.advance(1);
            return Self::read_body(flags, bytes);
        }
        let id = u32::from_be_bytes(fields.array()?);
        let keys = keys.filter(|keys| keys.contains(id)).ok_or(Error::MissingKey(id))?;
        let (body, _) = keys
            .open(Some(id), &seal_context(flags, key), fields.0)
            .ok_or_else(|| Error::malformed("the record does not match its seal"))?;
        Self::read_body(flags, body.into())
    }

    fn read_body(flags: u8, mut body: Bytes) -> Result<(Self, Bytes)> {
        let (creation, len) = Creation::from_prefix(&body)?;
        let mut fields = Fields(&body[len..]);
        let owner = match flags & OWNED {
            0 => None,
            _ => {
                let (used_at, name, label) = (fields.time()?, fields.text()?, fields.text()?);
                let too_long = |_| Error::malformed("an owner or a label is too long");
                Some(Owner::new(name, label, used_at).map_err(too_long)?)
            }
        };
        body.advance(body.len() - fields.0.len());
        let [is_remembered, is_imported, is_copy] =
            [REMEMBERED, IMPORTED, COPY].map(|flag| flags & flag != 0);
        Ok((Self { creation, owner, is_remembered, is_imported, is_copy }, body))
    }

    fn flags(&self) -> u8 {
        u8::from(self.owner.is_some()) * OWNED
            + u8::from(self.is_remembered) * REMEMBERED
            + u8::from(self.is_imported) * IMPORTED
            + u8::from(self.is_copy) * COPY
    }
}

impl Record {
    pub(crate) fn read(
        bytes: Bytes,
        key: &Handle,
        keys: Option<&KeyRing>,
        codec: &Codec,
    ) -> Result<Self> {
        let (header, map) = Header::read(bytes, key, keys)?;
        Ok(Self { header, attributes: codec.attributes_from_bytes(map)? })
    }

    /// The bytes to store under `key`: sealed if there are `keys`, and in the current dictionary.
    pub(crate) fn to_bytes(
        &self,
        key: &Handle,
        keys: Option<&KeyRing>,
        codec: &Codec,
    ) -> Result<Bytes> {
        let mut out = Vec::with_capacity(self.likely_len());
        let Some(keys) = keys else {
            self.write_plain(codec, &mut out)?;
            return Ok(out.into());
        };
        let flags = self.header.flags() | SEALED;
        out.push(Kind::Session.first_byte(flags));
        out.extend(keys.current_id().to_be_bytes());
        keys.seal(&seal_context(flags, key), &mut out, |out| self.write_body(codec, out))?;
        Ok(out.into())
    }

    pub(crate) fn write_plain(&self, codec: &Codec, out: &mut Vec<u8>) -> Result<()> {
        out.push(Kind::Session.first_byte(self.header.flags()));
        self.write_body(codec, out)
    }

    pub(crate) fn likely_len(&self) -> usize {
        let owner = self.header.owner.as_ref().map_or(0, |it| it.name.len() + it.label.len());
        FIXED_OVERHEAD + owner + self.attributes.encoded_len()
    }

    pub(crate) fn has_old_dictionary(&self, codec: &Codec) -> bool {
        self.attributes.dictionary_id() != codec.dictionary().id()
    }

    fn write_body(&self, codec: &Codec, out: &mut Vec<u8>) -> Result<()> {
        self.header.creation.write_to(out)?;
        if let Some(owner) = &self.header.owner {
            put_time(owner.used_at, out);
            put_text(&owner.name, out);
            put_text(&owner.label, out);
        }
        // A map that the current dictionary would push past a limit keeps the one that it has.
        let recoded = self.has_old_dictionary(codec).then(|| self.attributes.recode().ok());
        Ok(recoded.flatten().as_ref().unwrap_or(&self.attributes).write_to(out)?)
    }
}

/// The id of the key that sealed a session's record, if it is sealed.
pub(crate) fn sealing_key(record: &[u8]) -> Option<u32> {
    let [first, id @ ..] = *record.first_chunk::<5>()?;
    (first & SEALED != 0).then_some(u32::from_be_bytes(id))
}

/// [`Header::is_imported`], which can be read without a key.
pub(crate) fn is_imported(record: &[u8]) -> bool {
    record.first().is_some_and(|first| first & IMPORTED != 0)
}

/// Binds the seal to what stays in the clear, and to the key that the record is stored under.
fn seal_context(flags: u8, key: &Handle) -> [u8; 17] {
    let mut context = [Kind::Session.first_byte(flags); 17];
    context[1..].copy_from_slice(key.as_bytes());
    context
}
