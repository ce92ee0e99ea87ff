//! The trait's own methods.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use bytes::Bytes;
use futures_util::future::join_all;
use sesspack::SessionId;

use super::steps::{noise, start};
use crate::backend::{Expiry, Found, Stored, Swapped, Version, Write};
use crate::record::Handle;
use crate::store::Store;

const HOUR: Duration = Duration::from_hours(1);

/// One key of the back end.
struct Place(Store, Handle);

fn new_write(record: &Bytes, version: u64, expiry: Expiry) -> Write<'_> {
    Write { record, version: Version(version), expiry, depends_on: None }
}

fn in_hours(hours: u32) -> SystemTime {
    SystemTime::now() + HOUR * hours
}

impl Place {
    fn new(store: &Store) -> Self {
        Self(store.clone(), Handle::of(&SessionId::generate().unwrap()))
    }

    async fn read(&self) -> Option<Stored> {
        match self.0.backend().read(&self.1, 1 << 20, self.0.call()).await.unwrap() {
            Found::Record(stored) => Some(stored),
            Found::Nothing => None,
            Found::TooLarge { .. } => panic!("the record is not that large"),
        }
    }

    async fn insert(&self, record: &str, version: u64, expiry: Expiry) -> bool {
        let record = Bytes::from(record.to_owned());
        let new = new_write(&record, version, expiry);
        self.0.backend().insert(&self.1, new, self.0.call()).await.unwrap().is_some()
    }

    /// Answers the record as a store would hold it afterwards.
    async fn swap(
        &self,
        old: &Stored,
        record: &[u8],
        version: u64,
        expiry: Expiry,
    ) -> Option<Stored> {
        let record = Bytes::copy_from_slice(record);
        let new = new_write(&record, version, expiry);
        match self.0.backend().swap(&self.1, old, new, self.0.call()).await.unwrap() {
            Swapped::Done(lease) => {
                Some(Stored { record, version: Version(version), lease, ..old.clone() })
            }
            Swapped::Changed(_) => None,
        }
    }

    async fn extend(&self, version: u64, hours: u32) -> bool {
        self.0
            .backend()
            .extend(&self.1, Version(version), in_hours(hours), self.0.call())
            .await
            .unwrap()
    }

    async fn delete(&self, version: Option<u64>) -> bool {
        self.0
            .backend()
            .delete(&self.1, version.map(Version), self.0.call())
            .await
            .unwrap()
            .was_deleted
    }

    /// To the nearest hour.
    async fn hours_left(&self) -> Option<u64> {
        let left =
            self.read().await.unwrap().expires_at?.duration_since(SystemTime::now()).unwrap();
        Some((left + HOUR / 2).as_secs() / HOUR.as_secs())
    }
}

pub(super) async fn versions_guard_every_write(store: Store) {
    let place = Place::new(&store);
    assert!(place.insert("one", u64::MAX, Expiry::At(in_hours(1))).await);
    assert!(!place.insert("two", 2, Expiry::Never).await);
    let first = place.read().await.unwrap();
    assert_eq!((&first.record[..], first.version), (&b"one"[..], Version(u64::MAX)));

    let second = place.swap(&first, b"two", 2, Expiry::Unchanged).await.unwrap();
    assert!(place.swap(&first, b"stale", 3, Expiry::Never).await.is_none());
    assert!(!place.extend(1, 9).await && !place.delete(Some(1)).await);
    assert_eq!(place.hours_left().await, Some(1));
    assert!(place.extend(2, 3).await && place.extend(2, 2).await);
    assert_eq!(place.hours_left().await, Some(3), "an extension never shortens");

    let third = place.swap(&second, b"three", 3, Expiry::Never).await.unwrap();
    assert!(place.extend(3, 1).await);
    assert_eq!(place.hours_left().await, None);
    place.swap(&third, b"tombstone", Version::TOMBSTONE.0, Expiry::At(in_hours(1))).await.unwrap();
    assert!(!place.delete(None).await);
    assert_eq!(place.hours_left().await, Some(1));
    assert!(place.delete(Some(Version::TOMBSTONE.0)).await);

    assert!(place.swap(&third, b"late", 4, Expiry::Never).await.is_none());
    assert!(!place.extend(3, 1).await && !place.delete(None).await && place.read().await.is_none());
}

pub(super) async fn overlapping_inserts_each_get_their_own_answer(store: Store) {
    let places = [(); 30].map(|()| Place::new(&store));
    let is_free = |index: usize| !index.is_multiple_of(3);
    for place in places.iter().step_by(3) {
        assert!(place.insert("old", 1, Expiry::At(in_hours(1))).await);
    }
    let inserts = places.iter().map(|place| place.insert("new", 2, Expiry::At(in_hours(1))));
    assert_eq!(join_all(inserts).await, Vec::from_iter((0..30).map(is_free)));
    for (index, stored) in join_all(places.iter().map(Place::read)).await.into_iter().enumerate() {
        assert_eq!(stored.unwrap().record, if is_free(index) { "new" } else { "old" });
    }
    assert_eq!(join_all(places.iter().map(|place| place.delete(None))).await, [true; 30]);
}

pub(super) async fn an_expired_record_is_absent(store: Store) {
    let place = Place::new(&store);
    assert!(place.insert("one", 1, Expiry::Never).await);
    let past = Expiry::At(SystemTime::now() - HOUR);
    let expired = place.swap(&place.read().await.unwrap(), b"two", 2, past).await.unwrap();
    // A server's own clock cannot be moved, and its shortest time to live is a millisecond.
    tokio::time::sleep(Duration::from_millis(5)).await;
    assert!(place.read().await.is_none() && !place.extend(2, 1).await);
    assert!(place.swap(&expired, b"three", 3, Expiry::Never).await.is_none());
    assert!(!place.delete(None).await);
    assert!(place.insert("four", 4, Expiry::Never).await && place.delete(None).await);
}

pub(super) async fn reads_are_bounded(store: Store) {
    let [short, long, missing] = [(); 3].map(|()| Place::new(&store));
    assert!(
        short.insert("123", 1, Expiry::Never).await
            && long.insert("1234", 1, Expiry::At(in_hours(1))).await
    );
    let keys = [long.1, missing.1, short.1];
    let mut found = store.backend().read_many(&keys, 4, store.call()).await.unwrap();
    for key in &keys {
        found.push(store.backend().read(key, 4, store.call()).await.unwrap());
    }
    assert_eq!(found.len(), 6);
    for three in found.chunks(3) {
        let is_right = matches!(three, [Found::TooLarge { expires_at: Some(_) }, Found::Nothing, Found::Record(it)] if it.record == "123");
        assert!(is_right, "{three:?}");
    }
    assert!(short.delete(None).await && long.delete(None).await);
}

pub(super) async fn a_large_record_takes_any_edit(store: Store) {
    let (place, mut random) = (Place::new(&store), fastrand::Rng::with_seed(0));
    assert!(place.insert(&noise(0, 9000), 1, Expiry::At(in_hours(1))).await);
    let mut old = place.read().await.unwrap();
    for version in 2..80 {
        let mut record = old.record.to_vec();
        for _ in 0..random.u8(..4) {
            let at = [0, random.usize(..record.len()), record.len()][random.usize(..3)];
            let [removed, added] = [(); 2].map(|()| random.choice([0, 1, 1, 40, 300]).unwrap());
            record.splice(at..record.len().min(at + removed), noise(version, added).bytes());
        }
        let written = place.swap(&old, &record, version, Expiry::Unchanged).await.unwrap();
        let read = place.read().await.unwrap();
        assert!(read.record == record && read.version == Version(version), "edit {version}");
        old = if random.bool() { written } else { read };
    }
    assert_eq!(place.hours_left().await, Some(1));
    for (version, expiry, hours) in [
        (80, Expiry::Never, None),
        (81, Expiry::Unchanged, None),
        (82, Expiry::At(in_hours(2)), Some(2)),
    ] {
        old =
            place.swap(&old, &[&old.record[..], b"more"].concat(), version, expiry).await.unwrap();
        assert_eq!(place.hours_left().await, hours);
    }
    assert!(place.delete(None).await);
}

pub(super) async fn a_scan_finds_every_session(store: Store) {
    let mut missing = HashSet::new();
    for _ in 0..30 {
        missing.insert(Handle::of(&start(&store).await));
    }
    let mut scan = store.scan();
    while let Some(found) = scan.next().await.unwrap() {
        if missing.remove(&found.handle) {
            assert_eq!(found.session.unwrap().attributes().get("user").unwrap(), Some(7));
        }
    }
    assert_eq!(missing.len(), 0);
    store.check_health().await.unwrap();
}
