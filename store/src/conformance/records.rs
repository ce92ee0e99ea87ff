//! What a record can hold, and what must be left alone.

use sesspack::{Category, Codec, Limits, Trainer};

use super::steps::{
    category, is_live, node, noise, number, open, rotated, start, wait_minutes, write,
};
use crate::backend::{Expiry, Found, Write};
use crate::error::Error;
use crate::record::{Handle, KeyRing};
use crate::store::{Outcome, Store};

fn limited(store: &Store, encoded_bytes: usize) -> Store {
    let codec = Codec::new().with_limits(Limits { encoded_bytes, ..Limits::default() });
    node(store, |config| config.with_codec(codec))
}

pub(super) async fn any_name_is_kept(store: Store) {
    let id = start(&store).await;
    let long = "é".repeat(200);
    let names = ["", "%", "%2E", "%25", ".", "a", "a.b", "$set", "\0", "\r\n", "0", "_id", &long];
    for (value, name) in (0..).zip(names) {
        write(&mut open(&store, &id).await, name, value).await;
    }
    let id = rotated(&mut open(&store, &id).await).await;
    for (value, name) in (0..).zip(names) {
        assert_eq!(number(&store, &id, name).await, Some(value), "{name:?}");
    }
}

pub(super) async fn a_large_session_is_kept(store: Store) {
    let (id, text) = (start(&store).await, noise(0, 200_000));
    let mut session = open(&store, &id).await;
    session.insert("text", &text).unwrap();
    (0..300).for_each(|number| session.insert(&format!("n{number}"), &number).unwrap());
    assert_eq!(session.commit().await.unwrap(), Outcome::Updated);

    let (mut session, mut other) = (open(&store, &id).await, open(&store, &id).await);
    write(&mut other, "n299", 5).await;
    write(&mut session, "n299", 5).await;
    let id = rotated(&mut session).await;
    assert!(open(&store, &id).await.attributes() == session.attributes());
}

pub(super) async fn a_merge_past_the_limit_is_refused(store: Store) {
    let store = limited(&store, 1000);
    let id = start(&store).await;
    let (mut first, mut second) = (open(&store, &id).await, open(&store, &id).await);
    first.insert("a", &noise(1, 700)).unwrap();
    second.insert("b", &noise(2, 700)).unwrap();
    assert_eq!(first.commit().await.unwrap(), Outcome::Updated);
    assert_eq!(category(second.commit().await), Category::Limit);
    assert_eq!(open(&store, &id).await.attributes(), first.attributes());
}

pub(super) async fn a_record_past_the_limit_is_left_alone(store: Store) {
    for characters in [2_000, 100_000] {
        let id = start(&store).await;
        let mut session = open(&store, &id).await;
        session.insert("text", &noise(3, characters)).unwrap();
        assert_eq!(session.commit().await.unwrap(), Outcome::Updated);
        assert_eq!(category(limited(&store, 1000).load(&id).await), Category::Limit);
        assert_eq!(open(&store, &id).await.attributes(), session.attributes());
    }
}

pub(super) async fn a_write_moves_a_session_to_the_current_dictionary(store: Store) {
    let mut trainer = Trainer::new();
    for number in 0..50 {
        let mut sample = store.new_session().unwrap();
        sample.insert("warehouse_preference", "the northern warehouse").unwrap();
        sample.insert("user", &number).unwrap();
        trainer.add(sample.attributes()).unwrap();
    }
    let codec = Codec::new().with_dictionary(trainer.finish(|_, _| {}).unwrap().dictionary);
    let trained = node(&store, |config| config.with_codec(codec));

    let id = start(&store).await;
    let [mut first, mut second, mut stale] =
        [open(&trained, &id).await, open(&trained, &id).await, open(&trained, &id).await];
    assert_eq!(number(&store, &id, "user").await, Some(7), "a read moves nothing");
    write(&mut first, "warehouse_preference", 1).await;
    assert_eq!(category(store.load(&id).await), Category::Unsupported);

    // These two loaded it under the old dictionary.
    assert_eq!((second.take("user").unwrap(), stale.take("user").unwrap()), (Some(7), Some(7)));
    write(&mut second, "a", 2).await;
    assert!(matches!(stale.commit().await, Err(Error::Conflict)));
    for (name, value) in [("warehouse_preference", Some(1)), ("a", Some(2)), ("user", None)] {
        assert_eq!(number(&trained, &id, name).await, value);
    }
    assert!(store.delete(&id).await.unwrap(), "a logout needs no dictionary");
}

pub(super) async fn keys_change_and_log_nobody_out(store: Store) {
    let with_keys = |keys: &[u8]| {
        let ring = KeyRing::new(keys.iter().map(|&byte| [byte; 32])).unwrap();
        node(&store, |config| config.with_keys(ring))
    };
    let (old, both, new) = (with_keys(&[1]), with_keys(&[2, 1]), with_keys(&[2]));
    let id = start(&store).await;
    write(&mut open(&old, &id).await, "a", 1).await;
    for keyless in [&store, &new] {
        assert!(matches!(keyless.load(&id).await, Err(Error::MissingKey(_))));
    }
    // A touch is enough to seal it again.
    wait_minutes(&both, 2);
    assert_eq!(number(&both, &id, "a").await, Some(1));
    assert_eq!(number(&new, &id, "user").await, Some(7));

    let (backend, call, other) = (store.backend(), store.call(), start(&new).await);
    let read = async |id| match backend.read(&Handle::of(id), 1000, call).await.unwrap() {
        Found::Record(stored) => stored,
        other => panic!("{other:?}"),
    };
    let (moved, victim) = (read(&id).await, read(&other).await);
    let write = Write {
        record: &moved.record,
        version: moved.version,
        expiry: Expiry::Unchanged,
        depends_on: None,
    };
    backend.swap(&Handle::of(&other), &victim, write, call).await.unwrap();
    assert!(!is_live(&new, &other).await, "a record under another key is refused");

    let strict = store.with_config(new.config().clone().with_sealed_only(true)).unwrap();
    assert!(is_live(&strict, &id).await && !is_live(&strict, &start(&store).await).await);
}
