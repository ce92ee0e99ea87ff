//! What the tests share.

pub mod certificates;
pub mod gate;
pub mod proxy;
pub mod server;

use std::time::Duration;

use sesspack::SessionId;
use sesspack_store::{Config, Outcome, Result, Session, Store};

pub fn env(name: &str) -> String {
    std::env::var(name)
        .unwrap_or_else(|_| panic!("{name} is not set: eval \"$(scripts/servers start)\""))
}

pub async fn connect(url: &str) -> Store {
    Store::connect(url, Config::new()).await.unwrap()
}

/// Stores a session with about `bytes` of padding.
pub async fn create(store: &Store, bytes: usize) -> Result<Session> {
    let mut session = store.new_session()?;
    session.insert("padding", &padding(bytes))?;
    assert_eq!(session.commit().await?, Outcome::Created);
    Ok(session)
}

pub fn padding(bytes: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(0);
    (0..bytes).map(|_| random.u8(..)).collect()
}

pub async fn create_id(store: &Store, bytes: usize) -> SessionId {
    create(store, bytes).await.unwrap().id().unwrap().clone()
}

pub async fn open(store: &Store, id: &SessionId) -> Session {
    store.load(id).await.unwrap().expect("the session is live")
}

pub async fn set_count(session: &mut Session, count: u64) -> Result<Outcome> {
    session.insert("count", &count)?;
    session.commit().await
}

/// Sets the count of a session that must be live.
pub async fn write_count(session: &mut Session, count: u64) {
    assert_eq!(set_count(session, count).await.unwrap(), Outcome::Updated);
}

pub async fn count(store: &Store, id: &SessionId) -> Option<u64> {
    open(store, id).await.get("count").unwrap()
}

/// Polls until `condition` holds, for at most a minute.
pub async fn eventually(what: &str, mut condition: impl AsyncFnMut() -> bool) {
    let poll = async {
        while !condition().await {
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
    };
    let waited = tokio::time::timeout(Duration::from_mins(1), poll).await;
    waited.unwrap_or_else(|_| panic!("gave up waiting until {what}"));
}
