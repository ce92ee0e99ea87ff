//! What a record can hold, and what must be left alone.

use sesspack::{Category, Codec, Limits, Trainer};

use super::{category, number, open, patient, set, start};
use crate::Store;

/// Text that no encoder shrinks much.
pub(super) fn noise(seed: u64, characters: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..characters).map(|_| random.char('!'..='~')).collect()
}

fn with_codec(store: &Store, codec: Codec) -> Store {
    store.with_config(patient().with_codec(codec))
}

fn limited(store: &Store, encoded_bytes: usize) -> Store {
    with_codec(store, Codec::new().with_limits(Limits { encoded_bytes, ..Limits::default() }))
}

pub(super) async fn any_name_is_kept(store: Store) {
    let id = start(&store).await;
    let long = "é".repeat(200);
    let names = ["", "%", "%2E", "%25", ".", "a", "a.b", "$set", "\0", "\r\n", "0", "_id", &long];
    for (value, name) in (0..).zip(names) {
        set(&mut open(&store, &id).await, name, value).await;
    }
    let mut session = open(&store, &id).await;
    session.rotate().unwrap();
    session.commit().await.unwrap();
    for (value, name) in (0..).zip(names) {
        assert_eq!(number(&store, session.id().unwrap(), name).await, Some(value), "{name:?}");
    }
}

pub(super) async fn a_large_session_is_kept(store: Store) {
    let (id, text) = (start(&store).await, noise(0, 200_000));
    let mut session = open(&store, &id).await;
    session.insert("text", &text).unwrap();
    (0..300).for_each(|number| session.insert(&format!("n{number}"), &number).unwrap());
    session.commit().await.unwrap();

    let mut session = open(&store, &id).await;
    set(&mut session, "n299", 5).await;
    session.rotate().unwrap();
    session.commit().await.unwrap();
    assert!(open(&store, session.id().unwrap()).await.attributes() == session.attributes());
}

pub(super) async fn a_merge_past_the_limit_is_refused(store: Store) {
    let store = limited(&store, 1000);
    let id = start(&store).await;
    let (mut first, mut second) = (open(&store, &id).await, open(&store, &id).await);
    first.insert("a", &noise(1, 700)).unwrap();
    second.insert("b", &noise(2, 700)).unwrap();
    first.commit().await.unwrap();
    assert_eq!(category(second.commit().await), Category::Limit);
    assert_eq!(open(&store, &id).await.attributes(), first.attributes());
}

pub(super) async fn a_record_past_the_limit_is_left_alone(store: Store) {
    for characters in [2_000, 100_000] {
        let id = start(&store).await;
        let mut session = open(&store, &id).await;
        session.insert("text", &noise(3, characters)).unwrap();
        session.commit().await.unwrap();
        assert_eq!(category(limited(&store, 1000).load(&id).await), Category::Limit);
        assert_eq!(open(&store, &id).await.attributes(), session.attributes());
    }
}

pub(super) async fn an_unknown_dictionary_is_left_alone(store: Store) {
    let mut trainer = Trainer::new();
    for number in 0..50 {
        let mut sample = store.new_session().unwrap();
        sample.insert("warehouse_preference", "the northern warehouse").unwrap();
        sample.insert("user", &number).unwrap();
        trainer.add(sample.attributes()).unwrap();
    }
    let dictionary = trainer.finish(|_, _| {}).unwrap().dictionary;
    let trained = with_codec(&store, Codec::new().with_dictionary(dictionary));

    let (id, older) = (start(&trained).await, start(&store).await);
    assert_eq!(category(store.load(&id).await), Category::Unsupported);
    for id in [&id, &older] {
        set(&mut open(&trained, id).await, "warehouse_preference", 1).await;
        assert_eq!(number(&trained, id, "warehouse_preference").await, Some(1));
    }
    assert_eq!(number(&store, &older, "user").await, Some(7), "a session keeps its dictionary");

    let mut session = open(&trained, &older).await;
    *session.attributes_mut() = session.attributes().recode().unwrap();
    assert_eq!(category(session.commit().await), Category::Unsupported);
    assert_eq!(number(&store, &older, "warehouse_preference").await, Some(1));
}
