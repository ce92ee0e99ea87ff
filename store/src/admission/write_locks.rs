//! One fair lock for each record that this process is writing, so that its writes keep their order
//! and do not race each other.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use tokio::sync::OwnedMutexGuard;
use tokio::time::Instant;

use crate::error::{Error, Result};
use crate::record::Handle;
use crate::task::{lock, until};

#[derive(Clone, Default)]
pub(crate) struct WriteLocks(Arc<Mutex<HashMap<Handle, Queue, foldhash::fast::RandomState>>>);

#[derive(Default)]
struct Queue {
    members: usize,
    head: Arc<tokio::sync::Mutex<()>>,
}

/// A place in a record's queue, until it is dropped.
pub(crate) struct WriteLock {
    locks: WriteLocks,
    key: Handle,
    _head: Option<OwnedMutexGuard<()>>,
}

impl WriteLocks {
    /// Waits until every earlier write to this record has ended.
    pub(crate) async fn take(&self, key: Handle, deadline: Instant) -> Result<WriteLock> {
        let head = {
            let mut queues = lock(&self.0);
            let queue = queues.entry(key).or_default();
            queue.members += 1;
            Arc::clone(&queue.head)
        };
        let mut place = WriteLock { locks: self.clone(), key, _head: None };
        let head = match Arc::clone(&head).try_lock_owned() {
            Ok(free) => Some(free),
            // Boxed, so that the rare wait does not widen every write's future.
            Err(_) => Box::pin(until(deadline, head.lock_owned())).await,
        };
        place._head = Some(head.ok_or(Error::Busy("an earlier write to the session is stuck"))?);
        Ok(place)
    }
}

impl Drop for WriteLock {
    fn drop(&mut self) {
        let mut queues = lock(&self.locks.0);
        match queues.get_mut(&self.key) {
            Some(queue) if queue.members > 1 => queue.members -= 1,
            _ => drop(queues.remove(&self.key)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_queue_is_gone_with_its_last_member() {
        let (locks, key) = (WriteLocks::default(), Handle::from_bytes([1; 16]));
        let soon = Instant::now() + Duration::from_secs(1);
        let first = locks.take(key, soon).await.unwrap();
        assert!(matches!(locks.take(key, soon).await, Err(Error::Busy(_))));
        assert_eq!(lock(&locks.0).len(), 1);
        drop(first);
        assert!(lock(&locks.0).is_empty());
    }
}
