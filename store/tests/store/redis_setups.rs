//! Redis as people set it up: with passwords, restricted users, TLS, sockets and limits.

use std::time::Duration;

use sesspack_store::{Config, Error, Outcome, Store};

use crate::support::certificates::Certificates;
use crate::support::server::{Server, free_port, key};
use crate::support::{
    connect, count, create, create_id, env, eventually, open, set_count, write_count,
};

async fn works(url: &str) {
    let store = works_without_scans(url).await;
    create_id(&store, 0).await;
    assert_eq!(store.end_all_sessions(|_| {}).await.unwrap(), 1);
}

async fn works_without_scans(url: &str) -> Store {
    let store = connect(url).await;
    let id = create_id(&store, 3000).await;
    store.check_health().await.unwrap();
    write_count(&mut open(&store, &id).await, 1).await;
    assert_eq!(count(&store, &id).await, Some(1));
    assert!(store.delete(&id).await.unwrap());
    assert_eq!(store.stats().unconfirmed_deletes, 0);
    assert!(!format!("{store:?}").contains("hunter"));
    store
}

pub async fn is_refused(url: &str) {
    let error = Store::connect(url, Config::new()).await.unwrap_err();
    assert!(matches!(error, Error::Unavailable(_)), "{error}");
    assert!(!format!("{error} {error:?}").contains("hunter"));
}

pub async fn with_replica(settings: &str) -> (Server, Server) {
    let primary = Server::start(settings).await;
    let replica = Server::start(&format!("{settings}\nreplicaof 127.0.0.1 {}", primary.port)).await;
    (primary, replica)
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn passwords_users_databases_and_prefixes() {
    // The list that `docs/redis.md` gives, without the optional ones.
    let commands =
        "+eval +evalsha +getrange +set +setrange +del +pttl +pexpire +persist +ping +select";
    let server =
        Server::start(&format!("requirepass hunter/2\nuser app on >hunter3 ~app:* {commands}"))
            .await;
    let host = format!("127.0.0.1:{}", server.port);
    works(&format!("redis://:hunter%2F2@{host}")).await;
    works_without_scans(&format!("redis://app:hunter3@{host}/2?prefix=app:")).await;
    is_refused(&format!("redis://:hunter4@{host}")).await;
    is_refused(&format!("redis://{host}")).await;
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_socket_and_the_protocol_option_work() {
    let directory = tempfile::tempdir().unwrap();
    let socket = directory.path().join("redis.sock").display().to_string();
    let server = Server::start(&format!("unixsocket {socket}\nrequirepass hunter2")).await;
    eventually("it has its socket", async || std::fs::exists(&socket).unwrap()).await;
    works(&format!("unix://{socket}?pass=hunter2&db=3")).await;
    works(&format!("redis+unix://:hunter2@{socket}")).await;
    works(&format!("redis://:hunter2@127.0.0.1:{}?protocol=resp3&prefix=*[", server.port)).await;
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_replica_or_a_missing_right_is_refused_at_connect() {
    let (_primary, replica) = with_replica("").await;
    let restricted = Server::start("user default on nopass ~* +@all -getrange").await;
    for (server, reason) in [(replica, "read-only replica"), (restricted, "GETRANGE")] {
        let error = Store::connect(&server.url(), Config::new()).await.unwrap_err();
        assert!(matches!(&error, Error::Config(it) if it.contains(reason)), "{error}");
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn loads_work_while_the_server_refuses_writes() {
    for refusal in ["NOREPLICAS", "MISCONF"] {
        let (server, clock) = (Server::start("").await, sesspack_store::Clock::new());
        let (admin, id) = (server.admin().await, create_id(&connect(&server.url()).await, 0).await);
        if refusal == "NOREPLICAS" {
            admin.run::<()>("CONFIG SET min-replicas-to-write 1").await;
        } else {
            std::fs::create_dir(server.directory.join("dump.rdb")).unwrap();
            admin.query::<()>(redis::cmd("CONFIG").arg(&["SET", "save", "3600 1"])).await.unwrap();
            admin.run::<()>("BGSAVE").await;
            eventually("saving fails", async || {
                admin.info("rdb_last_bgsave_status").await == "err"
            })
            .await;
        }
        let store =
            Store::connect(&server.url(), Config::new().with_clock(clock.clone())).await.unwrap();
        clock.advance(Duration::from_mins(5));
        let mut session = open(&store, &id).await;
        let error = set_count(&mut session, 1).await.unwrap_err();
        assert!(
            !session.was_touched()
                && matches!(error, Error::Unavailable(_))
                && error.to_string().contains(refusal)
        );
    }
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
    let (port, files) = (free_port(), Certificates::issue("IP:127.0.0.1"));
    let _server =
        Server::launch(port, &format!("port 0\n{}", files.redis_settings(port)), &[]).await;

    let [ca, stranger] = ["ca.pem", "stranger.pem"].map(|name| files.path(name));
    let client =
        format!("cert_file={}&key_file={}", files.path("leaf.pem"), files.path("leaf.key"));
    works(&format!("rediss://127.0.0.1:{port}?ca_file={ca}&{client}")).await;
    is_refused(&format!("rediss://127.0.0.1:{port}?ca_file={stranger}&{client}")).await;
    is_refused(&format!("rediss://localhost:{port}?ca_file={ca}&{client}")).await;
    is_refused(&format!("rediss://127.0.0.1:{port}?ca_file={ca}")).await;
}

#[tokio::test]
#[ignore = "needs Redis and openssl"]
async fn a_tls_cluster_may_announce_an_address_that_its_certificate_lacks() {
    let (port, bus, files) = (free_port(), free_port(), Certificates::issue("DNS:localhost"));
    let cluster = format!(
        "cluster-enabled yes\ncluster-port {bus}\ncluster-announce-ip 127.0.0.1\ntls-cluster yes"
    );
    let server =
        Server::start(&format!("{}\ntls-auth-clients no\n{cluster}", files.redis_settings(port)))
            .await;
    let admin = server.admin().await;
    admin.run::<()>("CLUSTER ADDSLOTSRANGE 0 16383").await;
    eventually("it is up", async || admin.run::<String>("CLUSTER INFO").await.contains("state:ok"))
        .await;

    works(&format!("rediss://localhost:{port}?ca_file={}", files.path("ca.pem"))).await;
    is_refused(&format!("rediss://127.0.0.1:{port}?ca_file={}", files.path("ca.pem"))).await;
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
    assert!(impatient.check_health().await.is_err());
    assert!(matches!(create(&impatient, 0).await, Err(Error::Unavailable(_))));

    let _restarted = Server::launch(server.port, "", &[]).await;
    open(&store, &create_id(&store, 0).await).await;
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_full_server_refuses_writes_and_still_loads_and_logs_out() {
    let server = Server::start("").await;
    let store = connect(&server.url()).await;
    let ids = [create_id(&store, 0).await, create_id(&store, 5000).await];
    server.admin().await.run::<()>("CONFIG SET maxmemory 1").await;
    for id in &ids {
        assert!(matches!(set_count(&mut open(&store, id).await, 1).await, Err(Error::Busy(_))));
        assert!(store.delete(id).await.unwrap());
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_rotation_that_fails_half_way_leaves_no_copy_and_can_be_tried_again() {
    let server = Server::start("").await;
    let config = Config::new().with_idle_timeout(None).with_deadline(Duration::from_secs(2));
    let store = Store::connect(&server.url(), config).await.unwrap();
    let (admin, mut session) = (server.admin().await, create(&store, 0).await.unwrap());
    // The copy is a plain command, and ending the original needs the server's clock.
    admin.run::<()>("ACL SETUSER default -time").await;
    session.rotate().unwrap();
    assert!(matches!(session.commit().await, Err(Error::Unavailable(_))));
    admin.run::<()>("ACL SETUSER default +time").await;

    assert_eq!(session.commit().await.unwrap(), Outcome::Rotated);
    let tombstone_and_session = async || admin.run::<u32>("DBSIZE").await == 2;
    eventually("the first copy is gone", tombstone_and_session).await;
    open(&store, session.id().unwrap()).await;
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_read_runs_no_script_and_replicates_only_a_due_touch() {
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
    assert_eq!((replicated().await, admin.info("cmdstat_evalsha").await), (before, String::new()));

    admin.query::<()>(redis::cmd("EXPIRE").arg(&key).arg(1000)).await.unwrap();
    let before = replicated().await;
    assert!(open(&store, &id).await.was_touched());
    assert!(replicated().await - before <= 60 + key.len());
    assert!(admin.query::<u64>(redis::cmd("TTL").arg(&key)).await.unwrap() > 1800);
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn the_servers_work_does_not_grow_with_the_number_of_attributes() {
    let server = Server::start("").await;
    let store = Store::connect(&server.url(), Config::new().with_deadline(Duration::from_mins(1)))
        .await
        .unwrap();
    let (admin, mut session) = (server.admin().await, store.new_session().unwrap());
    (0..80_000).for_each(|number| session.insert(&number.to_string(), &number).unwrap());
    assert_eq!(session.commit().await.unwrap(), Outcome::Created);
    admin.run::<()>("CONFIG RESETSTAT").await;

    write_count(&mut session, 1).await;
    session.clear();
    write_count(&mut session, 2).await;
    assert!(admin.info("total_commands_processed").await.parse::<u32>().unwrap() < 40);
    assert!(admin.info("total_net_input_bytes").await.parse::<u32>().unwrap() < 8000);
    assert_eq!(open(&store, session.id().unwrap()).await.attributes().len(), 1);
}
