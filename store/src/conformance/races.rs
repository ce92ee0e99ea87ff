//! Requests that overlap.

use sesspack::SessionId;
use tokio::task::JoinSet;

use super::{is_free, is_live, number, open, set, start};
use crate::backend::Ending;
use crate::{Error, Outcome, Session, Store};

async fn two_requests(store: &Store) -> (SessionId, Session, Session) {
    let id = start(store).await;
    let (first, second) = (open(store, &id).await, open(store, &id).await);
    (id, first, second)
}

async fn rotate(session: &mut Session) -> (Outcome, SessionId) {
    let new = SessionId::generate().unwrap();
    session.rotate_to(new.clone());
    (session.commit().await.unwrap(), new)
}

pub(super) async fn writes_to_different_attributes_merge(store: Store) {
    let (id, mut first, mut second) = two_requests(&store).await;
    assert_eq!(set(&mut first, "a", 1).await, Outcome::Updated);
    assert_eq!(set(&mut second, "b", 2).await, Outcome::Updated);
    assert_eq!(set(&mut first, "c", 3).await, Outcome::Updated);
    for (name, value) in [("a", 1), ("b", 2), ("c", 3), ("user", 7)] {
        assert_eq!(number(&store, &id, name).await, Some(value));
    }
}

pub(super) async fn a_read_does_not_overwrite(store: Store) {
    let (id, mut reader, mut writer) = two_requests(&store).await;
    set(&mut writer, "user", 8).await;
    assert_eq!(set(&mut reader, "user", 7).await, Outcome::Unchanged);
    assert_eq!(number(&store, &id, "user").await, Some(8));
}

pub(super) async fn nothing_undoes_a_logout(store: Store) {
    let (id, mut writer, mut rotator) = two_requests(&store).await;
    let mut extender = open(&store, &id).await;
    assert!(store.delete(&id).await.unwrap());

    assert_eq!(set(&mut writer, "a", 1).await, Outcome::Gone);
    extender.set_idle_timeout(None).unwrap();
    assert_eq!(extender.commit().await.unwrap(), Outcome::Gone);
    let (outcome, new) = rotate(&mut rotator).await;
    assert_eq!(outcome, Outcome::Gone);
    assert!(!is_live(&store, &id).await && !store.delete(&id).await.unwrap());
    assert!(is_free(&store, &id).await && is_free(&store, &new).await);
}

pub(super) async fn a_rotated_id_stays_dead(store: Store) {
    let (old, mut slow, mut login) = two_requests(&store).await;
    let (outcome, new) = rotate(&mut login).await;
    assert_eq!((outcome, login.id()), (Outcome::Rotated, Some(&new)));
    assert_eq!(slow.commit().await.unwrap(), Outcome::Unchanged);
    slow.insert("a", &1).unwrap();
    assert!(matches!(slow.commit().await, Err(Error::Superseded)));
    assert!(!is_live(&store, &old).await && !store.delete(&old).await.unwrap());
    let rotated = open(&store, &new).await;
    assert_eq!((rotated.creation(), rotated.attributes()), (slow.creation(), login.attributes()));
}

pub(super) async fn a_logout_ends_the_ids_that_overtook_it(store: Store) {
    for ending in [Ending::Erase, Ending::Bar] {
        let (old, logout, mut login) = two_requests(&store).await;
        rotate(&mut login).await;
        let (_, newest) = rotate(&mut login).await;
        // Whoever has only the old id cannot cut the trail.
        assert!(!store.end(old, ending).await.unwrap());
        assert!(logout.log_out(ending).await.unwrap());
        assert!(!is_live(&store, &newest).await && !logout.log_out(ending).await.unwrap());
    }
}

pub(super) async fn a_logout_and_a_rotation_leave_nothing_in_either_order(store: Store) {
    for _ in 0..20 {
        let (old, mut logout, mut login) = two_requests(&store).await;
        // A store of its own, so that the two do not take turns.
        let mut elsewhere = open(&store.with_config(store.config().clone()), &old).await;
        let rotation = tokio::spawn(async move { rotate(&mut login).await });
        tokio::task::yield_now().await;
        assert!(elsewhere.delete().await.unwrap());
        let (_, new) = rotation.await.unwrap();
        assert!(!is_live(&store, &new).await && !logout.delete().await.unwrap());
    }
}

pub(super) async fn a_rotation_keeps_other_writes(store: Store) {
    let (_, mut shopper, mut login) = two_requests(&store).await;
    set(&mut shopper, "cart", 3).await;
    login.insert("user", &8).unwrap();
    let (_, new) = rotate(&mut login).await;
    set(&mut login, "later", 1).await;
    for (name, value) in [("cart", 3), ("user", 8), ("later", 1)] {
        assert_eq!(number(&store, &new, name).await, Some(value));
    }

    let taken = start(&store).await;
    login.rotate_to(taken.clone());
    assert!(matches!(login.commit().await, Err(Error::IdTaken)));
    assert_eq!(number(&store, &taken, "user").await, Some(7));
    assert!(is_live(&store, &new).await);
}

pub(super) async fn one_of_two_rotations_wins(store: Store) {
    let (_, first, second) = two_requests(&store).await;
    let race = async |mut session: Session| {
        let id = SessionId::generate().unwrap();
        session.rotate_to(id.clone());
        (session.commit().await, id)
    };
    let mut winners = 0;
    for (outcome, id) in JoinSet::from_iter([first, second].map(race)).join_all().await {
        assert!(matches!(outcome, Ok(Outcome::Rotated) | Err(Error::Superseded)), "{outcome:?}");
        assert_eq!(is_live(&store, &id).await, outcome.is_ok());
        winners += usize::from(outcome.is_ok());
    }
    assert_eq!(winners, 1);
}

pub(super) async fn a_token_is_taken_once(store: Store) {
    let (id, mut first, mut second) = two_requests(&store).await;
    assert_eq!((first.take("user").unwrap(), second.take("user").unwrap()), (Some(7), Some(7)));
    second.insert("paid", &1).unwrap();
    assert_eq!(first.commit().await.unwrap(), Outcome::Updated);
    assert!(matches!(second.commit().await, Err(Error::Conflict)));
    assert!(open(&store, &id).await.attributes().is_empty(), "a refused patch writes nothing");
}

pub(super) async fn a_guarded_counter_loses_nothing(store: Store) {
    let id = start(&store).await;
    let increment = async |store: Store, id: SessionId| loop {
        let mut session = open(&store, &id).await;
        let count: u64 = session.get("count").unwrap().unwrap_or(0);
        session.require_unchanged("count");
        session.insert("count", &(count + 1)).unwrap();
        match session.commit().await {
            Err(Error::Conflict) => {}
            other => return assert_eq!(other.unwrap(), Outcome::Updated),
        }
    };
    let racing: JoinSet<()> = (0..10).map(|_| increment(store.clone(), id.clone())).collect();
    racing.join_all().await;
    assert_eq!(number(&store, &id, "count").await, Some(10));
}

pub(super) async fn a_tombstone_blocks_an_import(store: Store) {
    let (logged_out, mut slow, _) = two_requests(&store).await;
    assert!(store.end(logged_out.clone(), Ending::Bar).await.unwrap());
    assert_eq!(set(&mut slow, "a", 1).await, Outcome::Gone);
    let (rotated, mut login, _) = two_requests(&store).await;
    rotate(&mut login).await;
    let never_stored = SessionId::generate().unwrap();

    for id in [logged_out, rotated, never_stored] {
        assert!(!store.end(id.clone(), Ending::Bar).await.unwrap());
        assert!(!store.delete(&id).await.unwrap());
        assert!(!is_live(&store, &id).await && !is_free(&store, &id).await);
    }
}
