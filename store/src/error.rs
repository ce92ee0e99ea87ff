//! The store's error type. It never holds an id, a value or a password.

/// The result of every fallible call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// The fault underneath an [`Error`].
pub type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why the store could not do what was asked.
///
/// A missing session is not an error. Answer an error with its [`status`](Self::status), never with
/// a fresh session: that would log the visitor out. In a handler, `?` does so.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// There was no room, or no answer, before the deadline. Nothing was written.
    #[error("the session store is busy: {0}")]
    Busy(&'static str),
    /// The server could not be reached, or refused the operation. Nothing was written.
    #[error("the session store is unavailable: {0}")]
    Unavailable(Cause),
    /// A write was sent and no answer came. It may have happened, but not twice.
    #[error("outcome unknown: a session write was sent and not answered: {0}")]
    OutcomeUnknown(Cause),
    /// Another request changed an attribute that this one required. Nothing was written.
    #[error("another request changed an attribute that this one required")]
    Conflict,
    /// Another request gave the session a new id after this one loaded it, or the session is gone
    /// and was loaded over five minutes ago, too long to rule that out. Nothing was written.
    #[error("the session is no longer under the id that this request loaded")]
    Superseded,
    /// The session expired or was logged out before the call could act on it. Nothing was written.
    #[error("the session has ended")]
    Ended,
    /// The user has as many sessions as the store allows, so the login was refused.
    #[error("this user already has the most sessions allowed, which is {0}")]
    TooManySessions(usize),
    /// A new id belongs to another session. Nothing was written.
    #[error("the session id is taken")]
    IdTaken,
    /// A value or a record that the codec refused: the wrong type, past a limit, or written by a
    /// later release or with an unknown dictionary. The stored record is as it was.
    #[error(transparent)]
    Codec(sesspack::Error),
    /// The record is sealed under a key that is not in the key ring. It is left as it is.
    #[error(
        "the session is sealed under the key with the id {0:08x}, which is not in the key ring"
    )]
    MissingKey(u32),
    /// The session does not fit in its cookies. The visitor keeps the previous ones.
    #[error("the session needs {bytes} bytes of cookies, and the limit is {limit}")]
    CookieTooLarge {
        /// The bytes that the cookies would take.
        bytes: usize,
        /// The most that they may take.
        limit: usize,
    },
    /// The call needs sessions on a server, and these are kept in cookies.
    #[error("{0} needs a session store on a server, and these sessions are kept in cookies")]
    NeedsServer(&'static str),
    /// The application made a call that cannot work as it was made. Nothing was written.
    #[error("{0}")]
    Usage(&'static str),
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

    /// Whether the request lost a race with another one on the same session.
    pub fn is_conflict(&self) -> bool {
        matches!(self, Self::Conflict | Self::Superseded | Self::Ended)
    }

    /// Whether the store is down or overloaded, so that the same request may succeed later.
    pub fn is_outage(&self) -> bool {
        matches!(self, Self::Busy(_) | Self::Unavailable(_) | Self::OutcomeUnknown(_))
    }

    /// The HTTP status to answer with: 409 for a conflict, 503 for an outage, 403 for a refused
    /// login, 501 for what a cookie cannot do, and otherwise 500.
    pub fn status(&self) -> u16 {
        match self {
            _ if self.is_conflict() => 409,
            _ if self.is_outage() => 503,
            Self::TooManySessions(_) => 403,
            Self::NeedsServer(_) => 501,
            _ => 500,
        }
    }

    pub(crate) fn unanswered_write() -> Self {
        Self::OutcomeUnknown("the deadline passed".into())
    }

    pub(crate) fn malformed(what: &'static str) -> Self {
        Self::Codec(sesspack::ErrorKind::Malformed(what).into())
    }

    pub(crate) fn is_corrupt(&self) -> bool {
        matches!(self, Self::Codec(error) if error.category() == sesspack::Category::Corrupt)
    }
}

/// The cause of an unknown outcome when the server did answer: it made the write, and too few
/// replicas confirmed it. Sending such a write again would only hide that.
#[derive(Debug, thiserror::Error)]
#[error("too few replicas confirmed it")]
pub(crate) struct NotReplicated;
