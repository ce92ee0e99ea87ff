//! The frameworks' timeouts, and sliding a session that an adapter loaded before its handler ran.

use std::convert::Infallible;
use std::pin::pin;
use std::time::Duration;

use futures_util::future::{Either, select};

use crate::config::Config;
use crate::web::lifespan::LONGEST;
use crate::web::slot::Slot;

/// The longest that a due touch waits for the handler's answer.
const PATIENCE: Duration = Duration::from_secs(1);

/// The idle timeout that the application set on the store, or else the `framework`'s own.
pub(super) fn default_timeout(config: &Config, framework: Duration) -> Duration {
    config.idle_timeout.map_or(framework, |chosen| chosen.unwrap_or(LONGEST))
}

/// A framework's duration, with zero for any that is not positive.
pub(super) fn unsigned(duration: time::Duration) -> Duration {
    duration.try_into().unwrap_or_default()
}

/// Slides a session whose use by the handler cannot be seen, once the handler has answered.
///
/// A response that shared caches may keep must carry no cookie, and a touch without one would let the
/// cookie expire first. So such a response slides nothing.
pub(super) async fn slide_after(slot: &Slot, is_shared: bool) {
    if let Some(session) = slot.session().filter(|_| !is_shared && !slot.is_peeked()) {
        // It fails only if no new session can be made, which the next call meets again.
        let _ = session.touch().await;
    }
}

/// Runs such a handler. If it is slow, the touch does not wait for it, lest the session expire meanwhile.
pub(super) async fn slide_if_slow<T>(slot: &Slot, handler: impl Future<Output = T>) -> T {
    let wait = slot.session().and_then(|session| {
        let flow = &session.state().flow;
        let time_left = flow.stored().filter(|_| flow.is_touch_due())?.time_left()?;
        Some(PATIENCE.min(time_left / 2))
    });
    let Some(wait) = wait else { return handler.await };
    let slide = Box::pin(async {
        tokio::time::sleep(wait).await;
        slide_after(slot, false).await;
        std::future::pending::<Infallible>().await
    });
    match select(pin!(handler), slide).await {
        Either::Left((response, _)) => response,
    }
}
