//! Why a request's session could not be read or written, and the status that tells the client.

use std::fmt::Debug;
use std::sync::Arc;

use sesspack::SessionId;

use crate::Error;

/// A fault that fails the request. Cheap to clone, so that it can be reported more than once.
#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Store(Arc<Error>),
    #[error("the previous session store failed: {0}")]
    Previous(String),
}

impl Failure {
    /// Another store's message may quote its key, which holds the id.
    pub(super) fn previous(error: impl ToString, id: &SessionId) -> Self {
        Self::Previous(error.to_string().replace(&id.to_string(), "<id>"))
    }

    /// Logs the failure, and gives the status to answer with, in either framework's type.
    pub(super) fn report<Status: TryFrom<u16, Error: Debug>>(&self) -> Status {
        let status = match self {
            Self::Store(error) => match **error {
                Error::Conflict | Error::Superseded => 409,
                Error::Busy(_) | Error::Unavailable(_) | Error::OutcomeUnknown(_) => 503,
                _ => 500,
            },
            Self::Previous(_) => 503,
        };
        if status >= 500 {
            tracing::error!(error = %self, status, "the request's session failed");
        }
        status.try_into().expect("each of these is a status")
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Store(Arc::new(error))
    }
}

impl From<sesspack::Error> for Failure {
    fn from(error: sesspack::Error) -> Self {
        Error::Codec(error).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_previous_stores_message_does_not_show_the_id() {
        let id = SessionId::generate().unwrap();
        let failure = Failure::previous(format!("no access to the key s:{id}"), &id);
        assert!(failure.to_string().ends_with("no access to the key s:<id>"));
    }
}
