//! What differs between tokio's two schedulers.

use tokio::runtime::{Handle, RuntimeFlavor};

pub(super) fn is_single_threaded() -> bool {
    Handle::current().runtime_flavor() == RuntimeFlavor::CurrentThread
}

/// Lets the tasks that were ready before this one go first. A single thread does that anyway, but a
/// pool's worker runs the task that it woke last.
pub(super) async fn after_ready_tasks() {
    if !is_single_threaded() {
        tokio::task::yield_now().await;
    }
}
