//! The tests that every back end must pass. They panic on a fault, and take a few seconds.
//!
//! ```no_run
//! use sesspack_store::backend::Memory;
//! use sesspack_store::{Config, Store, conformance};
//!
//! # async fn test() {
//! let store = Store::new(Memory::default(), Config::new()).unwrap(); // your back end here
//! conformance::run(&store).await;
//! # }
//! ```
//!
//! One rule needs a network to break, and is left to a back end's own tests: a write whose
//! connection drops is [`OutcomeUnknown`](crate::Error::OutcomeUnknown), and is not sent again.

mod expiry;
mod model;
mod races;
mod records;

use std::time::Duration;

use sesspack::{Category, SessionId};
use tokio::task::JoinSet;

use crate::{Config, Error, Outcome, Session, Store};

/// Runs every case, and generated sequences of operations against a model, on `store`'s back end.
pub async fn run(store: &Store) {
    let mut running = JoinSet::new();
    let fresh = || store.with_config(patient());
    macro_rules! start {
        ($($case:path),* $(,)?) => { $(running.spawn($case(fresh()));)* };
    }
    macro_rules! start_timed {
        ($($case:path),* $(,)?) => { $(running.spawn(expiry::in_time(fresh(), $case));)* };
    }
    // These go first and alone, because the others' load would make them start again.
    start_timed![
        expiry::reads_keep_a_session_alive,
        expiry::idle_sessions_end_together_and_stay_dead,
        expiry::an_own_timeout_outlasts_saves,
        expiry::an_own_timeout_can_be_shorter,
        expiry::the_lifetime_ends_a_busy_session,
    ];
    std::mem::take(&mut running).join_all().await;
    start![
        expiry::a_touch_is_skipped_within_the_interval,
        expiry::a_past_date_ends_a_session,
        races::writes_to_different_attributes_merge,
        races::a_read_does_not_overwrite,
        races::nothing_undoes_a_logout,
        races::a_rotated_id_stays_dead,
        races::a_logout_ends_the_ids_that_overtook_it,
        races::a_logout_and_a_rotation_leave_nothing_in_either_order,
        races::a_rotation_keeps_other_writes,
        races::one_of_two_rotations_wins,
        races::a_token_is_taken_once,
        races::a_guarded_counter_loses_nothing,
        races::a_tombstone_blocks_an_import,
        records::any_name_is_kept,
        records::a_large_session_is_kept,
        records::a_merge_past_the_limit_is_refused,
        records::a_record_past_the_limit_is_left_alone,
        records::an_unknown_dictionary_is_left_alone,
    ];
    for seed in 0..4 {
        running.spawn(model::agrees(fresh(), seed));
    }
    running.join_all().await;
}

/// A change that [`run_damaged`] asks for, behind the back end's back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Damage {
    /// Cut the stored creation record to its first three bytes. What follows it may go too.
    Truncate,
    /// Flip the top bit of the creation record's first byte, which marks a later version.
    FlipVersion,
}

/// Runs the cases that need a stored record to be changed in a way that no [`Store`] would.
pub async fn run_damaged(store: &Store, damage: impl AsyncFn(&SessionId, Damage)) {
    let id = start(store).await;
    damage(&id, Damage::FlipVersion).await;
    assert_eq!(category(store.load(&id).await), Category::Unsupported);
    damage(&id, Damage::FlipVersion).await;
    assert_eq!(number(store, &id, "user").await, Some(7), "a newer record is left as it was");

    let corrupt_before = store.stats().corrupt_records;
    damage(&id, Damage::Truncate).await;
    let fresh = store.load_or_new(Some(&id.to_string())).await.unwrap();
    assert!(fresh.id().is_none() && fresh.attributes().is_empty());
    assert_eq!(store.stats().corrupt_records, corrupt_before + 1);
}

/// The defaults, with time enough for a machine that is busy with other work.
fn patient() -> Config {
    Config::new().with_deadline(Duration::from_mins(1))
}

/// Stores a session in which `user` is 7.
async fn start(store: &Store) -> SessionId {
    let mut session = store.new_session().unwrap();
    assert_eq!(set(&mut session, "user", 7).await, Outcome::Created);
    session.id().unwrap().clone()
}

async fn open(store: &Store, id: &SessionId) -> Session {
    store.load(id).await.unwrap().expect("the session is live")
}

async fn is_live(store: &Store, id: &SessionId) -> bool {
    store.load(id).await.unwrap().is_some()
}

async fn set(session: &mut Session, name: &str, value: u64) -> Outcome {
    session.insert(name, &value).unwrap();
    session.commit().await.unwrap()
}

async fn number(store: &Store, id: &SessionId, name: &str) -> Option<u64> {
    open(store, id).await.get(name).unwrap()
}

/// Whether a new session can take the id, which shows that nothing was left under it.
async fn is_free(store: &Store, id: &SessionId) -> bool {
    store.new_session().unwrap().commit_as(id.clone()).await.unwrap()
}

fn category<T: std::fmt::Debug>(result: crate::Result<T>) -> Category {
    match result {
        Err(Error::Codec(error)) => error.category(),
        other => panic!("expected the codec's error, got {other:?}"),
    }
}
