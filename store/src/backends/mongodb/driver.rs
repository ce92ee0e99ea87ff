//! Runs the driver's operations under a deadline, and sorts their errors.

use std::sync::Arc;
use std::time::Duration;

use mongodb::Collection;
use mongodb::bson::spec::BinarySubtype;
use mongodb::bson::{Bson, Document, RawDocumentBuf, doc};
use mongodb::error::{ErrorKind, WriteFailure};
use mongodb::options::WriteConcern;
use tokio::sync::Semaphore;
use tokio::time::Instant;

use super::document::binary;
use crate::backend::{Call, Page};
use crate::error::{Cause, Error, NotReplicated, Result};
use crate::task::until;

pub(super) type Sessions = Collection<RawDocumentBuf>;

const UNAUTHORIZED: i32 = 13;
const NOT_PRIMARY: i32 = 10107;
const DUPLICATE_KEY: i32 = 11000;

const PAGE: i64 = 1000;

#[derive(Clone)]
pub(super) struct Driver {
    sessions: Sessions,
    write_concern: WriteConcern,
    /// One for each pooled connection, so that an operation waits here, where it can be given up.
    connections: Arc<Semaphore>,
    /// Writes get only half of them, so that reads go on while writes wait for a replica.
    writers: Arc<Semaphore>,
}

impl Driver {
    pub(super) fn new(sessions: Sessions, write_concern: WriteConcern, connections: usize) -> Self {
        let permits =
            |count: usize| Arc::new(Semaphore::new(count.clamp(1, Semaphore::MAX_PERMITS)));
        Self {
            sessions,
            write_concern,
            connections: permits(connections),
            writers: permits(connections / 2),
        }
    }

    /// The store's write concern, which stops waiting for replicas a little before `deadline`.
    pub(super) fn concern(&self, deadline: Instant) -> WriteConcern {
        let left = deadline.saturating_duration_since(Instant::now()).mul_f32(0.9);
        let own = self.write_concern.w_timeout.filter(|timeout| !timeout.is_zero());
        let mut concern = self.write_concern.clone();
        concern.w_timeout =
            Some(own.map_or(left, |own| own.min(left)).max(Duration::from_millis(1)));
        concern
    }

    /// Runs an operation that does not wait for replicas, and that does no harm if it is lost.
    pub(super) async fn read<T: Send + 'static, F>(
        &self,
        deadline: Instant,
        operation: impl FnOnce(Sessions) -> F,
    ) -> Result<T>
    where
        F: Future<Output = mongodb::error::Result<T>> + Send + 'static,
    {
        let outcome = self.run(deadline, (), operation).await?.ok_or(Error::NO_ANSWER)?;
        outcome.map_err(|error| Error::Unavailable(describe(&error)))
    }

    pub(super) async fn write<T: Send + 'static, F>(
        &self,
        deadline: Instant,
        operation: impl FnOnce(Sessions) -> F,
    ) -> Result<T>
    where
        F: Future<Output = mongodb::error::Result<T>> + Send + 'static,
    {
        let turn = until(deadline, Arc::clone(&self.writers).acquire_owned()).await;
        let turn = turn.ok_or(Error::Busy("too many writes are waiting for MongoDB"))?;
        let outcome =
            self.run(deadline, turn, operation).await?.ok_or_else(Error::unanswered_write)?;
        outcome.map_err(|error| match &*error.kind {
            ErrorKind::Write(WriteFailure::WriteConcernError(_)) => {
                Error::OutcomeUnknown(NotReplicated.into())
            }
            ErrorKind::InsertMany(it) if it.write_concern_error.is_some() => {
                Error::OutcomeUnknown(NotReplicated.into())
            }
            _ if has_not_run(&error) => Error::Unavailable(describe(&error)),
            _ => Error::OutcomeUnknown(describe(&error)),
        })
    }

    pub(super) async fn find_all(
        &self,
        filter: Document,
        fields: Document,
        deadline: Instant,
    ) -> Result<Vec<RawDocumentBuf>> {
        let find = |sessions: Sessions| async move {
            let find = sessions.find(filter).projection(fields).sort(doc! { "_id": 1 });
            let (mut cursor, mut all) =
                (find.limit(PAGE).batch_size(PAGE as u32).await?, Vec::new());
            while cursor.advance().await? {
                all.push(cursor.current().to_owned());
            }
            Ok(all)
        };
        self.read(deadline, find).await
    }

    /// One page of the ids of one subtype that `read` accepts. A cursor is a subtype, and then the last id.
    pub(super) async fn scan<T>(
        &self,
        subtype: BinarySubtype,
        cursor: Option<&[u8]>,
        read: impl Fn(&[u8]) -> Option<T>,
        call: Call<'_>,
    ) -> Result<Page<T>> {
        let (last_subtype, last) = cursor.and_then(<[u8]>::split_first).unwrap_or((&0, &[]));
        let after: Bson = binary((*last_subtype).into(), last);
        let found = self
            .find_all(doc! { "_id": { "$gt": after } }, doc! { "_id": 1 }, call.deadline)
            .await?;
        let ids: Vec<_> =
            found.iter().filter_map(|document| document.get_binary("_id").ok()).collect();
        let next = ids.last().filter(|_| found.len() == PAGE as usize);
        Ok(Page {
            items: ids
                .iter()
                .filter(|id| id.subtype == subtype)
                .filter_map(|id| read(id.bytes))
                .collect(),
            next: next.map(|id| [&[id.subtype.into()], id.bytes].concat()),
        })
    }

    /// The driver's futures must not be dropped, so each runs in a task that outlives a timeout, and
    /// keeps `held` until it ends.
    async fn run<F: Future<Output: Send> + Send + 'static>(
        &self,
        deadline: Instant,
        held: impl Send + 'static,
        operation: impl FnOnce(Sessions) -> F,
    ) -> Result<Option<F::Output>> {
        let place = until(deadline, Arc::clone(&self.connections).acquire_owned()).await;
        let place = place.ok_or(Error::Busy("every connection to MongoDB is in use"))?;
        let operation = operation(self.sessions.clone());
        let task = tokio::spawn(async move {
            let _held = (place, held);
            operation.await
        });
        Ok(until(deadline, task).await.and_then(Result::ok))
    }
}

pub(super) fn is_duplicate(error: &mongodb::error::Error) -> bool {
    matches!(&*error.kind, ErrorKind::Write(WriteFailure::WriteError(it)) if it.code == DUPLICATE_KEY)
}

fn has_not_run(error: &mongodb::error::Error) -> bool {
    match &*error.kind {
        ErrorKind::Command(refusal) => matches!(refusal.code, UNAUTHORIZED | NOT_PRIMARY),
        ErrorKind::ServerSelection { .. }
        | ErrorKind::Authentication { .. }
        | ErrorKind::ConnectionPoolCleared { .. }
        | ErrorKind::InvalidArgument { .. }
        | ErrorKind::Write(WriteFailure::WriteError(_)) => true,
        _ => false,
    }
}

/// The server's messages can quote the command, so only their codes are shown.
fn describe(error: &mongodb::error::Error) -> Cause {
    match &*error.kind {
        ErrorKind::Command(it) => format!("MongoDB answered {} ({})", it.code_name, it.code),
        ErrorKind::Write(WriteFailure::WriteError(it)) => format!("MongoDB answered {}", it.code),
        ErrorKind::Write(_) => "MongoDB did not meet the write concern".to_owned(),
        kind @ (ErrorKind::ServerSelection { .. }
        | ErrorKind::Authentication { .. }
        | ErrorKind::ConnectionPoolCleared { .. }
        | ErrorKind::DnsResolve { .. }
        | ErrorKind::Io(_)) => kind.to_string(),
        _ => "the MongoDB driver refused the operation or its answer".to_owned(),
    }
    .into()
}
