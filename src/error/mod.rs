//! The one error type. It says what was wrong and where, and never holds an id or a value.

mod dictionary_id;
mod limit;
mod serde_errors;

use std::fmt;

pub use self::dictionary_id::DictionaryId;
pub use self::limit::Limit;
pub(crate) use self::serde_errors::wrong_type;

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What went wrong, and at which byte or character.
///
/// `Display` and `Debug` show no id, stored name or value, so an error is safe to log.
///
/// ```
/// use sesspack::Category;
///
/// let bytes = sesspack::to_vec("a secret token")?;
/// let error = sesspack::from_slice::<u32>(&bytes).unwrap_err();
/// assert_eq!(error.category(), Category::Type);
/// assert_eq!(error.to_string(), "expected u32, found a string at byte 0");
/// # Ok::<(), sesspack::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}{}", .0.kind, .0.place)]
pub struct Error(Box<Inner>);

#[derive(Clone, PartialEq, Eq)]
struct Inner {
    kind: ErrorKind,
    place: Place,
    detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Place {
    Unknown,
    Byte(usize),
    Character(usize),
}

/// The exact fault behind an [`Error`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ErrorKind {
    /// The bytes end inside a record.
    #[error("the input is cut short")]
    Truncated,
    /// Bytes follow a complete record.
    #[error("bytes follow the end of the record")]
    TrailingBytes,
    /// Bytes that no encoder writes.
    #[error("malformed input: {0}")]
    Malformed(&'static str),
    /// Text that is not an id, or not one of the given format.
    #[error("invalid id: {0}")]
    InvalidId(&'static str),
    /// A record from a later format version.
    #[error("format version {0} is newer than this release reads")]
    UnknownVersion(u8),
    /// A dictionary file does not match its own hash, or its content is unsound.
    #[error("dictionary {0} is damaged")]
    DamagedDictionary(DictionaryId),
    /// A tag that this format version keeps in reserve.
    #[error("tag {0:#04x} is from a later format version")]
    UnknownTag(u8),
    /// The bytes need a trained dictionary that the [`Codec`](crate::Codec) was not given.
    #[error("dictionary {0} is needed and not loaded")]
    MissingDictionary(DictionaryId),
    /// Two different dictionaries have this id, so neither is used. Train one of them again on
    /// other samples.
    #[error("two different dictionaries have the id {0}")]
    AmbiguousDictionary(DictionaryId),
    /// A patch or a value was written with another dictionary than the map that it is meant for.
    #[error("the map has dictionary {map}, but the change was written with dictionary {change}")]
    DictionaryMismatch {
        /// The map's dictionary.
        map: DictionaryId,
        /// The dictionary of the patch or the value.
        change: DictionaryId,
    },
    /// Input past one of the [`Limits`](crate::Limits).
    #[error("over the limit on {limit}, which is {maximum}")]
    LimitExceeded {
        /// The limit that was passed.
        limit: Limit,
        /// Its value.
        maximum: usize,
    },
    /// A sound value of another type than the one asked for.
    #[error("expected {expected}, found {found}")]
    WrongType {
        /// What the Rust type accepts.
        expected: String,
        /// The kind of value that is stored.
        found: &'static str,
    },
    /// A struct's field is not stored.
    #[error("missing field `{0}`")]
    MissingField(&'static str),
    /// A `Serialize` or `Deserialize` impl failed. Its message is in [`Error::detail`].
    #[error("the type refused the value (its reason may be secret: see `Error::detail`)")]
    Custom,
    /// A patch required an attribute's previous bytes, and they have changed.
    #[error("an attribute that the patch requires has changed")]
    Conflict,
    /// The caller's buffer is too small. Nothing was written.
    #[error("the buffer is too small: {needed} bytes are needed")]
    BufferTooSmall {
        /// The room that the call needs.
        needed: usize,
    },
    /// An argument that the format cannot hold, such as a time before 1970.
    #[error("{0}")]
    InvalidArgument(&'static str),
    /// The system's random source failed.
    #[error("the system's random source failed")]
    NoRandomness,
}

/// What a store should do about an [`Error`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Category {
    /// The id or the bytes are damaged. Treat them as no session.
    Corrupt,
    /// The bytes may be sound, but need a later release or another dictionary. Leave them alone.
    Unsupported,
    /// The input may be sound, but is past a limit. Leave it alone.
    Limit,
    /// The value and the Rust type do not fit each other.
    Type,
    /// Another writer came first.
    Conflict,
    /// The call cannot be carried out as it was made.
    Usage,
}

impl Error {
    /// The exact fault.
    pub fn kind(&self) -> &ErrorKind {
        &self.0.kind
    }

    /// The fault's class, which tells a store how to react.
    pub fn category(&self) -> Category {
        use ErrorKind::*;
        match self.kind() {
            DamagedDictionary(_) | Truncated | TrailingBytes | Malformed(_) | InvalidId(_) => {
                Category::Corrupt
            }
            UnknownVersion(_)
            | UnknownTag(_)
            | MissingDictionary(_)
            | AmbiguousDictionary(_)
            | DictionaryMismatch { .. } => Category::Unsupported,
            LimitExceeded { .. } => Category::Limit,
            WrongType { .. } | MissingField(_) | Custom => Category::Type,
            Conflict => Category::Conflict,
            BufferTooSmall { .. } | InvalidArgument(_) | NoRandomness => Category::Usage,
        }
    }

    /// The offset of the fault from zero: a character in an id's text, otherwise a byte.
    pub fn position(&self) -> Option<usize> {
        match self.0.place {
            Place::Unknown => None,
            Place::Byte(offset) | Place::Character(offset) => Some(offset),
        }
    }

    /// Text that may be secret, and that `Display` and `Debug` leave out: a stored name, or the
    /// message of a `Serialize` or `Deserialize` impl.
    pub fn detail(&self) -> Option<&str> {
        self.0.detail.as_deref()
    }

    /// Sets the position, unless a more exact one is already known.
    pub(crate) fn at_byte(mut self, offset: usize) -> Self {
        if self.0.place == Place::Unknown {
            self.0.place = Place::Byte(offset);
        }
        self
    }

    /// Moves the position of an error that came from a record inside a larger one.
    pub(crate) fn shifted(mut self, by: usize) -> Self {
        if let Place::Byte(offset) = &mut self.0.place {
            *offset += by;
        }
        self
    }

    pub(crate) fn at_character(mut self, offset: usize) -> Self {
        self.0.place = Place::Character(offset);
        self
    }

    pub(crate) fn with_detail(mut self, detail: impl fmt::Display) -> Self {
        self.0.detail = Some(detail.to_string());
        self
    }
}

impl From<ErrorKind> for Error {
    #[cold]
    #[inline(never)]
    fn from(kind: ErrorKind) -> Self {
        Self(Box::new(Inner { kind, place: Place::Unknown, detail: None }))
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Error")
            .field("kind", &self.0.kind)
            .field("place", &self.0.place)
            .finish_non_exhaustive()
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Place::Unknown => Ok(()),
            Place::Byte(offset) => write!(f, " at byte {offset}"),
            Place::Character(offset) => write!(f, " at character {offset}"),
        }
    }
}
