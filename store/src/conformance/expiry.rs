//! Time. The servers' clocks cannot be moved, so these cases wait.

use std::time::{Duration, SystemTime};

use tokio::time::sleep;

use super::{is_free, is_live, open, set, start};
use crate::{Config, Outcome, Store};

const TIMEOUT: Duration = Duration::from_secs(3);

/// The timeout, its touch interval, and a margin.
const PAST_THE_TIMEOUT: Duration = Duration::from_millis(3700);

fn short_lived(store: &Store) -> Store {
    store.with_config(Config::new().with_idle_timeout(Some(TIMEOUT)))
}

pub(super) async fn reads_keep_a_session_alive(store: Store) {
    let store = short_lived(&store);
    let id = start(&store).await;
    for _ in 0..8 {
        sleep(PAST_THE_TIMEOUT / 8).await;
        assert!(open(&store, &id).await.was_touched());
    }
}

pub(super) async fn idle_sessions_end_together_and_stay_dead(store: Store) {
    let store = short_lived(&store);
    let ids = [start(&store).await, start(&store).await];
    let mut slow = open(&store, &ids[0]).await;
    // A write that changes the record's size must not lose its expiry.
    set(&mut open(&store, &ids[1]).await, "a", 1).await;
    sleep(PAST_THE_TIMEOUT).await;
    assert_eq!(set(&mut slow, "a", 1).await, Outcome::Gone);
    for id in &ids {
        assert!(!is_live(&store, id).await && is_free(&store, id).await);
    }
}

pub(super) async fn a_touch_is_skipped_within_the_interval(store: Store) {
    let id = start(&store).await;
    sleep(Duration::from_millis(20)).await;
    assert!(!open(&store, &id).await.was_touched());
}

pub(super) async fn an_own_timeout_outlasts_saves(store: Store) {
    let store = short_lived(&store);
    let mut sessions = Vec::new();
    for timeout in [Some(Duration::from_hours(30 * 24)), None] {
        let id = start(&store).await;
        let (mut unaware, mut session) = (open(&store, &id).await, open(&store, &id).await);
        session.set_idle_timeout(timeout).unwrap();
        assert_eq!(session.commit().await.unwrap(), Outcome::Updated);
        set(&mut unaware, "a", 1).await;
        sessions.push((id, timeout));
    }
    sleep(PAST_THE_TIMEOUT).await;
    for (id, timeout) in sessions {
        assert_eq!(open(&store, &id).await.creation().idle_timeout(), timeout);
    }
}

pub(super) async fn an_own_timeout_can_be_shorter(store: Store) {
    let store = store.with_config(Config::new().with_idle_timeout(None));
    let (endless, id) = (start(&store).await, start(&store).await);
    let mut session = open(&store, &id).await;
    session.set_idle_timeout(Some(TIMEOUT)).unwrap();
    session.commit().await.unwrap();
    sleep(PAST_THE_TIMEOUT).await;
    assert!(!is_live(&store, &id).await);
    assert!(store.delete(&endless).await.unwrap());
}

pub(super) async fn the_lifetime_ends_a_busy_session(store: Store) {
    let store =
        store.with_config(short_lived(&store).config().clone().with_lifetime(Some(TIMEOUT)));
    let id = start(&store).await;
    sleep(TIMEOUT / 3).await;
    let mut session = open(&store, &id).await;
    session.set_expires_at(Some(SystemTime::now() + 100 * TIMEOUT)).unwrap();
    session.rotate().unwrap();
    assert_eq!(session.commit().await.unwrap(), Outcome::Rotated);
    sleep(PAST_THE_TIMEOUT - TIMEOUT / 3).await;
    assert_eq!(set(&mut session, "a", 1).await, Outcome::Gone);
    assert!(!is_live(&store, session.id().unwrap()).await);
}

pub(super) async fn a_past_date_ends_a_session(store: Store) {
    let id = start(&store).await;
    let mut session = open(&store, &id).await;
    session.set_expires_at(Some(SystemTime::UNIX_EPOCH)).unwrap();
    assert_eq!(session.commit().await.unwrap(), Outcome::Gone);
    assert!(!is_live(&store, &id).await);
}
