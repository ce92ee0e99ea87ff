//! New documents. Small ones that arrive while others are in flight share one command.

use std::collections::HashSet;
use std::sync::Arc;

use mongodb::bson::{DateTime, Document, doc};
use mongodb::error::ErrorKind;
use tokio::time::Instant;

use super::document::{self, id};
use super::driver::{Driver, Sessions, is_duplicate};
use crate::backend::{LARGE, Lease, Write};
use crate::backends::batching::{Lateness, Queue, Worker, fail_all};
use crate::error::Result;
use crate::record::Handle;

const COMMANDS_IN_FLIGHT: usize = 4;

/// This many small records fit in one message, so the driver does not split the command.
const INSERTS_PER_COMMAND: usize = 128;

#[derive(Clone)]
pub(super) struct Inserts {
    driver: Driver,
    /// The answer is whether the document was stored.
    small: Arc<Queue<Document, bool>>,
}

impl Inserts {
    pub(super) fn new(driver: Driver) -> Self {
        let lateness = Lateness::of_writes("too many new sessions are waiting for MongoDB");
        Self { driver, small: Queue::new(COMMANDS_IN_FLIGHT, lateness) }
    }

    /// `None` if the key has a live record.
    pub(super) async fn send(
        &self,
        key: &Handle,
        new: Write<'_>,
        deadline: Instant,
    ) -> Result<Option<Lease>> {
        let (document, lease) = document::whole(key, new);
        let work = |worker| send_batches(self.driver.clone(), worker);
        let is_stored = (new.record.len() < LARGE
            && self.small.submit(document.clone(), deadline, work).await?)
            || self.send_alone(key, document, deadline).await?;
        Ok(is_stored.then_some(lease))
    }

    /// This replaces a document that is only waiting for the TTL index, and collides with a live one.
    async fn send_alone(
        &self,
        key: &Handle,
        document: Document,
        deadline: Instant,
    ) -> Result<bool> {
        let expired = doc! { "_id": id(key), "e": { "$lte": DateTime::now() } };
        let insert = |sessions: Sessions| {
            let (sessions, concern) =
                (sessions.clone_with_type::<Document>(), self.driver.concern(deadline));
            async move {
                let replace = sessions.replace_one(expired, document).upsert(true);
                match replace.write_concern(concern.clone()).await {
                    // The document may be an earlier attempt's, and this error hides whether a majority
                    // has it. A write that matches nothing still waits for one.
                    Err(error) if is_duplicate(&error) => {
                        let nothing = sessions.delete_one(doc! { "_id": { "$in": [] } });
                        nothing.write_concern(concern).await.map(|_| false)
                    }
                    other => other.map(|_| true),
                }
            }
        };
        self.driver.write(deadline, insert).await
    }
}

async fn send_batches(driver: Driver, mut worker: Worker<Document, bool>) {
    while worker.more_work().is_some() {
        let mut batch = worker.take(INSERTS_PER_COMMAND, |_| true);
        let Some(deadline) = batch.iter().map(|insert| insert.deadline).max() else { continue };
        let documents: Vec<Document> =
            batch.iter_mut().map(|insert| std::mem::take(&mut insert.job)).collect();
        let insert = |sessions: Sessions| {
            let (sessions, concern) =
                (sessions.clone_with_type::<Document>(), driver.concern(deadline));
            async move {
                let insert = sessions.insert_many(documents).ordered(false).write_concern(concern);
                insert.await.map_or_else(refused_places, |_| Ok(HashSet::new()))
            }
        };
        match driver.write(deadline, insert).await {
            Ok(refused) => {
                for (place, insert) in batch.into_iter().enumerate() {
                    insert.answer(Ok(!refused.contains(&place)));
                }
            }
            Err(error) => fail_all(batch, &error),
        }
    }
}

/// Which documents were refused, if all the others are safely stored. Each is then sent alone, which
/// tells why.
fn refused_places(error: mongodb::error::Error) -> mongodb::error::Result<HashSet<usize>> {
    match &*error.kind {
        ErrorKind::InsertMany(it) if it.write_concern_error.is_none() => {
            Ok(it.write_errors.iter().flatten().map(|refusal| refusal.index).collect())
        }
        _ => Err(error),
    }
}
