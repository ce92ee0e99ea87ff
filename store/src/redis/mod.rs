//! The Redis and Valkey back end. A session is one string, and its key's TTL is its access record.

mod batch;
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
use tokio::time::timeout;

use self::batch::Batches;
use self::node::Lane;
use self::request::{Effect, NOT_A_STRING, Reply, Request, Verb};
use self::routes::Routes;
use self::scripts::{Scripts, sha1_hex};
use self::url::Url;
use crate::backend::{Backend, Call, Ending, Found, Lease, Record, Shard, Update, async_trait};
use crate::config::Config;
use crate::error::{Error, Result};
use crate::flat;
use crate::flow::{LARGE, until};

/// No creation record is longer.
const METADATA_BYTES: usize = 16;

pub(crate) struct Redis {
    routes: Arc<Routes>,
    scripts: Scripts,
    /// Only where a script may read several keys.
    batches: Option<Batches>,
}

impl Redis {
    pub(crate) async fn connect(url: &str, config: &Config) -> Result<Self> {
        let routes = Routes::discover(Url::parse(url)?).await?;
        let scripts = Scripts::new(config);
        let batches = routes.is_one_server().then(|| Batches::new(&routes, &scripts.load));
        let redis = Self { routes, scripts, batches };
        redis.check_server(config).await?;
        Ok(redis)
    }

    /// Runs a script that needs what ours need, since not every host lets a client ask its version.
    async fn check_server(&self, config: &Config) -> Result<()> {
        let (address, connection) = self.routes.any_server().await.map_err(Error::Unavailable)?;
        let mut probe = redis::cmd("EVAL");
        probe.arg("#!lua flags=no-writes,allow-stale\nreturn 1").arg(0);
        let answer = timeout(config.deadline, connection.send(&probe)).await;
        match answer.map_err(|_| Error::NO_ANSWER)? {
            Ok(Value::ServerError(refusal)) if matches!(refusal.code(), "ERR" | "NOPERM") => {
                Err(Error::Config(format!(
                    "{address} refused a script ({}): the store needs Redis 7 or later, or Valkey, \
                     and a user who may run EVAL",
                    refusal.code()
                )))
            }
            Ok(_) => Ok(()),
            Err(error) => Err(Error::Unavailable(format!("lost {address}: {error}").into())),
        }
    }

    fn key(&self, id: &SessionId) -> Vec<u8> {
        [self.routes.url().prefix.as_bytes(), id.as_bytes()].concat()
    }

    async fn send(
        &self,
        (verb, effect, lane): (Verb<'_>, Effect, Lane),
        id: &SessionId,
        arguments: &[&[u8]],
        call: Call<'_>,
    ) -> Result<Reply> {
        let keys = &[self.key(id)];
        // In a cluster, a connection for each thread and shard would be too many.
        let lane =
            if lane == Lane::Main && !self.routes.is_sharded() { Lane::nearest() } else { lane };
        let request = Request { verb, keys, arguments, effect, lane, deadline: call.deadline };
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
        let codec = call.codec();
        let too_large = codec.limits().encoded_bytes + METADATA_BYTES + 1;
        let terms = (max_bytes.min(too_large.max(LARGE)), call.config.touch_interval.as_millis());
        let unusual = (terms != (LARGE, self.scripts.touch_interval))
            .then(|| [terms.0.to_string(), terms.1.to_string()]);
        let batched = match self.batches.as_ref().filter(|_| unusual.is_none()) {
            Some(batches) => batches.load(self.key(id), Lane::nearest(), call.deadline).await,
            None => None,
        };
        let arguments: Vec<&[u8]> = unusual.iter().flatten().map(String::as_bytes).collect();
        let lane = lane_for(max_bytes.saturating_sub(1));
        let how = (Verb::Script(&self.scripts.load), Effect::Read, lane);
        let answer = match batched {
            Some(answer) => answer,
            None => Box::pin(self.send(how, id, &arguments, call)).await?.value,
        };

        let (value, touched) = match answer {
            Value::Array(mut wrapped) => (wrapped.pop().unwrap_or_default(), true),
            value => (value, false),
        };
        match value {
            Value::Nil => Ok(Found::Nothing),
            Value::BulkString(bytes) => flat::read(bytes.into(), touched, codec),
            Value::Int(bytes) if bytes as usize >= too_large => Err(over_the_limit(call)),
            Value::Int(bytes) => Ok(Found::Large(bytes as usize)),
            Value::ServerError(refusal) if refusal.code() == "WRONGTYPE" => {
                Err(Error::malformed(NOT_A_STRING))
            }
            _ => Err(Error::Unavailable("the load script gave an unknown answer".into())),
        }
    }

    async fn patch(&self, id: &SessionId, update: Update<'_>, call: Call<'_>) -> Result<bool> {
        let max_bytes = call.codec().limits().encoded_bytes;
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

    async fn delete(&self, id: &SessionId, ending: Ending<'_>, call: Call<'_>) -> Result<bool> {
        let required = match ending {
            Ending::Move { original, .. } => sha1_hex(&original.record.to_vec()),
            _ => String::new(),
        };
        let (tombstone, life) = (flat::tombstone(ending), millis(Ending::TOMBSTONE_LIFE));
        let arguments: &[&[u8]] = match &tombstone {
            Some(tombstone) => &[tombstone, life.as_bytes(), required.as_bytes()],
            None => &[],
        };
        let how = (Verb::Script(&self.scripts.delete), Effect::Write, Lane::Logout);
        let Reply { value, node, connection } = self.send(how, id, arguments, call).await?;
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

    fn shard(&self, id: &SessionId) -> Option<Shard> {
        self.routes.is_sharded().then(|| self.routes.shard(&self.key(id)))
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
    let expiry = call.expiry(creation, now);
    expiry.map(|end| millis(end.duration_since(now).unwrap_or_default())).unwrap_or_default()
}

/// Rounded up, and never zero, which Redis refuses.
fn millis(duration: Duration) -> String {
    duration.as_nanos().div_ceil(1_000_000).max(1).to_string()
}

fn over_the_limit(call: Call<'_>) -> Error {
    let maximum = call.codec().limits().encoded_bytes;
    Error::Codec(ErrorKind::LimitExceeded { limit: Limit::EncodedBytes, maximum }.into())
}
