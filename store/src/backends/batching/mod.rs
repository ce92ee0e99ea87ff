//! Lets operations that overlap share one statement, which costs a database little more than one of them.

pub(super) mod background;
mod queue;
mod reads;

#[cfg(any(feature = "postgres", feature = "sqlite"))]
pub(super) use queue::Waiting;
pub(super) use queue::{Lateness, Queue, Worker, fail_all};
pub(super) use reads::{ReadMany, Reads};
