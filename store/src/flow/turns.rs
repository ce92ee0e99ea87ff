//! One queue for each session that has a write under way.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use sesspack::SessionId;
use tokio::sync::OwnedMutexGuard;
use tokio::time::Instant;

use super::{lock, until};
use crate::error::{Error, Result};

#[derive(Default)]
pub(crate) struct Turns(Mutex<HashMap<SessionId, Queue>>);

#[derive(Default)]
struct Queue {
    members: usize,
    head: Arc<tokio::sync::Mutex<()>>,
}

/// A place in a session's queue, until it is dropped.
pub(crate) struct Turn<'a> {
    turns: &'a Turns,
    id: &'a SessionId,
    _head: Option<OwnedMutexGuard<()>>,
}

impl Turns {
    /// Waits until every earlier write to this session has ended.
    pub(crate) async fn take<'a>(&'a self, id: &'a SessionId, by: Instant) -> Result<Turn<'a>> {
        let head = {
            let mut queues = lock(&self.0);
            let queue = queues.entry(id.clone()).or_default();
            queue.members += 1;
            Arc::clone(&queue.head)
        };
        let mut turn = Turn { turns: self, id, _head: None };
        let head = until(by, head.lock_owned()).await;
        turn._head = Some(head.ok_or(Error::Busy("an earlier write to the session is stuck"))?);
        Ok(turn)
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let mut queues = lock(&self.turns.0);
        match queues.get_mut(self.id) {
            Some(queue) if queue.members > 1 => queue.members -= 1,
            _ => drop(queues.remove(self.id)),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_queue_is_gone_with_its_last_member() {
        let (turns, id) = (Turns::default(), SessionId::generate().unwrap());
        let soon = Instant::now() + Duration::from_secs(1);
        let first = turns.take(&id, soon).await.unwrap();
        assert!(matches!(turns.take(&id, soon).await, Err(Error::Busy(_))));
        assert_eq!(lock(&turns.0).len(), 1);
        drop(first);
        assert!(lock(&turns.0).is_empty());
    }
}
