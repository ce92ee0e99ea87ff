//! What the targets share: a way to damage bytes, and a back end whose records they can reach.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::SystemTime;

use sesspack_store::backend::{
    Backend, Call, Deleted, Found, Lease, Page, Receipt, Stored, Swapped, Version, Write,
    async_trait,
};
use sesspack_store::{Handle, Result};

/// Runs on a clock that skips every wait.
pub fn run(work: impl Future<Output = ()>) {
    let mut builder = tokio::runtime::Builder::new_current_thread();
    builder.enable_time().start_paused(true).build().unwrap().block_on(work);
}

/// Replaces a range of `bytes`. The input has 2 bytes for its start, 2 for its length, and then
/// what takes its place.
pub fn damage(bytes: &[u8], input: &[u8]) -> Vec<u8> {
    let [a, b, c, d, new @ ..] = input else { return bytes.to_vec() };
    let start = usize::from(u16::from_be_bytes([*a, *b])).min(bytes.len());
    let end = (start + usize::from(u16::from_be_bytes([*c, *d]))).min(bytes.len());
    [&bytes[..start], new, &bytes[end..]].concat()
}

#[derive(Clone, Debug, Default)]
pub struct OpenBackend(Arc<Mutex<HashMap<Handle, Stored>>>);

impl OpenBackend {
    pub fn records(&self) -> MutexGuard<'_, HashMap<Handle, Stored>> {
        self.0.lock().unwrap()
    }

    /// Answers whether the record differs afterwards.
    pub fn damage(&self, key: &Handle, input: &[u8]) -> bool {
        let mut records = self.records();
        let record = &mut records.get_mut(key).unwrap().record;
        let damaged = damage(record, input);
        std::mem::replace(record, damaged.into()) != *record
    }
}

fn stored(new: Write<'_>, expiry_before: Option<SystemTime>) -> Stored {
    let (record, expires_at) = (new.record.clone(), new.expiry.or(expiry_before));
    Stored { record, version: new.version, expires_at, lease: Lease::default() }
}

#[async_trait]
impl Backend for OpenBackend {
    async fn read(&self, key: &Handle, _: usize, _: Call<'_>) -> Result<Found> {
        Ok(self.records().get(key).cloned().map_or(Found::Nothing, Found::Record))
    }

    async fn insert(&self, key: &Handle, new: Write<'_>, _: Call<'_>) -> Result<Option<Lease>> {
        let mut records = self.records();
        let version = records.entry(*key).or_insert_with(|| stored(new, None)).version;
        Ok((version == new.version).then(Lease::default))
    }

    async fn swap(
        &self,
        key: &Handle,
        old: &Stored,
        new: Write<'_>,
        _: Call<'_>,
    ) -> Result<Swapped> {
        Ok(match self.records().get_mut(key) {
            Some(current) if current.version == old.version => {
                *current = stored(new, current.expires_at);
                Swapped::Done(Lease::default())
            }
            other => Swapped::Changed(other.cloned()),
        })
    }

    async fn extend(
        &self,
        key: &Handle,
        version: Version,
        until: SystemTime,
        _: Call<'_>,
    ) -> Result<bool> {
        let mut records = self.records();
        let current = records.get_mut(key).filter(|current| current.version == version);
        Ok(current.map(|current| current.expires_at = Some(until)).is_some())
    }

    async fn delete(&self, key: &Handle, version: Option<Version>, _: Call<'_>) -> Result<Deleted> {
        let mut records = self.records();
        let matches = |current: &Stored| match version {
            Some(version) => current.version == version,
            None => current.version != Version::TOMBSTONE,
        };
        let was_deleted = records.get(key).is_some_and(matches) && records.remove(key).is_some();
        Ok(Deleted { was_deleted, receipt: Receipt::DURABLE })
    }

    async fn scan(&self, _: Option<&[u8]>, _: Call<'_>) -> Result<Page<Handle>> {
        Ok(Page { items: self.records().keys().copied().collect(), next: None })
    }
}
