//! `copy` and `upgrade`.

use std::time::{Duration, SystemTime};

use sesspack::{Codec, Dictionary, SessionId};
use sesspack_store::{Config, KeyRing, Store};

use crate::place::{NEW_KEY, OLD_KEY, Place, TIME_LEFT, add, is_live, on_each_server};
use crate::run::{figure, file, path, sesspack};

on_each_server!(
    upgrade_moves_the_layout_the_key_and_the_dictionary,
    upgrade_leaves_what_it_cannot_read,
    copy_keeps_cookies_expiries_and_owners_and_can_run_again,
);

async fn expiry(store: &Store, id: &SessionId) -> SystemTime {
    store.inspect_id(id).await.unwrap().unwrap().info().expires_at.unwrap()
}

#[track_caller]
fn assert_close(one: SystemTime, other: SystemTime) {
    let gap = one.max(other).duration_since(one.min(other)).unwrap();
    assert!(gap < Duration::from_secs(5), "{gap:?}");
}

async fn upgrade_moves_the_layout_the_key_and_the_dictionary(place: Place) {
    let (old, end) = (SessionId::generate().unwrap(), SystemTime::now() + TIME_LEFT);
    place.add_in_first_layout(&old).await;
    let plain = add(&place.store(&[]).await, None).await;
    let sealed = add(&place.store(&[OLD_KEY]).await, Some("ada")).await;
    let (trained, keys) = (file(""), file(format!("{NEW_KEY}\n{OLD_KEY}\n")));
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/../corpus/django.jsonl");
    sesspack(&["train", samples, "--output", path(&trained)]).succeeds();

    let run = |name| place.sesspack(&[name, "--key-file", path(&keys), "-d", path(&trained)]);
    assert_eq!(figure(&run("stats").succeeds(), "to upgrade"), 3);
    assert_eq!(run("upgrade").succeeds(), "Upgraded 3 sessions.\n");
    assert_eq!(run("upgrade").succeeds(), "Upgraded 0 sessions.\n");
    assert_eq!(figure(&run("stats").succeeds(), "sessions"), 3);

    let dictionary = Dictionary::from_bytes(&std::fs::read(path(&trained)).unwrap()).unwrap();
    let config = Config::new().with_codec(Codec::new().with_dictionary(dictionary.clone()));
    let config = config.with_keys(KeyRing::from_hex([NEW_KEY]).unwrap()).with_sealed_only(true);
    let store = Store::connect(&place.url, config).await.unwrap();
    for id in [&old, &plain, &sealed] {
        let session = store.peek(id).await.unwrap().unwrap();
        assert_eq!(session.get("theme").unwrap(), Some("dark".to_owned()));
        assert_eq!(session.attributes().dictionary_id(), dictionary.id());
    }
    assert_close(expiry(&store, &old).await, end);
    assert_eq!(store.sessions_of("ada").await.unwrap().len(), 1);
}

async fn upgrade_leaves_what_it_cannot_read(place: Place) {
    let store = place.store(&[OLD_KEY]).await;
    let sealed = add(&store, None).await;
    add(&place.store(&[]).await, None).await;
    let finished = place.sesspack(&["upgrade", "--key", NEW_KEY]).fails();
    assert_eq!(finished.out, "Upgraded 1 session.\n");
    assert!(finished.err.contains("not in the key ring"), "{}", finished.err);
    assert!(is_live(&store, &sealed).await);
}

async fn copy_keeps_cookies_expiries_and_owners_and_can_run_again(destination: Place) {
    let source = Place::redis();
    let (from, to) = (source.store(&[OLD_KEY]).await, destination.store(&[NEW_KEY]).await);
    let mut ids = vec![SessionId::generate().unwrap()];
    source.add_in_first_layout(&ids[0]).await;
    for number in 0..300 {
        ids.push(add(&from, (number < 3).then_some("ada")).await);
    }
    let copy = || {
        let run = source.sesspack(&["copy", "--to", &destination.url, "--key", OLD_KEY]);
        run.env("SESSPACK_TO_KEYS", NEW_KEY).succeeds()
    };
    assert_eq!(copy(), "Copied 301 sessions.\n");
    assert_eq!((from.count().await.unwrap(), to.count().await.unwrap()), (301, 301));
    assert_close(expiry(&from, &ids[0]).await, expiry(&to, &ids[0]).await);
    assert_eq!(to.sessions_of("ada").await.unwrap().len(), 3);

    for (store, id, theme) in [(&from, &ids[1], "red"), (&to, &ids[2], "blue")] {
        let mut session = store.load(id).await.unwrap().unwrap();
        session.insert("theme", theme).unwrap();
        let _saved = session.commit().await.unwrap();
    }
    assert!(to.delete(&ids[3]).await.unwrap());
    assert!(copy().starts_with("Copied 299 sessions.\nLeft 2 "));
    for (id, theme) in [(&ids[1], "red"), (&ids[2], "blue")] {
        let session = to.load(id).await.unwrap().unwrap();
        assert_eq!(session.get("theme").unwrap(), Some(theme.to_owned()));
    }
    assert!(!is_live(&to, &ids[3]).await);
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_copy_stays_sealed_unless_told_of_other_keys() {
    let (source, destination) = (Place::redis(), Place::redis());
    let id = add(&source.store(&[OLD_KEY]).await, None).await;
    source.sesspack(&["copy", "--to", &destination.url, "--key", OLD_KEY]).succeeds();
    assert!(destination.store(&[]).await.inspect_id(&id).await.is_err());
    assert!(is_live(&destination.store(&[OLD_KEY]).await, &id).await);
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn upgrade_loses_no_write_of_live_traffic() {
    let place = Place::redis();
    let store = place.store(&[OLD_KEY, NEW_KEY]).await;
    let id = add(&store, None).await;
    let upgrade = |place: Place| {
        let run = || place.sesspack(&["upgrade", "--key", NEW_KEY, "--key", OLD_KEY]).succeeds();
        (0..5).filter(|_| run() == "Upgraded 1 session.\n").count()
    };
    let (upgrades, mut writes) = (std::thread::spawn(move || upgrade(place)), 0_u32);
    while !upgrades.is_finished() {
        let mut session = store.load(&id).await.unwrap().unwrap();
        assert_eq!(session.get("count").unwrap().unwrap_or(0_u32), writes);
        writes += 1;
        session.insert("count", &writes).unwrap();
        let _saved = session.commit().await.unwrap();
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
    assert!(upgrades.join().unwrap() > 0 && writes > 0);
}
