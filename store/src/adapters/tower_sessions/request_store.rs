//! The `SessionStore` behind one request's `tower_sessions::Session`.
//!
//! The session owns it, so what the request loaded goes wherever the session goes: into a spawned
//! task too, and past the response.

use std::collections::HashMap;
use std::fmt;
use std::sync::Arc;

use async_trait::async_trait;
use http::StatusCode;
use serde_json::Value;
use time::{Duration, OffsetDateTime};
use tokio::sync::Mutex;
use tower_sessions_core::session::{self, Expiry, Id, Record};
use tower_sessions_core::{Session, SessionStore, session_store};

use super::previous::tower_id;
use super::{expiry, login};
use crate::adapters::entries::{Baseline, hand_out};
use crate::adapters::preconditions::Preconditions;
use crate::error::{Error, Result};
use crate::task::lock;
use crate::web;
use crate::web::axum::status;
use crate::web::flow::Flow;
use crate::web::key::application_name;
use crate::web::slot::Slot;

/// Two dates worked out from one expiry mode, a moment apart, differ by less than this.
const SAME_DATE: Duration = Duration::seconds(5);

/// The adapter's own settings.
#[derive(Clone, Copy, Debug)]
pub(super) struct Options {
    pub(super) default_expiry: Option<Expiry>,
    /// The attribute in which axum-login keeps its user.
    pub(super) login_attribute: Option<&'static str>,
}

pub(super) struct RequestStore {
    slot: Slot,
    options: Options,
    preconditions: Preconditions,
    state: Mutex<State>,
    /// The session that owns this store, until the response. The trait's calls do not say whether
    /// a delete is a logout or a rotation, nor which expiry mode gave a date; the session does.
    owner: std::sync::Mutex<Option<Session>>,
}

struct State {
    /// `None` until the session has asked for its map.
    baseline: Option<Baseline>,
    /// The expiry that this request first loaded, or last saved.
    expiry: Option<Expiry>,
    /// Why the load before the handler failed, until the session is used.
    early_failure: Option<Error>,
    /// The first fault that the session met. No write follows it until a load succeeds, so none is sent twice.
    failure: Option<Error>,
    is_rotating: bool,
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
        let session = self.0.session(&mut state)?.state();
        let names = session
            .flow
            .record()
            .attributes
            .iter()
            .filter_map(|entry| application_name(entry.name()));
        Ok(names.map(Into::into).collect())
    }
}

/// The status that the layer answers with for an error of a `tower_sessions::Session`: 409 for a
/// conflict, after which a handler may `load` and try again, and 503 for an outage.
pub fn status_of(error: &session::Error) -> StatusCode {
    let session::Error::Store(session_store::Error::Backend(message)) = error else {
        return StatusCode::INTERNAL_SERVER_ERROR;
    };
    let code = message.split(' ').next().and_then(|code| code.parse().ok());
    code.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

/// tower-sessions keeps only text, so the text starts with the status.
fn to_tower(error: &Error) -> session_store::Error {
    session_store::Error::Backend(format!("{}: {error}", status(error)))
}

impl OpenSession {
    /// The session is loaded already, since `Session::expiry` and `Session::id` cannot wait for it. A
    /// fault is kept for the first use, so that routes without a session outlive an outage.
    pub(super) fn new(
        slot: Slot,
        early_failure: Option<Error>,
        options: Options,
        preconditions: Preconditions,
    ) -> Self {
        let (id, own_expiry) = match slot.session() {
            Some(session) => {
                let flow = &session.state().flow;
                (id_of(flow), expiry::read(&flow.record().attributes))
            }
            None => (Some(Id(0)), None),
        };
        let expiry = own_expiry.or(options.default_expiry);
        let state =
            State { baseline: None, expiry, early_failure, failure: None, is_rotating: false };
        let store = Arc::new(RequestStore {
            slot,
            options,
            preconditions,
            state: state.into(),
            owner: None.into(),
        });
        let session = Session::new(id, Arc::clone(&store), expiry);
        *lock(&store.owner) = Some(session.clone());
        Self { session, store }
    }

    pub(super) fn stored_names(&self) -> StoredNames {
        StoredNames(Arc::clone(&self.store))
    }

    /// Stores what the handler changed if `saves`, and gives the fault that the session has met.
    pub(super) async fn close(&self, saves: bool) -> Option<Error> {
        if self.session.is_modified() {
            Box::pin(self.save(saves)).await;
        }
        self.store.state.lock().await.failure.take()
    }

    async fn save(&self, saves: bool) {
        let mut state = self.store.state.lock().await;
        let had_entries = state
            .baseline
            .as_ref()
            .is_some_and(|it| it.0.iter().any(|it| application_name(it.name()).is_some()));
        let is_rotating = state.is_rotating;
        drop(state);
        let is_login = self.store.slot.session().is_some_and(|it| it.state().flow.has_new_owner());
        match self.session.is_empty().await {
            // `flush` after `cycle_id` has no id left to delete, and shows only in the emptied map.
            true if is_rotating && had_entries && !is_login => {
                state = self.store.state.lock().await;
                let _kept = self.store.log_out(&mut state).await;
            }
            true if !is_rotating => {}
            // The state keeps the cause of an error.
            _ if saves => _ = self.session.save().await,
            _ => {}
        }
    }
}

impl Drop for OpenSession {
    fn drop(&mut self) {
        lock(&self.store.owner).take();
    }
}

/// The id that tower-sessions is shown. One of another form, or a session in a cookie, gets a stand-in.
fn id_of(flow: &Flow) -> Option<Id> {
    flow.saved_header()?;
    let Some(session) = flow.stored() else { return Some(Id::default()) };
    tower_id(session.id()?)
        .or(session.handle().map(|handle| Id(i128::from_le_bytes(*handle.as_bytes()))))
}

impl State {
    fn note<T>(&mut self, result: Result<T>) -> session_store::Result<T> {
        result.map_err(|error| to_tower(self.failure.get_or_insert(error)))
    }
}

impl RequestStore {
    /// Marks the session as used, which is when a fault in loading it begins to count.
    fn session(&self, state: &mut State) -> session_store::Result<&web::Session> {
        self.slot.mark_used();
        self.slot.session().ok_or_else(|| {
            let error = state.early_failure.take().unwrap_or(Error::NO_ANSWER);
            to_tower(state.failure.get_or_insert(error))
        })
    }

    /// The expiry that `record` was saved with. After the response only its date can tell.
    fn expiry_of(&self, record: &Record, stored: Option<Expiry>) -> Option<Expiry> {
        match &*lock(&self.owner) {
            Some(session) => session.expiry(),
            None if (record.expiry_date - expiry::date(stored, OffsetDateTime::now_utc()))
                .abs()
                < SAME_DATE =>
            {
                stored
            }
            None => Some(Expiry::AtDateTime(record.expiry_date)),
        }
    }

    async fn read(
        &self,
        session: &web::Session,
        state: &mut State,
    ) -> Result<Option<HashMap<String, Value>>> {
        // A second load, or a first one after the response, must ask the store.
        if state.baseline.is_some() || lock(&self.owner).is_none() {
            let is_live = Box::pin(async { session.turn().await.reload().await }).await?;
            state.failure = None;
            if !is_live {
                state.baseline =
                    Some(Baseline(session.state().flow.settings.config().codec.attributes()));
                return Ok(Some(HashMap::new()));
            }
        }
        match self.options.login_attribute {
            // axum-login reads every request's session, so the service decides on the touch.
            Some(name) => login::adopt(session, name).await,
            None if self.slot.is_peeked() => {}
            None => session.touch().await?,
        }
        let Some((entries, baseline)) = hand_out(session).await? else { return Ok(None) };
        state.baseline = Some(baseline);
        Ok(session.state().flow.saved_header().map(|_| entries))
    }

    /// Answers the session's id afterwards.
    async fn write(&self, record: &Record, may_create: bool) -> session_store::Result<Option<Id>> {
        let state = &mut *self.state.lock().await;
        let session = self.session(state)?;
        if let Some(failure) = &state.failure {
            return Err(to_tower(failure));
        }
        let mut flow = session.turn().await;
        if flow.saved_header().is_some() || may_create {
            let written = self.stage_and_save(record, state, &mut flow).await;
            state.note(written)?;
        }
        Ok(id_of(&flow))
    }

    async fn stage_and_save(
        &self,
        record: &Record,
        state: &mut State,
        flow: &mut Flow,
    ) -> Result<()> {
        let (expiry, now) =
            (self.expiry_of(record, state.expiry), flow.settings.config().clock.now().into());
        let is_new_expiry = expiry != state.expiry;
        if is_new_expiry && expiry::date(expiry, now) <= now {
            return flow.log_out().await;
        }
        // `clear` skips the load, and then stands for all that is stored.
        let baseline = state.baseline.get_or_insert_with(|| match flow.saved_header() {
            Some(_) => Baseline(flow.record().attributes.clone()),
            None => Baseline(flow.settings.config().codec.attributes()),
        });
        let login_bytes = |flow: &Flow| {
            flow.record().attributes.get_bytes(self.options.login_attribute?).map(<[u8]>::to_vec)
        };
        let old_login = login_bytes(flow);
        let changes = baseline.stage(&record.data, &mut flow.record_mut().attributes)?;
        if std::mem::take(&mut state.is_rotating) {
            changes.rotate(flow)?;
        }
        if let Some(name) = self.options.login_attribute.filter(|_| login_bytes(flow) != old_login)
            && let Some(user) = login::user(&flow.record().attributes, name)
        {
            flow.log_in(&user)?;
        }
        if is_new_expiry || (flow.saved_header().is_none() && expiry != self.options.default_expiry)
        {
            expiry::write(flow.record_mut(), expiry, self.options.default_expiry)?;
        }
        self.preconditions.save(flow).await?;
        state.expiry = expiry;
        Ok(())
    }

    async fn log_out(&self, state: &mut State) -> session_store::Result<()> {
        let mut flow = self.session(state)?.turn().await;
        let ended = flow.log_out().await;
        state.note(ended)?;
        // An ended session's own expiry must not pass to the next one.
        if let Some(session) = lock(&self.owner).as_ref().filter(|it| it.expiry() == state.expiry) {
            session.set_expiry(self.options.default_expiry);
        }
        (state.baseline, state.expiry, state.is_rotating) =
            (None, self.options.default_expiry, false);
        Ok(())
    }
}

#[async_trait]
impl SessionStore for RequestStore {
    async fn create(&self, record: &mut Record) -> session_store::Result<()> {
        record.id = self.write(record, true).await?.unwrap_or_default();
        Ok(())
    }

    async fn save(&self, record: &Record) -> session_store::Result<()> {
        self.write(record, false).await.map(drop)
    }

    async fn load(&self, id: &Id) -> session_store::Result<Option<Record>> {
        let state = &mut *self.state.lock().await;
        let data = self.read(self.session(state)?, state).await;
        let expiry_date = expiry::date(state.expiry, OffsetDateTime::now_utc());
        Ok(state.note(data)?.map(|data| Record { id: *id, data, expiry_date }))
    }

    async fn delete(&self, _: &Id) -> session_store::Result<()> {
        let state = &mut *self.state.lock().await;
        // `cycle_id` forgets the id first. Its delete waits for the create, as one rotation.
        if lock(&self.owner).as_ref().is_some_and(|session| session.id().is_none()) {
            state.is_rotating = true;
            return Ok(());
        }
        self.log_out(state).await
    }
}

impl fmt::Debug for RequestStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("RequestStore").finish_non_exhaustive()
    }
}
