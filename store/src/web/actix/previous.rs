//! Moves sessions out of any actix-session store.

use std::rc::Rc;

use actix_session::storage::{LoadError, SessionKey, SessionStore};
use async_trait::async_trait;
use serde_json::{Map, Value};
use sesspack::SessionId;

use super::builder::Ttl;
use crate::Session;
use crate::web::entries;
use crate::web::failure::Failure;
use crate::web::source::Previous;

/// The part of `SessionStore` that a move needs, in a form that can be a trait object.
#[async_trait(?Send)]
pub(super) trait AnyStore {
    async fn read(&self, key: &SessionKey) -> Result<Option<Map<String, Value>>, LoadError>;
    async fn remove(&self, key: &SessionKey) -> anyhow::Result<()>;
}

#[async_trait(?Send)]
impl<S: SessionStore> AnyStore for S {
    async fn read(&self, key: &SessionKey) -> Result<Option<Map<String, Value>>, LoadError> {
        self.load(key).await
    }

    async fn remove(&self, key: &SessionKey) -> anyhow::Result<()> {
        self.delete(key).await
    }
}

#[derive(Clone)]
pub(super) struct PreviousStore {
    pub(super) store: Rc<dyn AnyStore>,
    pub(super) ttl: Ttl,
}

impl Previous for PreviousStore {
    async fn copy_into(&self, id: &SessionId, session: &mut Session) -> Result<bool, Failure> {
        let state = match self.store.read(&key(id)?).await {
            Ok(Some(state)) => state,
            Ok(None) => return Ok(false),
            Err(LoadError::Deserialization(_)) => {
                tracing::warn!("a session in the previous store is corrupt");
                return Ok(false);
            }
            Err(LoadError::Other(error)) => return Err(Failure::previous(error, id)),
        };
        entries::write_changes(&state, session.attributes_mut())?;
        self.ttl.lifespan().apply_to(session)?;
        Ok(true)
    }

    async fn delete(&self, id: &SessionId) -> Result<(), Failure> {
        self.store.remove(&key(id)?).await.map_err(|error| Failure::previous(error, id))
    }
}

fn key(id: &SessionId) -> Result<SessionKey, Failure> {
    id.to_string().try_into().map_err(|error| Failure::previous(error, id))
}
