//! Loads that are ready at the same moment go out as one command.
//!
//! Starting a script costs the server as much as a load's own work, and its name takes more bytes
//! than a key. Nothing waits for a batch to fill, or for an earlier one's answer.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use redis::Value;
use tokio::sync::oneshot;
use tokio::time::Instant;

use super::node::Lane;
use super::request::{Effect, Request, Verb};
use super::routes::Routes;
use super::scripts::Script;
use crate::flow::lock;

/// With longer batches, this process and the server would take turns and not work side by side.
const MOST_KEYS: usize = 16;

pub(super) struct Batches {
    routes: Arc<Routes>,
    script: Arc<Script>,
    /// Each batch belongs to the task that will send it, and goes with that task's runtime.
    filling: Mutex<HashMap<Lane, Weak<Mutex<Batch>>, foldhash::fast::RandomState>>,
}

#[derive(Default)]
struct Batch {
    keys: Vec<Vec<u8>>,
    waiters: Vec<oneshot::Sender<Value>>,
}

impl Batches {
    pub(super) fn new(routes: &Arc<Routes>, script: &Arc<Script>) -> Self {
        Self { routes: Arc::clone(routes), script: Arc::clone(script), filling: Mutex::default() }
    }

    /// The script's answer for `key`. A batch is tried only once: after `None`, send the load alone.
    pub(super) async fn load(&self, key: Vec<u8>, lane: Lane, deadline: Instant) -> Option<Value> {
        let (waiter, answer) = oneshot::channel();
        if let Some(batch) = self.join(key, waiter, lane) {
            let (routes, script) = (Arc::clone(&self.routes), Arc::clone(&self.script));
            tokio::spawn(send(batch, routes, script, lane, deadline));
        }
        answer.await.ok()
    }

    /// Answers the batch if it is a new one.
    fn join(
        &self,
        key: Vec<u8>,
        waiter: oneshot::Sender<Value>,
        lane: Lane,
    ) -> Option<Arc<Mutex<Batch>>> {
        let mut filling = lock(&self.filling);
        let latest = filling.entry(lane).or_default();
        if let Some(batch) = latest.upgrade()
            && let mut batch = lock(&batch)
            // One that has been sent is empty.
            && (1..MOST_KEYS).contains(&batch.keys.len())
        {
            batch.keys.push(key);
            batch.waiters.push(waiter);
            return None;
        }
        let batch = Arc::new(Mutex::new(Batch { keys: vec![key], waiters: vec![waiter] }));
        *latest = Arc::downgrade(&batch);
        Some(batch)
    }
}

async fn send(
    batch: Arc<Mutex<Batch>>,
    routes: Arc<Routes>,
    script: Arc<Script>,
    lane: Lane,
    deadline: Instant,
) {
    // Lets the other tasks that are ready add their loads.
    tokio::task::yield_now().await;
    let Batch { keys, waiters } = std::mem::take(&mut *lock(&batch));
    let (verb, effect) = (Verb::Script(&script), Effect::Read);
    let request = Request { verb, keys: &keys, arguments: &[], effect, lane, deadline };
    let answers = match request.run_once(&routes).await {
        Some(answer) if keys.len() == 1 => vec![answer],
        Some(Value::Array(answers)) if answers.len() == keys.len() => answers,
        _ => return,
    };
    for (waiter, answer) in waiters.into_iter().zip(answers) {
        // Its request may have been cancelled.
        let _ = waiter.send(answer);
    }
}
