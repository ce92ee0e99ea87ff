//! Moves sessions out of any actix-session store.
//!
//! Such a store must stay on its worker's thread, so a task there answers for it.

use std::rc::Rc;

use actix_session::storage::{LoadError, SessionKey, SessionStore};
use async_trait::async_trait;
use sesspack::SessionId;
use tokio::sync::{mpsc, oneshot};

use super::state_loader::State;
use crate::adapters::previous::{corrupt, failure, session};
use crate::backend::{Call, PreviousSession, PreviousStore};
use crate::error::Result;
use crate::web::lifespan::Lifespan;

/// Starts the task on the current worker.
pub(super) type Start = Rc<dyn Fn(Option<Lifespan>) -> ActixStore>;

pub(super) struct ActixStore {
    questions: mpsc::UnboundedSender<Question>,
    lifespan: Option<Lifespan>,
}

struct Question {
    id: SessionId,
    deletes: bool,
    answer: oneshot::Sender<Result<Option<State>>>,
}

pub(super) fn starter(store: impl SessionStore + 'static) -> Start {
    let store = Rc::new(store);
    Rc::new(move |lifespan| {
        let (store, (questions, mut asked)) = (Rc::clone(&store), mpsc::unbounded_channel());
        tokio::task::spawn_local(async move {
            while let Some(Question { id, deletes, answer }) = asked.recv().await {
                let store = Rc::clone(&store);
                tokio::task::spawn_local(
                    async move { answer.send(run(&*store, &id, deletes).await) },
                );
            }
        });
        ActixStore { questions, lifespan }
    })
}

async fn run(store: &impl SessionStore, id: &SessionId, deletes: bool) -> Result<Option<State>> {
    let key = SessionKey::try_from(id.to_string()).map_err(|error| failure(error, id))?;
    if deletes {
        return store.delete(&key).await.map(|()| None).map_err(|error| failure(error, id));
    }
    store.load(&key).await.map_err(|error| match error {
        LoadError::Deserialization(_) => corrupt(),
        LoadError::Other(error) => failure(error, id),
    })
}

impl ActixStore {
    async fn ask(&self, id: &SessionId, deletes: bool) -> Result<Option<State>> {
        let (answer, answered) = oneshot::channel();
        // If the worker has stopped, the answer's sender is dropped with the question.
        let _ = self.questions.send(Question { id: id.clone(), deletes, answer });
        answered.await.map_err(|_| failure("its worker has stopped", id))?
    }
}

#[async_trait]
impl PreviousStore for ActixStore {
    async fn read(&self, id: &SessionId, call: Call<'_>) -> Result<Option<PreviousSession>> {
        let Some(state) = self.ask(id, false).await? else { return Ok(None) };
        let moved = session(&state, call, |record| {
            self.lifespan
                .map_or(Ok(()), |lifespan| lifespan.apply_to(&mut record.header, call.config))
        });
        moved.map(Some)
    }

    async fn delete(&self, id: &SessionId, _: Call<'_>) -> Result<()> {
        self.ask(id, true).await.map(drop)
    }
}
