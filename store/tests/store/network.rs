//! Connections that drop or stall, between the store and a real server.

use std::time::Duration;

use sesspack_store::{Config, Error, Outcome, Store};

use crate::support::proxy::{Fault, Proxy, occurrences};
use crate::support::{count, create_id, env, eventually, open, set_count};

const SERVERS: [&str; 2] = ["SESSPACK_REDIS_URL", "SESSPACK_MONGODB_URL"];

async fn behind_proxy(variable: &str) -> (Store, Proxy) {
    let url = env(variable);
    let port = url.rsplit(':').next().unwrap().split('/').next().unwrap();
    let proxy = Proxy::to(port.parse().unwrap()).await;
    let config = Config::new().with_deadline(Duration::from_secs(3));
    let store = Store::connect(&url.replace(port, &proxy.port.to_string()), config).await.unwrap();
    // The server now has the scripts, so the next command of each kind runs as it is.
    set_count(&mut open(&store, &create_id(&store, 0).await).await, 0).await.unwrap();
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
        proxy.trap(id.as_bytes(), Fault::Cut);
        let error = set_count(&mut session, 1).await.unwrap_err();
        assert!(matches!(error, Error::OutcomeUnknown(_)), "{server}: {error}");
        assert!(error.to_string().starts_with("outcome unknown"));
        assert_eq!(count(&store, &id).await, Some(1));
        assert_eq!(occurrences(&proxy.take_sent(), id.as_bytes()), 2, "one write and one load");
    }
}

#[tokio::test]
#[ignore = "needs Redis and MongoDB"]
async fn a_read_whose_connection_drops_is_retried() {
    for server in SERVERS {
        let (store, proxy) = behind_proxy(server).await;
        let id = create_id(&store, 0).await;
        proxy.trap(id.as_bytes(), Fault::Cut);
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
        proxy.trap(id.as_bytes(), Fault::Hold);
        let stalled = tokio::spawn(async move { set_count(&mut session, 1).await });
        tokio::task::yield_now().await;

        assert_eq!(set_count(&mut open(&store, &other).await, 1).await.unwrap(), Outcome::Updated);
        assert!(!stalled.is_finished(), "{server}");
        assert!(matches!(stalled.await.unwrap(), Err(Error::OutcomeUnknown(_))));

        set_count(&mut open(&store, &id).await, 2).await.unwrap();
        proxy.release();
        eventually("the late write arrives", async || proxy.faults_done() == 1).await;
        assert_eq!(count(&store, &id).await, Some(2), "{server}");
    }
}

#[tokio::test]
#[ignore = "needs Redis and MongoDB"]
async fn a_small_change_sends_the_same_bytes_whatever_the_session_holds() {
    for server in SERVERS {
        let (store, proxy) = behind_proxy(server).await;
        let mut sent = Vec::new();
        for bytes in [10, 10_000, 1_000_000] {
            let mut session = open(&store, &create_id(&store, bytes).await).await;
            proxy.take_sent();
            set_count(&mut session, 1).await.unwrap();
            sent.push(proxy.take_sent().len());
        }
        assert_eq!(sent, [sent[0]; 3], "{server}");
    }
}
