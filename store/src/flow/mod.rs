//! Keeps the store fair and bounded under load.

mod budget;
mod finish;
mod turns;

pub(crate) use budget::{Budget, LARGE};
pub(crate) use finish::{finish, until};
pub(crate) use turns::Turns;

/// Locks a mutex whose holders keep its data whole at every point where they could panic.
pub(crate) fn lock<T>(mutex: &std::sync::Mutex<T>) -> std::sync::MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
}
