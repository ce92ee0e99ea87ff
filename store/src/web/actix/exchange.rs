//! One request's state, shared by the parts that surround actix-session's middleware.

use std::cell::Cell;
use std::hash::BuildHasher;
use std::rc::Rc;

use actix_session::storage::{LoadError, SaveError, SessionKey, SessionStore, UpdateError};
use actix_session::{Session, SessionStatus};
use actix_web::cookie::time::Duration;
use foldhash::quality::RandomState;
use tokio::sync::Mutex;

use super::builder::Ttl;
use super::previous::PreviousStore;
use super::state::{self, State};
use crate::Preconditions;
use crate::web::failure::Failure;
use crate::web::source::Source;
use crate::web::visit::{CookieAction, Visit};

tokio::task_local! {
    /// actix-session calls its store only from the request's own future, where this is set.
    pub(super) static EXCHANGE: Rc<Exchange>;
}

pub(super) struct Settings {
    pub(super) source: Source<PreviousStore>,
    pub(super) ttl: Ttl,
    pub(super) cookie_slides: bool,
}

pub(super) struct Exchange {
    settings: Rc<Settings>,
    visit: Mutex<Visit<PreviousStore>>,
    load_failure: Cell<Option<Failure>>,
    /// The id that the response's cookie is to carry.
    id_to_send: Cell<Option<String>>,
    /// actix-session has added a cookie that must not go out.
    has_stray_cookie: Cell<bool>,
}

/// A hash of a session's state. `Session::update` changes the state and not the status, so only
/// this shows its write.
pub(super) struct Fingerprint {
    hasher: RandomState,
    hash: u64,
}

impl Fingerprint {
    pub(super) fn of(session: &Session) -> Self {
        let hasher = RandomState::default();
        Self { hash: hasher.hash_one(&*session.entries()), hasher }
    }

    fn matches(&self, session: &Session) -> bool {
        self.hasher.hash_one(&*session.entries()) == self.hash
    }
}

impl Exchange {
    pub(super) fn new(settings: Rc<Settings>, preconditions: Preconditions) -> Self {
        let visit = Mutex::new(Visit::new(settings.source.clone(), preconditions));
        Self {
            settings,
            visit,
            load_failure: None.into(),
            id_to_send: None.into(),
            has_stray_cookie: false.into(),
        }
    }

    pub(super) fn check_load(&self) -> Result<(), Failure> {
        self.load_failure.take().map_or(Ok(()), Err)
    }

    pub(super) fn has_stray_cookie(&self) -> bool {
        self.has_stray_cookie.get()
    }

    async fn load(&self, key: &SessionKey) -> Result<Option<State>, Failure> {
        let Ok(id) = key.as_ref().parse() else { return Ok(None) };
        let mut visit = self.visit.lock().await;
        visit.load(&id).await?;
        visit.entries().await
    }

    /// Stores what the handler did to `session`, and decides on the cookie.
    pub(super) async fn settle(
        &self,
        session: &Session,
        before: &Fingerprint,
    ) -> Result<(), Failure> {
        let Settings { source, ttl, cookie_slides } = &*self.settings;
        let mut visit = self.visit.lock().await;
        let status = session.status();
        if status == SessionStatus::Purged {
            return Box::pin(visit.log_out(None)).await;
        }
        let must_write = match visit.id() {
            Some(_) => status != SessionStatus::Unchanged || !before.matches(session),
            None => !session.entries().is_empty(),
        };
        if must_write {
            if status == SessionStatus::Renewed {
                let loaded = visit.session().map(crate::Session::attributes);
                let was_cleared =
                    loaded.is_some_and(|it| state::was_cleared(&session.entries(), it));
                visit.rotate(was_cleared)?;
            }
            visit.stage(&*session.entries())?;
            let ids = source.store().config().id_format;
            Box::pin(visit.commit(Some(ttl.lifespan()), ids)).await?;
        }
        if visit.cookie_action(*cookie_slides).await == CookieAction::Send {
            self.id_to_send.set(visit.id().map(ToString::to_string));
            if status == SessionStatus::Unchanged {
                // Marks the state as changed, so that actix-session sends the cookie.
                session.clear();
            }
        }
        Ok(())
    }

    fn key_for_cookie(&self) -> anyhow::Result<SessionKey> {
        let id = self.id_to_send.take();
        self.has_stray_cookie.set(id.is_none());
        Ok(id.unwrap_or_default().try_into()?)
    }
}

/// The store that actix-session's middleware sees. It carries the state in and the id out.
///
/// Writes are made by [`Exchange::settle`] before these calls, which could not tell a rotation from
/// a logout, nor withhold a cookie.
#[derive(Clone)]
pub(super) struct Courier;

impl SessionStore for Courier {
    async fn load(&self, key: &SessionKey) -> Result<Option<State>, LoadError> {
        let exchange = EXCHANGE.get();
        Ok(exchange.load(key).await.unwrap_or_else(|failure| {
            // Answered before the handler runs, with a truer status than actix-session's 500.
            exchange.load_failure.set(Some(failure));
            None
        }))
    }

    async fn save(&self, _: State, _: &Duration) -> Result<SessionKey, SaveError> {
        EXCHANGE.get().key_for_cookie().map_err(SaveError::Other)
    }

    async fn update(
        &self,
        _: SessionKey,
        _: State,
        _: &Duration,
    ) -> Result<SessionKey, UpdateError> {
        EXCHANGE.get().key_for_cookie().map_err(UpdateError::Other)
    }

    async fn update_ttl(&self, _: &SessionKey, _: &Duration) -> anyhow::Result<()> {
        Ok(())
    }

    async fn delete(&self, _: &SessionKey) -> anyhow::Result<()> {
        Ok(())
    }
}
