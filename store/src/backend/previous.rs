//! A place that sessions move out of.

use std::fmt;
use std::time::SystemTime;

use async_trait::async_trait;
use sesspack::{Attributes, Creation, SessionId};

use super::call::Call;
use super::stored::Page;
use crate::error::Result;

/// Sessions that are kept under their ids: by an earlier release, or by another crate's store. The
/// store moves each one on first use.
#[async_trait]
pub trait PreviousStore: Send + Sync {
    /// The live session with this id.
    async fn read(&self, id: &SessionId, call: Call<'_>) -> Result<Option<PreviousSession>>;

    /// Deletes the session with this id, if there is one.
    async fn delete(&self, id: &SessionId, call: Call<'_>) -> Result<()>;

    /// Lists some ids, from the start or from the last page's `next`. A store that cannot list has none.
    async fn scan(&self, _cursor: Option<&[u8]>, _call: Call<'_>) -> Result<Page<SessionId>> {
        Ok(Page { items: Vec::new(), next: None })
    }
}

/// A session in a [`PreviousStore`].
pub struct PreviousSession {
    /// When it began, and how long it may idle and live.
    pub creation: Creation,
    /// Its attributes.
    pub attributes: Attributes,
    /// `None` is never.
    pub expires_at: Option<SystemTime>,
}

impl fmt::Debug for PreviousSession {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("PreviousSession").finish_non_exhaustive()
    }
}
