//! The limit on bytes in flight.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::{OwnedSemaphorePermit, Semaphore, SemaphorePermit};
use tokio::time::Instant;

use crate::backend::{LARGE, Shard};
use crate::error::{Error, Result};
use crate::task::{lock, until};

/// How many large sessions may be on their way at once.
const LARGE_SLOTS: usize = 4;

/// Small and large sessions draw on separate halves, because a fair queue for one pool would put
/// small ones behind a large one that waits for room.
#[derive(Debug)]
pub(crate) struct BytesInFlight {
    half: usize,
    small: Semaphore,
    large: Semaphore,
    slots: Semaphore,
    /// By shard, and whether it is for large sessions. Work waits here while its shard has its part
    /// of `small` or of `slots`.
    gates: Mutex<HashMap<(u16, bool), Arc<Semaphore>>>,
}

/// Room for one operation, until it is dropped.
#[derive(Debug)]
pub(crate) struct Reservation<'a> {
    _bytes: SemaphorePermit<'a>,
    _slot: Option<SemaphorePermit<'a>>,
    _part: Option<OwnedSemaphorePermit>,
}

impl BytesInFlight {
    pub(crate) fn new(bytes: usize) -> Self {
        let half = (bytes / 2).clamp(1, Semaphore::MAX_PERMITS.min(u32::MAX as usize));
        Self {
            half,
            small: Semaphore::new(half),
            large: Semaphore::new(half),
            slots: Semaphore::new(LARGE_SLOTS),
            gates: Mutex::default(),
        }
    }

    /// Waits for room. A session that is larger than its half, or its shard's part, goes alone.
    pub(crate) async fn reserve(
        &self,
        bytes: usize,
        shard: Option<Shard>,
        deadline: Instant,
    ) -> Result<Reservation<'_>> {
        if bytes < LARGE
            && shard.is_none()
            && let Ok(permit) = self.small.try_acquire_many(bytes.min(self.half) as u32)
        {
            return Ok(Reservation { _bytes: permit, _slot: None, _part: None });
        }
        // Boxed, so that the rare wait does not widen every request's future.
        Box::pin(self.queue_for(bytes, shard, deadline)).await
    }

    async fn queue_for(
        &self,
        bytes: usize,
        shard: Option<Shard>,
        deadline: Instant,
    ) -> Result<Reservation<'_>> {
        let part = match shard {
            Some(shard) => Some(self.pass_gate(bytes, shard, deadline).await?),
            None => None,
        };
        let (pool, slot) = match bytes {
            ..LARGE => (&self.small, None),
            _ => {
                let slot = acquire(&self.slots, 1, deadline).await;
                (&self.large, Some(slot.ok_or(Error::Busy("no slot for a large session"))?))
            }
        };
        let bytes = acquire(pool, bytes.min(self.half) as u32, deadline).await;
        let bytes = bytes.ok_or(Error::Busy("too many bytes in flight"))?;
        Ok(Reservation { _bytes: bytes, _slot: slot, _part: part })
    }

    /// A gate is as wide as the whole pool, and work counts once for every shard. Each shard thus
    /// has an equal part, however their number changes.
    async fn pass_gate(
        &self,
        bytes: usize,
        shard: Shard,
        deadline: Instant,
    ) -> Result<OwnedSemaphorePermit> {
        let is_large = bytes >= LARGE;
        let (size, width) = if is_large { (1, LARGE_SLOTS) } else { (bytes, self.half) };
        let new_gate = || Arc::new(Semaphore::new(width));
        let gate =
            Arc::clone(lock(&self.gates).entry((shard.number, is_large)).or_insert_with(new_gate));
        let count = size.saturating_mul(shard.of.get() as usize).min(width);
        let part = until(deadline, gate.acquire_many_owned(count as u32)).await;
        part.and_then(Result::ok).ok_or(Error::Busy("too much is waiting for the session's server"))
    }
}

async fn acquire(pool: &Semaphore, count: u32, deadline: Instant) -> Option<SemaphorePermit<'_>> {
    if let Ok(permit) = pool.try_acquire_many(count) {
        return Some(permit);
    }
    until(deadline, pool.acquire_many(count)).await?.ok()
}
