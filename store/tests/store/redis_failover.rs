//! Logouts on Redis with replicas and sentinels, and across a restart.

use sesspack_store::Outcome;

use crate::redis_setups::{is_refused, with_replica};
use crate::support::server::{Admin, Server, free_port};
use crate::support::{connect, count, create_id, eventually, open, set_count};

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_logout_waits_for_a_replica_and_reports_one_that_is_stuck_or_gone() {
    // This user may not ask for the server's role.
    let (primary, replica) = with_replica("user app on >secret ~* +@all -@dangerous").await;
    let store = connect(&primary.url().replace("//", "//app:secret@")).await;
    primary.admin().await.await_replica().await;
    let ids = [create_id(&store, 0).await, create_id(&store, 0).await];
    primary.admin().await.run::<()>("CONFIG RESETSTAT").await;
    assert!(store.delete(&ids[0]).await.unwrap());
    assert_eq!(replica.admin().await.run::<u32>("DBSIZE").await, 1);
    // One `WAIT` counts the replicas as the connection opens, and one follows the logout.
    assert!(primary.admin().await.info("cmdstat_wait").await.starts_with("calls=2,"));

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

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_logout_is_made_again_on_a_server_that_restarts_from_a_snapshot() {
    let mut server = Server::start("").await;
    let store = connect(&server.url()).await;
    let [ended, rotated, kept] =
        [create_id(&store, 0).await, create_id(&store, 0).await, create_id(&store, 0).await];
    server.admin().await.run::<()>("SAVE").await;
    assert!(store.delete(&ended).await.unwrap());
    let mut login = open(&store, &rotated).await;
    login.rotate().unwrap();
    assert_eq!(login.commit().await.unwrap(), Outcome::Rotated);

    let snapshot = tempfile::tempdir().unwrap();
    std::fs::copy(server.directory.join("dump.rdb"), snapshot.path().join("dump.rdb")).unwrap();
    server.kill();
    let _restarted = Server::launch(server.port, &format!("dir {:?}", snapshot.path()), &[]).await;
    eventually("both are ended again", async || store.stats().repeated_deletes == 2).await;
    assert!(
        store.load(&ended).await.unwrap().is_none()
            && store.load(&rotated).await.unwrap().is_none()
    );
    open(&store, &kept).await;
}
