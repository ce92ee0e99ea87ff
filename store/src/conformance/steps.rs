//! The steps that the cases are made of.

use std::time::Duration;

use sesspack::{Category, SessionId};

use crate::backend::Found;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::record::Handle;
use crate::store::{Outcome, Session, Store};

/// Another node on the same back end, with a new clock, and time enough for a busy machine.
pub(super) fn node(store: &Store, configure: impl FnOnce(Config) -> Config) -> Store {
    store.with_config(configure(Config::new().with_deadline(Duration::from_mins(1)))).unwrap()
}

/// Another node with the same settings and clock.
pub(super) fn twin(store: &Store) -> Store {
    store.with_config(store.config().clone()).unwrap()
}

pub(super) fn wait_minutes(store: &Store, minutes: u64) {
    store.config().clock.advance(Duration::from_mins(minutes));
}

/// Stores a session in which `user` is 7.
pub(super) async fn start(store: &Store) -> SessionId {
    let mut session = store.new_session().unwrap();
    assert_eq!(set(&mut session, "user", 7).await, Outcome::Created);
    session.id().unwrap().clone()
}

pub(super) async fn open(store: &Store, id: &SessionId) -> Session {
    store.load(id).await.unwrap().expect("the session is live")
}

pub(super) async fn is_live(store: &Store, id: &SessionId) -> bool {
    store.peek(id).await.unwrap().is_some()
}

pub(super) async fn set(session: &mut Session, name: &str, value: u64) -> Outcome {
    session.insert(name, &value).unwrap();
    session.commit().await.unwrap()
}

/// Sets an attribute of a session that must be live.
pub(super) async fn write(session: &mut Session, name: &str, value: u64) {
    assert_eq!(set(session, name, value).await, Outcome::Updated);
}

pub(super) async fn number(store: &Store, id: &SessionId, name: &str) -> Option<u64> {
    open(store, id).await.get(name).unwrap()
}

/// Also answers the id that the rotation was to give.
pub(super) async fn rotate(session: &mut Session) -> (Result<Outcome>, SessionId) {
    let id = session.rotation_mut().unwrap().id.clone();
    (session.commit().await, id)
}

/// Answers the new id.
pub(super) async fn rotated(session: &mut Session) -> SessionId {
    let (outcome, id) = rotate(session).await;
    assert_eq!((outcome.unwrap(), session.id()), (Outcome::Rotated, Some(&id)));
    id
}

pub(super) async fn has_record(store: &Store, key: Handle) -> bool {
    !matches!(store.backend().read(&key, 1, store.call()).await.unwrap(), Found::Nothing)
}

pub(super) fn category<T: std::fmt::Debug>(result: Result<T>) -> Category {
    match result {
        Err(Error::Codec(error)) => error.category(),
        other => panic!("expected the codec's error, got {other:?}"),
    }
}

/// Text that no encoder shrinks much.
pub(super) fn noise(seed: u64, characters: usize) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..characters).map(|_| random.char('!'..='~')).collect()
}
