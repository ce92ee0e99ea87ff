//! Time. The servers' clocks cannot be moved, so these cases wait.
//!
//! A busy machine can only make a wait longer, which spoils no check that a session has ended. A
//! step that needs a live session counts only if it ended in time. Otherwise its case starts again,
//! with twice the timeout.

use std::time::{Duration, Instant, SystemTime};

use tokio::time::sleep;

use super::{is_free, is_live, open, patient, set, start};
use crate::{Outcome, Store};

/// A step took so long that its session may rightly have expired.
pub(super) struct Late;

type Verdict = Result<(), Late>;

pub(super) async fn in_time<F>(store: Store, case: impl Fn(Store, Duration) -> F)
where
    F: Future<Output = Verdict>,
{
    for timeout in [1, 2, 4, 8, 16, 32].map(Duration::from_secs) {
        let store = store.with_config(patient().with_idle_timeout(Some(timeout)));
        if case(store, timeout).await.is_ok() {
            return;
        }
    }
    panic!("the back end is too slow to keep a session that idles out in half a minute");
}

/// A step's result, if less than `timeout` has passed since `start`.
fn within<T>(timeout: Duration, start: Instant, result: T) -> Result<T, Late> {
    if start.elapsed() < timeout { Ok(result) } else { Err(Late) }
}

/// Waits out the timeout, its touch interval, and a margin for rounding.
async fn outwait(timeout: Duration) {
    sleep(timeout + timeout / 10 + Duration::from_millis(100)).await;
}

pub(super) async fn reads_keep_a_session_alive(store: Store, timeout: Duration) -> Verdict {
    let mut last_use = Instant::now();
    let id = start(&store).await;
    for _ in 0..6 {
        sleep(timeout / 4).await;
        let previous = std::mem::replace(&mut last_use, Instant::now());
        let found = within(timeout, previous, store.load(&id).await.unwrap())?;
        assert!(found.expect("the session is live").was_touched());
    }
    Ok(())
}

pub(super) async fn idle_sessions_end_together_and_stay_dead(
    store: Store,
    timeout: Duration,
) -> Verdict {
    let began = Instant::now();
    let ids = [start(&store).await, start(&store).await];
    let mut slow = within(timeout, began, store.load(&ids[0]).await.unwrap())?.unwrap();
    let mut writer = within(timeout, began, store.load(&ids[1]).await.unwrap())?.unwrap();
    // A write that changes the record's size must not lose its expiry.
    assert_eq!(within(timeout, began, set(&mut writer, "a", 1).await)?, Outcome::Updated);
    outwait(timeout).await;
    assert_eq!(set(&mut slow, "a", 1).await, Outcome::Gone);
    for id in &ids {
        assert!(!is_live(&store, id).await && is_free(&store, id).await);
    }
    Ok(())
}

pub(super) async fn an_own_timeout_outlasts_saves(store: Store, timeout: Duration) -> Verdict {
    let mut sessions = Vec::new();
    for own in [Some(Duration::from_hours(30 * 24)), None] {
        let began = Instant::now();
        let id = start(&store).await;
        let loads = [store.load(&id).await.unwrap(), store.load(&id).await.unwrap()];
        let [mut unaware, mut session] = within(timeout, began, loads)?.map(Option::unwrap);
        session.set_idle_timeout(own).unwrap();
        assert_eq!(within(timeout, began, session.commit().await.unwrap())?, Outcome::Updated);
        set(&mut unaware, "a", 1).await;
        sessions.push((id, own));
    }
    outwait(timeout).await;
    for (id, own) in sessions {
        assert_eq!(open(&store, &id).await.creation().idle_timeout(), own);
    }
    Ok(())
}

pub(super) async fn an_own_timeout_can_be_shorter(store: Store, timeout: Duration) -> Verdict {
    let store = store.with_config(patient().with_idle_timeout(None));
    let (endless, id) = (start(&store).await, start(&store).await);
    let mut session = open(&store, &id).await;
    session.set_idle_timeout(Some(timeout)).unwrap();
    session.commit().await.unwrap();
    outwait(timeout).await;
    assert!(!is_live(&store, &id).await);
    assert!(store.delete(&endless).await.unwrap());
    Ok(())
}

pub(super) async fn the_lifetime_ends_a_busy_session(store: Store, lifetime: Duration) -> Verdict {
    let store = store.with_config(patient().with_lifetime(Some(lifetime)));
    let began = Instant::now();
    let mut session = store.new_session().unwrap();
    assert_eq!(within(lifetime, began, set(&mut session, "user", 7).await)?, Outcome::Created);
    sleep(lifetime / 3).await;
    session.set_expires_at(Some(SystemTime::now() + 100 * lifetime)).unwrap();
    session.rotate().unwrap();
    assert_eq!(within(lifetime, began, session.commit().await.unwrap())?, Outcome::Rotated);
    outwait(lifetime).await;
    assert_eq!(set(&mut session, "a", 1).await, Outcome::Gone);
    assert!(!is_live(&store, session.id().unwrap()).await);
    Ok(())
}

pub(super) async fn a_touch_is_skipped_within_the_interval(store: Store) {
    let store = store.with_config(patient().with_touch_interval(Duration::from_mins(3)));
    let id = start(&store).await;
    sleep(Duration::from_millis(20)).await;
    assert!(!open(&store, &id).await.was_touched());
}

pub(super) async fn a_past_date_ends_a_session(store: Store) {
    let id = start(&store).await;
    let mut session = open(&store, &id).await;
    session.set_expires_at(Some(SystemTime::UNIX_EPOCH)).unwrap();
    assert_eq!(session.commit().await.unwrap(), Outcome::Gone);
    assert!(!is_live(&store, &id).await);
}
