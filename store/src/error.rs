//! The store's error type. It never holds an id, a value or a password.

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The fault underneath an [`Error`].
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why the store could not do what was asked.
///
/// A missing or ended session is not an error. Answer a lost race with a 409 and the rest with a
/// 5xx, never with a fresh session: that would log the visitor out.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There was no room, or no answer, before the deadline. Nothing was written.
    #[error("the session store is busy: {0}")]
    Busy(&'static str),
    /// The server could not be reached, or refused the operation. Nothing was written.
    #[error("the session store is unavailable: {0}")]
    Unavailable(Cause),
    /// A write was sent and no answer came. It may have happened, and it was not sent again.
    #[error("outcome unknown: a session write was sent and not answered: {0}")]
    OutcomeUnknown(Cause),
    /// Another request changed an attribute that this one required. Nothing was written.
    #[error("another request changed an attribute that this one required")]
    Conflict,
    /// Another request gave the session a new id after this one loaded it, or the session is gone
    /// and was loaded over five minutes ago, too long to rule that out. Nothing was written.
    #[error("the session is no longer under the id that this request loaded")]
    Superseded,
    /// A new id belongs to another session. Nothing was written.
    #[error("the session id is taken")]
    IdTaken,
    /// A value or a record that the codec refused: the wrong type, past a limit, or written by a
    /// later release or with an unknown dictionary. The stored record is as it was.
    #[error(transparent)]
    Codec(sesspack::Error),
    /// The URL or a setting is wrong.
    #[error("cannot set up the session store: {0}")]
    Config(String),
}

impl From<sesspack::Error> for Error {
    fn from(error: sesspack::Error) -> Self {
        match error.category() {
            sesspack::Category::Conflict => Self::Conflict,
            _ => Self::Codec(error),
        }
    }
}

impl Error {
    pub(crate) const NO_ANSWER: Self = Self::Busy("no answer came before the deadline");

    pub(crate) fn unanswered_write() -> Self {
        Self::OutcomeUnknown("the deadline passed".into())
    }

    #[cfg(any(feature = "redis", feature = "mongodb"))]
    pub(crate) fn malformed(what: &'static str) -> Self {
        Self::Codec(sesspack::ErrorKind::Malformed(what).into())
    }
}
