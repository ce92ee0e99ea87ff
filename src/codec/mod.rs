//! Limits and dictionaries other than the defaults.

mod dictionary_file;
mod session;

use std::fmt;

use bytes::{BufMut, Bytes};
use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::session::Session;
use crate::attributes::{Attributes, Config, Patch, split_value_prefix, value_prefix};
use crate::dictionary::{Dictionary, DictionaryId};
use crate::error::Result;
use crate::id::SessionId;
use crate::inspect::{Part, walk_map};
use crate::limits::{Limit, Limits};
use crate::wire;

/// Carries limits and trained dictionaries. It is cheap to clone, and every map, patch and session
/// that it makes keeps its settings.
///
/// A codec writes new maps with one dictionary. It reads with every dictionary that it was given,
/// and always with the built-in one.
///
/// ```
/// use sesspack::{Category, Codec, Limits};
///
/// // Small enough for a cookie.
/// let codec = Codec::new().with_limits(Limits { encoded_bytes: 3000, ..Limits::default() });
/// let mut attributes = codec.attributes();
/// attributes.insert("user", "ada")?;
/// let error = attributes.insert("draft", &"long ".repeat(10_000)).unwrap_err();
/// assert_eq!(error.category(), Category::Limit);
/// assert_eq!(codec.attributes_from_bytes(attributes.to_bytes())?.len(), 1);
/// # Ok::<(), sesspack::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Codec {
    config: Config,
}

impl Codec {
    /// A codec with the built-in dictionary and the default limits.
    pub const fn new() -> Self {
        Self { config: Config::DEFAULT }
    }

    /// Replaces the limits.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.config.set_limits(limits);
        self
    }

    /// Writes new maps and values with `dictionary`, and reads with it too.
    #[must_use]
    pub fn with_dictionary(mut self, dictionary: Dictionary) -> Self {
        self.config.write_with(dictionary);
        self
    }

    /// Reads what was written with `dictionary`. Such a map keeps it when it is edited.
    ///
    /// Should two different dictionaries share an id, the codec uses neither, and reports
    /// [`ErrorKind::AmbiguousDictionary`](crate::ErrorKind::AmbiguousDictionary).
    #[must_use]
    pub fn also_reading(mut self, dictionary: Dictionary) -> Self {
        self.config.learn(dictionary);
        self
    }

    /// Writes values whose length confirms no guess, for sessions that are kept in a cookie.
    ///
    /// A visitor who sees the length and chooses some of the text could otherwise test guesses at
    /// a code in the same attribute, because a repeat is shorter than the text. With this setting
    /// no value repeats another or is a difference from one, unless it is a long random token, a
    /// UUID or a signed JWT. Objects may still share a list of keys, so keep secrets out of keys.
    ///
    /// It holds for each value inserted into a map that this codec made or opened. Loaded values
    /// keep their bytes until [`Attributes::recode`]. Any codec reads the result.
    ///
    /// ```
    /// let codec = sesspack::Codec::new().with_guess_protection();
    /// let right = codec.to_vec(&["483920", "483920"])?;
    /// let wrong = codec.to_vec(&["483920", "715064"])?;
    /// assert_eq!(right.len(), wrong.len());
    /// # Ok::<(), sesspack::Error>(())
    /// ```
    #[must_use]
    pub fn with_guess_protection(mut self) -> Self {
        self.config.protect_from_guesses();
        self
    }

    /// The limits in force.
    #[inline]
    pub fn limits(&self) -> &Limits {
        self.config.limits()
    }

    /// The dictionary for new maps and values.
    pub fn dictionary(&self) -> &Dictionary {
        self.config.dictionary()
    }

    /// An empty map.
    #[inline]
    pub fn attributes(&self) -> Attributes {
        Attributes::empty(self.config.clone())
    }

    /// As [`Attributes::from_bytes`].
    #[inline]
    pub fn attributes_from_bytes(&self, bytes: impl Into<Bytes>) -> Result<Attributes> {
        Attributes::read(&self.config, bytes.into())
    }

    /// Loads a map that was stored as a field for each attribute: its
    /// [`dictionary_id`](Attributes::dictionary_id), and each [`Entry`](crate::Entry)'s name and
    /// bytes. A value is checked when it is read.
    ///
    /// ```
    /// let codec = sesspack::Codec::new();
    /// let mut attributes = codec.attributes();
    /// attributes.insert("user", "ada")?;
    ///
    /// let fields = attributes.iter().map(|entry| (entry.name(), entry.bytes()));
    /// assert_eq!(codec.attributes_from_entries(attributes.dictionary_id(), fields)?, attributes);
    /// # Ok::<(), sesspack::Error>(())
    /// ```
    pub fn attributes_from_entries(
        &self,
        dictionary: DictionaryId,
        entries: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>,
    ) -> Result<Attributes> {
        Attributes::from_entries(self.config.reading(dictionary)?, entries)
    }

    /// As [`Patch::from_bytes`].
    pub fn patch_from_bytes(&self, bytes: impl Into<Bytes>) -> Result<Patch> {
        Patch::read(&self.config, bytes.into())
    }

    /// As [`Session::from_bytes`].
    pub fn session_from_bytes(&self, bytes: impl Into<Bytes>) -> Result<Session> {
        Session::read(&self.config, bytes.into())
    }

    /// Parses an id's text, under this codec's limit on its length.
    pub fn parse_id(&self, text: &str) -> Result<SessionId> {
        SessionId::parse_within(text, self.limits())
    }

    /// As [`SessionId::from_bytes`].
    pub fn id_from_bytes(&self, bytes: &[u8]) -> Result<SessionId> {
        SessionId::from_bytes_within(bytes, self.limits())
    }

    /// Encodes one value. With a trained dictionary, five bytes that name it come first.
    #[inline]
    pub fn to_vec<T: Serialize + ?Sized>(&self, value: &T) -> Result<Vec<u8>> {
        self.encode(value, |prefix, bytes| Ok([prefix, bytes].concat()))
    }

    /// Writes what [`to_vec`](Self::to_vec) gives into `out`, whole or not at all.
    pub fn to_buf<T: Serialize + ?Sized>(&self, value: &T, out: &mut impl BufMut) -> Result<()> {
        self.encode(value, |prefix, bytes| {
            wire::ensure_room(out, prefix.len() + bytes.len())?;
            out.put_slice(prefix);
            out.put_slice(bytes);
            Ok(())
        })
    }

    /// Decodes what [`to_vec`](Self::to_vec) wrote, with the dictionary that the bytes name.
    #[inline]
    pub fn from_slice<T: DeserializeOwned>(&self, bytes: &[u8]) -> Result<T> {
        self.limits().check(Limit::EncodedBytes, bytes.len())?;
        let (dictionary, value) = split_value_prefix(bytes)?;
        let config = self.config.reading(dictionary.unwrap_or(DictionaryId::BUILT_IN))?;
        config.decode(value).map_err(|error| error.shifted(bytes.len() - value.len()))
    }

    /// Like [`Attributes::inspect`], for a stored map that may be damaged. It appends to `parts`,
    /// where those before a fault remain. A map past the limit on decoded bytes adds none.
    ///
    /// ```
    /// let mut attributes = sesspack::Attributes::new();
    /// attributes.insert("cart", &[300, 1400, 1500])?;
    /// let stored = attributes.to_bytes();
    ///
    /// let mut parts = Vec::new();
    /// assert!(sesspack::Codec::new().inspect(&stored[..stored.len() - 1], &mut parts).is_err());
    /// assert_eq!(parts.last().unwrap().text, "1400");
    /// # Ok::<(), sesspack::Error>(())
    /// ```
    pub fn inspect(&self, map: &[u8], parts: &mut Vec<Part>) -> Result<()> {
        let opened = self.attributes_from_bytes(map.to_vec());
        if let Ok(attributes) = &opened {
            attributes.check_decoded_size()?;
        }
        walk_map(&self.config, map, parts)?;
        // Only opening finds a name that is repeated.
        opened.map(drop)
    }

    fn encode<T: Serialize + ?Sized, R>(
        &self,
        value: &T,
        then: impl FnOnce(&[u8], &[u8]) -> Result<R>,
    ) -> Result<R> {
        let prefix = value_prefix(self.config.dictionary_id());
        let prefix: &[u8] = prefix.as_ref().map_or(&[], |prefix| prefix);
        self.config.encode(value, |bytes| {
            self.limits().check(Limit::EncodedBytes, prefix.len() + bytes.len())?;
            then(prefix, bytes)
        })
    }
}

impl fmt::Debug for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Codec")
            .field("limits", self.limits())
            .field("guess_protection", &self.config.has_guess_protection())
            .field("writes", &self.config.dictionary_id())
            .field("trained", &self.config.trained_ids().collect::<Vec<_>>())
            .finish()
    }
}

/// Encodes one value, with the built-in dictionary and the default limits.
///
/// ```
/// let bytes = sesspack::to_vec("67e55044-10b1-426f-9247-bb680e5fe0c8")?;
/// assert_eq!(bytes.len(), 17);
/// # Ok::<(), sesspack::Error>(())
/// ```
pub fn to_vec<T: Serialize + ?Sized>(value: &T) -> Result<Vec<u8>> {
    Codec::new().to_vec(value)
}

/// Decodes one value that [`to_vec`] wrote.
///
/// ```
/// let roles: Vec<String> = sesspack::from_slice(&sesspack::to_vec(&["admin", "editor"])?)?;
/// assert_eq!(roles, ["admin", "editor"]);
/// # Ok::<(), sesspack::Error>(())
/// ```
pub fn from_slice<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    Codec::new().from_slice(bytes)
}
