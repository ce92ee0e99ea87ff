//! One server, and this process's connections to it.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use tokio::time::{Instant, timeout};

use super::connection::{Connection, Frame, is_single_threaded};
use super::dialer::Dialer;
use super::url::{Address, Login};
use crate::backend::{LARGE, Replication};
use crate::error::Cause;
use crate::task::lock;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

/// For how long a failure to connect answers for everyone who asks.
const REDIAL_PAUSE: Duration = Duration::from_millis(50);

/// How long a logout waits for a replica. It is short of the time after which a connection counts
/// as stalled.
const REPLICA_WAIT_MILLIS: &[u8] = b"400";

/// After a replica has failed to confirm, logouts do not wait for this long, so that they cannot
/// pile up behind each other.
const REPLICA_REST: Duration = Duration::from_secs(2);

/// For how long a replica that has gone is missed, before it counts as removed on purpose.
const REPLICA_MEMORY: Duration = Duration::from_mins(10);

/// Threads past this many share their [`Lane::Thread`].
const THREAD_LANES: usize = 32;

/// Which of a node's connections to use. Each is opened when it is first needed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Lane {
    Main,
    /// Large sessions, which small ones must not wait behind.
    Bulk,
    /// Deletes, because `WAIT` holds up its whole connection.
    Logout,
    /// What `Main` is, for one thread that has a runtime to itself, as an actix-web worker does. A
    /// connection driven by another runtime would cost two wake-ups of a thread on each request.
    Thread(usize),
}

impl Lane {
    pub(super) fn for_bytes(bytes: usize) -> Self {
        if bytes < LARGE { Self::Main } else { Self::Bulk }
    }

    /// The lane for the calling thread's small requests.
    pub(super) fn nearest() -> Self {
        static THREADS: AtomicUsize = AtomicUsize::new(0);
        thread_local!(static OWN: usize = THREADS.fetch_add(1, Ordering::Relaxed) % THREAD_LANES);
        if is_single_threaded() { Self::Thread(OWN.with(|own| *own)) } else { Self::Main }
    }
}

pub(super) struct Node {
    pub(super) address: Address,
    login: Login,
    dialer: Arc<Dialer>,
    lanes: [LaneState; 3],
    thread_lanes: [LaneState; THREAD_LANES],
    replicas: Mutex<Replicas>,
}

#[derive(Default)]
struct Replicas {
    seen_at: Option<Instant>,
    failed_at: Option<Instant>,
}

#[derive(Default)]
struct LaneState {
    connection: Mutex<Option<Arc<Connection>>>,
    /// Held while dialling. It keeps the last failure.
    dialling: tokio::sync::Mutex<Option<(Instant, String)>>,
}

impl LaneState {
    fn usable(&self) -> Option<Arc<Connection>> {
        lock(&self.connection).clone().filter(|connection| connection.is_usable())
    }
}

impl Node {
    pub(super) fn new(address: Address, login: &Login, dialer: &Arc<Dialer>) -> Self {
        let (lanes, thread_lanes, replicas) = Default::default();
        Self {
            address,
            login: login.clone(),
            dialer: Arc::clone(dialer),
            lanes,
            thread_lanes,
            replicas,
        }
    }

    fn state(&self, lane: Lane) -> &LaneState {
        match lane {
            Lane::Main => &self.lanes[0],
            Lane::Bulk => &self.lanes[1],
            Lane::Logout => &self.lanes[2],
            Lane::Thread(index) => &self.thread_lanes[index],
        }
    }

    /// The lane's connection, if it needs no dialling and no check.
    pub(super) fn active_connection(&self, lane: Lane, now: Instant) -> Option<Arc<Connection>> {
        lock(&self.state(lane).connection).clone().filter(|connection| connection.is_active(now))
    }

    pub(super) async fn connection(&self, lane: Lane) -> Result<Arc<Connection>, Cause> {
        let state = self.state(lane);
        if let Some(connection) = state.usable() {
            return Ok(connection);
        }
        let dialled = timeout(CONNECT_TIMEOUT, Box::pin(self.dial(state, lane))).await;
        dialled
            .unwrap_or_else(|_| Err("no answer".into()))
            .map_err(|reason| format!("cannot connect to {}: {reason}", self.address).into())
    }

    async fn dial(&self, state: &LaneState, lane: Lane) -> Result<Arc<Connection>, String> {
        let mut failure = state.dialling.lock().await;
        if let Some(connection) = state.usable() {
            return Ok(connection);
        }
        if let Some((_, reason)) = failure.as_ref().filter(|(at, _)| at.elapsed() < REDIAL_PAUSE) {
            return Err(reason.clone());
        }
        tracing::debug!(address = %self.address, "connecting");
        let dialled = async {
            let connection = self.dialer.dial(&self.address, &self.login).await?;
            if lane == Lane::Logout {
                self.count_replicas(&connection).await?;
            }
            Ok::<_, Cause>(connection)
        };
        match dialled.await {
            Ok(connection) => Ok(Arc::clone(lock(&state.connection).insert(connection.into()))),
            Err(cause) => Err(failure.insert((Instant::now(), cause.to_string())).1.clone()),
        }
    }

    /// Gives the connection no more work. It closes when its last user is done.
    pub(super) fn retire(&self, lane: Lane, connection: &Arc<Connection>) {
        lock(&self.state(lane).connection).take_if(|open| Arc::ptr_eq(open, connection));
    }

    /// How many replicas have what `connection` has written, without waiting. `None` if the server
    /// will not say. Before the connection's first write, that is every replica. Asking so needs no
    /// `ROLE` or `INFO`, which managed servers and restricted users lack.
    pub(super) async fn count_replicas(
        &self,
        connection: &Connection,
    ) -> Result<Option<i64>, Cause> {
        self.wait(connection, b"0").await
    }

    pub(super) fn replication(&self, replicas: Option<i64>) -> Replication {
        let is_missed =
            || lock(&self.replicas).seen_at.is_some_and(|at| at.elapsed() < REPLICA_MEMORY);
        match replicas {
            Some(1..) => Replication::Confirmed,
            Some(_) if is_missed() => Replication::Behind,
            _ => Replication::NoReplica,
        }
    }

    /// Waits until a replica has the delete that `connection` has just carried, if the server has
    /// had one. One wait serves every delete that was answered before it began.
    pub(super) async fn await_replica(
        &self,
        connection: &Connection,
    ) -> Result<Replication, Cause> {
        let ours = connection.deletes.fetch_add(1, Ordering::Relaxed) + 1;
        if self.replication(Some(0)) == Replication::NoReplica {
            return Ok(Replication::NoReplica);
        }
        let mut confirmed = connection.confirmed_deletes.lock().await;
        if *confirmed >= ours {
            return Ok(Replication::Confirmed);
        }
        if lock(&self.replicas).failed_at.is_some_and(|at| at.elapsed() < REPLICA_REST) {
            return Ok(Replication::Behind);
        }
        let covered = connection.deletes.load(Ordering::Relaxed);
        let replication = self.replication(self.wait(connection, b"1").await?);
        match replication {
            Replication::Confirmed => *confirmed = covered,
            _ => lock(&self.replicas).failed_at = Some(Instant::now()),
        }
        Ok(replication)
    }

    async fn wait(&self, connection: &Connection, replicas: &[u8]) -> Result<Option<i64>, Cause> {
        match &connection.send(&[&[b"WAIT", replicas, REPLICA_WAIT_MILLIS]]).await?[0] {
            Frame::Integer(0) => Ok(Some(0)),
            Frame::Integer(count) => {
                lock(&self.replicas).seen_at = Some(Instant::now());
                Ok(Some(*count))
            }
            Frame::Error(refusal) if refusal.contains("replica instances") => {
                Err("it is a replica now".into())
            }
            _ => Ok(None),
        }
    }
}
