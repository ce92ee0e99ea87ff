//! What holds on SQLite, on PostgreSQL, and behind PgBouncer.

use std::any::Any;
use std::time::Duration;

use futures_util::future::join_all;
use sesspack::SessionId;
use sesspack_store::backend::{Sql, SqlOptions};
use sesspack_store::conformance::{self, Damage};
use sesspack_store::{Clock, Config, Error, Handle, Outcome, Store};

use crate::place::{Directory, Place, Pool, SHORT_DEADLINE, TABLE};
use crate::support::{count, create_id, eventually, open, set_count, write_count};

macro_rules! on_each_database {
    ($($case:ident,)*) => { $(mod $case {
        use super::{Directory, Place};

        #[tokio::test(flavor = "multi_thread")]
        async fn sqlite() {
            super::$case(Place::sqlite(&Directory::new())).await;
        }

        #[tokio::test(flavor = "multi_thread")]
        #[ignore = "needs PostgreSQL"]
        async fn postgres() {
            super::$case(Place::postgres()).await;
        }

        #[tokio::test(flavor = "multi_thread")]
        #[ignore = "needs PostgreSQL"]
        async fn pgbouncer() {
            super::$case(Place::pgbouncer()).await;
        }
    })* };
}

on_each_database![
    it_conforms,
    many_nodes_start_at_once,
    a_name_stays_a_name,
    a_table_of_another_shape_is_refused,
    expired_rows_are_hidden_and_then_swept,
    a_scan_crosses_pages,
    overlapping_touches_each_get_their_own_answer,
    a_store_outlives_the_runtimes_that_use_it,
    an_exhausted_pool_writes_nothing,
    a_lock_ends_a_write_at_its_deadline,
];

async fn create_many(store: &Store, sessions: usize) -> Vec<SessionId> {
    let mut ids = Vec::new();
    while ids.len() < sessions {
        let some = (ids.len()..sessions).take(50).map(|_| create_id(store, 100));
        ids.extend(join_all(some).await);
    }
    ids
}

async fn it_conforms(place: Place) {
    // The cases all start together, in a debug build, beside other tests.
    let config = Config::new().with_deadline(Duration::from_secs(30));
    let store = place.store_with("max_connections=20", config).await;
    conformance::run(&store).await;
    conformance::run_damaged(&store, async |id: &SessionId, damage| {
        let flipped = place.admin.either(
            "set_byte(record, 0, get_byte(record, 0) # 128)",
            "unhex(substr('89ABCDEF01234567', instr('0123456789ABCDEF', substr(hex(record), 1, 1)), 1) \
             || substr(hex(record), 2))",
        );
        let record = if damage == Damage::Truncate { "substr(record, 1, 3)" } else { flipped };
        let handle = format!("{}'{}'", place.admin.either("", "x"), Handle::of(id));
        place.admin.run(&format!("UPDATE {TABLE} SET record = {record} WHERE handle = {handle}")).await;
    })
    .await;
}

async fn many_nodes_start_at_once(place: Place) {
    let nodes = join_all((0..12).map(|_| place.store())).await;
    join_all(nodes.iter().map(|node| create_id(node, 1))).await;
    assert_eq!(place.rows().await, 12);
}

async fn a_name_stays_a_name(place: Place) {
    let clock = Clock::new();
    let option = "table=a%22;%20DROP%20--%20$1%20%3F%20'%5C.é";
    let store = place.store_with(option, Config::new().with_clock(clock.clone())).await;
    let ids = create_many(&store, 8).await;
    clock.advance(Duration::from_mins(2));
    for mut session in join_all(ids.iter().map(|id| open(&store, id))).await {
        assert!(session.was_touched());
        write_count(&mut session, 1).await;
    }
    assert!(store.delete(&ids[0]).await.unwrap());
    assert_eq!(store.count().await.unwrap(), 7);
    let rows = r#"SELECT count(*) FROM "a""; DROP -- $1 ? '\.é" WHERE version <> 0"#;
    assert_eq!(place.admin.number(rows).await, 7);
}

async fn a_table_of_another_shape_is_refused(place: Place) {
    place.store().await;
    place.admin.run("CREATE TABLE theirs (id text PRIMARY KEY, data text)").await;
    let url = format!("{}&table=theirs", place.url);
    let error = Store::connect(&url, Config::new()).await.unwrap_err();
    assert!(matches!(&error, Error::Config(it) if it.contains("\"theirs\"")), "{error}");
}

async fn expired_rows_are_hidden_and_then_swept(place: Place) {
    let store = place.store_with("sweep_seconds=0", Config::new()).await;
    let ids = create_many(&store, 1500).await;
    place.admin.run(&format!("UPDATE {TABLE} SET expires_at = 1 WHERE version % 3 <> 0")).await;
    let found = join_all(ids.iter().map(|id| store.peek(id))).await;
    assert_eq!(found.into_iter().filter_map(Result::unwrap).count(), 500);
    create_id(&place.store_with("sweep_seconds=0", Config::new().with_idle_timeout(None)).await, 1)
        .await;
    assert_eq!(place.rows().await, 1501);

    let sweeping = place.store_with("sweep_seconds=1", Config::new()).await;
    let has_swept = async |rows| {
        sweeping.check_health().await.unwrap();
        sweeping.stats().expirations == rows
    };
    eventually("the expired rows are swept", async || has_swept(1000).await).await;
    assert_eq!(place.rows().await, 501);

    let never = i64::MAX;
    place.admin.run(&format!("UPDATE {TABLE} SET expires_at = 1 WHERE expires_at < {never}")).await;
    eventually("a later sweep has run", async || has_swept(1500).await).await;
    assert_eq!(place.rows().await, 1);
}

async fn a_scan_crosses_pages(place: Place) {
    let store = place.store().await;
    let mut handles: Vec<Handle> = create_many(&store, 2001).await.iter().map(Handle::of).collect();
    let (mut scan, mut found) = (store.scan(), Vec::new());
    while let Some(session) = scan.next().await.unwrap() {
        found.push(session.handle);
    }
    handles.sort();
    found.sort();
    assert_eq!(found, handles);
}

async fn overlapping_touches_each_get_their_own_answer(place: Place) {
    let clock = Clock::new();
    let store = place.store_with("", Config::new().with_clock(clock.clone())).await;
    let ids = create_many(&store, 60).await;
    let (ended, kept) = ids.split_at(20);
    clock.advance(Duration::from_mins(20));
    // Each session is loaded twice, while some are written and others logged out.
    let loads = join_all(ids.iter().chain(&ids).map(|id| store.load(id)));
    let writes = join_all(kept[..20].iter().map(async |id| {
        write_count(&mut store.peek(id).await.unwrap().unwrap(), 1).await;
    }));
    let logouts = join_all(ended.iter().map(|id| store.delete(id)));
    let (loads, _, logouts) = tokio::join!(loads, writes, logouts);
    assert!(loads.iter().all(Result::is_ok) && logouts.into_iter().all(Result::unwrap));

    clock.advance(Duration::from_mins(20));
    for id in &ids {
        assert_eq!(store.peek(id).await.unwrap().is_some(), kept.contains(id));
    }
}

async fn a_store_outlives_the_runtimes_that_use_it(place: Place) {
    fn on_new_runtime<T: Send + 'static>(
        work: impl Future<Output = T> + Send + 'static,
    ) -> tokio::task::JoinHandle<T> {
        let mut runtime = tokio::runtime::Builder::new_current_thread();
        tokio::task::spawn_blocking(move || runtime.enable_all().build().unwrap().block_on(work))
    }
    let url = place.url.clone();
    let connect = async move { Store::connect(&url, Config::new()).await.unwrap() };
    let store = on_new_runtime(connect).await.unwrap();
    let id = create_id(&store, 1).await;
    for _ in 0..2 {
        let workers = vec![(store.clone(), id.clone()); 4].into_iter().map(|(store, id)| {
            on_new_runtime(async move {
                for _ in 0..10 {
                    let mut session = open(&store, &id).await;
                    session.update("count", |count: &mut u64| *count += 1).await.unwrap();
                }
            })
        });
        join_all(workers).await.into_iter().for_each(Result::unwrap);
    }
    assert_eq!(count(&store, &id).await, Some(80));
}

/// The application's pool has one connection, and its table was made by hand.
async fn an_exhausted_pool_writes_nothing(place: Place) {
    place.store().await;
    let options = SqlOptions::new().with_table("by_hand");
    let table = place.admin.either(Sql::postgres_table(&options), Sql::sqlite_table(&options));
    place.admin.run(&table).await;
    let backend = place.admin.backend(options).await.unwrap();
    let store = Store::new(backend.clone(), Config::new()).unwrap();
    let hurried = Store::new(backend, Config::new().with_deadline(SHORT_DEADLINE)).unwrap();
    let id = create_id(&store, 1).await;
    let mut session = open(&hurried, &id).await;

    let taken: Box<dyn Any> = match &place.admin {
        Pool::Postgres(pool) => Box::new(pool.acquire().await.unwrap()),
        Pool::Sqlite(pool) => Box::new(pool.acquire().await.unwrap()),
    };
    let (read, written) = tokio::join!(hurried.load(&id), set_count(&mut session, 1));
    for error in [read.unwrap_err(), written.unwrap_err()] {
        assert!(matches!(error, Error::Busy(it) if it.contains("pool")), "{error}");
    }
    drop(taken);
    assert_eq!(count(&store, &id).await, None);
    drop((store, hurried, session));
    assert_eq!(place.admin.number("SELECT count(*) FROM by_hand").await, 1);
}

async fn a_lock_ends_a_write_at_its_deadline(place: Place) {
    let store = place.store().await;
    let hurried = place.store_with("", Config::new().with_deadline(SHORT_DEADLINE)).await;
    let id = create_id(&store, 1).await;
    let mut session = open(&hurried, &id).await;

    place.admin.run(&format!("BEGIN; UPDATE {TABLE} SET version = version + 1000")).await;
    let error = set_count(&mut session, 1).await.unwrap_err();
    match place.admin {
        // The statement is waiting in the server, which may still run it.
        Pool::Postgres(_) => assert!(matches!(error, Error::OutcomeUnknown(_)), "{error}"),
        Pool::Sqlite(_) => assert!(matches!(error, Error::Busy(_)), "{error}"),
    }
    assert_eq!(count(&hurried, &id).await, None, "a read waits for no writer");
    place.admin.run("COMMIT").await;

    assert_eq!(set_count(&mut open(&store, &id).await, 2).await.unwrap(), Outcome::Updated);
    assert_eq!(count(&store, &id).await, Some(2));
}
