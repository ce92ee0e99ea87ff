//! Going through a whole store: with progress, through brief outages, and past unreadable records.

use std::cell::Cell;
use std::fmt::Display;
use std::rc::Rc;
use std::time::Duration;

use anyhow::{Result, ensure};
use sesspack_store::{Error, Handle, Scan, Store, StoredSession};

use super::progress::Progress;

/// Further records are only counted, since a missing key makes every one unreadable.
const MAX_NAMED: u64 = 10;

/// Together they outlast a failover.
const PAUSES: [Duration; 5] = [
    Duration::from_millis(100),
    Duration::from_secs(1),
    Duration::from_secs(3),
    Duration::from_secs(6),
    Duration::from_secs(12),
];

pub struct Walk {
    scan: Scan,
    seen: u64,
    skips: Skips,
}

/// Counts and reports the records that the command must leave as they are. Clones share the count.
#[derive(Clone)]
pub struct Skips {
    count: Rc<Cell<u64>>,
    progress: Progress,
}

/// How many records could not be read.
#[derive(Clone, Copy)]
#[must_use]
pub struct Skipped(pub u64);

impl Walk {
    pub fn new(store: &Store) -> Self {
        let skips = Skips { count: Rc::default(), progress: Progress::new("read") };
        Self { scan: store.scan(), seen: 0, skips }
    }

    /// The next session that can be read.
    pub async fn next(&mut self) -> Result<Option<StoredSession>> {
        while let Some(found) = through_outages(async || self.scan.next().await).await? {
            self.seen += 1;
            self.skips.progress.set(self.seen);
            match found.session {
                Ok(session) => return Ok(Some(session)),
                Err(error) => self.skips.add(found.handle, error),
            }
        }
        Ok(None)
    }

    /// For the sessions that turn out to be unreadable later.
    pub fn skips(&self) -> Skips {
        self.skips.clone()
    }

    pub fn finish(self) -> Skipped {
        Skipped(self.skips.count.get())
    }
}

impl Skips {
    pub fn add(&self, handle: Handle, reason: impl Display) {
        self.count.update(|count| count + 1);
        if self.count.get() <= MAX_NAMED {
            self.progress.warn(&format!("skipped {handle}: {reason:#}"));
        }
    }
}

impl Skipped {
    /// Fails if there were any, so that a script does not take a partial run for a whole one.
    pub fn check(self) -> Result<()> {
        ensure!(
            self.0 == 0,
            "left {} that could not be read; are all of the application's keys and dictionaries given?",
            counted(self.0, "record")
        );
        Ok(())
    }
}

/// Repeats an operation, which must be harmless to repeat, while the store is down.
pub async fn through_outages<T>(
    mut operation: impl AsyncFnMut() -> Result<T, Error>,
) -> Result<T, Error> {
    for pause in PAUSES {
        match operation().await {
            Err(error) if error.is_outage() => tokio::time::sleep(pause).await,
            answer => return answer,
        }
    }
    operation().await
}

/// Such as "1 session" and "2 sessions".
pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
