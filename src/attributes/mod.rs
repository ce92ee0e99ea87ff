//! The attribute map: named values that are found, read and replaced one at a time.

mod changes;
mod config;
mod entry;
pub(crate) mod frame;
pub(crate) mod header;
mod index;
pub(crate) mod name;
mod patch;
mod table;

use std::collections::BTreeSet;
use std::fmt;

use bytes::{BufMut, Bytes};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::ser::{Error as _, Serialize, SerializeMap, Serializer};

pub(crate) use self::config::Config;
pub use self::entry::Entry;
use self::header::Header;
pub(crate) use self::header::{split_value_prefix, value_prefix};
use self::name::{Name, REPEATED, SCRATCH};
pub use self::patch::{Change, Patch, Requirement};
use self::table::{Table, entry_len};
use crate::dictionary::DictionaryId;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limit;
use crate::limits::budget::is_overdrawn;
use crate::value::Value;
use crate::wire::{self, Cursor};

/// A session's attributes. Each is encoded alone, so reading or replacing one leaves the bytes of
/// the others as they are. Entries keep the order in which they were added.
///
/// ```
/// use sesspack::Attributes;
///
/// let mut attributes = Attributes::new();
/// attributes.insert("user", "ada")?;
/// attributes.insert("visits", &1)?;
/// let stored = attributes.to_bytes();
///
/// let mut attributes = Attributes::from_bytes(stored)?;
/// let visits: u32 = attributes.get("visits")?.unwrap_or(0);
/// attributes.insert("visits", &(visits + 1))?;
/// assert_eq!(attributes.patch().changes().count(), 1);
/// # Ok::<(), sesspack::Error>(())
/// ```
///
/// Two maps are equal when they hold equal values under the same names, whatever their order,
/// bytes or dictionaries. `Debug` shows no name and no value.
#[derive(Clone)]
pub struct Attributes {
    pub(crate) config: Config,
    table: Table,
    /// The names given to [`Attributes::require_unchanged`].
    required: BTreeSet<Box<str>>,
}

impl Attributes {
    /// An empty map with the built-in dictionary and the default limits. A
    /// [`Codec`](crate::Codec) makes maps with others.
    #[inline]
    pub fn new() -> Self {
        Self::empty(Config::DEFAULT)
    }

    /// Opens an encoded map without copying it. This checks the framing and the names. A value is
    /// checked when it is read.
    #[inline]
    pub fn from_bytes(bytes: impl Into<Bytes>) -> Result<Self> {
        Self::read(&Config::DEFAULT, bytes.into())
    }

    #[inline]
    pub(crate) fn empty(config: Config) -> Self {
        Self { config, table: Table::new(), required: BTreeSet::new() }
    }

    /// The map is filled where the caller will keep it, because moving it costs as much as a lookup.
    #[inline(always)]
    pub(crate) fn read(config: &Config, bytes: Bytes) -> Result<Self> {
        let mut map = Self::new();
        map.load(config, bytes)?;
        Ok(map)
    }

    fn load(&mut self, config: &Config, bytes: Bytes) -> Result<()> {
        config.limits().check(Limit::EncodedBytes, bytes.len())?;
        let mut input = Cursor::new(&bytes);
        let header = Header::read(&mut input)?;
        let start = input.position();
        self.config = config.reading(header.dictionary)?;
        self.table.load(bytes, start, header.count, self.config.dictionary())
    }

    pub(crate) fn from_entries(
        config: Config,
        entries: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
    ) -> Result<Self> {
        let mut map = Self::empty(config);
        for (before, (name, value)) in entries.into_iter().enumerate() {
            let (name, value) = (name.as_ref(), value.as_ref());
            if value.is_empty() {
                return Err(Error::from(ErrorKind::Truncated).with_detail(name));
            }
            set(&mut map.table, &map.config, name, value)?;
            if map.len() == before {
                return Err(Error::from(REPEATED).with_detail(name));
            }
        }
        map.mark_saved();
        Ok(map)
    }

    /// The encoding. A map that was not edited shares the bytes that it was opened from.
    #[inline]
    pub fn to_bytes(&self) -> Bytes {
        if let Some(loaded) = self.table.unedited() {
            return loaded.clone();
        }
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

    #[inline]
    pub(crate) fn write(&self, out: &mut impl BufMut) {
        self.header().write(out);
        self.table.write(out);
    }

    /// The length of the encoding.
    #[inline]
    pub fn encoded_len(&self) -> usize {
        self.header().encoded_len() + self.table.body_len()
    }

    /// The number of attributes.
    #[inline]
    pub fn len(&self) -> usize {
        self.table.len()
    }

    /// Whether there are no attributes.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The dictionary that this map is written with. It keeps it until [`recode`](Self::recode).
    #[inline]
    pub fn dictionary_id(&self) -> DictionaryId {
        self.config.dictionary_id()
    }

    /// Whether there is an attribute of this name.
    #[inline]
    pub fn contains(&self, name: &str) -> bool {
        self.get_bytes(name).is_some()
    }

    /// Decodes one attribute, or gives `None` if there is none of this name.
    #[inline]
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        self.get_bytes(name).map(|bytes| self.config.decode(bytes)).transpose()
    }

    /// One attribute's encoded value, for a store that keeps a field for each.
    ///
    /// The bytes do not name their dictionary. Keep [`dictionary_id`](Self::dictionary_id) beside
    /// them, and read them back through
    /// [`Codec::attributes_from_entries`](crate::Codec::attributes_from_entries).
    #[inline]
    pub fn get_bytes(&self, name: &str) -> Option<&[u8]> {
        self.table.get(Name::new(name, self.config.dictionary(), &mut { SCRATCH }))
    }

    /// Sets an attribute. After an error, such as a passed limit, the map is as it was.
    #[inline]
    pub fn insert<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result<()> {
        self.config.encode(value, |bytes| set(&mut self.table, &self.config, name, bytes))
    }

    /// Sets an attribute to a value from [`Codec::to_vec`](crate::Codec::to_vec). One that was
    /// written with another dictionary than this map's, or that could not be read back, is refused.
    pub fn insert_bytes(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        self.config.check_unambiguous()?;
        let (dictionary, value) = split_value_prefix(bytes)?;
        self.config.check_accepts(dictionary.unwrap_or(DictionaryId::BUILT_IN))?;
        self.config.limits().check(Limit::EncodedBytes, value.len())?;
        if self.config.has_guess_protection() {
            // Another codec may have written it.
            return self.insert(name, &self.config.decode::<Value>(value)?);
        }
        self.config.decode::<IgnoredAny>(value)?;
        set(&mut self.table, &self.config, name, value)
    }

    /// Removes an attribute, and returns whether there was one.
    pub fn remove(&mut self, name: &str) -> bool {
        let found = self.table.find(Name::new(name, self.config.dictionary(), &mut { SCRATCH }));
        found.is_some_and(|position| self.table.remove(position))
    }

    /// Removes every attribute.
    pub fn clear(&mut self) {
        self.table.clear();
    }

    /// The attributes in their order.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = Entry<'_>> {
        self.table.iter().map(|(name, bytes)| Entry { config: &self.config, name, bytes })
    }

    /// Decodes every attribute, in order, and charges them all to one budget of
    /// [`Limits::decoded_bytes`](crate::Limits::decoded_bytes). Use it in place of a
    /// [`get`](Self::get) for each name, where every attribute may expand to the whole limit.
    ///
    /// ```
    /// let mut attributes = sesspack::Attributes::new();
    /// attributes.insert("visits", &3)?;
    /// for (entry, value) in attributes.decode_all::<u32>() {
    ///     assert_eq!((&*entry.name(), value?), ("visits", 3));
    /// }
    /// # Ok::<(), sesspack::Error>(())
    /// ```
    pub fn decode_all<T: DeserializeOwned>(&self) -> impl Iterator<Item = (Entry<'_>, Result<T>)> {
        let mut budget = self.config.budget();
        self.iter().map(move |entry| (entry, self.config.decode_within(entry.bytes, &mut budget)))
    }

    /// Fails if [`decode_all`](Self::decode_all) would pass its budget. Call it before storing a
    /// map that will be decoded whole. It steps over the values without building them, stops at
    /// the limit, and reports no other fault.
    ///
    /// ```
    /// use sesspack::{Codec, Limits};
    ///
    /// let codec = Codec::new().with_limits(Limits { decoded_bytes: 100, ..Limits::default() });
    /// let mut attributes = codec.attributes();
    /// attributes.insert("first", &"x".repeat(60))?;
    /// attributes.check_decoded_size()?;
    /// attributes.insert("second", &"x".repeat(60))?;
    /// assert!(attributes.check_decoded_size().is_err());
    /// # Ok::<(), sesspack::Error>(())
    /// ```
    pub fn check_decoded_size(&self) -> Result<()> {
        let mut errors = self.decode_all::<IgnoredAny>().filter_map(|(_, value)| value.err());
        match errors.any(|error| is_overdrawn(&error)) {
            true => Err(self.config.limits().exceeded(Limit::DecodedBytes)),
            false => Ok(()),
        }
    }

    /// The same attributes under the dictionary that the codec writes with, and under its
    /// [guess protection](crate::Codec::with_guess_protection). With another dictionary or with
    /// that protection, the result is a new map: store it whole, because its patches do not fit
    /// the old one.
    pub fn recode(&self) -> Result<Self> {
        let mut recoded = Self::empty(self.config.writing());
        if recoded.dictionary_id() == self.dictionary_id() && !self.config.has_guess_protection() {
            return Ok(self.clone());
        }
        for (entry, value) in self.decode_all::<Value>() {
            recoded.insert(&entry.name(), &value?)?;
        }
        Ok(recoded)
    }

    #[inline]
    fn header(&self) -> Header {
        Header { dictionary: self.dictionary_id(), count: self.len() }
    }
}

/// Sets an attribute if the map then stays within its limit.
fn set(table: &mut Table, config: &Config, name: &str, value: &[u8]) -> Result<()> {
    let mut scratch = SCRATCH;
    let name = Name::new(name, config.dictionary(), &mut scratch);
    let position = table.find(name);
    let old = position.and_then(|position| table.entry_len_at(position));
    let count = table.len() + usize::from(old.is_none());
    let header = Header { dictionary: config.dictionary_id(), count };
    let kept = header.encoded_len() + table.body_len() - old.unwrap_or(0);
    config.limits().check(Limit::EncodedBytes, kept.saturating_add(entry_len(name, value)))?;
    table.set(position, name, value);
    Ok(())
}

impl Default for Attributes {
    fn default() -> Self {
        Self::new()
    }
}

impl PartialEq for Attributes {
    fn eq(&self, other: &Self) -> bool {
        let shares_dictionary = self.config.shares_dictionary(&other.config);
        let (mut our_budget, mut their_budget) = (self.config.budget(), other.config.budget());
        // A value that cannot be read equals only its own bytes.
        let mut same_value = |ours: &[u8], theirs: &[u8]| {
            (shares_dictionary && ours == theirs)
                || matches!(
                    (
                        self.config.decode_within::<Value>(ours, &mut our_budget),
                        other.config.decode_within::<Value>(theirs, &mut their_budget),
                    ),
                    (Ok(ours), Ok(theirs)) if ours == theirs
                )
        };
        self.len() == other.len()
            && self.iter().all(|entry| {
                other.get_bytes(&entry.name()).is_some_and(|theirs| same_value(entry.bytes, theirs))
            })
    }
}

/// Serializes as a map from names to decoded values, to export a session as JSON, say.
impl Serialize for Attributes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let mut map = serializer.serialize_map(Some(self.len()))?;
        for (entry, value) in self.decode_all::<Value>() {
            map.serialize_entry(&entry.name(), &value.map_err(S::Error::custom)?)?;
        }
        map.end()
    }
}

impl fmt::Debug for Attributes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Attributes")
            .field("len", &self.len())
            .field("encoded_len", &self.encoded_len())
            .field("dictionary", &self.dictionary_id())
            .finish_non_exhaustive()
    }
}
