//! The back end's operations, as commands and scripts.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use bytes::{Buf, Bytes};
use futures_util::future::try_join_all;

use super::connection::Frame;
use super::node::Lane;
use super::probe::probe;
use super::request::{Reply, Work, read_string};
use super::routes::Routes;
use super::scripts::{DELETE, EXTEND, REPLACE, SPLICE, Script};
use super::url::Url;
use super::version_1::Version1;
use super::{keys, request};
use crate::backend::splice::{Piece, splice};
use crate::backend::{
    Backend, Call, Deleted, Expiry, Found, LARGE, Lease, Page, PreviousStore, Receipt, Replication,
    Shard, Stored, Swapped, Version, Write, async_trait,
};
use crate::error::{Error, Result};
use crate::record::Handle;
use crate::task::until;

const VERSION_BYTES: usize = 8;

/// Sessions on Redis or Valkey: one server, Sentinel or Cluster. Clones share the connections.
///
/// ```no_run
/// use sesspack_store::{Config, Store, backend::Redis};
///
/// # async fn open() -> sesspack_store::Result<()> {
/// let store = Store::new(Redis::connect("redis://127.0.0.1").await?, Config::new())?;
/// # Ok(())
/// # }
/// ```
#[derive(Clone)]
pub struct Redis {
    routes: Arc<Routes>,
    version_1: Version1,
    /// A script may read the server's clock, and so refuse a swap that arrives late.
    has_clock: bool,
}

impl Redis {
    /// Connects, and checks that the server is a primary and allows the store's commands.
    pub async fn connect(url: &str) -> Result<Self> {
        let routes = Routes::discover(Url::parse(url)?).await?;
        let has_clock = probe(&routes).await?;
        Ok(Self { version_1: Version1(Arc::clone(&routes)), routes, has_clock })
    }

    fn key(&self, handle: &Handle) -> keys::Key {
        keys::key(&self.routes.url().prefix, handle)
    }

    async fn send(&self, key: &[u8], work: Work<'_>, lane: Lane, call: Call<'_>) -> Result<Reply> {
        request::send(&self.routes, key, work, lane, call.deadline).await
    }
}

#[async_trait]
impl Backend for Redis {
    async fn read(&self, key: &Handle, max_bytes: usize, call: Call<'_>) -> Result<Found> {
        let max_value = max_bytes + VERSION_BYTES;
        let lane = Lane::for_bytes(max_bytes - 1);
        let frames =
            read_string(&self.routes, &self.key(key), max_value, lane, call.deadline).await?;
        found(frames, max_value)
    }

    async fn insert(&self, key: &Handle, new: Write<'_>, call: Call<'_>) -> Result<Option<Lease>> {
        let (key, value, ttl) = (self.key(key), value(new), time_to_live(new.expiry));
        let command: [&[u8]; 6] = [b"SET", &key, &value, b"NX", b"PX", ttl.as_bytes()];
        let command = if let Expiry::At(_) = new.expiry { &command } else { &command[..4] };
        let reply =
            self.send(&key, Work::Write(command), Lane::for_bytes(value.len()), call).await?;
        Ok((reply.frames[0] != Frame::Null).then(Lease::default))
    }

    async fn swap(
        &self,
        key: &Handle,
        old: &Stored,
        new: Write<'_>,
        call: Call<'_>,
    ) -> Result<Swapped> {
        let (version, ttl) = (old.version.0.to_be_bytes(), time_to_live(new.expiry));
        let (whole, parts, listed);
        let (script, arguments): (&Script, &[&[u8]]) = match splice(&old.record, new.record) {
            Some(pieces) => {
                parts = splice_arguments(&pieces, old, new);
                let start: [&[u8]; 3] = [&version, b"", ttl.as_bytes()];
                listed = Vec::from_iter(start.into_iter().chain(parts.iter().map(Vec::as_slice)));
                (&SPLICE, &listed)
            }
            None => {
                whole = value(new);
                (&REPLACE, &[&version, b"", ttl.as_bytes(), &whole])
            }
        };
        let work =
            if self.has_clock { Work::FencedScript } else { Work::Script }(script, arguments);
        let lane = Lane::for_bytes(new.record.len());
        Ok(match self.send(&self.key(key), work, lane, call).await?.frames.swap_remove(0) {
            Frame::Integer(1) => Swapped::Done(Lease::default()),
            Frame::Array(newer) => match found(newer, LARGE)? {
                Found::Record(newer) => Swapped::Changed(Some(newer)),
                Found::Nothing | Found::TooLarge { .. } => Swapped::Changed(None),
            },
            _ => Swapped::Changed(None),
        })
    }

    async fn extend(
        &self,
        key: &Handle,
        version: Version,
        expires_at: SystemTime,
        call: Call<'_>,
    ) -> Result<bool> {
        let (version, ttl) = (version.0.to_be_bytes(), time_to_live(Expiry::At(expires_at)));
        let arguments: [&[u8]; 2] = [&version, ttl.as_bytes()];
        let reply =
            self.send(&self.key(key), Work::Script(&EXTEND, &arguments), Lane::Main, call).await?;
        Ok(reply.frames[0] == Frame::Integer(1))
    }

    async fn delete(
        &self,
        key: &Handle,
        version: Option<Version>,
        call: Call<'_>,
    ) -> Result<Deleted> {
        let required = version.map(|version| version.0.to_be_bytes());
        let arguments = [required.as_ref().map_or(&[][..], |bytes| bytes)];
        // Only a logout, which names no version, is worth a wait for a replica.
        let lane = if version.is_none() { Lane::Logout } else { Lane::Main };
        let Reply { frames, node, connection } =
            self.send(&self.key(key), Work::Script(&DELETE, &arguments), lane, call).await?;
        let replication = match version {
            None => {
                until(call.deadline, node.await_replica(&connection)).await.and_then(Result::ok)
            }
            Some(_) => Some(Replication::NoReplica),
        };
        let replication = replication.unwrap_or(Replication::Behind);
        let receipt = Receipt { replication, connection: Some(connection.number) };
        Ok(Deleted { was_deleted: frames[0] == Frame::Integer(1), receipt })
    }

    async fn scan(&self, cursor: Option<&[u8]>, _: Call<'_>) -> Result<Page<Handle>> {
        keys::scan(&self.routes, cursor, keys::handle).await
    }

    async fn check_health(&self, _: Call<'_>) -> Result<()> {
        let pings = self
            .routes
            .primaries()
            .into_iter()
            .map(|(_, node)| async move { node.connection(Lane::Main).await?.ping().await });
        let answers = try_join_all(pings).await.inspect_err(|_| self.routes.refresh_soon());
        answers.map(drop).map_err(Error::Unavailable)
    }

    async fn confirm(&self, key: &Handle, _: Call<'_>) -> Result<Receipt> {
        // A primary that is cut off, or has been replaced, does not say so.
        let node = self.routes.owner(&self.key(key));
        let asked = async {
            let connection = node.connection(Lane::Logout).await?;
            let replicas = node.count_replicas(&connection).await;
            let replication =
                node.replication(replicas.inspect_err(|_| node.retire(Lane::Logout, &connection))?);
            Ok(Receipt { replication, connection: Some(connection.number) })
        };
        self.routes.refresh_soon();
        asked.await.map_err(Error::Unavailable)
    }

    fn times_its_reads(&self) -> bool {
        true
    }

    fn shard(&self, key: &Handle) -> Option<Shard> {
        self.routes.is_sharded().then(|| self.routes.shard(&self.key(key)))
    }

    fn previous_layout(&self) -> Option<&dyn PreviousStore> {
        Some(&self.version_1)
    }
}

/// Reads the answers to `GETRANGE` and `PTTL`. A value that is no string, or too short to have a
/// version, comes back as an empty record, which the store takes for corrupt.
fn found(frames: Vec<Frame>, max_value: usize) -> Result<Found> {
    let Some((value, expires_at)) = request::string_and_expiry(frames)? else {
        return Ok(Found::Nothing);
    };
    if value.len() >= max_value {
        return Ok(Found::TooLarge { expires_at });
    }
    let mut record = Bytes::from(value);
    let version = record.try_get_u64().unwrap_or_else(|_| {
        record.clear();
        u64::MAX
    });
    Ok(Found::Record(Stored {
        record,
        version: Version(version),
        expires_at,
        lease: Lease::default(),
    }))
}

fn value(new: Write<'_>) -> Vec<u8> {
    [&new.version.0.to_be_bytes()[..], new.record].concat()
}

/// What `splice.lua` takes after the guard's arguments.
fn splice_arguments(pieces: &[Piece], old: &Stored, new: Write<'_>) -> Vec<Vec<u8>> {
    let stays = |piece: &Piece| piece.copy.is_empty() || piece.copy.start == piece.send.end;
    let is_in_place = old.record.len() == new.record.len() && pieces.iter().all(stays);
    let offset = |at: usize| (at + VERSION_BYTES).to_string().into_bytes();
    let len = if is_in_place { Vec::new() } else { offset(new.record.len()) };
    let mut arguments = vec![len, b"0".into(), new.version.0.to_be_bytes().into(), Vec::new()];
    for Piece { send, copy } in pieces {
        if !send.is_empty() {
            arguments.extend([offset(send.start), new.record[send.clone()].into(), Vec::new()]);
        }
        if !copy.is_empty() && !is_in_place {
            let range = [offset(copy.start), offset(copy.end - 1)].join(&b' ');
            arguments.extend([offset(send.end), Vec::new(), range]);
        }
    }
    arguments
}

/// It is relative, so this node's clock and the server's need not agree. It is rounded up, and never
/// zero, which Redis refuses.
fn time_to_live(expiry: Expiry) -> Cow<'static, str> {
    let left = |end: SystemTime| end.duration_since(SystemTime::now()).unwrap_or(Duration::ZERO);
    match expiry {
        Expiry::At(end) => left(end).as_nanos().div_ceil(1_000_000).max(1).to_string().into(),
        Expiry::Never => "never".into(),
        Expiry::Unchanged => "keep".into(),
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
