//! Time, on a clock that the cases move. The idle timeout is 30 minutes, and the touch interval one.

use std::time::{Duration, SystemTime};

use super::steps::{is_live, node, open, rotated, set, start, wait_minutes, write};
use crate::store::{Outcome, Store};

pub(super) async fn reads_keep_a_session_alive(store: Store) {
    let store = node(&store, |config| config.with_touch_interval(Duration::from_mins(3)));
    let id = start(&store).await;
    for _ in 0..4 {
        assert!(!open(&store, &id).await.was_touched(), "a touch is skipped within the interval");
        wait_minutes(&store, 29);
        assert!(open(&store, &id).await.was_touched());
    }
}

pub(super) async fn a_peek_does_not(store: Store) {
    let id = start(&store).await;
    wait_minutes(&store, 20);
    assert!(is_live(&store, &id).await);
    wait_minutes(&store, 12);
    assert!(!is_live(&store, &id).await);
}

pub(super) async fn idle_sessions_end_together_and_stay_dead(store: Store) {
    let ids = [start(&store).await, start(&store).await];
    // A write that changes the record's size must not lose its expiry.
    write(&mut open(&store, &ids[1]).await, "a", 1).await;
    wait_minutes(&store, 28);
    let mut slow = store.peek(&ids[0]).await.unwrap().unwrap();
    wait_minutes(&store, 4);
    assert_eq!(set(&mut slow, "a", 1).await, Outcome::Gone);
    for id in &ids {
        assert!(store.load(id).await.unwrap().is_none());
    }
}

pub(super) async fn an_own_timeout_outlasts_saves(store: Store) {
    for own in [Some(Duration::from_hours(30 * 24)), None] {
        let id = start(&store).await;
        let (mut unaware, mut session) = (open(&store, &id).await, open(&store, &id).await);
        session.set_idle_timeout(own).unwrap();
        assert_eq!(session.commit().await.unwrap(), Outcome::Updated);
        write(&mut unaware, "a", 1).await;
        wait_minutes(&store, 600);
        assert_eq!(open(&store, &id).await.creation().idle_timeout(), own);
        assert!(store.delete(&id).await.unwrap());
    }
}

pub(super) async fn an_own_timeout_can_be_shorter(store: Store) {
    let store = node(&store, |config| config.with_idle_timeout(None));
    let (endless, id) = (start(&store).await, start(&store).await);
    let mut session = open(&store, &id).await;
    session.set_idle_timeout(Some(Duration::from_mins(5))).unwrap();
    assert_eq!(session.commit().await.unwrap(), Outcome::Updated);
    wait_minutes(&store, 6);
    assert!(!is_live(&store, &id).await);
    assert!(store.delete(&endless).await.unwrap());
}

pub(super) async fn the_lifetime_ends_a_busy_session(store: Store) {
    let store = node(&store, |config| config.with_lifetime(Some(Duration::from_mins(12))));
    let id = start(&store).await;
    wait_minutes(&store, 9);
    let mut session = open(&store, &id).await;
    session.set_expires_at(Some(SystemTime::now() + Duration::from_hours(9))).unwrap();
    let id = rotated(&mut session).await;
    wait_minutes(&store, 3);
    store.config().clock.advance(Duration::from_secs(1));
    assert_eq!(set(&mut session, "a", 1).await, Outcome::Gone);
    assert!(!is_live(&store, &id).await);
}

pub(super) async fn a_past_date_ends_a_session(store: Store) {
    let id = start(&store).await;
    let mut session = open(&store, &id).await;
    session.set_expires_at(Some(SystemTime::UNIX_EPOCH)).unwrap();
    assert_eq!(session.commit().await.unwrap(), Outcome::Gone);
    assert!(!is_live(&store, &id).await);
}
