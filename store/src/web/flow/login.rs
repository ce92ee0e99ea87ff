//! Logging in and out, new ids, and a session's own timeouts.

use std::collections::HashSet;
use std::time::Duration;

use sesspack::Attributes;

use super::{Flow, Kept};
use crate::config::check_timeouts;
use crate::error::{Error, Result};
use crate::record::Header;

impl Flow {
    /// Logs in as the native layers do: nothing of another user's passes to this one, and earlier
    /// "remember me" is forgotten.
    pub(crate) fn log_in_afresh(&mut self, owner: &str) -> Result<()> {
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

    pub(crate) fn remember(
        &mut self,
        idle_timeout: Option<Duration>,
        lifetime: Option<Duration>,
    ) -> Result<()> {
        check_timeouts(idle_timeout, lifetime)?;
        let header = &mut self.record_mut().header;
        header.creation =
            header.creation.with_idle_timeout(idle_timeout)?.with_lifetime(lifetime)?;
        (header.is_remembered, self.has_set_timeouts) = (true, true);
        Ok(())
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
}

fn keep_only_changes(attributes: &mut Attributes, inserted: Vec<String>) {
    let patch = attributes.patch();
    let mut changed: HashSet<_> = patch.changes().map(|change| change.name()).collect();
    changed.extend(inserted.into_iter().map(Into::into));
    let names = attributes.iter().map(|entry| entry.name().into_owned());
    let others: Vec<String> = names.filter(|name| !changed.contains(name.as_str())).collect();
    others.iter().for_each(|name| _ = attributes.remove(name));
}
