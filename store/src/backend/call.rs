//! The deadline and settings that a back end needs for one call.

use std::time::SystemTime;

use sesspack::{Codec, ErrorKind, Limit};
use tokio::time::Instant;

use crate::config::Config;
use crate::error::Error;
use crate::stats::Counters;

/// The deadline and settings that a back end needs for one call.
#[derive(Clone, Copy, Debug)]
pub struct Call<'a> {
    pub(crate) config: &'a Config,
    pub(crate) deadline: Instant,
    pub(crate) counters: &'a Counters,
}

impl<'a> Call<'a> {
    /// When to give up. The store drops the operation's future shortly afterwards.
    pub fn deadline(&self) -> Instant {
        self.deadline
    }

    /// The time on the store's [`Clock`](crate::Clock), which is never behind the system's.
    pub fn now(&self) -> SystemTime {
        self.config.clock.now()
    }

    /// The store's limits and dictionaries, for reading a previous layout.
    pub fn codec(&self) -> &'a Codec {
        &self.config.codec
    }

    /// The error for a record that is larger than the codec's limits allow.
    pub(crate) fn over_the_limit(&self) -> Error {
        let maximum = self.codec().limits().encoded_bytes;
        Error::Codec(ErrorKind::LimitExceeded { limit: Limit::EncodedBytes, maximum }.into())
    }

    /// The same call, which gives up at `deadline` if that is sooner.
    pub(crate) fn no_later_than(self, deadline: Instant) -> Self {
        Self { deadline: self.deadline.min(deadline), ..self }
    }
}
