//! `copy` and `upgrade`, which write many sessions at once.

use std::future::ready;
use std::io::Write;

use anyhow::{Context, Result};
use futures_util::TryStreamExt;
use futures_util::stream::try_unfold;
use sesspack_store::{Error, Store, StoredSession};
use tokio::sync::Semaphore;

use super::walk::{Skipped, Walk, counted, through_outages};

/// The sessions that are being written take at most this much together.
const BYTES_AT_ONCE: usize = 16 << 20;

/// A small session counts as this much, so that at most 256 are written at once.
const LEAST_BYTES: usize = BYTES_AT_ONCE / 256;

struct Counts {
    written: u64,
    left: u64,
    skipped: Skipped,
}

pub async fn copy(from: &Store, to: &Store, out: &mut impl Write) -> Result<()> {
    let Counts { written, left, skipped } =
        write_each(from, async |session| to.copy_in(session).await).await?;
    writeln!(out, "Copied {}.", counted(written, "session"))?;
    if left > 0 {
        writeln!(
            out,
            "Left {left} that had expired, or been written or ended at the destination."
        )?;
    }
    skipped.check()
}

pub async fn upgrade(store: &Store, out: &mut impl Write) -> Result<()> {
    let upgrade =
        async |session: &StoredSession| Ok(session.is_outdated() && store.upgrade(session).await?);
    let Counts { written, skipped, .. } = write_each(store, upgrade).await?;
    writeln!(out, "Upgraded {}.", counted(written, "session"))?;
    skipped.check()
}

/// `write` answers whether it wrote. It must be harmless to repeat.
async fn write_each(
    store: &Store,
    write: impl AsyncFn(&StoredSession) -> Result<bool, Error>,
) -> Result<Counts> {
    let (mut walk, room) = (Walk::new(store), Semaphore::new(BYTES_AT_ONCE));
    let (mut written, mut left, skips) = (0, 0, walk.skips());
    let sessions = try_unfold(&mut walk, async |walk| {
        let Some(session) = walk.next().await? else { return anyhow::Ok(None) };
        let bytes = session.bytes().clamp(LEAST_BYTES, BYTES_AT_ONCE);
        Ok(Some(((session, room.acquire_many(bytes as u32).await?), walk)))
    });
    let writes = sessions.map_ok(async |(session, _room)| {
        Ok((session.info().handle, through_outages(async || write(&session).await).await))
    });
    let finished = writes.try_buffer_unordered(usize::MAX).try_for_each(|(handle, outcome)| {
        match outcome {
            Ok(true) => written += 1,
            Ok(false) => left += 1,
            Err(error) if error.is_outage() => return ready(Err(error.into())),
            Err(error) => skips.add(handle, error),
        }
        ready(Ok(()))
    });
    finished.await.with_context(|| {
        format!("stopped after {}, and is safe to run again", counted(written, "session"))
    })?;
    Ok(Counts { written, left, skipped: walk.finish() })
}
