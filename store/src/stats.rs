//! What a store counts.

use std::sync::atomic::{AtomicU64, Ordering};

macro_rules! counts {
    ($($(#[$doc:meta])* $name:ident,)*) => {
        /// Totals since a [`Store`](crate::Store) was made, over all of its clones.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
        #[non_exhaustive]
        pub struct Stats {
            $($(#[$doc])* pub $name: u64,)*
        }

        #[derive(Debug, Default)]
        pub(crate) struct Counters {
            $(pub(crate) $name: Counter,)*
        }

        impl Counters {
            pub(crate) fn read(&self) -> Stats {
                Stats { $($name: self.$name.0.load(Ordering::Relaxed),)* }
            }
        }
    };
}

counts! {
    /// Loads that were asked for.
    loads,
    /// Loads that found no live session.
    misses,
    /// Loads that wrote a later expiry.
    touches,
    /// Loads that found a session and wrote nothing.
    skipped_touches,
    /// Sessions created, patched or rotated.
    writes,
    /// Sessions deleted.
    deletes,
    /// Bytes of attributes loaded.
    bytes_read,
    /// Bytes of attributes and patches written.
    bytes_written,
    /// Operations that ended as [`Error::Busy`](crate::Error::Busy).
    refusals,
    /// Operations that ended as [`Error::Unavailable`](crate::Error::Unavailable).
    failures,
    /// Writes that ended as [`Error::OutcomeUnknown`](crate::Error::OutcomeUnknown).
    unknown_outcomes,
    /// Corrupt records that were treated as no session.
    corrupt_records,
    /// Logouts and rotations that no replica confirmed in time, so that a failover could undo them.
    unconfirmed_deletes,
    /// Live sessions that the embedded back end dropped to make room.
    evictions,
    /// Expired sessions that the embedded back end dropped.
    expirations,
}

#[derive(Debug, Default)]
pub(crate) struct Counter(AtomicU64);

impl Counter {
    pub(crate) fn add(&self, amount: usize) {
        self.0.fetch_add(amount as u64, Ordering::Relaxed);
    }
}
