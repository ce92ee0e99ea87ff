//! Going through every session, to read or to end it.

use std::collections::VecDeque;
use std::fmt;

use futures_util::future::join_all;
use sesspack::SessionId;

use super::ending::Target;
use super::inner::Store;
use super::lookup::{Loaded, Lookup};
use super::records::{BATCH, BATCHED_BYTES, answered, has_expired};
use super::stored_session::StoredSession;
use crate::backend::{Call, Found, Page};
use crate::error::Result;
use crate::events::EventKind;
use crate::record::Handle;

/// How many sessions in the previous layout are read, or how many sessions are ended, at once.
const AT_ONCE: usize = 256;

/// Every session in a store, a page at a time. It holds one page in memory, and blocks no server.
///
/// A session that lives throughout is found. One that begins or ends meanwhile may not be, and on
/// Redis one may be found twice.
///
/// ```
/// # async fn count(store: sesspack_store::Store) -> sesspack_store::Result<()> {
/// let mut scan = store.scan();
/// while let Some(found) = scan.next().await? {
///     match found.session {
///         Ok(session) => println!("{}: {} attributes", found.handle, session.attributes().len()),
///         Err(error) => println!("{}: {error}", found.handle),
///     }
/// }
/// # Ok(())
/// # }
/// ```
pub struct Scan {
    store: Store,
    stage: Stage,
    ids: Vec<SessionId>,
    keys: Vec<Handle>,
    records: VecDeque<(Handle, Found)>,
    unmoved: VecDeque<Scanned>,
}

/// The previous layout comes first, so that a session which moves meanwhile is not missed.
enum Stage {
    PreviousLayout(Option<Vec<u8>>),
    Records(Option<Vec<u8>>),
    Done,
}

/// One session that a [`Scan`] found.
#[derive(Debug)]
#[non_exhaustive]
pub struct Scanned {
    /// Its handle.
    pub handle: Handle,
    /// The session, or why it cannot be read. A record that cannot be read is left as it is.
    pub session: Result<StoredSession>,
}

impl Scan {
    /// The next session. An error is the store's, and the call can be repeated.
    pub async fn next(&mut self) -> Result<Option<Scanned>> {
        let store = self.store.clone();
        loop {
            if let Some(scanned) = self.unmoved.pop_front() {
                return Ok(Some(scanned));
            }
            let Some((handle, found)) = self.records.pop_front() else {
                if !self.read_more(store.call()).await? {
                    return Ok(None);
                }
                continue;
            };
            let stored = store.whole(&handle, found, store.call()).await;
            match stored.and_then(|stored| store.decode(&handle, stored)) {
                Ok(Lookup::Ended(_)) => {}
                Ok(Lookup::Live(loaded)) => {
                    return Ok(Some(Scanned {
                        handle,
                        session: Ok(store.stored_session(handle, loaded, None)),
                    }));
                }
                Err(error) if error.is_outage() => {
                    self.keys.push(handle);
                    return Err(error);
                }
                Err(error) => return Ok(Some(Scanned { handle, session: Err(error) })),
            }
        }
    }

    /// Answers `false` at the end.
    async fn read_more(&mut self, call: Call<'_>) -> Result<bool> {
        let store = &self.store;
        if !self.ids.is_empty() {
            let start = self.ids.len().saturating_sub(AT_ONCE);
            let found =
                join_all(self.ids[start..].iter().map(|id| store.read_unmoved(id, call))).await;
            self.unmoved =
                found.into_iter().filter_map(Result::transpose).collect::<Result<_>>()?;
            self.ids.truncate(start);
        } else if !self.keys.is_empty() {
            let start = self.keys.len().saturating_sub(BATCH);
            let found = store.fetch_many(&self.keys[start..], BATCHED_BYTES, call).await?;
            self.records = self.keys.drain(start..).zip(found).collect();
        } else {
            return self.list_more(call).await;
        }
        Ok(true)
    }

    async fn list_more(&mut self, call: Call<'_>) -> Result<bool> {
        self.stage = match (&self.stage, self.store.previous_layout()) {
            (Stage::PreviousLayout(cursor), Some(previous)) => {
                let Page { items, next } =
                    answered(call, previous.scan(cursor.as_deref(), call)).await?;
                self.ids = items;
                next.map_or(Stage::Records(None), |next| Stage::PreviousLayout(Some(next)))
            }
            (Stage::PreviousLayout(_), None) => Stage::Records(None),
            (Stage::Records(cursor), _) => {
                let page = self.store.inner.backend.scan(cursor.as_deref(), call);
                let Page { items, next } = answered(call, page).await?;
                self.keys = items;
                next.map_or(Stage::Done, |next| Stage::Records(Some(next)))
            }
            (Stage::Done, _) => return Ok(false),
        };
        Ok(true)
    }
}

impl Store {
    /// Starts going through every session. It changes nothing.
    pub fn scan(&self) -> Scan {
        let (ids, keys, records, unmoved) = Default::default();
        Scan {
            store: self.clone(),
            stage: Stage::PreviousLayout(None),
            ids,
            keys,
            records,
            unmoved,
        }
    }

    /// How many sessions there are, those that cannot be read included. It takes a whole scan.
    pub async fn count(&self) -> Result<u64> {
        let (mut scan, mut count) = (self.scan(), 0);
        while scan.next().await?.is_some() {
            count += 1;
        }
        Ok(count)
    }

    /// Reads the session with this handle, and changes nothing.
    pub async fn inspect(&self, handle: Handle) -> Result<Option<StoredSession>> {
        Ok(match self.decode(&handle, self.fetch(&handle, self.call()).await?)? {
            Lookup::Live(loaded) => Some(self.stored_session(handle, loaded, None)),
            Lookup::Ended(_) => None,
        })
    }

    /// Like [`inspect`](Self::inspect), and it finds a session in the previous layout too.
    pub async fn inspect_id(&self, id: &SessionId) -> Result<Option<StoredSession>> {
        match self.inspect(Handle::of(id)).await? {
            None => {
                self.read_unmoved(id, self.call()).await?.map(|found| found.session).transpose()
            }
            found => Ok(found),
        }
    }

    /// Ends every session, those that cannot be read included, and answers how many there were.
    /// `progress` hears the count so far. Sessions that begin meanwhile may stay.
    pub async fn end_all_sessions(&self, mut progress: impl FnMut(u64)) -> Result<u64> {
        let (mut scan, mut total) = (self.scan(), 0);
        while scan.list_more(self.call()).await? {
            for ids in std::mem::take(&mut scan.ids).chunks(AT_ONCE) {
                let ended = join_all(ids.iter().map(|id| self.end_unmoved(id, self.call()))).await;
                total += ended.into_iter().map(|it| it.map(u64::from)).sum::<Result<u64>>()?;
            }
            // Tombstones are followed too, since a rotation's new id may be behind the scan.
            for keys in std::mem::take(&mut scan.keys).chunks(AT_ONCE) {
                let ended = join_all(keys.iter().map(|&key| self.revoke(key))).await;
                total += ended.into_iter().map(|it| it.map(u64::from)).sum::<Result<u64>>()?;
            }
            progress(total);
        }
        Ok(total)
    }

    /// A key that only looks like an id may be another application's, so a corrupt one stays.
    async fn end_unmoved(&self, id: &SessionId, call: Call<'_>) -> Result<bool> {
        match self.read_unmoved(id, call).await? {
            Some(Scanned { session: Err(error), .. }) if error.is_corrupt() => Ok(false),
            Some(_) => self.end(&Target::unmoved(id), EventKind::Revoked, call).await.map(|_| true),
            None => Ok(false),
        }
    }

    async fn read_unmoved(&self, id: &SessionId, call: Call<'_>) -> Result<Option<Scanned>> {
        let Some(previous) = self.previous_layout() else { return Ok(None) };
        let handle = Handle::of(id);
        let session = match answered(call, previous.read(id, call)).await {
            Ok(Some(found)) if !has_expired(found.expires_at, call) => {
                Ok(self.stored_session(handle, Loaded::unmoved(found), Some(id.clone())))
            }
            Ok(_) => return Ok(None),
            Err(error) if error.is_outage() => return Err(error),
            Err(error) => Err(error),
        };
        Ok(Some(Scanned { handle, session }))
    }
}

impl fmt::Debug for Scan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scan").finish_non_exhaustive()
    }
}
