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
//! They leave other sessions in the store alone. One rule needs a network to break, and is left to a
//! back end's own tests: a write whose connection drops is
//! [`OutcomeUnknown`](crate::Error::OutcomeUnknown), and the back end does not send it again.

mod contract;
mod expiry;
mod model;
mod races;
mod records;
mod steps;
mod users;

use sesspack::{Category, SessionId};
use tokio::task::JoinSet;

use self::steps::{category, node, number, start};
use crate::store::Store;

/// Runs every case, and generated sequences of operations against a model, on `store`'s back end.
pub async fn run(store: &Store) {
    let mut running = JoinSet::new();
    // Each case has a clock of its own.
    macro_rules! start {
        ($($case:path),* $(,)?) => { $(running.spawn($case(node(store, |config| config)));)* };
    }
    start![
        contract::versions_guard_every_write,
        contract::overlapping_inserts_each_get_their_own_answer,
        contract::an_expired_record_is_absent,
        contract::reads_are_bounded,
        contract::a_large_record_takes_any_edit,
        contract::a_scan_finds_every_session,
        expiry::reads_keep_a_session_alive,
        expiry::a_peek_does_not,
        expiry::idle_sessions_end_together_and_stay_dead,
        expiry::an_own_timeout_outlasts_saves,
        expiry::an_own_timeout_can_be_shorter,
        expiry::the_lifetime_ends_a_busy_session,
        expiry::a_past_date_ends_a_session,
        races::writes_to_different_attributes_merge,
        races::many_nodes_write_one_session,
        races::a_read_does_not_overwrite,
        races::nothing_undoes_a_logout,
        races::a_rotated_id_stays_dead,
        races::a_logout_ends_the_ids_that_overtook_it,
        races::a_logout_and_a_rotation_leave_nothing_in_either_order,
        races::a_rotation_keeps_other_writes,
        races::one_of_two_rotations_wins,
        races::a_token_is_taken_once,
        races::a_requirement_guards_any_write,
        races::updates_lose_nothing,
        records::any_name_is_kept,
        records::a_large_session_is_kept,
        records::a_merge_past_the_limit_is_refused,
        records::a_record_past_the_limit_is_left_alone,
        records::a_write_moves_a_session_to_the_current_dictionary,
        records::keys_change_and_log_nobody_out,
        users::sessions_are_listed_and_ended,
        users::a_login_restarts_the_lifetime,
        users::doubled_logins_both_work_until_a_logout,
        users::no_rotation_escapes_a_revocation,
        users::the_limit_ends_the_least_recently_used,
        users::the_limit_can_refuse_a_login,
        users::a_list_outlives_its_sessions_and_then_goes,
        users::a_lost_list_lets_no_session_go_on,
    ];
    for seed in 0..4 {
        running.spawn(model::agrees(node(store, |config| config), seed));
    }
    running.join_all().await;
}

/// A change that [`run_damaged`] asks for, behind the back end's back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Damage {
    /// Cut the record to its first three bytes.
    Truncate,
    /// Flip the top bit of the record's first byte, which marks a later version.
    FlipVersion,
}

/// Runs the cases that need a stored record to be changed in a way that no [`Store`] would. The
/// record's key is the [`Handle`](crate::Handle) of the id.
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
    assert!(store.delete(&id).await.unwrap());
}
