//! Small tools for locks and futures, which every layer uses.

use std::pin::{Pin, pin};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};

use tokio::time::{Instant, timeout_at};

/// Locks a mutex whose holders keep its data whole at every point where they could panic.
pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Runs `work` until the deadline. Work that is ready at once costs no timer, nor room for one.
pub(crate) async fn until<T>(deadline: Instant, work: impl Future<Output = T>) -> Option<T> {
    let mut work = pin!(work);
    match std::future::poll_fn(|context| Poll::Ready(work.as_mut().poll(context))).await {
        Poll::Ready(output) => Some(output),
        Poll::Pending => Box::pin(timeout_at(deadline, work)).await.ok(),
    }
}

/// Runs `work` in the caller's task, and hands it to the runtime if the caller goes away. A write
/// thus keeps its lock while it is in flight, and a closed tab cannot cut a rotation in two.
pub(crate) fn finish<T: Send + 'static>(
    work: impl Future<Output = T> + Send + 'static,
) -> impl Future<Output = T> {
    Finish { work: Some(Box::pin(work)) }
}

struct Finish<T: Send + 'static> {
    work: Option<Pin<Box<dyn Future<Output = T> + Send>>>,
}

impl<T: Send> Future for Finish<T> {
    type Output = T;

    fn poll(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<T> {
        let mut work = self.work.take().expect("a finished future is not polled");
        let progress = work.as_mut().poll(context);
        self.work = progress.is_pending().then_some(work);
        progress
    }
}

impl<T: Send> Drop for Finish<T> {
    fn drop(&mut self) {
        if let Some(work) = self.work.take()
            && let Ok(runtime) = tokio::runtime::Handle::try_current()
        {
            runtime.spawn(work);
        }
    }
}
