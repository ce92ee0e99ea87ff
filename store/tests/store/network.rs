//! Connections that drop or stall, between the store and a real server.

use std::time::Duration;

use futures_util::future::join_all;
use sesspack_store::{Config, Error, Handle, Outcome, Store};

use crate::support::proxy::{Fault, Proxy, occurrences};
use crate::support::{count, create_id, env, eventually, open, set_count, write_count};

const SERVERS: [&str; 2] = ["SESSPACK_REDIS_URL", "SESSPACK_MONGODB_URL"];

async fn behind_proxy(variable: &str) -> (Store, Proxy) {
    let url = env(variable);
    let port = url.rsplit(':').next().unwrap().split('/').next().unwrap();
    let proxy = Proxy::to(port.parse().unwrap()).await;
    let config = Config::new().with_deadline(Duration::from_secs(3));
    let store = Store::connect(&url.replace(port, &proxy.port.to_string()), config).await.unwrap();
    // The server now has the scripts, so the next command of each kind runs as it is.
    write_count(&mut open(&store, &create_id(&store, 0).await).await, 0).await;
    assert!(store.delete(&create_id(&store, 0).await).await.unwrap());
    (store, proxy)
}

#[tokio::test]
#[ignore = "needs Redis and MongoDB"]
async fn a_write_whose_connection_drops_is_unknown_and_not_sent_again() {
    for server in SERVERS {
        let (store, proxy) = behind_proxy(server).await;
        let id = create_id(&store, 0).await;
        let mut session = open(&store, &id).await;
        proxy.take_sent();
        proxy.trap(Handle::of(&id).as_bytes(), Fault::Cut);
        let error = set_count(&mut session, 1).await.unwrap_err();
        assert!(matches!(error, Error::OutcomeUnknown(_)), "{server}: {error}");
        assert!(error.to_string().starts_with("outcome unknown"));
        assert_eq!(occurrences(&proxy.take_sent(), Handle::of(&id).as_bytes()), 1);
        assert_eq!(count(&store, &id).await, Some(1));
    }
}

#[tokio::test]
#[ignore = "needs Redis and MongoDB"]
async fn a_read_whose_connection_drops_is_retried() {
    for server in SERVERS {
        let (store, proxy) = behind_proxy(server).await;
        let id = create_id(&store, 0).await;
        proxy.trap(Handle::of(&id).as_bytes(), Fault::Cut);
        open(&store, &id).await;
        assert_eq!(proxy.faults_done(), 1);
    }
}

#[tokio::test]
#[ignore = "needs Redis and MongoDB"]
async fn a_stalled_write_holds_up_no_other_session_and_cannot_land_late() {
    for server in SERVERS {
        let (store, proxy) = behind_proxy(server).await;
        let (id, other) = (create_id(&store, 0).await, create_id(&store, 0).await);
        let mut session = open(&store, &id).await;
        proxy.trap(Handle::of(&id).as_bytes(), Fault::Hold);
        let stalled = tokio::spawn(async move { set_count(&mut session, 1).await });
        tokio::task::yield_now().await;

        assert_eq!(set_count(&mut open(&store, &other).await, 1).await.unwrap(), Outcome::Updated);
        assert!(!stalled.is_finished(), "{server}");
        assert!(matches!(stalled.await.unwrap(), Err(Error::OutcomeUnknown(_))));

        // Redis refuses it by its deadline, and any back end once another write has come first.
        let newer = (server != SERVERS[0]).then_some(2);
        if let Some(newer) = newer {
            write_count(&mut open(&store, &id).await, newer).await;
        }
        proxy.release();
        eventually("the late write arrives", async || proxy.faults_done() == 1).await;
        assert_eq!(count(&store, &id).await, newer, "{server}");
    }
}

#[tokio::test]
#[ignore = "needs Redis and MongoDB"]
async fn a_small_change_sends_little_whatever_the_session_holds() {
    for server in SERVERS {
        let (store, proxy) = behind_proxy(server).await;
        for (round, bytes) in
            [3000, 10, 1000, 1400, 1600, 10_000, 1_000_000].into_iter().enumerate()
        {
            let mut session = open(&store, &create_id(&store, bytes).await).await;
            for count in [1, 2, 1 << 40, 3] {
                proxy.take_sent();
                write_count(&mut session, count).await;
                // The first round sends the script too.
                let sent = proxy.take_sent().len();
                assert!(round == 0 || sent <= 2048, "{server}: {sent} for {bytes}");
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs Redis and MongoDB"]
async fn the_health_check_follows_an_outage() {
    for server in SERVERS {
        let (store, proxy) = behind_proxy(server).await;
        proxy.set_down(true);
        assert!(store.check_health().await.is_err_and(|error| error.is_outage()), "{server}");
        proxy.set_down(false);
        eventually("it is healthy again", async || store.check_health().await.is_ok()).await;
    }
}

#[tokio::test]
#[ignore = "needs MongoDB"]
async fn reads_and_inserts_that_overlap_share_commands_on_mongodb() {
    let (store, proxy) = behind_proxy("SESSPACK_MONGODB_URL").await;
    proxy.take_sent();
    // The proxy runs on this thread, so no answer comes until all of them have been asked for.
    let ids = join_all((0..30).map(|_| create_id(&store, 0))).await;
    assert!((1..=8).contains(&occurrences(&proxy.take_sent(), b"insert\0")));
    join_all(ids.iter().map(|id| open(&store, id))).await;
    assert!((1..=8).contains(&occurrences(&proxy.take_sent(), b"find\0")));
}

#[tokio::test]
#[ignore = "needs Redis and MongoDB"]
async fn a_logout_gets_through_a_connection_that_was_dropped() {
    for (server, fault) in
        SERVERS.into_iter().flat_map(|it| [(it, Fault::Drop), (it, Fault::Cut), (it, Fault::Hold)])
    {
        let (store, proxy) = behind_proxy(server).await;
        let id = create_id(&store, 0).await;
        let mut session = open(&store, &id).await;
        proxy.trap(Handle::of(&id).as_bytes(), fault);
        assert!(session.delete().await.unwrap(), "{server}");
        assert!(store.load(&id).await.unwrap().is_none());
        proxy.release();
        eventually("the fault is over", async || proxy.faults_done() == 1).await;
    }
}

#[tokio::test]
#[ignore = "needs Redis and MongoDB"]
async fn a_lost_answer_to_any_step_of_a_rotation_leaves_one_live_id_for_the_caller() {
    for server in SERVERS {
        let (store, proxy) = behind_proxy(server).await;
        for is_last_step in [false, true] {
            let old = create_id(&store, 20).await;
            let mut session = open(&store, &old).await;
            session.rotate().unwrap();
            let (copy, original) =
                (crate::support::padding(20), Handle::of(&old).as_bytes().to_vec());
            proxy.trap(if is_last_step { &original } else { &copy }, Fault::Cut);
            assert_eq!(set_count(&mut session, 1).await.unwrap(), Outcome::Rotated, "{server}");
            assert_eq!(count(&store, session.id().unwrap()).await, Some(1));
            assert!(store.load(&old).await.unwrap().is_none());
        }
        assert_eq!(proxy.faults_done(), 2);
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_connection_that_has_idled_must_answer_before_it_gets_a_write() {
    let (store, proxy) = behind_proxy(SERVERS[0]).await;
    let mut session = open(&store, &create_id(&store, 0).await).await;
    tokio::time::pause();
    tokio::time::advance(Duration::from_secs(2)).await;
    tokio::time::resume();
    proxy.trap(b"*", Fault::Drop);
    write_count(&mut session, 1).await;
    assert_eq!(proxy.faults_done(), 1);
}
