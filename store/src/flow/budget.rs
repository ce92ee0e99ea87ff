//! The limit on bytes in flight.

use tokio::sync::{Semaphore, SemaphorePermit};
use tokio::time::Instant;

use super::until;
use crate::error::{Error, Result};

/// The size from which a session is large.
pub(crate) const LARGE: usize = 64 << 10;

/// Small and large sessions draw on separate halves, because a fair queue for one pool would put
/// small ones behind a large one that waits for room.
#[derive(Debug)]
pub(crate) struct Budget {
    half: usize,
    small: Semaphore,
    large: Semaphore,
    slots: Semaphore,
}

/// Room for one operation, until it is dropped.
#[derive(Debug)]
pub(crate) struct Share<'a> {
    _bytes: SemaphorePermit<'a>,
    _slot: Option<SemaphorePermit<'a>>,
}

impl Budget {
    pub(crate) fn new(bytes: usize, slots: usize) -> Self {
        let most = Semaphore::MAX_PERMITS.min(u32::MAX as usize);
        let half = (bytes / 2).clamp(1, most);
        Self {
            half,
            small: Semaphore::new(half),
            large: Semaphore::new(half),
            slots: Semaphore::new(slots.clamp(1, most)),
        }
    }

    /// Waits for room. A session that is larger than its half goes alone.
    pub(crate) async fn reserve(&self, bytes: usize, deadline: Instant) -> Result<Share<'_>> {
        let (pool, slot) = match bytes {
            ..LARGE => (&self.small, None),
            _ => {
                let slot = acquire(&self.slots, 1, deadline).await;
                (&self.large, Some(slot.ok_or(Error::Busy("no slot for a large session"))?))
            }
        };
        let bytes = acquire(pool, bytes.min(self.half) as u32, deadline).await;
        Ok(Share { _bytes: bytes.ok_or(Error::Busy("too many bytes in flight"))?, _slot: slot })
    }
}

async fn acquire(pool: &Semaphore, count: u32, deadline: Instant) -> Option<SemaphorePermit<'_>> {
    until(deadline, pool.acquire_many(count)).await?.ok()
}
