//! Jobs that wait for a worker, so that those which arrive while it is busy can go out together.
//! A job that finds a worker free goes at once.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use tokio::sync::oneshot;
use tokio::time::Instant;

use super::background;
use crate::error::{Error, NotReplicated, Result};
use crate::task::{lock, until};

pub(crate) struct Queue<J, A> {
    state: Mutex<State<J, A>>,
    max_workers: usize,
    lateness: Lateness,
}

/// What to tell a caller whose deadline passes.
pub(crate) struct Lateness {
    /// Why no worker took the job. None will.
    pub(crate) not_taken: &'static str,
    pub(crate) unanswered: fn() -> Error,
}

struct State<J, A> {
    waiting: BTreeMap<u64, Waiting<J, A>>,
    arrivals: u64,
    workers: usize,
}

pub(crate) struct Waiting<J, A> {
    pub(crate) job: J,
    pub(crate) deadline: Instant,
    caller: oneshot::Sender<Result<A>>,
}

/// The right to take jobs.
pub(crate) struct Worker<J, A> {
    queue: Arc<Queue<J, A>>,
    has_retired: bool,
}

/// Takes a job back when its caller stops waiting.
struct Place<'a, J, A>(&'a Queue<J, A>, u64);

impl Lateness {
    pub(crate) fn of_writes(not_taken: &'static str) -> Self {
        Self { not_taken, unanswered: Error::unanswered_write }
    }
}

impl<J, A> Queue<J, A> {
    pub(crate) fn new(max_workers: usize, lateness: Lateness) -> Arc<Self> {
        let state = State { waiting: BTreeMap::new(), arrivals: 0, workers: 0 };
        Arc::new(Self { state: Mutex::new(state), max_workers, lateness })
    }

    /// Waits for the job's answer. If there is room for another worker, it starts `work`.
    pub(crate) async fn submit<F: Future<Output = ()> + Send + 'static>(
        self: &Arc<Self>,
        job: J,
        deadline: Instant,
        work: impl FnOnce(Worker<J, A>) -> F,
    ) -> Result<A> {
        let (caller, answered) = oneshot::channel();
        let (place, worker) = self.join(Waiting { job, deadline, caller });
        if let Some(worker) = worker {
            background::runtime()?.spawn(work(worker));
        }
        match until(deadline, answered).await {
            Some(Ok(answer)) => answer,
            _ if place.leave() => Err(Error::Busy(self.lateness.not_taken)),
            _ => Err((self.lateness.unanswered)()),
        }
    }

    fn join(self: &Arc<Self>, waiting: Waiting<J, A>) -> (Place<'_, J, A>, Option<Worker<J, A>>) {
        let state = &mut *lock(&self.state);
        state.arrivals += 1;
        state.waiting.insert(state.arrivals, waiting);
        let worker = (state.workers < self.max_workers).then(|| {
            state.workers += 1;
            Worker { queue: Arc::clone(self), has_retired: false }
        });
        (Place(self, state.arrivals), worker)
    }
}

impl<J, A> Worker<J, A> {
    /// The deadline of the newest job that has time left. If there is none, the worker must stop.
    pub(crate) fn more_work(&mut self) -> Option<Instant> {
        let (mut state, now) = (lock(&self.queue.state), Instant::now());
        let deadline = state.waiting.values().map(|it| it.deadline).rfind(|&end| end > now);
        self.has_retired = deadline.is_none();
        state.workers -= usize::from(self.has_retired);
        deadline
    }

    #[cfg(feature = "sqlite")]
    pub(crate) fn any_job(&self, matches: impl Fn(&J) -> bool) -> bool {
        lock(&self.queue.state).waiting.values().any(|waiting| matches(&waiting.job))
    }

    /// Takes the oldest jobs that have time left and that `fits` accepts, up to `most`.
    pub(crate) fn take(&self, most: usize, mut fits: impl FnMut(&J) -> bool) -> Vec<Waiting<J, A>> {
        let (mut state, now) = (lock(&self.queue.state), Instant::now());
        let taken = state.waiting.extract_if(.., |_, it| it.deadline > now && fits(&it.job));
        taken.map(|(_, waiting)| waiting).take(most).collect()
    }
}

impl<J, A> Waiting<J, A> {
    pub(crate) fn answer(self, answer: Result<A>) {
        let _caller_may_have_left = self.caller.send(answer);
    }
}

/// Gives each job of a batch the error that ended it.
pub(crate) fn fail_all<J, A>(batch: Vec<Waiting<J, A>>, error: &Error) {
    for waiting in batch {
        waiting.answer(Err(match error {
            Error::Busy(reason) => Error::Busy(reason),
            Error::Unavailable(cause) => Error::Unavailable(cause.to_string().into()),
            Error::OutcomeUnknown(cause) if cause.is::<NotReplicated>() => {
                Error::OutcomeUnknown(NotReplicated.into())
            }
            Error::OutcomeUnknown(cause) => Error::OutcomeUnknown(cause.to_string().into()),
            other => Error::Unavailable(other.to_string().into()),
        }));
    }
}

impl<J, A> Drop for Worker<J, A> {
    fn drop(&mut self) {
        if !self.has_retired {
            lock(&self.queue.state).workers -= 1;
        }
    }
}

impl<J, A> Place<'_, J, A> {
    /// Whether the job was still waiting.
    fn leave(&self) -> bool {
        lock(&self.0.state).waiting.remove(&self.1).is_some()
    }
}

impl<J, A> Drop for Place<'_, J, A> {
    fn drop(&mut self) {
        self.leave();
    }
}
