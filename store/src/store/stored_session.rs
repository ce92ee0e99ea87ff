//! A session as an operator sees it.

use std::fmt;

use sesspack::{Attributes, Creation, SessionId};

use super::inner::Store;
use super::lookup::Loaded;
use super::users::SessionInfo;
use crate::record::Handle;

/// A session as the store holds it, for an operator to read.
pub struct StoredSession {
    info: SessionInfo,
    pub(super) loaded: Loaded,
    /// Its id, if it is in the previous layout.
    pub(super) unmoved: Option<SessionId>,
    is_outdated: bool,
}

impl StoredSession {
    /// Its handle, label and times.
    pub fn info(&self) -> &SessionInfo {
        &self.info
    }

    /// The user who logged in to it.
    pub fn owner(&self) -> Option<&str> {
        self.loaded.record.header.owner_name()
    }

    /// When it began, and how long it may idle and live.
    pub fn creation(&self) -> Creation {
        self.loaded.record.header.creation
    }

    /// Its attributes.
    pub fn attributes(&self) -> &Attributes {
        &self.loaded.record.attributes
    }

    /// The size of its record, without the key and the back end's own bookkeeping.
    pub fn bytes(&self) -> usize {
        match self.unmoved {
            Some(_) => self.creation().to_bytes().len() + self.attributes().encoded_len(),
            None => self.loaded.stored.record.len(),
        }
    }

    /// Whether it has another layout, key or dictionary than the store writes with.
    pub fn is_outdated(&self) -> bool {
        self.is_outdated
    }
}

impl Store {
    pub(super) fn stored_session(
        &self,
        handle: Handle,
        loaded: Loaded,
        unmoved: Option<SessionId>,
    ) -> StoredSession {
        let timing = self.config().timing();
        let info =
            SessionInfo::new(handle, &loaded.record.header, loaded.stored.expires_at, timing);
        StoredSession {
            info,
            is_outdated: unmoved.is_some() || self.is_outdated(&loaded),
            loaded,
            unmoved,
        }
    }
}

impl fmt::Debug for StoredSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("StoredSession").field("info", &self.info).finish_non_exhaustive()
    }
}
