//! SQLite's file: who may read it, other processes, crashes and a full disk.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use futures_util::future::join_all;
use sesspack_store::backend::SqlOptions;
use sesspack_store::{Config, Error, Store};

use crate::place::{Directory, Place, TABLE};
use crate::support::{connect, count, create, create_id, open, write_count};

/// Tells a copy of this program to be one of the application's processes: a URL, and a cookie.
const WORKER: &str = "SESSPACK_TEST_WORKER";

const LINES_PER_WORKER: usize = 60;

#[cfg(unix)]
#[tokio::test]
async fn only_its_owner_can_read_a_new_file() {
    use std::os::unix::fs::PermissionsExt;

    let directory = Directory::new();
    let store = Place::sqlite(&directory).store().await;
    create_id(&store, 1).await;
    let files = std::fs::read_dir(&directory.0).unwrap();
    let modes: Vec<u32> =
        files.map(|file| file.unwrap().metadata().unwrap().permissions().mode() & 0o777).collect();
    assert_eq!(modes, [0o600; 3], "the file, its log and the log's index");
}

#[tokio::test]
async fn a_read_writes_nothing() {
    let directory = Directory::new();
    let place = Place::sqlite(&directory);
    let store = place.store().await;
    let id = create_id(&store, 1).await;
    let before = place.admin.number("PRAGMA data_version").await;
    let mut session = open(&store, &id).await;
    assert_eq!(place.admin.number("PRAGMA data_version").await, before);
    write_count(&mut session, 1).await;
    assert_ne!(place.admin.number("PRAGMA data_version").await, before);
}

#[tokio::test]
async fn handles_that_start_alike_keep_their_own_rows() {
    let directory = Directory::new();
    let place = Place::sqlite(&directory);
    let store = place.store().await;
    let id = create_id(&store, 1).await;
    let stored = store.inspect_id(&id).await.unwrap().unwrap();
    let change_last_byte =
        "unhex(substr(hex(handle), 1, 30) || iif(hex(handle) LIKE '%00', '01', '00'))";
    place.admin.run(&format!("UPDATE {TABLE} SET handle = {change_last_byte}")).await;
    assert!(store.load(&id).await.unwrap().is_none() && !store.delete(&id).await.unwrap());

    assert!(store.copy_in(&stored).await.unwrap());
    assert_eq!(
        place.admin.number(&format!("SELECT max(place) - min(place) FROM {TABLE}")).await,
        1
    );
    write_count(&mut open(&store, &id).await, 1).await;
    assert_eq!(join_all((0..9).map(|_| count(&store, &id))).await, [Some(1); 9]);
    assert!(store.delete(&id).await.unwrap());
    let others = format!("SELECT count(*) FROM {TABLE} WHERE version <> 0");
    assert_eq!(place.admin.number(&others).await, 1);
}

#[tokio::test]
async fn a_full_disk_fails_only_the_write_that_does_not_fit() {
    let directory = Directory::new();
    let place = Place::sqlite(&directory);
    let backend = place.admin.backend(SqlOptions::new()).await.unwrap();
    let store = Store::new(backend, Config::new()).unwrap();
    let ids = join_all((0..8).map(|_| create_id(&store, 1))).await;
    let sessions = join_all(ids.iter().map(|id| open(&store, id))).await;
    place.admin.run("PRAGMA max_page_count = 4").await;

    let logouts =
        join_all(sessions.into_iter().map(|mut it| async move { it.delete().await.unwrap() }));
    let (large, logouts) = tokio::join!(create(&store, 30_000), logouts);
    let error = large.unwrap_err();
    assert!(matches!(&error, Error::Unavailable(it) if it.to_string().contains("full")), "{error}");
    assert_eq!((logouts, place.rows().await), (vec![true; 8], 0));
}

#[tokio::test]
async fn processes_share_a_file_and_a_kill_undoes_nothing() {
    if let Ok(task) = std::env::var(WORKER) {
        let (url, cookie) = task.rsplit_once(' ').unwrap();
        return work(&connect(url).await, cookie).await;
    }
    let directory = Directory::new();
    let url = Place::sqlite(&directory).url;
    let shared = create_id(&connect(&url).await, 1).await;
    let mut workers = [(); 3].map(|()| {
        let test = "sqlite::processes_share_a_file_and_a_kill_undoes_nothing";
        let mut worker = Command::new(std::env::current_exe().unwrap());
        worker.args(["--exact", test, "--nocapture"]).env(WORKER, format!("{url} {shared}"));
        worker.stdout(Stdio::piped()).spawn().unwrap()
    });
    let reports: Vec<String> = workers.iter_mut().flat_map(kill_midway).collect();

    let store = connect(&url).await;
    for report in &reports {
        let (kept, ended) = report.split_once(' ').unwrap();
        assert!(store.load_or_new(Some(kept)).await.unwrap().id().is_some());
        assert!(store.load_or_new(Some(ended)).await.unwrap().id().is_none());
    }
    // Each may have been killed between its update and its report.
    let updates = count(&store, &shared).await.unwrap() as usize;
    assert!((reports.len()..=reports.len() + workers.len()).contains(&updates), "{updates}");
}

/// Reports a session that it made and one that it ended, after each update of the shared one.
async fn work(store: &Store, cookie: &str) {
    // It stops by itself if the test does not stop it.
    for _ in 0..100_000 {
        let (kept, ended) = tokio::join!(create_id(store, 1), create_id(store, 1));
        assert!(store.delete(&ended).await.unwrap());
        let mut shared = store.load_or_new(Some(cookie)).await.unwrap();
        shared.update("count", |count: &mut u64| *count += 1).await.unwrap();
        println!("\ndone {kept} {ended}");
    }
}

/// Answers all that the worker had reported.
fn kill_midway(worker: &mut Child) -> Vec<String> {
    let lines = BufReader::new(worker.stdout.take().unwrap()).lines().map(Result::unwrap);
    let mut reports = lines.filter_map(|line| Some(line.strip_prefix("done ")?.to_owned()));
    let mut all: Vec<String> = reports.by_ref().take(LINES_PER_WORKER).collect();
    assert!(worker.try_wait().unwrap().is_none(), "a worker met an error");
    worker.kill().unwrap();
    worker.wait().unwrap();
    all.extend(reports);
    assert!(all.len() >= LINES_PER_WORKER);
    all
}
