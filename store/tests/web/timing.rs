//! Cases that depend on real time, on a machine that may be busy with other work.

use std::cell::Cell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::{Duration, Instant};

/// Every case has at least twice this margin.
const TOLERANCE: Duration = Duration::from_millis(200);
const ATTEMPTS: usize = 5;

thread_local!(static WAS_HELD_UP: Cell<bool> = const { Cell::new(false) });

/// Runs a case. If it fails after one of its steps was held up, it has shown nothing, and runs again.
pub fn run(case: impl AsyncFn()) {
    for attempt in 1..=ATTEMPTS {
        WAS_HELD_UP.set(false);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        match catch_unwind(AssertUnwindSafe(|| runtime.block_on(case()))) {
            Ok(()) => return,
            Err(_) if WAS_HELD_UP.get() && attempt < ATTEMPTS => {}
            Err(panic) => resume_unwind(panic),
        }
    }
}

/// Runs a step, and notes if it takes much longer than it should.
pub async fn step<T>(expected: Duration, work: impl Future<Output = T>) -> T {
    let start = Instant::now();
    let output = work.await;
    WAS_HELD_UP.set(WAS_HELD_UP.get() || start.elapsed() > expected + TOLERANCE);
    output
}
