//! A back end around another, whose swaps and inserts a test can hold up.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use futures_util::future::BoxFuture;
use sesspack_store::backend::{
    Backend, Call, Deleted, Found, Lease, Page, PreviousStore, Stored, Swapped, Version, Write,
    async_trait,
};
use sesspack_store::{Handle, Result};

#[derive(Clone)]
pub struct Gated {
    inner: Arc<dyn Backend>,
    gates: Arc<Mutex<HashMap<Handle, BoxFuture<'static, ()>>>>,
}

impl Gated {
    pub fn new(inner: impl Backend) -> Self {
        Self { inner: Arc::new(inner), gates: Arc::default() }
    }

    /// Runs `gate` before the next swap or insert of `key`.
    pub fn before_write(&self, key: Handle, gate: impl Future<Output = ()> + Send + 'static) {
        self.gates.lock().unwrap().insert(key, Box::pin(gate));
    }

    async fn pass(&self, key: &Handle) {
        let gate = self.gates.lock().unwrap().remove(key);
        if let Some(gate) = gate {
            gate.await;
        }
    }
}

#[async_trait]
impl Backend for Gated {
    async fn read(&self, key: &Handle, max_bytes: usize, call: Call<'_>) -> Result<Found> {
        self.inner.read(key, max_bytes, call).await
    }

    async fn insert(&self, key: &Handle, new: Write<'_>, call: Call<'_>) -> Result<Option<Lease>> {
        self.pass(key).await;
        self.inner.insert(key, new, call).await
    }

    async fn swap(
        &self,
        key: &Handle,
        old: &Stored,
        new: Write<'_>,
        call: Call<'_>,
    ) -> Result<Swapped> {
        self.pass(key).await;
        self.inner.swap(key, old, new, call).await
    }

    async fn extend(
        &self,
        key: &Handle,
        version: Version,
        to: SystemTime,
        call: Call<'_>,
    ) -> Result<bool> {
        self.inner.extend(key, version, to, call).await
    }

    async fn delete(
        &self,
        key: &Handle,
        version: Option<Version>,
        call: Call<'_>,
    ) -> Result<Deleted> {
        self.inner.delete(key, version, call).await
    }

    async fn scan(&self, cursor: Option<&[u8]>, call: Call<'_>) -> Result<Page<Handle>> {
        self.inner.scan(cursor, call).await
    }

    fn previous_layout(&self) -> Option<&dyn PreviousStore> {
        self.inner.previous_layout()
    }
}

impl std::fmt::Debug for Gated {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.inner.fmt(f)
    }
}
