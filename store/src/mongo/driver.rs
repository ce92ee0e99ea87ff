//! Runs the driver's operations under a deadline, and sorts their errors.

use std::sync::Arc;

use mongodb::Collection;
use mongodb::bson::Document;
use mongodb::error::{ErrorKind, WriteFailure};
use tokio::sync::Semaphore;
use tokio::time::Instant;

use crate::error::{Cause, Error, Result};
use crate::flow::until;

pub(super) type Sessions = Collection<Document>;

const UNAUTHORIZED: i32 = 13;
const NOT_PRIMARY: i32 = 10107;
const DUPLICATE_KEY: i32 = 11000;

pub(super) struct Driver {
    sessions: Sessions,
    /// One for each pooled connection, so that an operation waits here, where it can be given up.
    places: Arc<Semaphore>,
}

impl Driver {
    pub(super) fn new(sessions: Sessions, connections: usize) -> Self {
        let places = Semaphore::new(connections.clamp(1, Semaphore::MAX_PERMITS)).into();
        Self { sessions, places }
    }

    pub(super) async fn read<T: Send + 'static, F>(
        &self,
        deadline: Instant,
        operation: impl FnOnce(Sessions) -> F,
    ) -> Result<T>
    where
        F: Future<Output = mongodb::error::Result<T>> + Send + 'static,
    {
        let outcome = self.run(deadline, operation).await?.ok_or(Error::NO_ANSWER)?;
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
        let outcome = self.run(deadline, operation).await?.ok_or_else(Error::unanswered_write)?;
        outcome.map_err(|error| match has_not_run(&error) {
            true => Error::Unavailable(describe(&error)),
            false => Error::OutcomeUnknown(describe(&error)),
        })
    }

    /// The driver's futures must not be dropped, so each runs in a task that outlives a timeout.
    async fn run<F: Future<Output: Send> + Send + 'static>(
        &self,
        deadline: Instant,
        operation: impl FnOnce(Sessions) -> F,
    ) -> Result<Option<F::Output>> {
        let place = until(deadline, Arc::clone(&self.places).acquire_owned()).await;
        let place = place.ok_or(Error::Busy("every connection to MongoDB is in use"))?;
        let operation = operation(self.sessions.clone());
        let task = tokio::spawn(async move {
            let _place = place;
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
