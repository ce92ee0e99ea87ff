//! The Redis and Valkey back end. A session is one string, and its key's TTL is its access record.

mod connection;
mod node;
mod request;
mod routes;
mod scripts;
#[cfg(feature = "redis-tls")]
mod tls;
mod url;

use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use redis::Value;
use sesspack::{Creation, ErrorKind, Limit, SessionId};

use self::node::Lane;
use self::request::{Effect, Reply, Request, Verb};
use self::routes::Routes;
use self::scripts::{Scripts, sha1_hex};
use self::url::Url;
use crate::backend::{Backend, Call, Found, Lease, Loaded, Record, Update, async_trait};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::flow::{LARGE, until};

/// No creation record is longer.
const METADATA_BYTES: usize = 16;

pub(crate) struct Redis {
    routes: Arc<Routes>,
    scripts: Scripts,
}

impl Redis {
    pub(crate) async fn connect(url: &str, config: &Config) -> Result<Self> {
        let routes = Routes::discover(Url::parse(url)?).await?;
        Ok(Self { routes, scripts: Scripts::new(config) })
    }

    async fn send(
        &self,
        (verb, effect, lane): (Verb<'_>, Effect, Lane),
        id: &SessionId,
        arguments: &[&[u8]],
        call: Call<'_>,
    ) -> Result<Reply> {
        let key = &[self.routes.url().prefix.as_bytes(), id.as_bytes()].concat();
        // In a cluster, a connection for each thread and shard would be too many.
        let lane =
            if lane == Lane::Main && !self.routes.is_sharded() { Lane::nearest() } else { lane };
        let request = Request { verb, key, arguments, effect, lane, deadline: call.deadline };
        request.run(&self.routes).await
    }

    /// Why the script could not merge into a record: the codec can name the reason.
    async fn explain(&self, id: &SessionId, update: Update<'_>, call: Call<'_>) -> Result<bool> {
        let Found::Session(loaded) = self.load(id, usize::MAX, call).await? else {
            return Ok(false);
        };
        update.apply(loaded.record)?;
        Err(Error::Conflict)
    }
}

#[async_trait]
impl Backend for Redis {
    async fn create(
        &self,
        id: &SessionId,
        record: &Record,
        call: Call<'_>,
    ) -> Result<Option<Lease>> {
        let (bytes, ttl) = (record.to_vec(), time_to_live(record.creation, call));
        let arguments: [&[u8]; 4] = [&bytes, b"NX", b"PX", ttl.as_bytes()];
        let arguments = if ttl.is_empty() { &arguments[..2] } else { &arguments };
        let how = (Verb::Command("SET"), Effect::Write, lane_for(bytes.len()));
        Ok((self.send(how, id, arguments, call).await?.value == Value::Okay).then(Lease::default))
    }

    async fn load(&self, id: &SessionId, max_bytes: usize, call: Call<'_>) -> Result<Found> {
        let codec = &call.config.codec;
        let too_large = codec.limits().encoded_bytes + METADATA_BYTES + 1;
        let terms = (max_bytes.min(too_large.max(LARGE)), call.config.touch_interval.as_millis());
        let unusual = (terms != (LARGE, self.scripts.touch_interval))
            .then(|| [terms.0.to_string(), terms.1.to_string()]);
        let arguments: Vec<&[u8]> = unusual.iter().flatten().map(String::as_bytes).collect();
        let lane = lane_for(max_bytes.saturating_sub(1));
        let how = (Verb::Script(&self.scripts.load), Effect::Read, lane);

        let (value, touched) = match self.send(how, id, &arguments, call).await?.value {
            Value::Array(mut wrapped) => (wrapped.pop().unwrap_or_default(), true),
            value => (value, false),
        };
        match value {
            Value::Nil => Ok(Found::Nothing),
            Value::BulkString(tombstone) if tombstone.is_empty() => Ok(Found::Nothing),
            Value::BulkString(bytes) => {
                let record = Record::from_bytes(bytes.into(), codec)?;
                Ok(Found::Session(Loaded { record, touched, lease: Lease::default() }))
            }
            Value::Int(bytes) if bytes as usize >= too_large => Err(over_the_limit(call)),
            Value::Int(bytes) => Ok(Found::Large(bytes as usize)),
            _ => Err(Error::Unavailable("the load script gave an unknown answer".into())),
        }
    }

    async fn patch(&self, id: &SessionId, update: Update<'_>, call: Call<'_>) -> Result<bool> {
        let max_bytes = call.config.codec.limits().encoded_bytes;
        let limit = max_bytes.to_string();
        let expiry = update.creation.map(|new| (new.to_bytes(), time_to_live(new, call)));
        let patch = update.patch.as_bytes();
        let arguments: &[&[u8]] = match &expiry {
            Some((creation, ttl)) => &[patch, limit.as_bytes(), creation, ttl.as_bytes()],
            None if max_bytes != self.scripts.max_bytes => &[patch, limit.as_bytes()],
            None => &[patch],
        };
        let how = (Verb::Script(&self.scripts.patch), Effect::FencedWrite, lane_for(patch.len()));
        match self.send(how, id, arguments, call).await?.value {
            Value::Int(1) => Ok(true),
            Value::Int(0) => Ok(false),
            Value::Int(-1) => Err(Error::Conflict),
            Value::Int(-2) => Err(over_the_limit(call)),
            _ => Box::pin(self.explain(id, update, call)).await,
        }
    }

    async fn delete(
        &self,
        id: &SessionId,
        only_if: Option<&Loaded>,
        call: Call<'_>,
    ) -> Result<bool> {
        let tombstone = call.tombstone.map(millis).unwrap_or_default();
        let required = only_if.map(|loaded| sha1_hex(&loaded.record.to_vec())).unwrap_or_default();
        let how = (Verb::Script(&self.scripts.delete), Effect::Write, Lane::Logout);
        let Reply { value, node, connection } =
            self.send(how, id, &[tombstone.as_bytes(), required.as_bytes()], call).await?;
        if value != Value::Int(1) {
            return Ok(false);
        }
        let confirmation = until(call.deadline, node.await_replica(&connection)).await;
        if let Err(error) = confirmation.unwrap_or_else(|| Err("the deadline passed".into())) {
            call.counters.unconfirmed_deletes.add(1);
            let address = &node.address;
            tracing::warn!(%address, %error, "no replica confirmed a logout; a failover could undo it");
        }
        Ok(true)
    }
}

impl fmt::Debug for Redis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Url { hosts, prefix, .. } = self.routes.url();
        f.debug_struct("Redis")
            .field("hosts", hosts)
            .field("prefix", prefix)
            .finish_non_exhaustive()
    }
}

fn lane_for(bytes: usize) -> Lane {
    if bytes < LARGE { Lane::Main } else { Lane::Bulk }
}

/// In milliseconds, or empty for never. It is relative, so the two clocks need not agree.
fn time_to_live(creation: Creation, call: Call<'_>) -> String {
    let now = SystemTime::now();
    let expiry = call.config.expiry(creation, now);
    expiry.map(|end| millis(end.duration_since(now).unwrap_or_default())).unwrap_or_default()
}

/// Rounded up, and never zero, which Redis refuses.
fn millis(duration: Duration) -> String {
    duration.as_nanos().div_ceil(1_000_000).max(1).to_string()
}

fn over_the_limit(call: Call<'_>) -> Error {
    let maximum = call.config.codec.limits().encoded_bytes;
    Error::Codec(ErrorKind::LimitExceeded { limit: Limit::EncodedBytes, maximum }.into())
}
