//! One request's dealings with its session, whichever framework asks for them.

mod login;
mod response;
mod saving;

use std::sync::Arc;

use sesspack::SessionId;

use super::in_cookie::InCookie;
use super::settings::Settings;
use super::storage::Storage;
use crate::error::{Error, Result};
use crate::record::{Header, Record};
use crate::store;

pub(super) const TOO_LATE: Error = Error::Usage(
    "the response has been sent, so the session can now change only by `update`, `take` or `log_out`",
);

#[derive(Clone)]
#[expect(clippy::large_enum_variant, reason = "the large variant is the usual one")]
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

    /// Drops a session that has ended, for a new one.
    pub(crate) fn forget(&mut self) -> Result<()> {
        let old = std::mem::replace(&mut self.kept, Kept::empty(&self.settings.storage)?);
        if let Kept::Server(session) = old {
            self.dead_ids.extend(session.id().cloned());
        }
        (self.has_new_id, self.is_renewal_due) = (false, false);
        Ok(())
    }
}
