//! Changes to a map, in an encoding of their own.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fmt;

use bytes::{BufMut, Bytes};

use super::config::Config;
use super::header::Header;
use super::name::{Name, REPEATED};
use super::{Attributes, frame};
use crate::dictionary::{Dictionary, DictionaryId};
use crate::error::Result;
use crate::limits::Limit;
use crate::wire::{self, Cursor};

// The bits of a change's first byte.
const SETS: u8 = 0b001;
const REQUIRES_ABSENCE: u8 = 0b010;
const REQUIRES_BYTES: u8 = 0b100;

/// A patch can hold the whole old map, the whole new one, and a byte more for each of their entries.
const MAPS_IN_A_PATCH: usize = 3;

/// The changes that one request made to [`Attributes`]. Patches to different attributes merge,
/// and on one attribute the last wins.
///
/// ```
/// use sesspack::{Attributes, Patch};
///
/// let stored = Attributes::new().to_bytes();
/// let mut one = Attributes::from_bytes(stored.clone())?;
/// let mut other = Attributes::from_bytes(stored.clone())?;
/// one.insert("theme", "dark")?;
/// other.insert("visits", &1)?;
///
/// let stored = one.patch().apply(stored)?;
/// let stored = Patch::from_bytes(other.patch().to_bytes())?.apply(stored)?;
/// assert_eq!(Attributes::from_bytes(stored)?.len(), 2);
/// # Ok::<(), sesspack::Error>(())
/// ```
#[derive(Clone)]
pub struct Patch {
    pub(super) config: Config,
    bytes: Bytes,
    count: usize,
}

/// What a [`Patch`] does to one attribute.
#[derive(Clone, Copy)]
pub struct Change<'a> {
    pub(super) dictionary: &'a Dictionary,
    pub(super) name: Name<'a>,
    pub(super) requires: Requirement<'a>,
    pub(super) value: Option<&'a [u8]>,
}

/// What an attribute must hold for a [`Patch`] to apply.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Requirement<'a> {
    /// Anything will do.
    Nothing,
    /// The attribute must not exist.
    Absent,
    /// The attribute must have exactly this encoded value.
    Bytes(&'a [u8]),
}

impl Patch {
    /// Reads a patch with the built-in dictionary and the default limits.
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        Self::read(&Config::DEFAULT, bytes.into())
    }

    pub(crate) fn read(config: &Config, bytes: Bytes) -> Result<Self> {
        config.limits().check(Limit::EncodedBytes, bytes.len().div_ceil(MAPS_IN_A_PATCH))?;
        let mut input = Cursor::new(&bytes);
        let Header { dictionary, count } = Header::read(&mut input)?;
        let config = config.reading(dictionary)?;
        let mut names = HashSet::with_hasher(foldhash::fast::RandomState::default());
        for _ in 0..count {
            if !names.insert(Change::read(&mut input, config.dictionary())?.name) {
                return Err(input.fault(REPEATED));
            }
        }
        input.finish()?;
        Ok(Self { config, bytes, count })
    }

    pub(super) fn from_changes(config: &Config, changes: &[Change<'_>]) -> Self {
        let header = Header { dictionary: config.dictionary_id(), count: changes.len() };
        let len = header.encoded_len() + changes.iter().map(Change::encoded_len).sum::<usize>();
        let mut bytes = Vec::with_capacity(len);
        header.write(&mut bytes);
        changes.iter().for_each(|change| change.write(&mut bytes));
        Self { config: config.clone(), bytes: bytes.into(), count: changes.len() }
    }

    /// Whether there is nothing to send.
    pub fn is_empty(&self) -> bool {
        self.count == 0
    }

    /// The encoding.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The encoding, shared and not copied.
    pub fn to_bytes(&self) -> Bytes {
        self.bytes.clone()
    }

    /// Writes the encoding into `out`, whole or not at all.
    pub fn write_to(&self, out: &mut impl BufMut) -> Result<()> {
        wire::put(&self.bytes, out)
    }

    /// The dictionary that a map must have for this patch to apply.
    pub fn dictionary_id(&self) -> DictionaryId {
        self.config.dictionary_id()
    }

    /// The changes, at most one for each name.
    pub fn changes(&self) -> impl Iterator<Item = Change<'_>> {
        let header = Header { dictionary: self.dictionary_id(), count: self.count };
        let mut input = Cursor::new(&self.bytes[header.encoded_len()..]);
        (0..self.count).map_while(move |_| Change::read(&mut input, self.config.dictionary()).ok())
    }

    /// Merges the patch into an encoded map and decodes no value. It fails as
    /// [`Attributes::apply`] does.
    pub fn apply(&self, stored: impl Into<Bytes>) -> Result<Bytes> {
        let mut attributes = Attributes::read(&self.config, stored.into())?;
        attributes.apply(self)?;
        Ok(attributes.to_bytes())
    }
}

impl<'a> Change<'a> {
    /// The attribute's name.
    pub fn name(&self) -> Cow<'a, str> {
        self.name.text(self.dictionary)
    }

    /// The new encoded value, or `None` to remove the attribute.
    pub fn value(&self) -> Option<&'a [u8]> {
        self.value
    }

    /// What the attribute must hold beforehand.
    pub fn requires(&self) -> Requirement<'a> {
        self.requires
    }

    fn read(input: &mut Cursor<'a>, dictionary: &'a Dictionary) -> Result<Self> {
        let operation = input.byte()?;
        if operation > REQUIRES_BYTES | SETS {
            return Err(input.malformed("a change has no known operation"));
        }
        let name = Name::read(input, dictionary)?;
        let requires = match operation & !SETS {
            REQUIRES_ABSENCE => Requirement::Absent,
            REQUIRES_BYTES => Requirement::Bytes(frame::read(input)?),
            _ => Requirement::Nothing,
        };
        let value = (operation & SETS != 0).then(|| frame::read(input)).transpose()?;
        Ok(Self { dictionary, name, requires, value })
    }

    fn encoded_len(&self) -> usize {
        1 + self.name.encoded_len() + self.framed().map(frame::encoded_len).sum::<usize>()
    }

    fn write(&self, out: &mut impl BufMut) {
        let requires = match self.requires {
            Requirement::Nothing => 0,
            Requirement::Absent => REQUIRES_ABSENCE,
            Requirement::Bytes(_) => REQUIRES_BYTES,
        };
        out.put_u8(requires | if self.value.is_some() { SETS } else { 0 });
        self.name.write(out);
        self.framed().for_each(|bytes| frame::write(bytes, out));
    }

    /// What follows the name.
    fn framed(&self) -> impl Iterator<Item = &'a [u8]> {
        let required = match self.requires {
            Requirement::Bytes(bytes) => Some(bytes),
            Requirement::Nothing | Requirement::Absent => None,
        };
        required.into_iter().chain(self.value)
    }
}

impl Requirement<'_> {
    /// Whether an attribute with this encoded value, or with none, meets the requirement.
    pub fn is_met_by(self, stored: Option<&[u8]>) -> bool {
        match self {
            Requirement::Nothing => true,
            Requirement::Absent => stored.is_none(),
            Requirement::Bytes(required) => stored == Some(required),
        }
    }
}

impl fmt::Debug for Patch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Patch")
            .field("changes", &self.count)
            .field("encoded_len", &self.bytes.len())
            .field("dictionary", &self.dictionary_id())
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Change<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Change")
            .field("requires", &self.requires)
            .field("value_len", &self.value.map(<[u8]>::len))
            .finish_non_exhaustive()
    }
}

impl fmt::Debug for Requirement<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Requirement::Nothing => "Nothing",
            Requirement::Absent => "Absent",
            Requirement::Bytes(_) => "Bytes(..)",
        })
    }
}
