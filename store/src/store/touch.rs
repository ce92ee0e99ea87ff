//! Sliding a session's expiry. A touch that fails is logged, and fails no request.

use std::time::Duration;

use futures_util::future::join;
use tokio::time::Instant;

use super::inner::Store;
use super::lookup::Lookup;
use super::records::Swap;
use super::session::{Saved, Session};
use crate::backend::{Call, Expiry, Stored};
use crate::error::{Error, Result};
use crate::record::Handle;

/// A server that takes no writes must not hold up a read for longer, or than a fifth of a long deadline.
const PATIENCE: Duration = Duration::from_secs(1);

const MAX_ATTEMPTS: usize = 4;

impl Session {
    pub(crate) fn is_touch_due(&self) -> bool {
        self.saved.as_ref().filter(|_| !self.was_touched).is_some_and(
            |Saved { header, stored, .. }| {
                let timing = self.store.config().timing();
                timing.later_expiry(header.creation, stored.expires_at).is_some()
                    || timing.must_record_use(header, stored.expires_at)
            },
        )
    }

    /// How long the session has left if nothing touches it. `None` is for ever.
    #[cfg(any(feature = "actix-session", feature = "tower-sessions"))]
    pub(crate) fn time_left(&self) -> Option<Duration> {
        let expires_at = self.saved.as_ref()?.stored.expires_at?;
        Some(expires_at.duration_since(self.store.config().clock.now()).unwrap_or_default())
    }

    /// Slides the expiry if that is due. Answers `false` if the session turns out to be revoked.
    pub(crate) async fn touch(&mut self) -> bool {
        if self.is_touch_due() {
            return Box::pin(self.touch_now()).await;
        }
        self.store.inner.counters.skipped_touches.add(1);
        true
    }

    async fn touch_now(&mut self) -> bool {
        let (store, Some(saved)) = (&self.store, &mut self.saved) else { return true };
        let call = store.call();
        let brief = call.no_later_than(Instant::now() + PATIENCE.max(call.config.deadline / 5));
        // The two go out together, so an owner costs no round trip.
        let slide = store.slide(saved.handle, saved.stored.clone(), brief);
        let (slid, is_listed) =
            join(slide, store.keep_listed(saved.handle, &saved.header, brief)).await;
        if let Ok(false) = store.observe("touch", call, is_listed) {
            let _reported = store.observe("delete", call, store.end_unlisted(saved, call).await);
            return false;
        }
        self.was_touched = matches!(slid, Ok(Some(_)) | Err(Error::OutcomeUnknown(_)));
        call.counters.touches.add(self.was_touched.into());
        match slid {
            Ok(Some(stored)) => {
                saved.is_whole &= stored.version == saved.stored.version;
                saved.stored = stored;
            }
            Ok(None) => {}
            Err(error) => store.report("touch", &error),
        }
        true
    }
}

impl Store {
    /// `None` if there turns out to be nothing to do. A touch that must change the record anyway, to
    /// note the use or to bring its key or dictionary up to date, is a swap.
    async fn slide(&self, key: Handle, stored: Stored, call: Call<'_>) -> Result<Option<Stored>> {
        let mut known = Some(stored).filter(|stored| !stored.record.is_empty());
        for _ in 0..MAX_ATTEMPTS {
            let stored = match known.take() {
                Some(stored) => Some(stored),
                None => self.fetch(&key, call).await?,
            };
            let Lookup::Live(mut loaded) = self.decode(&key, stored)? else { break };
            let (timing, expires_at) = (call.config.timing(), loaded.stored.expires_at);
            let later = timing.later_expiry(loaded.record.header.creation, expires_at);
            if self.is_outdated(&loaded)
                || timing.must_record_use(&loaded.record.header, expires_at)
            {
                loaded.record.header.mark_used(timing.now);
                let new =
                    self.encode(&key, &loaded.record, later.map_or(Expiry::Unchanged, Expiry::At))?;
                match self.swap(&key, &loaded.stored, &new, call).await? {
                    Swap::Done(stored) => return Ok(Some(stored)),
                    Swap::Lost(newer) => known = newer,
                }
            } else if let Some(later) = later {
                if self.extend(&key, &loaded.stored, later, call).await? {
                    return Ok(Some(Stored { expires_at: Some(later), ..loaded.stored }));
                }
            } else {
                break;
            }
        }
        Ok(None)
    }
}
