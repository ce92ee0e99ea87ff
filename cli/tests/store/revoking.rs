//! `revoke`.

use std::net::TcpListener;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use sesspack::SessionId;
use tempfile::TempDir;

use crate::place::{OLD_KEY, Place, add, handle, is_live, on_each_server, variable};

on_each_server!(
    one_session_ends_by_its_handle_or_cookie_in_either_layout,
    a_users_sessions_end_only_after_a_yes,
    everyone_ends_only_after_a_yes,
);

async fn one_session_ends_by_its_handle_or_cookie_in_either_layout(place: Place) {
    let store = place.store(&[]).await;
    let spared = add(&store, None).await;
    for name in [handle, |id: &SessionId| format!("id={id}")] {
        let old = SessionId::generate().unwrap();
        place.add_in_first_layout(&old).await;
        for id in [old, add(&store, Some("ada")).await] {
            assert_eq!(place.sesspack(&["revoke", &name(&id)]).succeeds(), "Ended 1 session.\n");
            assert!(store.load(&id).await.unwrap().is_none());
            assert!(
                place.sesspack(&["revoke", &name(&id)]).fails().err.contains("no live session")
            );
        }
    }
    assert!(is_live(&store, &spared).await);
}

async fn a_users_sessions_end_only_after_a_yes(place: Place) {
    let store = place.store(&[]).await;
    for owner in ["ada", "ada", "bob"] {
        add(&store, Some(owner)).await;
    }
    let revoke = |answer| place.sesspack(&["revoke", "--user", "ada"]).input(answer);
    assert!(revoke("").fails().err.contains("--yes"));
    assert!(revoke("n\n").fails().err.starts_with("End the 2 sessions of ada?"));
    assert_eq!(store.count().await.unwrap(), 3);

    revoke("y\n").with_closed_error_pipe().fails();
    assert_eq!(store.count().await.unwrap(), 3);

    let confirmed = revoke("y\n").finish();
    assert_eq!((confirmed.status, confirmed.out.as_str()), (Some(0), "Ended 2 sessions.\n"));
    assert_eq!(store.count().await.unwrap(), 1);
    assert_eq!(place.sesspack(&["revoke", "--user", "bob"]).succeeds(), "Ended 1 session.\n");
}

async fn everyone_ends_only_after_a_yes(place: Place) {
    let store = place.store(&[OLD_KEY]).await;
    add(&store, None).await;
    add(&store, Some("ada")).await;
    place.add_in_first_layout(&SessionId::generate().unwrap()).await;

    place.sesspack(&["revoke", "--all"]).input("\n").fails();
    assert_eq!(store.count().await.unwrap(), 3);
    assert_eq!(place.sesspack(&["revoke", "--all", "--yes"]).succeeds(), "Ended 3 sessions.\n");
    assert_eq!(store.count().await.unwrap(), 0);
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_users_sealed_sessions_end_without_their_key() {
    let place = Place::redis();
    let store = place.store(&[OLD_KEY]).await;
    let id = add(&store, Some("ada")).await;
    assert_eq!(place.sesspack(&["revoke", "--user", "ada", "-y"]).succeeds(), "Ended 1 session.\n");
    assert!(!is_live(&store, &id).await);
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn sessions_whose_list_was_lost_are_found() {
    let place = Place::redis();
    let store = place.store(&[]).await;
    let ids = [add(&store, Some("ada")).await, add(&store, Some("bob")).await];
    place.keep_only(&ids);
    assert_eq!(place.sesspack(&["revoke", "--user", "ada"]).succeeds(), "Ended 1 session.\n");
    assert!(!is_live(&store, &ids[0]).await && is_live(&store, &ids[1]).await);

    // A login since the loss has started a new list.
    add(&store, Some("bob")).await;
    let report = place.sesspack(&["revoke", "--user", "bob", "--scan", "-y"]).succeeds();
    assert_eq!((report.as_str(), store.count().await.unwrap()), ("Ended 2 sessions.\n", 0));
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn it_says_when_no_replica_has_confirmed() {
    let primary = OwnRedis::start(&["--repl-diskless-sync-delay", "0"]);
    let replica = OwnRedis::start(&["--replicaof", "127.0.0.1", &primary.port]);
    primary.wait_for(&["WAIT", "1", "100"], redis::Value::Int(1));
    let place = Place::redis_at(&primary.url());
    let store = place.store(&[]).await;
    let ids = [add(&store, None).await, add(&store, None).await];
    place.sesspack(&["revoke", &handle(&ids[0])]).succeeds();

    let frozen = Command::new("kill").args(["-STOP", &replica.process.id().to_string()]).status();
    assert!(frozen.unwrap().success());
    let finished = place.sesspack(&["revoke", &handle(&ids[1])]).fails();
    assert_eq!(finished.out, "Ended 1 session.\n");
    assert!(finished.err.contains("no replica has confirmed"), "{}", finished.err);
}

struct OwnRedis {
    process: Child,
    port: String,
    _folder: TempDir,
}

impl OwnRedis {
    fn start(args: &[&str]) -> Self {
        let free = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
        let (port, folder) = (free.port().to_string(), tempfile::tempdir().unwrap());
        let mut command = Command::new(variable("SESSPACK_REDIS_SERVER"));
        command.args(["--bind", "127.0.0.1", "--port", &port, "--save", ""]).args(args);
        let process = command.current_dir(&folder).stdout(Stdio::null()).spawn().unwrap();
        Self { process, port, _folder: folder }
    }

    fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    fn wait_for(&self, command: &[&str], expected: redis::Value) {
        let mut client = redis::Client::open(self.url()).unwrap();
        let has_come = (0..100).any(|_| {
            std::thread::sleep(Duration::from_millis(50));
            let answer = redis::cmd(command[0]).arg(&command[1..]).query(&mut client);
            answer.is_ok_and(|answer: redis::Value| answer == expected)
        });
        assert!(has_come, "{command:?} never gave {expected:?}");
    }
}

impl Drop for OwnRedis {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}
