//! Moves sessions out of any tower-sessions store.

use std::sync::Arc;

use async_trait::async_trait;
use sesspack::SessionId;
use time::{Duration, OffsetDateTime};
use tower_sessions_core::session::{Expiry, Id};
use tower_sessions_core::{SessionStore, session_store};

use super::expiry;
use crate::adapters::previous::{attach, corrupt, failure, session};
use crate::backend::{Call, PreviousSession, PreviousStore};
use crate::error::Result;
use crate::web;

/// Dates closer than this may differ only by two machines' clocks.
const CLOCK_SKEW: Duration = Duration::minutes(1);

pub(super) struct TowerStore {
    pub(super) store: Arc<dyn SessionStore>,
    /// The adapter's default expiry. The native layer has none, and uses the store's timeouts.
    pub(super) default_expiry: Option<Option<Expiry>>,
}

#[async_trait]
impl PreviousStore for TowerStore {
    async fn read(&self, id: &SessionId, call: Call<'_>) -> Result<Option<PreviousSession>> {
        let (Some(tower_id), now) = (tower_id(id), OffsetDateTime::from(call.now())) else {
            return Ok(None);
        };
        let old = match self.store.load(&tower_id).await {
            Ok(Some(record)) if record.expiry_date > now => record,
            Ok(_) => return Ok(None),
            Err(session_store::Error::Decode(_)) => return Err(corrupt()),
            Err(error) => return Err(failure(error, id)),
        };
        let moved = session(&old.data, call, |record| {
            let Some(default) = self.default_expiry else { return Ok(()) };
            // A record keeps no expiry mode. A date beyond the default's reach was the session's own.
            let is_own = old.expiry_date - expiry::date(default, now) > CLOCK_SKEW;
            let expiry = if is_own { Some(Expiry::AtDateTime(old.expiry_date)) } else { default };
            expiry::write(record, expiry, default)?;
            expiry::lifespan(expiry, call.config).apply_to(&mut record.header, call.config)
        });
        let mut moved = moved?;
        if self.default_expiry.is_none() {
            // It lasts until its old date at least, unless a lifetime is sooner.
            moved.expires_at = moved.expires_at.map(|ours| ours.max(old.expiry_date.into()));
        }
        Ok(Some(moved))
    }

    async fn delete(&self, id: &SessionId, _: Call<'_>) -> Result<()> {
        let Some(tower_id) = tower_id(id) else { return Ok(()) };
        self.store.delete(&tower_id).await.map_err(|error| failure(error, id))
    }
}

/// The same id as tower-sessions holds it, if it has that form.
pub(super) fn tower_id(id: &SessionId) -> Option<Id> {
    id.to_string().parse().ok()
}

impl web::SessionLayer {
    /// Names the tower-sessions store that the application used before. A session found only there
    /// moves over on first use, under the same cookie, so keep that cookie's name. It needs the feature
    /// `tower-sessions`, and fails over a `CookieStore`.
    pub fn with_previous_store(mut self, previous: impl SessionStore) -> Result<Self> {
        let (settings, store) = (Arc::make_mut(&mut self.0), Arc::new(previous));
        settings.storage =
            attach(settings.storage.clone(), TowerStore { store, default_expiry: None })?;
        Ok(self)
    }
}
