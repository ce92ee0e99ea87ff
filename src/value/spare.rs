//! Buffers that a thread reuses, which spares a small value all allocation. A call takes them and
//! puts them back, so one that re-enters, or runs as its thread ends, simply starts with empty ones.

use std::cell::Cell;
use std::thread::LocalKey;

pub(super) type Spare<T> = Cell<Option<Box<T>>>;

/// Buffers that grew past this are freed, so that one large value does not stay with a thread.
const KEEP_BYTES: usize = 128 << 10;

#[inline]
pub(super) fn borrow<T: Default>(spare: &'static LocalKey<Spare<T>>) -> Box<T> {
    spare.try_with(Cell::take).ok().flatten().unwrap_or_default()
}

#[inline]
pub(super) fn give_back<T>(spare: &'static LocalKey<Spare<T>>, buffers: Box<T>, size: usize) {
    if size <= KEEP_BYTES {
        spare.try_with(|cell| cell.set(Some(buffers))).ok();
    }
}
