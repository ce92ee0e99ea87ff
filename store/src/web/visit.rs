//! One request's dealings with its session, whichever framework asks for them.

use std::time::{Duration, Instant};

use sesspack::{Category, IdFormat, SessionId};

use super::Preconditions;
use super::entries::{self, Entries};
use super::failure::Failure;
use super::lifespan::Lifespan;
use super::source::{Previous, Source};
use crate::{Error, Outcome, Session};

/// For this long, the store's word that a session lives is as good as asking again, which would
/// leave a gap of the same order.
const FRESH: Duration = Duration::from_millis(1);

/// A request that writes this soon after its load has hardly overlapped another, which might have
/// changed the session's expiry.
const QUICK: Duration = Duration::from_millis(20);

/// What the response must do to the session cookie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum CookieAction {
    /// Nothing. This includes a dead id: the browser may already hold its successor.
    Keep,
    Send,
    Remove,
}

/// One request's session, and what the request has done to it.
pub(super) struct Visit<P> {
    source: Source<P>,
    preconditions: Preconditions,
    session: Option<Session>,
    /// When the store last showed that the session lives.
    seen_alive: Option<Instant>,
    rotation_due: bool,
    written: bool,
    /// This request made the id, so the browser can learn it from no other.
    made_id: bool,
    /// The session as it was when the response left, if the store was asked again.
    rechecked: Option<Box<Session>>,
    logged_out: bool,
    /// Another request ended the session, so nothing of it may be stored again.
    gone: bool,
}

impl<P: Previous> Visit<P> {
    pub(super) fn new(source: Source<P>, preconditions: Preconditions) -> Self {
        Self {
            source,
            preconditions,
            session: None,
            seen_alive: None,
            rotation_due: false,
            written: false,
            made_id: false,
            rechecked: None,
            logged_out: false,
            gone: false,
        }
    }

    pub(super) fn session(&self) -> Option<&Session> {
        self.session.as_ref()
    }

    /// The id of the stored session, if there is one.
    pub(super) fn id(&self) -> Option<&SessionId> {
        self.session()?.id()
    }

    pub(super) async fn load(&mut self, id: &SessionId) -> Result<(), Failure> {
        let found = self.source.load(id).await?;
        // The adapter knows the expiry only from the first load, so after another the cookie asks again.
        self.seen_alive = self.session.is_none().then(Instant::now);
        if let (None, Some(earlier)) = (&found, &mut self.session)
            && Box::pin(earlier.is_superseded()).await?
        {
            // It reads as empty but keeps its id, so that a write is refused and a logout follows it.
            earlier.clear();
        } else {
            self.session = found;
        }
        Ok(())
    }

    /// The loaded session as a framework's map. A corrupt one is discarded.
    pub(super) async fn entries<E: Entries>(&mut self) -> Result<Option<E>, Failure> {
        let Some(session) = &self.session else { return Ok(None) };
        let error = match entries::decode(session.attributes()) {
            Ok(entries) => return Ok(Some(entries)),
            Err(error) => error,
        };
        match session.id().filter(|_| error.category() == Category::Corrupt) {
            Some(id) => Box::pin(self.source.store().discard_corrupt(id, &error)).await,
            None => return Err(error.into()),
        };
        self.session = None;
        Ok(None)
    }

    /// Has the next commit move the session to a new id, in one step with the changes. If the request
    /// `has_cleared` the session, the new id gets only what is staged from now on.
    pub(super) fn rotate(&mut self, has_cleared: bool) -> Result<(), Failure> {
        self.rotation_due = true;
        match &mut self.session {
            Some(session) if has_cleared => Ok(session.start_over()?),
            _ => Ok(()),
        }
    }

    /// Notes what the request changed, in a new session if it has none. Nothing is sent yet.
    pub(super) fn stage(&mut self, entries: &impl Entries) -> Result<&mut Session, Failure> {
        let session = match &mut self.session {
            Some(session) => session,
            empty => empty.insert(self.source.store().new_session()?),
        };
        entries::write_changes(entries, session.attributes_mut())?;
        Ok(session)
    }

    /// Sends the staged changes. Without a `lifespan` the stored one stays.
    pub(super) async fn commit(
        &mut self,
        lifespan: Option<Lifespan>,
        ids: IdFormat,
    ) -> Result<(), Failure> {
        if lifespan.is_some_and(Lifespan::is_over) {
            return Box::pin(self.log_out(None)).await;
        }
        let required = self.preconditions.take();
        let outcome = match self.session.as_mut().filter(|_| !self.gone) {
            None => Outcome::Gone,
            Some(session) => {
                if let Some(lifespan) = lifespan {
                    lifespan.apply_to(session)?;
                }
                for name in &required {
                    session.require_unchanged(&entries::stored_name(name));
                }
                if std::mem::take(&mut self.rotation_due) || session.id().is_none() {
                    if let Some(id) = session.id() {
                        self.source.forget_previous(id).await?;
                    }
                    session.rotate_to(ids.generate()?);
                }
                session.commit().await?
            }
        };
        match outcome {
            Outcome::Unchanged => {}
            Outcome::Gone => {
                tracing::debug!("the session ended during the request, so its changes are dropped");
                self.gone = true;
                self.session = None;
                if !required.is_empty() {
                    return Err(Error::Conflict.into());
                }
            }
            Outcome::Updated => {
                self.written = true;
                self.seen_alive =
                    self.seen_alive.filter(|time| time.elapsed() < QUICK).map(|_| Instant::now());
            }
            Outcome::Created | Outcome::Rotated => {
                (self.written, self.made_id) = (true, true);
                self.seen_alive = Some(Instant::now());
            }
        }
        Ok(())
    }

    /// Ends the loaded session, or else the one under `fallback`. Whatever is staged later starts a
    /// new one.
    pub(super) async fn log_out(&mut self, fallback: Option<&SessionId>) -> Result<(), Failure> {
        let loaded = self.session().filter(|session| session.id().is_some());
        if let Some(id) = loaded.and_then(Session::id).or(fallback) {
            self.source.delete(id, loaded).await?;
        }
        self.session = None;
        self.logged_out = true;
        Ok(())
    }

    /// Decides on the cookie, as the response leaves.
    ///
    /// A cookie for an id that another request has rotated would replace the new one in the
    /// browser. So a slow request asks the store again before it sends one. A read sends one only
    /// if its cookie `slides`, and then once per touch interval.
    pub(super) async fn cookie_action(&mut self, slides: bool) -> CookieAction {
        let Some(id) = self.id() else {
            return if self.logged_out { CookieAction::Remove } else { CookieAction::Keep };
        };
        if !(self.written || slides && self.session().is_some_and(Session::was_touched)) {
            return CookieAction::Keep;
        }
        if self.seen_alive.is_some_and(|time| time.elapsed() < FRESH) {
            return CookieAction::Send;
        }
        match Box::pin(self.source.store().load(id)).await {
            Ok(None) => CookieAction::Keep,
            Ok(session) => {
                self.rechecked = session.map(Box::new);
                CookieAction::Send
            }
            Err(_) => self.cookie_action_after_failure(),
        }
    }

    /// A new id goes out whatever failed after it was stored, because the old one is dead.
    pub(super) fn cookie_action_after_failure(&self) -> CookieAction {
        if self.made_id && self.id().is_some() { CookieAction::Send } else { CookieAction::Keep }
    }

    #[cfg(feature = "tower-sessions")]
    pub(super) fn take_rechecked(&mut self) -> Option<Box<Session>> {
        self.rechecked.take()
    }
}
