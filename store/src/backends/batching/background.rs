//! The thread on which shared statements run, and all of the SQL back end's.
//!
//! A connection works only while the runtime that opened it is running, and a store may be shared by
//! runtimes that come and go. This one lasts as long as the process, so a connection that it adds to
//! an application's pool also outlives the store.

use std::sync::LazyLock;
use std::{future, io, thread};

use tokio::runtime::{Builder, Handle};

use crate::error::{Error, Result};

static RUNTIME: LazyLock<io::Result<Handle>> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let handle = runtime.handle().clone();
    let thread = thread::Builder::new().name("sesspack-store".into());
    thread.spawn(move || runtime.block_on(future::pending::<()>()))?;
    Ok(handle)
});

pub(crate) fn runtime() -> Result<&'static Handle> {
    RUNTIME.as_ref().map_err(|error| Error::Config(format!("cannot start a thread: {error}")))
}

/// Runs `work` to its end, even if the caller goes away.
pub(crate) async fn run<T: Send + 'static>(
    work: impl Future<Output = Result<T>> + Send + 'static,
) -> Result<T> {
    runtime()?.spawn(work).await.unwrap_or_else(|error| Err(Error::OutcomeUnknown(error.into())))
}
