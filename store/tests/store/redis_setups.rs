//! Redis with passwords, TLS, replicas and sentinels, and across restarts.

use std::time::Duration;

use sesspack_store::{Config, Error, Outcome, Store};

use crate::support::server::{Admin, Server, free_port, key};
use crate::support::{connect, count, create, create_id, env, eventually, open, set_count};

async fn works(url: &str) {
    let store = connect(url).await;
    let id = create_id(&store, 10).await;
    set_count(&mut open(&store, &id).await, 1).await.unwrap();
    assert_eq!(count(&store, &id).await, Some(1));
    assert!(store.delete(&id).await.unwrap());
    assert_eq!(store.stats().unconfirmed_deletes, 0);
    assert!(!format!("{store:?}").contains("hunter"));
}

async fn is_refused(url: &str) {
    let error = Store::connect(url, Config::new()).await.unwrap_err();
    assert!(matches!(error, Error::Unavailable(_)), "{error}");
    assert!(!format!("{error} {error:?}").contains("hunter"));
}

async fn with_replica(settings: &str) -> (Server, Server) {
    let primary = Server::start(settings).await;
    let replica = Server::start(&format!("{settings}\nreplicaof 127.0.0.1 {}", primary.port)).await;
    (primary, replica)
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn passwords_users_databases_and_prefixes() {
    let commands = "+eval +evalsha +get +set +setrange +del +pttl +pexpire +pexpireat +pexpiretime \
                    +persist +time +ping +select +role +wait +asking +cluster|slots";
    let server =
        Server::start(&format!("requirepass hunter/2\nuser app on >hunter3 ~app:* {commands}"))
            .await;
    let host = format!("127.0.0.1:{}", server.port);
    works(&format!("redis://:hunter%2F2@{host}")).await;
    works(&format!("redis://app:hunter3@{host}/2?prefix=app:")).await;
    is_refused(&format!("redis://:hunter4@{host}")).await;
    is_refused(&format!("redis://{host}")).await;
}

#[tokio::test]
#[ignore = "needs Redis 6 and Redis"]
async fn a_server_that_cannot_run_the_scripts_is_refused_at_connect() {
    let old = Server::launch_program(&env("SESSPACK_REDIS_6_SERVER"), free_port(), "", &[]).await;
    let scriptless = Server::start("user default on nopass ~* +@all -@scripting").await;
    for server in [old, scriptless] {
        let error = Store::connect(&server.url(), Config::new()).await.unwrap_err();
        assert!(matches!(&error, Error::Config(it) if it.contains("Redis 7 or later")), "{error}");
    }
}

#[tokio::test]
#[ignore = "needs Redis and openssl"]
async fn tls_checks_the_server_and_shows_a_client_certificate() {
    let port = free_port();
    let files = format!("{}/tls-{port}", env!("CARGO_TARGET_TMPDIR"));
    std::fs::create_dir_all(&files).unwrap();
    let issue = |name: &str, terms: &str| {
        let line = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN={name} \
             -keyout {name}.key -out {name}.pem {terms}"
        );
        let mut openssl = std::process::Command::new("openssl");
        assert!(
            openssl
                .args(line.split_whitespace())
                .current_dir(&files)
                .output()
                .unwrap()
                .status
                .success()
        );
    };
    issue("ca", "");
    issue("stranger", "");
    issue(
        "leaf",
        "-CA ca.pem -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
    );
    let settings = format!(
        "port 0\ntls-port {port}\ntls-cert-file \"{files}/leaf.pem\"\n\
         tls-key-file \"{files}/leaf.key\"\ntls-ca-cert-file \"{files}/ca.pem\""
    );
    let _server = Server::launch(port, &settings, &[]).await;

    let client = format!("cert_file={files}/leaf.pem&key_file={files}/leaf.key");
    works(&format!("rediss://127.0.0.1:{port}?ca_file={files}/ca.pem&{client}")).await;
    is_refused(&format!("rediss://127.0.0.1:{port}?ca_file={files}/stranger.pem&{client}")).await;
    is_refused(&format!("rediss://localhost:{port}?ca_file={files}/ca.pem&{client}")).await;
    is_refused(&format!("rediss://127.0.0.1:{port}?ca_file={files}/ca.pem")).await;
    std::fs::remove_dir_all(files).unwrap();
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn an_outage_is_an_error_and_the_store_recovers_by_itself() {
    let mut server = Server::start("").await;
    let config = Config::new().with_deadline(Duration::from_secs(1));
    let impatient = Store::connect(&server.url(), config).await.unwrap();
    let store = connect(&server.url()).await;
    let id = create_id(&store, 0).await;
    server.kill();
    assert!(matches!(impatient.load(&id).await, Err(Error::Unavailable(_))));
    assert!(matches!(create(&impatient, 0).await, Err(Error::Unavailable(_))));

    let _restarted = Server::launch(server.port, "", &[]).await;
    open(&store, &create_id(&store, 0).await).await;
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_full_server_refuses_writes_and_still_loads_and_logs_out() {
    let server = Server::start("").await;
    let store = connect(&server.url()).await;
    let id = create_id(&store, 0).await;
    server.admin().await.run::<()>("CONFIG SET maxmemory 1").await;
    assert!(matches!(set_count(&mut open(&store, &id).await, 1).await, Err(Error::Busy(_))));
    assert!(store.delete(&id).await.unwrap());
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_rotation_that_fails_half_way_leaves_no_copy_and_can_be_tried_again() {
    let server = Server::start("").await;
    let config = Config::new().with_idle_timeout(None).with_deadline(Duration::from_secs(2));
    let store = Store::connect(&server.url(), config).await.unwrap();
    let (admin, mut session) = (server.admin().await, create(&store, 0).await.unwrap());
    // The copy goes over an open connection. Ending the original needs a new one.
    admin.run::<()>("CONFIG SET maxclients 1").await;
    session.rotate().unwrap();
    assert!(matches!(session.commit().await, Err(Error::Unavailable(_))));
    admin.run::<()>("CONFIG SET maxclients 100").await;

    assert_eq!(session.commit().await.unwrap(), Outcome::Rotated);
    let tombstone_and_session = async || admin.run::<u32>("DBSIZE").await == 2;
    eventually("the first copy is gone", tombstone_and_session).await;
    open(&store, session.id().unwrap()).await;
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_read_is_one_command_and_replicates_only_a_due_touch() {
    let (primary, _replica) = with_replica("repl-ping-replica-period 3600").await;
    let (store, admin) = (connect(&primary.url()).await, primary.admin().await);
    admin.await_replica().await;
    let id = create_id(&store, 500).await;
    let key = key(&id);
    open(&store, &id).await;
    let replicated = async || admin.info("master_repl_offset").await.parse::<usize>().unwrap();

    admin.run::<()>("CONFIG RESETSTAT").await;
    let before = replicated().await;
    assert!(!open(&store, &id).await.was_touched());
    assert_eq!(replicated().await, before);

    admin.query::<()>(redis::cmd("EXPIRE").arg(&key).arg(1000)).await.unwrap();
    let before = replicated().await;
    assert!(open(&store, &id).await.was_touched());
    assert!(replicated().await - before <= 50 + key.len());
    assert!(admin.query::<u64>(redis::cmd("TTL").arg(&key)).await.unwrap() > 1800);
    assert!(admin.info("cmdstat_evalsha").await.starts_with("calls=2,"));
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn loads_that_are_ready_together_share_a_command_unless_it_may_be_a_proxy() {
    // The large session's second round trip is the other command.
    for (settings, commands) in [("", 2), ("rename-command CLUSTER \"\"", 8)] {
        let server = Server::start(settings).await;
        let (store, admin) = (connect(&server.url()).await, server.admin().await);
        let mut ids = Vec::new();
        for bytes in [1, 2, 100_000, 3, 4, 5, 6] {
            ids.push(create_id(&store, bytes).await);
        }
        let mut rotating = open(&store, &ids[3]).await;
        rotating.rotate().unwrap();
        rotating.commit().await.unwrap();
        admin.query::<()>(redis::cmd("EXPIRE").arg(key(&ids[1])).arg(1000)).await.unwrap();
        admin.query::<()>(redis::cmd("DEL").arg(key(&ids[4])).arg(key(&ids[5]))).await.unwrap();
        admin.query::<()>(redis::cmd("RPUSH").arg(key(&ids[5])).arg(1)).await.unwrap();
        admin.run::<()>("CONFIG RESETSTAT").await;

        let load = |id| {
            let store = store.clone();
            tokio::spawn(async move { store.load(&id).await.unwrap() })
        };
        let mut found = Vec::new();
        for loading in ids.into_iter().map(load).collect::<Vec<_>>() {
            found.push(loading.await.unwrap().map(|session| {
                (session.get::<Vec<u8>>("padding").unwrap().unwrap().len(), session.was_touched())
            }));
        }
        let untouched = |bytes| Some((bytes, false));
        assert_eq!(
            found,
            [untouched(1), Some((2, true)), untouched(100_000), None, None, None, untouched(6)]
        );
        assert_eq!(store.stats().corrupt_records, 1);
        assert!(admin.info("cmdstat_evalsha").await.starts_with(&format!("calls={commands},")));
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_logout_waits_for_a_replica_and_reports_one_that_is_stuck_or_gone() {
    let (primary, replica) = with_replica("").await;
    let store = connect(&primary.url()).await;
    primary.admin().await.await_replica().await;
    let ids = [create_id(&store, 0).await, create_id(&store, 0).await];
    assert!(store.delete(&ids[0]).await.unwrap());
    assert_eq!(replica.admin().await.run::<u32>("DBSIZE").await, 1);

    let unconfirmed = store.stats().unconfirmed_deletes;
    replica.signal("-STOP");
    assert!(store.delete(&ids[1]).await.unwrap());
    assert_eq!(store.stats().unconfirmed_deletes, unconfirmed + 1);

    primary.admin().await.run::<()>("CLIENT KILL TYPE replica").await;
    assert!(store.delete(&create_id(&store, 0).await).await.unwrap());
    assert_eq!(store.stats().unconfirmed_deletes, unconfirmed + 2);
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn sentinel_failovers_are_followed() {
    let (first, mut second) = with_replica("requirepass hunter2\nmasterauth hunter2").await;
    let admin = async |it: &Server| Admin::connect(&it.url().replace("//", "//:hunter2@")).await;
    admin(&first).await.await_replica().await;
    let watch = format!(
        "requirepass hunter2\nsentinel monitor main 127.0.0.1 {} 1\nsentinel auth-pass main hunter2\n\
         sentinel down-after-milliseconds main 2000\nsentinel failover-timeout main 1000",
        first.port
    );
    let mut sentinel = Server::launch(free_port(), &watch, &["--sentinel"]).await;
    let mut stopped = Server::start("").await;
    stopped.kill();
    let url = format!(
        "redis+sentinel://:hunter2@127.0.0.1:{},127.0.0.1:{}/main?sentinel_password=hunter2",
        stopped.port, sentinel.port
    );
    is_refused(&url.replace("main", "other")).await;
    let store = connect(&url).await;
    let id = create_id(&store, 0).await;
    assert!(store.delete(&create_id(&store, 0).await).await.unwrap());

    // The old primary lives on, and would go on taking writes.
    let watcher = admin(&sentinel).await;
    let mut failover = redis::cmd("SENTINEL");
    failover.arg("FAILOVER").arg("main");
    eventually("a failover starts", async || watcher.query::<()>(&failover).await.is_ok()).await;
    let question = "SENTINEL GET-MASTER-ADDR-BY-NAME main";
    let named = async || watcher.run::<(String, u16)>(question).await.1;
    eventually("the replica is promoted", async || named().await == second.port).await;
    let promoted = admin(&second).await;
    eventually("loads go to the new primary", async || {
        open(&store, &id).await;
        !promoted.info("cmdstat_pttl").await.is_empty()
    })
    .await;
    assert_eq!(set_count(&mut open(&store, &id).await, 1).await.unwrap(), Outcome::Updated);

    // Without sentinels the store stays with the primary that it knows.
    sentinel.kill();
    assert_eq!(count(&store, &id).await, Some(1));
    second.kill();
    assert!(store.load(&id).await.is_err(), "the old primary is never used again");
}
