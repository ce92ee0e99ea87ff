//! Moves sessions out of any tower-sessions store.

use std::sync::Arc;

use sesspack::SessionId;
use time::{Duration, OffsetDateTime};
use tower_sessions_core::session::{Expiry, Id};
use tower_sessions_core::{SessionStore, session_store};

use super::expiry;
use crate::Session;
use crate::web::entries;
use crate::web::failure::Failure;
use crate::web::source::Previous;

/// Dates closer than this may differ only by two machines' clocks.
const CLOCK_SKEW: Duration = Duration::minutes(1);

#[derive(Clone)]
pub(super) struct PreviousStore {
    pub(super) store: Arc<dyn SessionStore>,
    pub(super) default_expiry: Option<Expiry>,
}

impl Previous for PreviousStore {
    async fn copy_into(&self, id: &SessionId, session: &mut Session) -> Result<bool, Failure> {
        let record = match self.store.load(&tower_id(id)?).await {
            Ok(Some(record)) if record.expiry_date > OffsetDateTime::now_utc() => record,
            Ok(_) => return Ok(false),
            Err(session_store::Error::Decode(_)) => {
                tracing::warn!("a session in the previous store is corrupt");
                return Ok(false);
            }
            Err(error) => return Err(Failure::previous(error, id)),
        };
        entries::write_changes(&record.data, session.attributes_mut())?;
        // A record keeps no expiry mode. A date beyond the default's reach was the session's own.
        let is_own = record.expiry_date - expiry::date(self.default_expiry) > CLOCK_SKEW;
        let expiry =
            if is_own { Some(Expiry::AtDateTime(record.expiry_date)) } else { self.default_expiry };
        expiry::write(session, expiry, self.default_expiry)?;
        expiry::lifespan(expiry, session.config()).apply_to(session)?;
        Ok(true)
    }

    async fn delete(&self, id: &SessionId) -> Result<(), Failure> {
        self.store.delete(&tower_id(id)?).await.map_err(|error| Failure::previous(error, id))
    }
}

/// The same id as tower-sessions holds it.
pub(super) fn tower_id(id: &SessionId) -> Result<Id, Failure> {
    id.to_string().parse().map_err(|_| {
        sesspack::Error::from(sesspack::ErrorKind::InvalidId("not 16 bytes of base64url")).into()
    })
}
