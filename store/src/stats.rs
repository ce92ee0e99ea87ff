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

        #[derive(Debug)]
        pub(crate) struct Counters {
            $(pub(crate) $name: Counter,)*
        }

        impl Default for Counters {
            fn default() -> Self {
                Self { $($name: Counter::new(concat!("sesspack_", stringify!($name), "_total")),)* }
            }
        }

        impl Counters {
            pub(crate) fn read(&self) -> Stats {
                Stats { $($name: self.$name.total.load(Ordering::Relaxed),)* }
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
    /// Bytes of records written.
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
    /// Logouts that a failover or a restart had undone, and that the store then made again.
    repeated_deletes,
    /// Writes that met another request's write, and were merged with it.
    merges,
    /// Sessions that moved in from a previous store, or from the first release's layout.
    imports,
    /// Live sessions that the embedded back end dropped to make room.
    evictions,
    /// Expired records that the embedded back end dropped, or an SQL back end swept.
    expirations,
}

#[derive(Debug)]
pub(crate) struct Counter {
    total: AtomicU64,
    #[cfg_attr(not(feature = "metrics"), expect(dead_code))]
    metric: &'static str,
}

impl Counter {
    fn new(metric: &'static str) -> Self {
        Self { total: AtomicU64::new(0), metric }
    }

    pub(crate) fn add(&self, amount: usize) {
        self.total.fetch_add(amount as u64, Ordering::Relaxed);
        #[cfg(feature = "metrics")]
        metrics::counter!(self.metric).increment(amount as u64);
    }
}

/// Reports how long an operation took, waits included.
#[cfg_attr(not(feature = "metrics"), expect(unused_variables))]
pub(crate) fn record_latency(operation: &'static str, start: tokio::time::Instant) {
    #[cfg(feature = "metrics")]
    metrics::histogram!("sesspack_operation_seconds", "operation" => operation)
        .record(start.elapsed());
}
