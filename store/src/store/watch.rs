//! Waiting until a session ends. One task checks all of the watched sessions, in batches.

use std::sync::{Arc, Weak};
use std::time::Duration;

use tokio::sync::watch;
use tokio::time::sleep;

use super::inner::{Inner, Store, Watched};
use super::records::{BATCH, Presence, has_expired};
use crate::record::Handle;
use crate::task::lock;

const PAUSE: Duration = Duration::from_secs(2);

impl Store {
    /// Waits until the session with this handle is logged out, revoked, expired or given a new id.
    ///
    /// It returns at once if this store ended the session, and otherwise within about two seconds.
    /// Waiting does not keep the session alive. While the store is down it goes on waiting, until
    /// the last expiry that it saw.
    pub async fn wait_until_ended(&self, handle: Handle) {
        let mut ended = {
            let mut watched = lock(&self.inner.watched);
            watched.ensure_task(|| run(Arc::downgrade(&self.inner)));
            let new = || Watched { waiters: watch::Sender::new(()), expires_at: None };
            watched.work.entry(handle).or_insert_with(new).waiters.subscribe()
        };
        // Nothing is ever sent, so this returns when the sender is dropped.
        let _closed = ended.changed().await;
    }

    pub(super) fn wake_watchers(&self, handle: Handle) {
        lock(&self.inner.watched).work.remove(&handle);
    }

    async fn check_watched(&self, handles: &[Handle]) {
        let call = self.call();
        let found = self.presence(handles, call).await;
        let found = found.inspect_err(|error| self.report("watch", error)).ok();
        let watched = &mut lock(&self.inner.watched).work;
        for (index, handle) in handles.iter().enumerate() {
            let Some(session) = watched.get_mut(handle) else { continue };
            match found.as_ref().map(|found| found[index]) {
                Some(Presence::Live { expires_at }) => session.expires_at = expires_at,
                None if !has_expired(session.expires_at, call) => {}
                _ => drop(watched.remove(handle)),
            }
        }
    }
}

async fn run(store: Weak<Inner>) {
    loop {
        sleep(PAUSE).await;
        let Some(inner) = store.upgrade() else { return };
        let store = Store { inner, previous: None };
        let handles: Vec<Handle> = {
            let mut watched = lock(&store.inner.watched);
            watched.work.retain(|_, session| !session.waiters.is_closed());
            if watched.work.is_empty() {
                watched.task = None;
                return;
            }
            watched.work.keys().copied().collect()
        };
        for batch in handles.chunks(BATCH) {
            store.check_watched(batch).await;
        }
    }
}
