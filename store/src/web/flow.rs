//! One request's dealings with its session, whichever framework asks for them.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use sesspack::{Attributes, SessionId};

use super::in_cookie::InCookie;
use super::settings::Settings;
use super::storage::Storage;
use crate::error::{Error, Result};
use crate::record::{Header, Record};
use crate::store::{self, Outcome};

pub(super) const TOO_LATE: Error = Error::Usage(
    "the response has been sent, so the session can now change only by `update`, `take` or `log_out`",
);

#[derive(Clone)]
pub(super) enum Kept {
    Server(store::Session),
    Cookie(InCookie),
}

#[derive(Clone)]
pub(crate) struct Flow {
    pub(crate) settings: Arc<Settings>,
    kept: Kept,
    /// How many cookies the browser holds for the session, as far as its request showed.
    parts_received: usize,
    /// The ids that the browser sent, if none of them lives.
    dead_ids: Vec<SessionId>,
    /// This request logs in or out, so its session may replace one that the browser just got.
    may_replace: bool,
    /// The browser can learn the id from no other response.
    has_new_id: bool,
    /// The browser's cookie has a Max-Age that is out of date, or holds a session that has moved to the server.
    is_renewal_due: bool,
    has_logged_out: bool,
    /// This request chose the session's timeouts, so a login keeps them.
    has_set_timeouts: bool,
    /// What this request has inserted for a user who was logged in. A patch omits equal values.
    inserted: Vec<String>,
    /// The response has left, so no cookie can follow.
    pub(super) is_closed: bool,
}

impl Kept {
    pub(super) fn empty(storage: &Storage) -> Result<Self> {
        Ok(match storage {
            Storage::Server(store) => Self::Server(store.new_session()?),
            Storage::Cookies(store) => Self::Cookie(InCookie::new(store.config.new_record()?)),
        })
    }
}

impl Flow {
    pub(super) fn new(
        settings: &Arc<Settings>,
        kept: Kept,
        headers: &[&[u8]],
        dead_ids: Vec<SessionId>,
        is_imported: bool,
    ) -> Self {
        let had_parts = is_imported || matches!(kept, Kept::Cookie(_));
        Self {
            settings: Arc::clone(settings),
            kept,
            parts_received: if had_parts { settings.cookie.parts_received(headers) } else { 1 },
            dead_ids,
            may_replace: false,
            has_new_id: false,
            is_renewal_due: is_imported,
            has_logged_out: false,
            has_set_timeouts: false,
            inserted: Vec::new(),
            is_closed: false,
        }
    }

    pub(crate) fn record(&self) -> &Record {
        match &self.kept {
            Kept::Server(session) => session.record(),
            Kept::Cookie(session) => &session.record,
        }
    }

    pub(crate) fn record_mut(&mut self) -> &mut Record {
        match &mut self.kept {
            Kept::Server(session) => session.record_mut(),
            Kept::Cookie(session) => {
                session.is_edited = true;
                &mut session.record
            }
        }
    }

    /// The header of the session that the browser has or is about to get, if there is one.
    pub(crate) fn saved_header(&self) -> Option<&Header> {
        match &self.kept {
            Kept::Server(session) => session.saved_header(),
            Kept::Cookie(session) => session.saved_header(),
        }
    }

    /// The session in the store, unless it is in a cookie.
    pub(crate) fn stored(&self) -> Option<&store::Session> {
        match &self.kept {
            Kept::Server(session) => Some(session),
            Kept::Cookie(_) => None,
        }
    }

    /// The same, or the error that `call` needs a server.
    pub(crate) fn on_server(&self, call: &'static str) -> Result<&store::Session> {
        self.stored().ok_or(Error::NeedsServer(call))
    }

    /// Whether this request has logged a user in to a session that existed.
    #[cfg(any(feature = "actix-session", feature = "tower-sessions"))]
    pub(crate) fn has_new_owner(&self) -> bool {
        self.saved_header().is_some_and(|saved| saved.owner != self.record().header.owner)
    }

    pub(super) fn insert<T: serde::Serialize + ?Sized>(
        &mut self,
        name: &str,
        value: &T,
    ) -> Result<()> {
        self.record_mut().attributes.insert(name, value)?;
        if self.saved_header().is_some_and(|saved| saved.owner.is_some()) {
            self.inserted.push(name.to_owned());
        }
        Ok(())
    }

    pub(super) fn get<T: serde::de::DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        match &self.kept {
            Kept::Server(session) => session.get(name),
            Kept::Cookie(session) => Ok(session.record.attributes.get(name)?),
        }
    }

    pub(crate) fn is_touch_due(&self) -> bool {
        match &self.kept {
            Kept::Server(session) => session.is_touch_due(),
            Kept::Cookie(session) => session.is_touch_due,
        }
    }

    /// Slides the expiry if that is due. A session that turns out to be revoked gives way to a new one.
    pub(crate) async fn touch(&mut self) -> Result<()> {
        match &mut self.kept {
            Kept::Cookie(session) => {
                session.needs_renewal |= std::mem::take(&mut session.is_touch_due)
            }
            Kept::Server(session) => {
                if !session.touch().await {
                    self.forget()?;
                } else if session.was_touched() && self.settings.max_age(session.record()).is_some()
                {
                    self.is_renewal_due = true;
                }
            }
        }
        Ok(())
    }

    /// Logs in as the native layers do: nothing of another user's passes to this one, and earlier
    /// "remember me" is forgotten.
    pub(super) fn log_in_afresh(&mut self, owner: &str) -> Result<()> {
        self.log_in(owner)?;
        self.forget_timeouts()?;
        if self.had_another_user(owner) {
            let inserted = self.inserted.clone();
            keep_only_changes(&mut self.record_mut().attributes, inserted);
            self.start_over()?;
        }
        Ok(())
    }

    fn had_another_user(&self, owner: &str) -> bool {
        self.saved_header().and_then(Header::owner_name).is_some_and(|it| it != owner)
    }

    /// Drops the timeouts that an earlier request gave the session.
    fn forget_timeouts(&mut self) -> Result<()> {
        if !self.has_set_timeouts {
            self.record_mut().header.creation = self.settings.config().new_creation()?;
            self.record_mut().header.is_remembered = false;
        }
        Ok(())
    }

    pub(crate) fn log_in(&mut self, owner: &str) -> Result<()> {
        self.may_replace = true;
        if self.had_another_user(owner) {
            self.forget_timeouts()?;
        }
        let now = self.settings.config().clock.now();
        match &mut self.kept {
            Kept::Server(session) => session.log_in(owner),
            Kept::Cookie(_) => self.record_mut().header.log_in(owner, now),
        }
    }

    /// Has the next save give a new id. One that `is_login` gets a session even if the id that it
    /// loaded has just been replaced.
    pub(crate) fn rotate(&mut self, is_login: bool) -> Result<()> {
        self.may_replace |= is_login;
        match &mut self.kept {
            Kept::Server(session) if session.id().is_some() => {
                session.rotation_mut()?.may_fork |= is_login
            }
            Kept::Server(_) => {}
            Kept::Cookie(session) => session.needs_renewal = true,
        }
        Ok(())
    }

    /// Has the next save give a new id that holds nothing which other requests wrote.
    pub(crate) fn start_over(&mut self) -> Result<()> {
        if let Kept::Server(session) = &mut self.kept {
            session.rotation_mut()?.starts_over = true;
        }
        Ok(())
    }

    pub(super) fn remember(
        &mut self,
        idle_timeout: Option<Duration>,
        lifetime: Option<Duration>,
    ) -> Result<()> {
        if [idle_timeout, lifetime].contains(&Some(Duration::ZERO)) {
            return Err(Error::Usage(
                "an idle timeout or a lifetime cannot be zero: `None` is never",
            ));
        }
        let header = &mut self.record_mut().header;
        header.creation =
            header.creation.with_idle_timeout(idle_timeout)?.with_lifetime(lifetime)?;
        (header.is_remembered, self.has_set_timeouts) = (true, true);
        Ok(())
    }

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

    /// Ends the session. Whatever is written later starts a new one.
    pub(crate) async fn log_out(&mut self) -> Result<()> {
        match &self.kept {
            Kept::Cookie(_) if self.is_closed => {
                return Err(Error::NeedsServer("a logout after the response"));
            }
            Kept::Cookie(_) => {}
            Kept::Server(session) => _ = session.clone().delete().await?,
        }
        // A late request with a dead id has ended nothing, so it must not start a session either.
        self.may_replace |= self.saved_header().is_some();
        (self.has_logged_out, self.has_set_timeouts) = (true, false);
        self.forget()
    }

    /// Drops a session that has ended, for a new one.
    pub(crate) fn forget(&mut self) -> Result<()> {
        let old = std::mem::replace(&mut self.kept, Kept::empty(&self.settings.storage)?);
        if let Kept::Server(session) = old {
            self.dead_ids.extend(session.id().cloned());
        }
        (self.has_new_id, self.is_renewal_due) = (false, false);
        Ok(())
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

    /// Whether the response needs no write and no cookie.
    pub(super) fn is_settled(&self) -> bool {
        let is_saved = match &self.kept {
            Kept::Server(session) => !session.is_edited(),
            Kept::Cookie(session) => {
                !session.is_edited && !session.needs_renewal && session.sealed.is_empty()
            }
        };
        is_saved && !self.has_new_id && !self.has_logged_out && !self.is_renewal_due
    }

    /// The response's `Set-Cookie` headers.
    pub(super) async fn cookies(&mut self) -> Vec<String> {
        let cookie = &self.settings.cookie;
        let mut cookies = match &mut self.kept {
            Kept::Cookie(session) => std::mem::take(&mut session.sealed),
            Kept::Server(session) => {
                let set = |session: &store::Session| {
                    let value = cookie.wrap(session.id()?.to_string());
                    Some(cookie.set(&cookie.name, &value, self.settings.max_age(session.record())))
                };
                // A cookie for an id that another request has rotated would replace the new one in
                // the browser. So an old id is sent only to renew it, and only if it still lives.
                let header = match session.id().filter(|_| self.is_renewal_due) {
                    _ if self.has_new_id => set(session),
                    Some(id) => {
                        session.store().peek(id).await.ok().flatten().as_ref().and_then(set)
                    }
                    None => None,
                };
                Vec::from_iter(header)
            }
        };
        if !cookies.is_empty() || self.has_logged_out {
            cookies.extend(
                (cookies.len()..self.parts_received)
                    .map(|index| cookie.remove(&cookie.part_name(index))),
            );
        }
        cookies
    }
}

/// A session that is not stored, and has nothing to store.
fn is_blank(session: &store::Session) -> bool {
    session.id().is_none() && session.owner().is_none() && session.attributes().is_empty()
}

fn keep_only_changes(attributes: &mut Attributes, inserted: Vec<String>) {
    let patch = attributes.patch();
    let mut changed: HashSet<_> = patch.changes().map(|change| change.name()).collect();
    changed.extend(inserted.into_iter().map(Into::into));
    let names = attributes.iter().map(|entry| entry.name().into_owned());
    let others: Vec<String> = names.filter(|name| !changed.contains(name.as_str())).collect();
    others.iter().for_each(|name| _ = attributes.remove(name));
}
