//! Logouts that no replica has confirmed, which are kept and sent again in the background.
//!
//! While the connection that carried one stays open, its server still has it. So each round asks one
//! question for each connection, and sends a delete again only when the server may have changed.

use std::collections::{HashMap, VecDeque};
use std::sync::{Arc, Weak};
use std::time::Duration;

use futures_util::future::join_all;
use tokio::time::{Instant, sleep};

use super::inner::{Inner, Store, UnconfirmedDelete};
use super::records::answered;
use crate::backend::{Call, Receipt, Replication};
use crate::error::Result;
use crate::record::Handle;
use crate::task::lock;

/// Past this many, the oldest is forgotten. Each takes 56 bytes.
const MAX_KEPT: usize = 65_536;
const KEPT_FOR: Duration = Duration::from_hours(1);
const PAUSE: Duration = Duration::from_millis(200);

/// A server that is down must not hold up the others' deletes for longer.
const PATIENCE: Duration = Duration::from_secs(1);
const RESENT_AT_ONCE: usize = 256;

impl Store {
    pub(super) fn keep_unconfirmed(
        &self,
        handle: Handle,
        ended_session: bool,
        connection: Option<u64>,
    ) {
        let mut kept = lock(&self.inner.unconfirmed);
        if kept.work.len() >= MAX_KEPT {
            kept.work.pop_front();
        }
        kept.work.push_back(UnconfirmedDelete {
            handle,
            ended_session,
            connection,
            since: Instant::now(),
        });
        kept.ensure_task(|| run(Arc::downgrade(&self.inner)));
    }

    /// Answers those that are still unconfirmed.
    async fn confirm_all(
        &self,
        mut deletes: VecDeque<UnconfirmedDelete>,
    ) -> VecDeque<UnconfirmedDelete> {
        deletes.retain(|delete| delete.since.elapsed() < KEPT_FOR);
        let newest: HashMap<u64, Handle> =
            deletes.iter().filter_map(|delete| Some((delete.connection?, delete.handle))).collect();
        let receipts = join_all(newest.into_iter().map(|(connection, handle)| async move {
            let call = self.brief_call();
            (connection, answered(call, self.inner.backend.confirm(&handle, call)).await.ok())
        }));
        let receipts: HashMap<u64, Option<Receipt>> = receipts.await.into_iter().collect();
        deletes.retain_mut(|delete| match delete.connection.and_then(|it| receipts[&it]) {
            Some(now) if now.connection == delete.connection => {
                now.replication != Replication::Confirmed
            }
            Some(_) => {
                delete.connection = None;
                true
            }
            None => true,
        });

        let (to_send, mut left): (Vec<_>, Vec<_>) =
            deletes.into_iter().partition(|it| it.connection.is_none());
        let start = Instant::now();
        for batch in to_send.chunks(RESENT_AT_ONCE) {
            match start.elapsed() < PATIENCE {
                true => left.extend(
                    join_all(batch.iter().map(|it| self.send_again(*it)))
                        .await
                        .into_iter()
                        .flatten(),
                ),
                // They go first in the next round, ahead of those that have just been tried.
                false => drop(left.splice(..0, batch.iter().copied())),
            }
        }
        left.into()
    }

    /// Answers what is still to be confirmed.
    async fn send_again(&self, mut delete: UnconfirmedDelete) -> Option<UnconfirmedDelete> {
        let call = self.brief_call();
        let sent: Result<Receipt> = async {
            if delete.ended_session
                && let Some(revived) = self.locate(delete.handle, call).await?
            {
                delete.handle = revived.handle;
            }
            let deleted = self.remove(&delete.handle, None, call).await?;
            call.counters.repeated_deletes.add(deleted.was_deleted.into());
            Ok(deleted.receipt)
        }
        .await;
        match sent {
            Ok(receipt) if receipt.replication == Replication::Confirmed => None,
            Ok(Receipt { connection, .. }) => Some(UnconfirmedDelete { connection, ..delete }),
            Err(_) => Some(delete),
        }
    }

    fn brief_call(&self) -> Call<'_> {
        self.call().no_later_than(Instant::now() + PATIENCE)
    }
}

async fn run(store: Weak<Inner>) {
    loop {
        sleep(PAUSE).await;
        let Some(inner) = store.upgrade() else { return };
        let store = Store { inner, previous: None };
        let deletes = std::mem::take(&mut lock(&store.inner.unconfirmed).work);
        let mut left = store.confirm_all(deletes).await;
        let mut kept = lock(&store.inner.unconfirmed);
        left.append(&mut kept.work);
        left.drain(..left.len().saturating_sub(MAX_KEPT));
        if left.is_empty() {
            kept.task = None;
            return;
        }
        kept.work = left;
    }
}
