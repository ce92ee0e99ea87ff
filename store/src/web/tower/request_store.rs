//! The `SessionStore` behind one request's `Session`.
//!
//! The session owns it, so what the request loaded goes wherever the session goes: into a spawned
//! task too, and past the response.

use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use sesspack::{IdFormat, SessionId};
use time::Duration;
use tokio::sync::Mutex;
use tower_sessions_core::session::{self, Expiry, Id, Record};
use tower_sessions_core::{Session, SessionStore, session_store};

use super::previous::{PreviousStore, tower_id};
use super::{data, expiry};
use crate::flow::lock;
use crate::web::entries;
use crate::web::failure::Failure;
use crate::web::visit::{CookieAction, Visit};

/// Two dates worked out from one expiry mode, a moment apart, differ by less than this.
const SAME_DATE: Duration = Duration::seconds(5);

pub(super) struct RequestStore {
    state: Mutex<State>,
    /// The session that owns this store, until the response. The trait's calls do not say whether
    /// a delete is a logout or a rotation, nor which expiry mode gave a date; the session does.
    owner: std::sync::Mutex<Option<Session>>,
}

struct State {
    visit: Visit<PreviousStore>,
    default_expiry: Option<Expiry>,
    /// The expiry that this request first loaded, or last saved.
    expiry: Option<Expiry>,
    /// The load made before the handler ran, until the session asks for it.
    early_load: Option<Result<(), Failure>>,
    /// The first fault that the session met. No write follows it, so none is sent twice.
    failure: Option<Failure>,
    /// The fault was a write's. Loading again clears it, since a retry then starts from the truth.
    write_failed: bool,
    rotation_begun: bool,
}

/// A request's session. Dropping it breaks the cycle between the session and its store.
pub(super) struct OpenSession {
    pub(super) session: Session,
    store: Arc<RequestStore>,
}

/// Lists a session's attributes, which `tower_sessions::Session` cannot. Every request has one:
/// extract it as `Extension<StoredNames>`.
#[derive(Clone, Debug)]
pub struct StoredNames(Arc<RequestStore>);

impl StoredNames {
    /// The names as this request loaded or last saved them, at no cost in round trips.
    pub async fn list(&self) -> Result<Vec<String>, session::Error> {
        let mut state = self.0.state.lock().await;
        let loaded = state.early_load.clone().transpose();
        state.remember(loaded)?;
        Ok(state
            .visit
            .session()
            .map_or_else(Vec::new, |session| entries::names(session.attributes())))
    }
}

impl OpenSession {
    /// Loads the session at once, since `Session::expiry` and `Session::id` cannot wait for it.
    /// A fault is kept for the first use, so that routes without a session outlive an outage.
    pub(super) async fn open(
        mut visit: Visit<PreviousStore>,
        cookie: Option<(Id, SessionId)>,
        default_expiry: Option<Expiry>,
    ) -> Self {
        let early_load = match &cookie {
            Some((_, id)) => visit.load(id).await,
            None => Ok(()),
        };
        let id = cookie.filter(|_| visit.id().is_some() || early_load.is_err()).map(|(id, _)| id);
        let expiry = visit.session().and_then(expiry::read).or(default_expiry);
        let state = State {
            visit,
            default_expiry,
            expiry,
            early_load: id.map(|_| early_load),
            failure: None,
            write_failed: false,
            rotation_begun: false,
        };
        let store = Arc::new(RequestStore { state: Mutex::new(state), owner: None.into() });
        let session = Session::new(id, Arc::clone(&store), expiry);
        *store.owner() = Some(session.clone());
        Self { session, store }
    }

    /// Saves what the handler changed if `save`, and decides on the cookie. The writes are boxed, so
    /// that they do not widen the future of every read.
    pub(super) async fn close(&self, save: bool) -> Result<CookieAction, Failure> {
        if self.session.is_modified() {
            if self.session.is_empty().await {
                // `flush` after `cycle_id` has no id left to delete.
                let mut state = self.store.state.lock().await;
                if state.rotation_begun {
                    Box::pin(state.visit.log_out(None)).await?;
                }
            } else if save {
                // The state keeps the cause of an error.
                let _ = Box::pin(self.session.save()).await;
            }
        }
        let mut state = self.store.state.lock().await;
        // A task that first reads the session after the response must ask the store.
        state.early_load.take_if(|load| load.is_ok());
        state.check()?;
        let slides = matches!(state.expiry, Some(Expiry::OnInactivity(_)));
        Ok(state.visit.cookie_action(slides).await)
    }

    pub(super) async fn cookie_action_after_failure(&self) -> CookieAction {
        self.store.state.lock().await.visit.cookie_action_after_failure()
    }

    pub(super) fn stored_names(&self) -> StoredNames {
        StoredNames(Arc::clone(&self.store))
    }

    /// The stored session's id and expiry, which a handler's unsaved changes do not alter.
    pub(super) async fn stored(&self) -> Option<(String, Option<Expiry>)> {
        let mut state = self.store.state.lock().await;
        let expiry = match state.visit.take_rechecked() {
            Some(latest) => expiry::read(&latest).or(state.default_expiry),
            None => state.expiry,
        };
        Some((state.visit.id()?.to_string(), expiry))
    }
}

impl Drop for OpenSession {
    fn drop(&mut self) {
        self.store.owner().take();
    }
}

impl RequestStore {
    fn owner(&self) -> std::sync::MutexGuard<'_, Option<Session>> {
        lock(&self.owner)
    }

    /// The expiry that `record` was saved with. After the response only its date can tell.
    fn expiry_of(&self, record: &Record, stored: Option<Expiry>) -> Option<Expiry> {
        match &*self.owner() {
            Some(session) => session.expiry(),
            None if (record.expiry_date - expiry::date(stored)).abs() < SAME_DATE => stored,
            None => Some(Expiry::AtDateTime(record.expiry_date)),
        }
    }
}

impl State {
    fn check(&self) -> Result<(), Failure> {
        self.failure.clone().map_or(Ok(()), Err)
    }

    fn remember<T>(&mut self, result: Result<T, Failure>) -> session_store::Result<T> {
        result.map_err(|failure| {
            session_store::Error::Backend(self.failure.get_or_insert(failure).to_string())
        })
    }

    async fn load(&mut self, id: Id) -> Result<Option<Record>, Failure> {
        match self.early_load.take() {
            Some(result) => result?,
            None => Box::pin(self.visit.load(&id.to_string().parse()?)).await?,
        }
        let data = self.visit.entries().await?;
        if std::mem::take(&mut self.write_failed) {
            self.failure = None;
        }
        Ok(data.map(|data| Record { id, data, expiry_date: expiry::date(self.expiry) }))
    }

    /// `flush` after `cycle_id` has no id to delete, and shows only in the record that it emptied.
    fn is_starting_over(&self, record: &Record) -> bool {
        self.rotation_begun && self.visit.id().is_some() && data::was_cleared(&record.data)
    }

    /// An ended session's own expiry must not pass to the next one.
    fn forget_own_expiry(&self, session: &Session) {
        if session.expiry() == self.expiry {
            session.set_expiry(self.default_expiry);
        }
    }

    async fn write(
        &mut self,
        record: &Record,
        expiry: Option<Expiry>,
        may_create: bool,
    ) -> Result<(), Failure> {
        self.check()?;
        // `clear` skips the load, and so has not met its fault.
        self.early_load.take().transpose()?;
        let is_new = self.visit.id().is_none();
        if is_new && !may_create {
            return Ok(());
        }
        let starts_over = may_create && self.is_starting_over(record);
        if may_create && std::mem::take(&mut self.rotation_begun) {
            self.visit.rotate(starts_over)?;
        }
        let session = self.visit.stage(&record.data)?;
        let sets_expiry = is_new || starts_over || expiry != self.expiry;
        let latest = if sets_expiry {
            expiry::write(session, expiry, self.default_expiry)?;
            expiry
        } else {
            // A second load may have brought another request's expiry.
            expiry::read(session).or(self.default_expiry)
        };
        // A date that passed during the request is no logout: another request may have put it off.
        let lifespan = Some(expiry::lifespan(latest, session.config()))
            .filter(|lifespan| sets_expiry || !lifespan.is_over());
        let committed = self.visit.commit(lifespan, IdFormat::TOWER_SESSIONS).await;
        self.write_failed = committed.is_err();
        committed?;
        self.expiry = expiry;
        Ok(())
    }

    async fn log_out(&mut self, id: Id) -> Result<(), Failure> {
        self.visit.log_out(Some(&id.to_string().parse()?)).await?;
        self.early_load = None;
        Ok(())
    }
}

#[async_trait]
impl SessionStore for RequestStore {
    async fn create(&self, record: &mut Record) -> session_store::Result<()> {
        let mut state = self.state.lock().await;
        if let Some(session) = self.owner().as_ref().filter(|_| state.is_starting_over(record)) {
            state.forget_own_expiry(session);
        }
        let expiry = self.expiry_of(record, state.expiry);
        let written = state.write(record, expiry, true).await;
        let id = written.and_then(|()| state.visit.id().map(tower_id).transpose());
        record.id = state.remember(id)?.unwrap_or_default();
        data::mark(&mut record.data);
        Ok(())
    }

    async fn save(&self, record: &Record) -> session_store::Result<()> {
        let mut state = self.state.lock().await;
        let expiry = self.expiry_of(record, state.expiry);
        let written = state.write(record, expiry, false).await;
        state.remember(written)
    }

    async fn load(&self, id: &Id) -> session_store::Result<Option<Record>> {
        let mut state = self.state.lock().await;
        let loaded = state.load(*id).await;
        state.remember(loaded)
    }

    async fn delete(&self, id: &Id) -> session_store::Result<()> {
        let mut state = self.state.lock().await;
        match &*self.owner() {
            // `cycle_id` forgets the id first. Its delete waits for the create, as one rotation.
            Some(session) if session.id().is_none() => {
                state.rotation_begun = true;
                return Ok(());
            }
            Some(session) => state.forget_own_expiry(session),
            None => {}
        }
        let ended = state.log_out(*id).await;
        state.remember(ended)
    }
}

impl fmt::Debug for RequestStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RequestStore").finish_non_exhaustive()
    }
}
