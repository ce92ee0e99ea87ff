//! What goes over PostgreSQL's connections, what happens when they break, and roles.

use std::time::Duration;

use futures_util::future::join_all;
use sesspack_store::backend::{Sql, SqlOptions};
use sesspack_store::{Clock, Config, Error, Store};
use sqlx::postgres::PgConnectOptions;

use crate::place::{Place, SHORT_DEADLINE, TABLE};
use crate::support::proxy::{Fault, Proxy, occurrences};
use crate::support::{count, create, create_id, env, eventually, open, set_count, write_count};

/// A store with one connection, through a proxy.
async fn watched(place: &Place, config: Config) -> (Store, Proxy) {
    let address = place.url.split('?').next().unwrap();
    let proxy = Proxy::to(address.parse::<PgConnectOptions>().unwrap().get_port()).await;
    let options = format!("port={}&sslmode=disable&max_connections=1&sweep_seconds=0", proxy.port);
    (place.store_with(&options, config).await, proxy)
}

/// The kinds of the messages that a client sent, apart from those that only ask for an answer.
fn messages(mut sent: &[u8]) -> String {
    let mut kinds = String::new();
    while let Some((&[kind, length @ ..], _)) = sent.split_first_chunk::<5>() {
        kinds.extend(Some(char::from(kind)).filter(|kind| !"SC".contains(*kind)));
        sent = &sent[1 + u32::from_be_bytes(length) as usize..];
    }
    kinds
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_read_is_one_statement_and_no_write() {
    // Bind and execute a statement that is already prepared, or else one plain query.
    for (place, expected) in [(Place::postgres(), "BE"), (Place::pgbouncer(), "Q")] {
        let (store, proxy) = watched(&place, Config::new()).await;
        let id = create_id(&store, 100).await;
        let writer = format!("SELECT xmin::text::bigint + xmax::text::bigint FROM {TABLE}");
        let before = place.admin.number(&writer).await;
        open(&store, &id).await;
        proxy.take_sent();
        open(&store, &id).await;
        assert_eq!(messages(&proxy.take_sent()), expected);
        assert_eq!(place.admin.number(&writer).await, before);
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn reads_that_overlap_share_statements() {
    let (store, proxy) = watched(&Place::postgres(), Config::new()).await;
    let id = create_id(&store, 100).await;
    proxy.take_sent();
    // The proxy runs on this thread, so no answer comes until all of them have been asked for.
    join_all((0..30).map(|_| open(&store, &id))).await;
    assert!(messages(&proxy.take_sent()).matches('E').count() <= 3);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_small_change_sends_little_whatever_the_session_holds() {
    for place in [Place::postgres(), Place::pgbouncer()] {
        let (store, proxy) = watched(&place, Config::new()).await;
        for bytes in (0..2000).step_by(50).chain([20_000, 200_000]) {
            let mut session = create(&store, bytes).await.unwrap();
            proxy.take_sent();
            write_count(&mut session, 1).await;
            let sent = proxy.take_sent().len();
            assert!(sent <= 2048, "{sent} bytes for a session of {bytes}");
            assert_eq!(count(&store, session.id().unwrap()).await, Some(1));
        }
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn touches_do_not_grow_the_table() {
    let (place, clock) = (Place::postgres(), Clock::new());
    let store = place.store_with("", Config::new().with_clock(clock.clone())).await;
    let ids = join_all((0..20).map(|_| create_id(&store, 20_000))).await;
    let size = format!(
        "SELECT pg_indexes_size(oid) + pg_total_relation_size(reltoastrelid) FROM pg_class \
         WHERE oid = '{TABLE}'::regclass"
    );
    let before = place.admin.number(&size).await;
    for _ in 0..3 {
        clock.advance(Duration::from_mins(2));
        assert!(
            join_all(ids.iter().map(|id| open(&store, id))).await.iter().all(|it| it.was_touched())
        );
    }
    assert_eq!(place.admin.number(&size).await, before);
    let entries = format!("SELECT count(*) FROM pg_index WHERE indrelid = '{TABLE}'::regclass");
    assert_eq!(place.admin.number(&entries).await, 1, "only the handle has an index");
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_write_whose_answer_is_lost_is_not_sent_again() {
    // The message that commits: the one with the new bytes, or behind a pooler `COMMIT`.
    for (place, marker) in
        [(Place::postgres(), &b"E\0\0\0\x09"[..]), (Place::pgbouncer(), b"COMMIT")]
    {
        let (store, proxy) = watched(&place, Config::new()).await;
        let id = create_id(&store, 1).await;
        let mut session = open(&store, &id).await;
        proxy.take_sent();
        proxy.trap(marker, Fault::Cut);
        let error = session.update("count", |count: &mut u64| *count += 1).await.unwrap_err();
        assert!(matches!(error, Error::OutcomeUnknown(_)), "{error}");
        assert_eq!(occurrences(&proxy.take_sent(), marker), 1);
        assert_eq!(count(&store, &id).await, Some(1));
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_connection_that_is_lost_before_the_commit_writes_nothing() {
    let (store, proxy) = watched(&Place::pgbouncer(), Config::new()).await;
    let mut session = create(&store, 1).await.unwrap();
    proxy.trap(b"UPDATE", Fault::Cut);
    let error = set_count(&mut session, 1).await.unwrap_err();
    assert!(matches!(error, Error::Unavailable(_)), "{error}");
    assert_eq!(count(&store, session.id().unwrap()).await, None);
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_read_gets_past_a_cut_and_a_silent_connection() {
    let (store, proxy) =
        watched(&Place::pgbouncer(), Config::new().with_deadline(SHORT_DEADLINE * 2)).await;
    let id = create_id(&store, 1).await;
    proxy.trap(b"SELECT", Fault::Cut);
    open(&store, &id).await;
    assert_eq!(proxy.faults_done(), 1);

    proxy.trap(b"SELECT", Fault::Hold);
    assert!(matches!(store.load(&id).await, Err(Error::Busy(_))));
    open(&store, &id).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_write_that_was_given_up_stops_waiting_in_the_server() {
    let place = Place::postgres();
    let name = format!("application_name={}", place.name);
    let hurried = place.store_with(&name, Config::new().with_deadline(SHORT_DEADLINE)).await;
    let mut session = open(&hurried, &create_id(&place.store().await, 1).await).await;
    place.admin.run(&format!("BEGIN; UPDATE {TABLE} SET version = version")).await;
    set_count(&mut session, 1).await.unwrap_err();
    let waiting = format!(
        "SELECT count(*) FROM pg_stat_activity WHERE application_name = '{}' AND state = 'active'",
        place.name
    );
    let observer = Place::postgres().admin;
    eventually("the server notices", async || observer.number(&waiting).await == 0).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_role_that_may_not_create_tables_uses_one_made_by_hand() {
    let Place { url, admin, name } = Place::postgres();
    admin.run(&format!("CREATE SCHEMA {name}; CREATE ROLE {name} LOGIN")).await;
    admin.run(&format!("GRANT USAGE ON SCHEMA {name} TO {name}")).await;
    let url = format!("{url}&user={name}");
    let error = Store::connect(&url, Config::new()).await.unwrap_err();
    assert!(matches!(&error, Error::Config(it) if it.contains("permission denied")), "{error}");

    admin.run(&Sql::postgres_table(&SqlOptions::new().with_schema(&name))).await;
    admin.run(&format!("GRANT SELECT, INSERT, UPDATE, DELETE ON {TABLE} TO {name}")).await;
    create_id(&Store::connect(&url, Config::new()).await.unwrap(), 1).await;
    admin.run(&format!("UPDATE {TABLE} SET expires_at = 1")).await;
    let _sweeping = Store::connect(&url, Config::new()).await.unwrap();
    let rows = format!("SELECT count(*) FROM {TABLE}");
    eventually("the role has swept", async || admin.number(&rows).await == 0).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn a_refusal_does_not_quote_the_row() {
    for place in [Place::postgres(), Place::pgbouncer()] {
        let store = place.store().await;
        place
            .admin
            .run(&format!("ALTER TABLE {TABLE} ADD CONSTRAINT tiny CHECK (record = '')"))
            .await;
        let error = create(&store, 1).await.unwrap_err();
        let text = format!("{error} {error:?}");
        assert!(matches!(error, Error::Unavailable(_)) && text.contains("tiny"), "{text}");
        assert!(!text.contains("\\x"), "{text}");
    }
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn updates_lose_nothing_where_transactions_are_serializable() {
    let place = Place::postgres();
    let option = "options[default_transaction_isolation]=serializable";
    let nodes = join_all((0..4).map(|_| place.store_with(option, Config::new()))).await;
    let id = create_id(&nodes[0], 1).await;
    join_all(nodes.iter().map(async |node| {
        for _ in 0..25 {
            open(node, &id).await.update("count", |count: &mut u64| *count += 1).await.unwrap();
        }
    }))
    .await;
    assert_eq!(count(&nodes[0], &id).await, Some(100));
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn an_applications_pool_may_lead_to_pgbouncer() {
    let pooler: PgConnectOptions = env("SESSPACK_PGBOUNCER_URL").parse().unwrap();
    let pool = sqlx::PgPool::connect_with(pooler.extra_float_digits(None)).await.unwrap();
    let options = SqlOptions::new().with_schema(Place::pgbouncer().name);
    let store = Store::new(Sql::postgres(pool, options).await.unwrap(), Config::new()).unwrap();
    join_all((0..40).map(async |number| {
        let mut session = create(&store, 1).await.unwrap();
        write_count(&mut session, number).await;
        assert_eq!(count(&store, session.id().unwrap()).await, Some(number));
    }))
    .await;
}
