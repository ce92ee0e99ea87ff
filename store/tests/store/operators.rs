//! Scans, copies, upgrades and metrics.

use std::collections::BTreeMap;
use std::sync::Mutex;

use metrics::{Counter, Gauge, Histogram, Key, KeyName, Metadata, Recorder, SharedString, Unit};
use sesspack_store::backend::Memory;
use sesspack_store::{Config, Error, KeyRing, Outcome, Store, StoredSession};

use crate::support::{connect, count, create, create_id, open, write_count};

async fn all(store: &Store) -> Vec<StoredSession> {
    let (mut scan, mut sessions) = (store.scan(), Vec::new());
    while let Some(found) = scan.next().await.unwrap() {
        sessions.push(found.session.unwrap());
    }
    sessions
}

async fn copy(from: &Store, to: &Store) -> usize {
    let mut copied = 0;
    for session in all(from).await {
        copied += usize::from(to.copy_in(&session).await.unwrap());
    }
    copied
}

#[tokio::test]
async fn a_scan_counts_sessions_alone_and_ends_them_all() {
    let store = connect("memory").await;
    for number in 0..2500 {
        let mut session = create(&store, if number == 0 { 100_000 } else { 10 }).await.unwrap();
        if number % 5 == 0 {
            session.log_in(&(number % 7).to_string()).unwrap();
            assert_eq!(session.commit().await.unwrap(), Outcome::Rotated);
        }
    }
    assert_eq!(store.count().await.unwrap(), 2500);
    assert_eq!(store.end_all_sessions(drop).await.unwrap(), 2500);
    assert_eq!((store.count().await.unwrap(), store.sessions_of("0").await.unwrap().len()), (0, 0));
}

#[tokio::test]
async fn a_second_copy_catches_up_and_undoes_nothing() {
    let (from, to) = (connect("memory").await, connect("memory").await);
    let [changed, written, ended] =
        [create_id(&from, 1).await, create_id(&from, 2).await, create_id(&from, 3).await];
    let mut owned = from.new_session().unwrap();
    owned.log_in("ada").unwrap();
    assert_eq!((owned.commit().await.unwrap(), copy(&from, &to).await), (Outcome::Created, 4));
    assert_eq!(to.sessions_of("ada").await.unwrap(), from.sessions_of("ada").await.unwrap());

    write_count(&mut open(&from, &changed).await, 1).await;
    write_count(&mut open(&to, &written).await, 2).await;
    assert!(to.delete(&ended).await.unwrap());
    assert_eq!(copy(&from, &to).await, 2);
    assert_eq!((count(&to, &changed).await, count(&to, &written).await), (Some(1), Some(2)));
    assert!(to.load(&ended).await.unwrap().is_none());
}

#[tokio::test]
async fn an_upgrade_seals_a_record_and_keeps_a_write_that_overtook_it() {
    let backend = Memory::default();
    let plain = Store::new(backend.clone(), Config::new()).unwrap();
    let sealed =
        Store::new(backend, Config::new().with_keys(KeyRing::new([[1; 32]]).unwrap())).unwrap();
    let id = create_id(&plain, 1).await;
    let found = all(&sealed).await.remove(0);
    write_count(&mut open(&plain, &id).await, 1).await;
    assert!(found.is_outdated() && sealed.upgrade(&found).await.unwrap());
    assert_eq!((count(&sealed, &id).await, all(&sealed).await[0].info()), (Some(1), found.info()));
    assert!(matches!(
        plain.scan().next().await.unwrap().unwrap().session,
        Err(Error::MissingKey(_))
    ));
}

/// Counts how often each metric is asked for.
#[derive(Default)]
struct Seen(Mutex<BTreeMap<String, usize>>);

impl Seen {
    fn note(&self, key: &Key) {
        let labels: String = key.labels().map(|label| format!(" {}", label.value())).collect();
        *self.0.lock().unwrap().entry(format!("{}{labels}", key.name())).or_default() += 1;
    }
}

impl Recorder for Seen {
    fn describe_counter(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_gauge(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}
    fn describe_histogram(&self, _: KeyName, _: Option<Unit>, _: SharedString) {}

    fn register_counter(&self, key: &Key, _: &Metadata<'_>) -> Counter {
        self.note(key);
        Counter::noop()
    }

    fn register_gauge(&self, _: &Key, _: &Metadata<'_>) -> Gauge {
        Gauge::noop()
    }

    fn register_histogram(&self, key: &Key, _: &Metadata<'_>) -> Histogram {
        self.note(key);
        Histogram::noop()
    }
}

#[tokio::test]
async fn counters_and_latencies_reach_the_metrics_facade() {
    let (seen, store) = (Seen::default(), connect("memory").await);
    let _installed = metrics::set_default_local_recorder(&seen);
    write_count(&mut open(&store, &create_id(&store, 1).await).await, 1).await;
    let seen = seen.0.lock().unwrap();
    let names =
        ["sesspack_loads_total", "sesspack_writes_total", "sesspack_operation_seconds commit"];
    assert_eq!(names.map(|name| seen[name]), [1, 2, 2]);
}
