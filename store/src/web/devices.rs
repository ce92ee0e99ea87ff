//! What a handler can do with its user's other sessions, and waiting for its own to end.

use super::shared::Session;
use crate::error::{Error, Result};
use crate::record::Handle;
use crate::store::{SessionInfo, Store};

/// A stored session that a user has logged in to.
struct Current {
    store: Store,
    owner: String,
    handle: Handle,
}

impl Session {
    /// The name by which this session is listed and revoked. It has none until it is stored, nor in a cookie.
    pub fn handle(&self) -> Option<Handle> {
        self.state().flow.stored()?.handle()
    }

    /// Sets the text that listings show for this session, such as a device's name. It may have 512
    /// bytes. Call it after [`log_in`](Self::log_in).
    pub fn set_label(&self, label: &str) -> Result<()> {
        let label = label.to_owned();
        self.edit(move |flow| flow.record_mut().header.set_label(&label))
    }

    /// The sessions of the user who is logged in, the most recently used first. With no user there are none.
    pub async fn sessions(&self) -> Result<Vec<SessionInfo>> {
        let Some(Current { store, owner, handle }) = self.current("listing sessions").await? else {
            return Ok(Vec::new());
        };
        let mut sessions = store.sessions_of(&owner).await?;
        sessions.iter_mut().find(|session| session.handle == handle).ok_or(Error::Ended)?.current =
            true;
        Ok(sessions)
    }

    /// Ends one of this user's sessions, and answers whether there was one. Another user's handle ends
    /// nothing, and this session's own is a logout.
    pub async fn end_session(&self, handle: Handle) -> Result<bool> {
        match self.current("ending a session").await? {
            None => Ok(false),
            Some(current) if current.handle == handle => self.log_out().await.map(|()| true),
            Some(Current { store, owner, .. }) => store.end_session_of(&owner, handle).await,
        }
    }

    /// Ends all of this user's sessions but this one, and answers how many there were.
    pub async fn end_other_sessions(&self) -> Result<usize> {
        match self.current("ending sessions").await? {
            Some(Current { store, owner, handle }) => {
                store.end_other_sessions_of(&owner, handle).await
            }
            None => Ok(0),
        }
    }

    /// Ends all of this user's sessions, this one included, and answers how many there were.
    pub async fn end_all_sessions(&self) -> Result<usize> {
        let Some(Current { store, owner, handle }) = self.current("ending sessions").await? else {
            return Ok(0);
        };
        // This one ends even if the others cannot be found.
        let others = store.end_other_sessions_of(&owner, handle).await;
        self.log_out().await?;
        Ok(others? + 1)
    }

    /// Waits until the session is logged out, revoked, expired or given a new id, by any process. That
    /// takes at most about two seconds to notice. It returns at once if the session is not stored.
    ///
    /// A WebSocket or an event stream selects on it, to close when its user may no longer listen.
    pub async fn ended(&self) -> Result<()> {
        let watched = {
            let state = self.state();
            let session = state.flow.on_server("waiting for a session to end")?;
            session.handle().map(|handle| (session.store().clone(), handle))
        };
        if let Some((store, handle)) = watched {
            store.wait_until_ended(handle).await;
        }
        Ok(())
    }

    /// Saves first, since a login or a label in this very request counts.
    async fn current(&self, call: &'static str) -> Result<Option<Current>> {
        let mut flow = self.turn().await;
        flow.on_server(call)?;
        if !flow.save().await? {
            return Err(Error::Ended);
        }
        let session = flow.on_server(call)?;
        let current = |(owner, handle): (&str, Handle)| Current {
            store: session.store().clone(),
            owner: owner.to_owned(),
            handle,
        };
        Ok(session.owner().zip(session.handle()).map(current))
    }
}
