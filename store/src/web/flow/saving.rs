//! Storing a request's changes, or dropping them.

use super::{Flow, Kept, TOO_LATE};
use crate::error::{Error, Result};
use crate::record::Header;
use crate::store::{self, Outcome};
use crate::web::storage::Storage;

impl Flow {
    #[cfg(any(feature = "actix-session", feature = "tower-sessions"))]
    pub(crate) fn require_unchanged(&mut self, name: &str) -> Result<()> {
        let Kept::Server(session) = &mut self.kept else {
            return Err(Error::NeedsServer("`require_unchanged`"));
        };
        session.require_unchanged(name);
        Ok(())
    }

    /// Stores the changes so far, and answers `false` if the session has ended and taken them along.
    pub(crate) async fn save(&mut self) -> Result<bool> {
        match (&mut self.kept, &self.settings.storage) {
            (Kept::Cookie(session), _) if self.is_closed && session.is_edited => Err(TOO_LATE),
            (Kept::Cookie(session), Storage::Cookies(store)) => {
                session.save(&self.settings, store).map(|()| true)
            }
            (Kept::Server(session), _) if session.is_edited() && !is_blank(session) => {
                Ok(Box::pin(self.save_with("a write", |_| Ok(()))).await?.is_some())
            }
            _ => Ok(true),
        }
    }

    /// Runs `edit` and stores all changes, and runs it again if what it required has changed. `None` if
    /// the session has ended.
    pub(crate) async fn save_with<R>(
        &mut self,
        call: &'static str,
        mut edit: impl FnMut(&mut store::Session) -> Result<R>,
    ) -> Result<Option<R>> {
        let (settings, Kept::Server(session)) = (&self.settings, &mut self.kept) else {
            return Err(Error::NeedsServer(call));
        };
        let store = session.store().clone();
        if self.is_closed && (session.id().is_none() || session.rotation().is_some()) {
            return Err(Error::Usage(
                "the response has been sent, so no cookie can carry a new id",
            ));
        }
        if session.id().is_none() && !self.may_replace {
            for id in &self.dead_ids {
                if store.was_just_replaced(id).await? {
                    return Err(Error::Superseded);
                }
            }
        }
        let terms = |header: &Header| (header.creation, header.is_remembered);
        let (old_terms, had_max_age) =
            (session.saved_header().map(terms), settings.max_age(session.record()).is_some());
        let prepare = |session: &mut store::Session| {
            let value = edit(session)?;
            settings.apply_lifespan(session.record_mut())?;
            if let Some(format) = &settings.id_format {
                session.use_id_format(format)?;
            }
            Ok(value)
        };
        let (value, outcome) = session.commit_with(prepare).await?;
        match outcome {
            Outcome::Unchanged => {}
            Outcome::Gone => {
                tracing::debug!("the session ended during the request, so its changes are dropped");
                (self.has_new_id, self.is_renewal_due) = (false, false);
                return Ok(None);
            }
            Outcome::Updated => {
                let is_persistent = had_max_age || settings.cookie.settings.is_persistent;
                let has_new_terms = session.saved_header().map(terms) != old_terms;
                let was_remembered = old_terms.is_some_and(|(_, is_remembered)| is_remembered);
                self.is_renewal_due |= has_new_terms && (is_persistent || was_remembered);
            }
            Outcome::Created | Outcome::Rotated => {
                self.has_new_id = true;
                for id in std::mem::take(&mut self.dead_ids).iter().filter(|_| self.may_replace) {
                    store.mark_replaced(id).await;
                }
            }
        }
        Ok(Some(value))
    }

    pub(crate) fn discard_changes(&mut self) -> Result<()> {
        match (&mut self.kept, &self.settings.storage) {
            (Kept::Server(session), _) => session.discard_changes(),
            (Kept::Cookie(session), Storage::Cookies(store)) => session.discard_changes(store),
            (Kept::Cookie(_), Storage::Server(_)) => Ok(()),
        }
    }

    /// Drops this request's changes and reads the session again. Answers `false` if it is no longer
    /// under its id, which it then keeps, so that a write is refused and a logout follows it.
    #[cfg(feature = "tower-sessions")]
    pub(crate) async fn reload(&mut self) -> Result<bool> {
        self.discard_changes()?;
        if let Kept::Server(session) = &mut self.kept
            && let Some(id) = session.id()
        {
            let Some(newer) = session.store().peek(id).await? else { return Ok(false) };
            *session = newer;
        }
        Ok(true)
    }
}

/// A session that is not stored, and has nothing to store.
fn is_blank(session: &store::Session) -> bool {
    session.id().is_none() && session.owner().is_none() && session.attributes().is_empty()
}
