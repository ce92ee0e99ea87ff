//! One request's view of a session.

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use serde::Serialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use sesspack::{Attributes, Category, Creation, SessionId};
use tokio::time::Instant;

use crate::backend::{Ending, Lease, Loaded, Record};
use crate::error::{Error, Result};
use crate::expiry::has_ended;
use crate::store::{Changes, Rotation, Sighting, Store};

/// A session as one request sees it. Nothing is stored until [`commit`](Self::commit), which sends
/// only what changed.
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
/// // Logging in: the old id never shows the user.
/// session.insert("user", &7)?;
/// session.rotate()?;
/// assert_eq!(session.commit().await?, Outcome::Rotated);
///
/// // Logging out.
/// assert!(session.delete().await?);
/// # Ok(())
/// # }
/// ```
pub struct Session {
    store: Store,
    record: Record,
    stored: Option<Stored>,
    next_id: Option<SessionId>,
    /// The next id is to hold this request's record, and nothing that other requests wrote.
    starts_over: bool,
    touched: bool,
}

/// What the back end holds, as far as this request knows.
struct Stored {
    seen: Sighting,
    creation: Creation,
    lease: Lease,
    /// The lease moves here at the first write, which may outlive this request.
    spent_lease: Option<Arc<Lease>>,
}

/// What a [`Session::commit`] did.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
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

impl Stored {
    fn new(seen: Sighting, creation: Creation, lease: Lease) -> Self {
        Self { seen, creation, lease, spent_lease: None }
    }

    /// The lease, the first time: only the first write is made from the reading that it belongs to.
    fn spend_lease(&mut self) -> Option<Arc<Lease>> {
        let is_first = self.spent_lease.is_none();
        let lease = self.spent_lease.get_or_insert_with(|| std::mem::take(&mut self.lease).into());
        is_first.then(|| Arc::clone(lease))
    }
}

impl Session {
    pub(crate) fn unsaved(store: Store, record: Record) -> Self {
        Self { store, record, stored: None, next_id: None, starts_over: false, touched: false }
    }

    pub(crate) fn loaded(store: Store, seen: Sighting, loaded: Loaded) -> Self {
        let Loaded { record, touched, lease } = loaded;
        let stored = Some(Stored::new(seen, record.creation, lease));
        Self { store, record, stored, next_id: None, starts_over: false, touched }
    }

    /// The id, once the session has been stored.
    pub fn id(&self) -> Option<&SessionId> {
        self.stored.as_ref().map(|stored| &stored.seen.id)
    }

    /// Reads an attribute. A corrupt one is an error, and ends the session so that the visitor's
    /// next request starts afresh.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Result<Option<T>> {
        Ok(self.record.attributes.get(name).inspect_err(|_| self.discard_if_corrupt(name))?)
    }

    /// Sets an attribute. Of two requests that set the same one, the later commit wins.
    pub fn insert<T: Serialize + ?Sized>(&mut self, name: &str, value: &T) -> Result<()> {
        Ok(self.record.attributes.insert(name, value)?)
    }

    /// Removes an attribute, and answers whether it was there.
    pub fn remove(&mut self, name: &str) -> bool {
        self.record.attributes.remove(name)
    }

    /// Removes every attribute that this request can see. The session and its id stay.
    pub fn clear(&mut self) {
        self.record.attributes.clear();
    }

    /// Reads and removes a one-time value. Of two requests that take it, one commit fails with
    /// [`Error::Conflict`], so act on the value only after the commit answers [`Outcome::Updated`]
    /// or [`Outcome::Rotated`].
    pub fn take<T: DeserializeOwned>(&mut self, name: &str) -> Result<Option<T>> {
        let value = self.get(name)?;
        if value.is_some() {
            self.require_unchanged(name);
            self.remove(name);
        }
        Ok(value)
    }

    /// Makes the commit fail with [`Error::Conflict`] if another request changes this attribute
    /// first. This makes a counter safe.
    pub fn require_unchanged(&mut self, name: &str) {
        self.record.attributes.require_unchanged(name);
    }

    /// The attributes as they were loaded, with this request's changes.
    pub fn attributes(&self) -> &Attributes {
        &self.record.attributes
    }

    /// When the session began, and how long it may idle and live.
    pub fn creation(&self) -> Creation {
        self.record.creation
    }

    /// Whether the load slid the expiry, which is the time to refresh a cookie's `Max-Age`.
    pub fn was_touched(&self) -> bool {
        self.touched
    }

    /// Gives this session an idle timeout of its own. `None` is for ever.
    pub fn set_idle_timeout(&mut self, idle_timeout: Option<Duration>) -> Result<()> {
        self.record.creation = self.record.creation.with_idle_timeout(idle_timeout)?;
        Ok(())
    }

    /// Ends this session at a fixed time, or at the end of the store's [lifetime] if that is sooner.
    /// `None` leaves only the latter. The idle timeout still applies.
    ///
    /// [lifetime]: crate::Config::with_lifetime
    pub fn set_expires_at(&mut self, end: Option<SystemTime>) -> Result<()> {
        let creation = self.record.creation;
        let own = end.map(|end| end.duration_since(creation.created_at()).unwrap_or_default());
        let lifetime = own.into_iter().chain(self.store.config().lifetime).min();
        self.record.creation = creation.with_lifetime(lifetime)?;
        Ok(())
    }

    /// Gives the session a new id at the next commit. Call it at every change of privilege.
    pub fn rotate(&mut self) -> Result<()> {
        self.next_id = Some(self.store.config().id_format.generate()?);
        Ok(())
    }

    /// Stores this request's changes, all or none. If the future is dropped, the write carries on.
    ///
    /// It fails with [`Error::Superseded`] if another request has rotated the id meanwhile.
    pub async fn commit(&mut self) -> Result<Outcome> {
        let creation = self.record.creation;
        let Some(stored) = &mut self.stored else {
            return self.commit_new().await;
        };
        let patch = self.record.attributes.patch();
        let new_creation = (creation != stored.creation).then_some(creation);
        if patch.is_empty() && new_creation.is_none() && self.next_id.is_none() {
            return Ok(Outcome::Unchanged);
        }
        let (seen, now) = (stored.seen.clone(), Instant::now());
        if new_creation.is_some_and(has_ended) {
            self.store.log_out(seen, Ending::Erase).await?;
            return Ok(Outcome::Gone);
        }

        let changes = Changes { patch, creation: new_creation, base: stored.spend_lease() };
        let outcome = if let Some(id) = self.next_id.clone() {
            let replacement = self.starts_over.then(|| self.record.clone());
            let bytes = self.record.attributes.encoded_len();
            let rotation = Rotation { to: id.clone(), changes, replacement, bytes };
            let moved = Box::pin(self.store.rotate(seen, rotation)).await;
            if moved.is_err() {
                // The failed attempt's copy may still hold that id.
                self.next_id = Some(self.store.config().id_format.generate()?);
            }
            let Some(lease) = moved? else { return Ok(Outcome::Gone) };
            *stored = Stored::new(Sighting { id, at: now }, creation, lease);
            // The copy may hold other requests' writes, which this one has not seen.
            stored.spend_lease();
            Outcome::Rotated
        } else if self.store.patch(seen, changes).await? {
            (stored.creation, stored.seen.at) = (creation, now);
            Outcome::Updated
        } else {
            return Ok(Outcome::Gone);
        };
        self.mark_saved();
        Ok(outcome)
    }

    /// Logs out, and answers whether the session was live. If another request has rotated the id
    /// meanwhile, this ends the new id. This value becomes a new, empty session.
    pub async fn delete(&mut self) -> Result<bool> {
        let was_live = self.log_out(Ending::Erase).await?;
        *self = self.store.new_session()?;
        Ok(was_live)
    }

    pub(crate) async fn log_out(&self, ending: Ending<'static>) -> Result<bool> {
        match &self.stored {
            Some(stored) => self.store.log_out(stored.seen.clone(), ending).await,
            None => Ok(false),
        }
    }

    /// Stores a new session under `id`, even if it is empty. Answers `false` if the id is taken or
    /// has a tombstone.
    pub(crate) async fn commit_as(&mut self, id: SessionId) -> Result<bool> {
        let at = Instant::now();
        let Some(lease) = self.store.create(id.clone(), self.record.clone()).await? else {
            return Ok(false);
        };
        self.stored = Some(Stored::new(Sighting { id, at }, self.record.creation, lease));
        self.mark_saved();
        Ok(true)
    }

    async fn commit_new(&mut self) -> Result<Outcome> {
        if self.record.attributes.is_empty() && self.next_id.is_none() {
            return Ok(Outcome::Unchanged);
        }
        if has_ended(self.record.creation) {
            return Ok(Outcome::Gone);
        }
        let id = match self.next_id.clone() {
            Some(id) => id,
            None => self.store.config().id_format.generate()?,
        };
        if self.commit_as(id).await? { Ok(Outcome::Created) } else { Err(Error::IdTaken) }
    }

    fn mark_saved(&mut self) {
        self.record.attributes.mark_saved();
        (self.next_id, self.starts_over) = (None, false);
    }

    #[cold]
    fn discard_if_corrupt(&self, name: &str) {
        // Read with no type, since a faulty `Deserialize` impl can make sound bytes look damaged.
        if let Err(error) = self.record.attributes.get::<IgnoredAny>(name)
            && error.category() == Category::Corrupt
            && let Some(id) = self.id().cloned()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            let store = self.store.clone();
            runtime.spawn(async move { store.discard_corrupt(&id, &error).await });
        }
    }
}

/// For the adapters and the conformance suite.
#[allow(dead_code, reason = "each cargo feature uses only some")]
impl Session {
    pub(crate) fn config(&self) -> &crate::Config {
        self.store.config()
    }

    pub(crate) fn attributes_mut(&mut self) -> &mut Attributes {
        &mut self.record.attributes
    }

    pub(crate) fn rotate_to(&mut self, id: SessionId) {
        self.next_id = Some(id);
    }

    /// For a session that a later load did not find: whether a new id may have it, so that it has
    /// not simply ended.
    pub(crate) async fn is_superseded(&self) -> Result<bool> {
        let Some(stored) = &self.stored else { return Ok(false) };
        match self.store.confirm_ended(&stored.seen, self.store.call()).await {
            Err(Error::Superseded) => Ok(true),
            ended => ended.map(|()| false),
        }
    }

    /// Empties the session, and has its next rotation carry nothing over: not even its age.
    pub(crate) fn start_over(&mut self) -> Result<()> {
        self.clear();
        self.record.creation = self.config().new_creation()?;
        self.starts_over = true;
        Ok(())
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session")
            .field("is_stored", &self.stored.is_some())
            .field("creation", &self.record.creation)
            .field("attributes", &self.record.attributes.len())
            .finish_non_exhaustive()
    }
}
