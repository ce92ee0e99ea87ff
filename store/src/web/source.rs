//! Where sessions come from: the store, and behind it the store that the application used before.

use std::time::{Duration, Instant};

use sesspack::SessionId;

use super::failure::Failure;
use crate::backend::Ending;
use crate::{Session, Store};

/// A session read from the previous store must be copied within this time, so that the copy ends
/// before the tombstone of any logout that overtook it.
const MOVE_DEADLINE: Duration = Duration::from_secs(60);

/// A framework's own store, which sessions are moving out of.
pub(super) trait Previous {
    /// Fills the empty `session` from the one stored under `id`. False if there is none to read.
    async fn copy_into(&self, id: &SessionId, session: &mut Session) -> Result<bool, Failure>;

    async fn delete(&self, id: &SessionId) -> Result<(), Failure>;
}

/// The store, and the previous one if the application named it.
#[derive(Clone)]
pub(super) struct Source<P> {
    store: Store,
    previous: Option<P>,
}

impl<P: Previous> Source<P> {
    pub(super) fn new(store: Store, previous: Option<P>) -> Self {
        Self { store, previous }
    }

    pub(super) fn store(&self) -> &Store {
        &self.store
    }

    /// Loads a session, and moves it over first if only the previous store has it.
    pub(super) async fn load(&self, id: &SessionId) -> Result<Option<Session>, Failure> {
        match (self.store.load(id).await?, &self.previous) {
            (None, Some(previous)) => {
                // Boxed, so that the rare path does not widen every request's future.
                Box::pin(self.move_over(previous, id)).await?;
                // Even if nothing was found: a parallel request may have just moved it.
                Ok(self.store.load(id).await?)
            }
            (found, _) => Ok(found),
        }
    }

    async fn move_over(&self, previous: &P, id: &SessionId) -> Result<(), Failure> {
        let started = Instant::now();
        let mut session = self.store.new_session()?;
        if !previous.copy_into(id, &mut session).await? {
            return Ok(());
        }
        if started.elapsed() > MOVE_DEADLINE {
            return Err(Failure::Previous("it answered too late".to_owned()));
        }
        // Refused if another request moved the session first, or it has ended since. The old copy
        // is stale in every case.
        session.commit_as(id.clone()).await?;
        previous.delete(id).await
    }

    /// Removes any copy that an interrupted move left behind, before `id` ends.
    pub(super) async fn forget_previous(&self, id: &SessionId) -> Result<(), Failure> {
        match &self.previous {
            Some(previous) => previous.delete(id).await,
            None => Ok(()),
        }
    }

    /// Ends a session in both stores. A fault in one does not spare the other's copy.
    pub(super) async fn delete(
        &self,
        id: &SessionId,
        loaded: Option<&Session>,
    ) -> Result<(), Failure> {
        let ending = if self.previous.is_some() { Ending::Bar } else { Ending::Erase };
        let deleted = match loaded {
            Some(session) => session.log_out(ending).await,
            None => self.store.end(id.clone(), ending).await,
        };
        self.forget_previous(id).await?;
        deleted?;
        Ok(())
    }
}
