//! Requests that overlap.

use sesspack::SessionId;
use tokio::task::JoinSet;

use super::steps::{has_record, is_live, number, open, rotate, rotated, set, start, twin, write};
use crate::error::Error;
use crate::record::Handle;
use crate::store::{Outcome, Session, Store};

async fn two_requests(store: &Store) -> (SessionId, Session, Session) {
    let id = start(store).await;
    // On two nodes, so that they do not take turns.
    let (first, second) = (open(store, &id).await, open(&twin(store), &id).await);
    (id, first, second)
}

pub(super) async fn writes_to_different_attributes_merge(store: Store) {
    let (id, mut first, mut second) = two_requests(&store).await;
    write(&mut first, "a", 1).await;
    write(&mut second, "b", 2).await;
    write(&mut first, "c", 3).await;
    for (name, value) in [("a", 1), ("b", 2), ("c", 3), ("user", 7)] {
        assert_eq!(number(&store, &id, name).await, Some(value));
    }
}

pub(super) async fn many_nodes_write_one_session(store: Store) {
    let (id, nodes) = (start(&store).await, [(); 5].map(|()| twin(&store)));
    let writer = async |store: Store, id: SessionId, name: String| {
        for value in 0..3 {
            write(&mut open(&store, &id).await, &name, value).await;
        }
    };
    let writers = (0..50).map(|it| writer(nodes[it % 5].clone(), id.clone(), it.to_string()));
    writers.collect::<JoinSet<()>>().join_all().await;
    let session = open(&store, &id).await;
    assert!((0..50).all(|name| session.get(&name.to_string()).unwrap() == Some(2)));
}

pub(super) async fn a_read_does_not_overwrite(store: Store) {
    let (id, mut reader, mut writer) = two_requests(&store).await;
    write(&mut writer, "user", 8).await;
    assert_eq!(set(&mut reader, "user", 7).await, Outcome::Unchanged);
    assert_eq!(number(&store, &id, "user").await, Some(8));
}

pub(super) async fn nothing_undoes_a_logout(store: Store) {
    let (id, mut writer, mut rotator) = two_requests(&store).await;
    let mut extender = open(&store, &id).await;
    assert!(store.delete(&id).await.unwrap());

    assert_eq!(set(&mut writer, "a", 1).await, Outcome::Gone);
    assert!(matches!(writer.update("n", |n: &mut u8| *n += 1).await, Err(Error::Ended)));
    extender.set_idle_timeout(None).unwrap();
    assert_eq!(extender.commit().await.unwrap(), Outcome::Gone);
    let (outcome, new) = rotate(&mut rotator).await;
    assert_eq!(outcome.unwrap(), Outcome::Gone);
    assert!(!is_live(&store, &id).await && !store.delete(&id).await.unwrap());
    assert!(
        !has_record(&store, Handle::of(&id)).await && !has_record(&store, Handle::of(&new)).await
    );
}

pub(super) async fn a_rotated_id_stays_dead(store: Store) {
    let (old, mut slow, mut login) = two_requests(&store).await;
    let new = rotated(&mut login).await;
    assert_eq!(slow.commit().await.unwrap(), Outcome::Unchanged);
    slow.insert("a", &1).unwrap();
    assert!(matches!(slow.commit().await, Err(Error::Superseded)));
    assert!(!is_live(&store, &old).await && !store.delete(&old).await.unwrap());
    let rotated = open(&store, &new).await;
    assert_eq!((rotated.creation(), rotated.attributes()), (slow.creation(), login.attributes()));
}

pub(super) async fn a_logout_ends_the_ids_that_overtook_it(store: Store) {
    let (old, mut logout, mut login) = two_requests(&store).await;
    let mut second_logout = logout.clone();
    rotated(&mut login).await;
    let newest = rotated(&mut login).await;
    // Whoever has only the old id cannot cut the trail.
    assert!(!store.delete(&old).await.unwrap());
    assert!(logout.delete().await.unwrap());
    assert!(!is_live(&store, &newest).await && !second_logout.delete().await.unwrap());
}

pub(super) async fn a_logout_and_a_rotation_leave_nothing_in_either_order(store: Store) {
    for _ in 0..20 {
        let (_, mut logout, mut login) = two_requests(&store).await;
        let rotation = tokio::spawn(async move { rotate(&mut login).await });
        tokio::task::yield_now().await;
        assert!(logout.delete().await.unwrap());
        let (outcome, new) = rotation.await.unwrap();
        assert!(matches!(outcome, Ok(Outcome::Rotated | Outcome::Gone)), "{outcome:?}");
        assert!(!is_live(&store, &new).await);
    }
}

pub(super) async fn a_rotation_keeps_other_writes(store: Store) {
    let (_, mut shopper, mut login) = two_requests(&store).await;
    write(&mut shopper, "cart", 3).await;
    login.insert("user", &8).unwrap();
    let new = rotated(&mut login).await;
    write(&mut login, "later", 1).await;
    for (name, value) in [("cart", 3), ("user", 8), ("later", 1)] {
        assert_eq!(number(&store, &new, name).await, Some(value));
    }

    let taken = start(&store).await;
    login.rotation_mut().unwrap().id = taken.clone();
    assert!(matches!(login.commit().await, Err(Error::IdTaken)));
    assert_eq!(number(&store, &taken, "user").await, Some(7));
    assert!(is_live(&store, &new).await);
}

pub(super) async fn one_of_two_rotations_wins(store: Store) {
    let (_, first, second) = two_requests(&store).await;
    let race = async |mut session: Session| rotate(&mut session).await;
    let mut winners = 0;
    for (outcome, id) in JoinSet::from_iter([first, second].map(race)).join_all().await {
        assert!(matches!(outcome, Ok(Outcome::Rotated) | Err(Error::Superseded)), "{outcome:?}");
        winners += usize::from(outcome.is_ok());
        assert_eq!(is_live(&store, &id).await, outcome.is_ok());
    }
    assert_eq!(winners, 1);
}

pub(super) async fn a_token_is_taken_once(store: Store) {
    let (id, mut first, mut second) = two_requests(&store).await;
    assert_eq!((first.take("user").unwrap(), second.take("user").unwrap()), (Some(7), Some(7)));
    second.insert("paid", &1).unwrap();
    assert_eq!(first.commit().await.unwrap(), Outcome::Updated);
    for _ in 0..2 {
        assert!(matches!(second.commit().await, Err(Error::Conflict)));
    }
    assert!(open(&store, &id).await.attributes().is_empty(), "a refused commit writes nothing");
}

pub(super) async fn a_requirement_guards_any_write(store: Store) {
    let changes: [fn(&mut Session) -> crate::error::Result<()>; 3] =
        [Session::rotate, |it| it.set_idle_timeout(None), |it| it.log_in("guarded")];
    for change in changes {
        let (id, mut guarded, mut other) = two_requests(&store).await;
        write(&mut other, "user", 8).await;
        guarded.require_unchanged("user");
        change(&mut guarded).unwrap();
        assert!(matches!(guarded.commit().await, Err(Error::Conflict)));
        assert_eq!(open(&store, &id).await.creation(), other.creation());
    }
}

pub(super) async fn updates_lose_nothing(store: Store) {
    let (id, nodes) = (start(&store).await, [twin(&store), twin(&store)]);
    let increment = async |store: Store, id: SessionId, name: String| {
        let mut session = open(&store, &id).await;
        session.insert(&name, &1).unwrap();
        session.update("count", |count: &mut usize| *count += 1).await.unwrap()
    };
    let racing = (0..20).map(|it| increment(nodes[it % 2].clone(), id.clone(), it.to_string()));
    let mut counts = racing.collect::<JoinSet<usize>>().join_all().await;
    counts.sort_unstable();
    assert_eq!(counts, Vec::from_iter(1..=20));
    assert_eq!(
        open(&store, &id).await.attributes().len(),
        22,
        "each one's other change went with it"
    );
}
