//! One request's view of a session.

use std::fmt;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use sesspack::{Attributes, Category, Creation, SessionId};

use super::inner::Store;
use super::lookup::Loaded;
use crate::backend::Stored;
use crate::error::Result;
use crate::record::{Handle, Header, Record, Tombstone};

/// A session as one request sees it. Nothing is stored until [`commit`](Self::commit), which merges
/// this request's changes with those of others.
///
/// A handler gets the `Session` of the module `web` instead, which commits by itself.
///
/// ```
/// use sesspack_store::{Config, Outcome, Store};
///
/// # #[tokio::main(flavor = "current_thread")]
/// # async fn main() -> sesspack_store::Result<()> {
/// let store = Store::memory(Config::new())?;
/// let mut session = store.new_session()?;
/// session.insert("cart", &["tea"])?;
/// assert_eq!(session.commit().await?, Outcome::Created);
///
/// // The old id never shows the user.
/// session.log_in("ada")?;
/// assert_eq!(session.commit().await?, Outcome::Rotated);
///
/// // Logging out.
/// assert!(session.delete().await?);
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Session {
    pub(super) store: Store,
    /// What was loaded, with this request's changes.
    pub(super) record: Record,
    pub(super) saved: Option<Saved>,
    pub(super) rotation: Option<Box<Rotation>>,
    /// The attributes that no other request may have changed.
    pub(super) required: Vec<String>,
    /// `false` spares a request that only reads the search for changes.
    pub(super) is_edited: bool,
    pub(super) was_touched: bool,
}

/// The session as this request last loaded or stored it, from which its changes count.
#[derive(Clone)]
pub(super) struct Saved {
    pub(super) id: SessionId,
    pub(super) handle: Handle,
    pub(super) header: Header,
    pub(super) map: Bytes,
    /// The newest record that this request has seen.
    pub(super) stored: Stored,
    /// `stored` holds just `header` and `map`, so a write needs no merge while its version stands.
    pub(super) is_whole: bool,
    /// The session was live under `id` at this time.
    pub(super) seen_at: SystemTime,
}

/// A move to a new id, at the next commit.
#[derive(Clone)]
pub(crate) struct Rotation {
    pub(crate) id: SessionId,
    /// It records an owner, and counts against the limit on that user's sessions.
    pub(crate) is_login: bool,
    /// If another request has rotated the id first, this one gets a session of its own.
    pub(crate) may_fork: bool,
    /// The new id is to hold this request's record, and nothing that other requests wrote.
    pub(crate) starts_over: bool,
    /// What an attempt whose outcome is unknown left under the new id.
    pub(super) copy: Option<Stored>,
}

/// What a [`Session::commit`] did. Ignoring it is a warning:
///
/// ```compile_fail
/// #![deny(unused_must_use)]
/// # async fn save(mut session: sesspack_store::Session) -> sesspack_store::Result<()> {
/// session.commit().await?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
#[must_use = "a commit to a session that has ended writes nothing, and answers `Outcome::Gone`"]
pub enum Outcome {
    /// There was nothing to send. A new session with no attributes is not stored.
    Unchanged,
    /// The session is new: send its id in a cookie.
    Created,
    /// The changes were merged into the session.
    Updated,
    /// The session has a new id: send it in a cookie.
    Rotated,
    /// The session has expired, or another request logged it out. Nothing was written.
    Gone,
}

impl Saved {
    pub(super) fn new(id: SessionId, handle: Handle, loaded: &Loaded, seen_at: SystemTime) -> Self {
        let (header, map) = (loaded.record.header.clone(), loaded.record.attributes.to_bytes());
        let (stored, is_whole) = (loaded.stored.clone(), !loaded.is_unmoved());
        Self { id, handle, header, map, stored, is_whole, seen_at }
    }

    /// Whether a tombstone may have come and gone since the session was last seen.
    pub(super) fn may_have_missed_tombstone(&self, now: SystemTime) -> bool {
        self.seen_at + Tombstone::LIFE <= now
    }
}

impl Session {
    pub(super) fn new(store: Store, record: Record, saved: Option<Saved>) -> Self {
        let (rotation, required) = Default::default();
        Self { store, record, saved, rotation, required, is_edited: false, was_touched: false }
    }

    /// The id, once the session has been stored.
    pub fn id(&self) -> Option<&SessionId> {
        self.saved.as_ref().map(|saved| &saved.id)
    }

    /// The handle, once the session has been stored.
    pub fn handle(&self) -> Option<Handle> {
        self.saved.as_ref().map(|saved| saved.handle)
    }

    /// The user who logged in to this session.
    pub fn owner(&self) -> Option<&str> {
        self.record.header.owner_name()
    }

    /// Reads an attribute. A corrupt one is an error, and ends the session so that the visitor's
    /// next request starts afresh.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.record.attributes.get(name).inspect_err(|_| self.discard_if_corrupt(name))?)
    }

    /// Sets an attribute. Of two requests that set the same one, the later commit wins.
    pub fn insert<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result<()> {
        Ok(self.record_mut().attributes.insert(name, value)?)
    }

    /// Removes an attribute, and answers whether it was there.
    pub fn remove(&mut self, name: &str) -> bool {
        self.record_mut().attributes.remove(name)
    }

    /// Removes every attribute that this request can see. The session, its id and its owner stay.
    pub fn clear(&mut self) {
        self.record_mut().attributes.clear();
    }

    /// Reads and removes a one-time value. Of two requests that take it, one commit fails with
    /// [`Error::Conflict`](crate::Error::Conflict), so act on the value only after the commit answers
    /// [`Outcome::Updated`] or [`Outcome::Rotated`].
    pub fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let value = self.get(name)?;
        if value.is_some() {
            self.require_unchanged(name);
            self.remove(name);
        }
        Ok(value)
    }

    /// Makes the next commit that writes anything fail with
    /// [`Error::Conflict`](crate::Error::Conflict) if another request changes this attribute first.
    pub fn require_unchanged(&mut self, name: &str) {
        self.required.push(name.to_owned());
    }

    /// The attributes as they were loaded, with this request's changes.
    pub fn attributes(&self) -> &Attributes {
        &self.record.attributes
    }

    /// When the session began, and how long it may idle and live.
    pub fn creation(&self) -> Creation {
        self.record.header.creation
    }

    /// Whether the load slid the expiry, which is the time to refresh a cookie's `Max-Age`.
    pub fn was_touched(&self) -> bool {
        self.was_touched
    }

    /// Gives this session an idle timeout of its own. `None` is for ever.
    pub fn set_idle_timeout(&mut self, idle_timeout: Option<Duration>) -> Result<()> {
        let header = &mut self.record_mut().header;
        header.creation = header.creation.with_idle_timeout(idle_timeout)?;
        Ok(())
    }

    /// Ends this session at a fixed time, or at the end of the store's [lifetime] if that is sooner.
    /// `None` leaves only the latter. The idle timeout still applies.
    ///
    /// [lifetime]: crate::Config::with_lifetime
    pub fn set_expires_at(&mut self, end: Option<SystemTime>) -> Result<()> {
        let lifetime = self.store.config().lifetime;
        self.record_mut().header.end_at(end, lifetime)
    }

    /// Gives the session a new id at the next commit. Call it at every change of privilege.
    pub fn rotate(&mut self) -> Result<()> {
        self.rotation_mut().map(drop)
    }

    /// Logs `owner` in at the next commit: the session gets a new id, joins that user's
    /// [sessions](Store::sessions_of), and starts its lifetime again.
    ///
    /// If another request has rotated the id meanwhile, as a doubled login does, this one gets a
    /// session of its own.
    pub fn log_in(&mut self, owner: &str) -> Result<()> {
        let mut header = self.record.header.clone();
        header.log_in(owner, self.store.config().clock.now())?;
        let rotation = self.rotation_mut()?;
        (rotation.is_login, rotation.may_fork) = (true, true);
        self.record.header = header;
        Ok(())
    }

    /// Sets the text that listings show for this session, such as a device's name. It may have 512
    /// bytes, and the session must have an owner.
    pub fn set_label(&mut self, label: &str) -> Result<()> {
        self.record_mut().header.set_label(label)
    }

    pub(crate) fn record_mut(&mut self) -> &mut Record {
        self.is_edited = true;
        &mut self.record
    }

    pub(crate) fn rotation_mut(&mut self) -> Result<&mut Rotation> {
        self.is_edited = true;
        let rotation = match self.rotation.take() {
            Some(rotation) => rotation,
            None => Box::new(Rotation {
                id: self.store.config().id_format.generate()?,
                is_login: false,
                may_fork: false,
                starts_over: false,
                copy: None,
            }),
        };
        Ok(self.rotation.insert(rotation))
    }

    /// After a read of this attribute has failed.
    #[cold]
    pub(crate) fn discard_if_corrupt(&self, name: &str) {
        // Read with no type, since a faulty `Deserialize` impl can make sound bytes look damaged.
        if let Err(error) = self.record.attributes.get::<IgnoredAny>(name)
            && error.category() == Category::Corrupt
            && let Some(id) = self.id().cloned()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let store = self.store.clone();
            runtime.spawn(async move { store.discard_corrupt(&id, error).await });
        }
    }
}

#[cfg(feature = "web")]
impl Session {
    pub(crate) fn record(&self) -> &Record {
        &self.record
    }

    pub(crate) fn store(&self) -> &Store {
        &self.store
    }

    pub(crate) fn rotation(&self) -> Option<&Rotation> {
        self.rotation.as_deref()
    }

    /// Whether a commit could have anything to send.
    pub(crate) fn is_edited(&self) -> bool {
        self.is_edited
    }

    /// The header as it was loaded or last stored.
    pub(crate) fn saved_header(&self) -> Option<&Header> {
        self.saved.as_ref().map(|saved| &saved.header)
    }

    /// Has the next commit use this form for a new id, if it makes one.
    pub(crate) fn use_id_format(&mut self, format: &sesspack::IdFormat) -> Result<()> {
        let is_new = self.saved.is_none() && !self.record.attributes.is_empty();
        if self.rotation.as_ref().map_or(is_new, |rotation| rotation.copy.is_none()) {
            self.rotation_mut()?.id = format.generate()?;
        }
        Ok(())
    }

    /// Forgets the changes since the last load or commit.
    pub(crate) fn discard_changes(&mut self) -> Result<()> {
        let config = self.store.config();
        self.record = match &self.saved {
            Some(Saved { header, map, .. }) => Record {
                header: header.clone(),
                attributes: config.codec.attributes_from_bytes(map.clone())?,
            },
            None => config.new_record()?,
        };
        (self.rotation, self.required, self.is_edited) = Default::default();
        Ok(())
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("handle", &self.handle())
            .field("creation", &self.creation())
            .field("attributes", &self.record.attributes.len())
            .finish_non_exhaustive()
    }
}
