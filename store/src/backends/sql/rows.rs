//! Reading records from rows.

use std::sync::Arc;

use async_trait::async_trait;
use foldhash::HashMap;
use tokio::time::Instant;

use super::database::Database;
use super::statement::{NEVER, Statement};
use crate::backend::{Found, Lease, Stored, Version};
use crate::backends::batching::ReadMany;
use crate::clock::from_millis;
use crate::error::Result;
use crate::record::Handle;

#[async_trait]
impl ReadMany for Arc<dyn Database> {
    async fn read_many(
        &self,
        keys: &[Handle],
        max_bytes: usize,
        deadline: Instant,
    ) -> Result<Vec<Found>> {
        let rows = self.read(Statement::read(keys.to_vec(), max_bytes), deadline).await?;
        let by_key: HashMap<_, _> = rows
            .into_iter()
            .map(|(key, expiry, version, record)| (key, (expiry, version, record.map(Into::into))))
            .collect();
        let find = |key: &Handle| {
            let Some((expiry, version, record)) = by_key.get(&key.as_bytes()[..]).cloned() else {
                return Found::Nothing;
            };
            let expires_at = (expiry != NEVER).then(|| from_millis(expiry.cast_unsigned()));
            let (version, lease) = (Version(version.cast_unsigned()), Lease::default());
            record.map_or(Found::TooLarge { expires_at }, |record| {
                Found::Record(Stored { record, version, expires_at, lease })
            })
        };
        Ok(keys.iter().map(find).collect())
    }
}
