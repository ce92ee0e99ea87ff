//! Gets commands on one key to its server, sending them again only when that is safe.
//!
//! The usual cluster clients cannot be used for this: they resend whatever was in flight on a
//! connection that dropped, and have no way to `WAIT` on the connection that wrote.

use std::sync::Arc;
use std::time::{Duration, SystemTime};

use tokio::time::{Instant, sleep_until, timeout_at};

use super::connection::{Closed, Command, Connection, Frame, code};
use super::node::{Lane, Node};
use super::routes::Routes;
use super::scripts::Script;
use crate::error::{Cause, Error, Result};
use crate::task::until;

/// A read that has had no answer for this long is tried once more, on another connection.
const READ_PATIENCE: Duration = Duration::from_secs(1);

/// A connection that has been idle for this long must answer a `PING` before it is given a write.
const TRUSTED_FOR: Duration = Duration::from_secs(1);

/// Lets one command through to a slot that the server is importing.
const ASKING: Command<'static> = &[b"ASKING"];

const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy)]
pub(super) enum Work<'a> {
    /// Commands that are harmless if they run twice.
    Read(&'a [Command<'a>]),
    Write(Command<'a>),
    Script(&'a Script, Command<'a>),
    /// A script whose second argument is left for its deadline, after which it refuses to run.
    FencedScript(&'a Script, Command<'a>),
}

struct Request<'a> {
    key: &'a [u8],
    work: Work<'a>,
    lane: Lane,
    deadline: Instant,
}

pub(super) struct Reply {
    /// One for each command. The only refusal among them is `WRONGTYPE`.
    pub(super) frames: Vec<Frame>,
    pub(super) node: Arc<Node>,
    pub(super) connection: Arc<Connection>,
}

/// How the next attempt differs from a plain one.
#[derive(Default)]
struct Plan {
    redirect: Option<Arc<Node>>,
    asking: bool,
    with_source: bool,
}

/// Why an attempt failed, when another is safe.
enum RetryReason {
    /// The server said what to do, and the plan has it.
    Advised,
    Failed(Cause),
    Silent,
}

pub(super) async fn send(
    routes: &Arc<Routes>,
    key: &[u8],
    work: Work<'_>,
    lane: Lane,
    deadline: Instant,
) -> Result<Reply> {
    // In a cluster, a connection for each thread and shard would be too many.
    let lane = if lane == Lane::Main && !routes.is_sharded() { Lane::nearest() } else { lane };
    Request { key, work, lane, deadline }.run(routes).await
}

/// Asks for the first `max_bytes` of a string and its time to live, in one round trip. Unlike a
/// script, this works on a server that refuses writes.
pub(super) async fn read_string(
    routes: &Arc<Routes>,
    key: &[u8],
    max_bytes: usize,
    lane: Lane,
    deadline: Instant,
) -> Result<Vec<Frame>> {
    let mut digits = itoa::Buffer::new();
    let last = digits.format(max_bytes - 1).as_bytes();
    let commands: [Command<'_>; 2] = [&[b"GETRANGE", key, b"0", last], &[b"PTTL", key]];
    Ok(send(routes, key, Work::Read(&commands), lane, deadline).await?.frames)
}

/// Reads the answers to `GETRANGE` and `PTTL`. A key of another type reads as one zero byte.
pub(super) fn string_and_expiry(
    frames: Vec<Frame>,
) -> Result<Option<(Vec<u8>, Option<SystemTime>)>> {
    let (value, ttl) = match <[Frame; 2]>::try_from(frames) {
        Ok([Frame::BulkString(value), Frame::Integer(ttl)]) => (value, ttl),
        Ok([Frame::Error(_), Frame::Integer(ttl)]) => (vec![0], ttl),
        Ok([Frame::Null, _]) => return Ok(None),
        _ => return Err(Error::Unavailable("Redis gave an unknown answer to a read".into())),
    };
    let expires_at =
        u64::try_from(ttl).ok().map(|ttl| SystemTime::now() + Duration::from_millis(ttl));
    // The key can come or go between the two commands.
    Ok((!value.is_empty() && ttl != -2).then_some((value, expires_at)))
}

impl Request<'_> {
    async fn run(&self, routes: &Arc<Routes>) -> Result<Reply> {
        let (mut plan, mut last) = (Plan::default(), Error::NO_ANSWER);
        for attempts in 0u32.. {
            let node = plan.redirect.clone().unwrap_or_else(|| routes.owner(self.key));
            match self.attempt(routes, node, &mut plan, attempts == 0).await? {
                Ok(reply) => return Ok(reply),
                Err(RetryReason::Advised) if attempts < 4 => continue,
                Err(RetryReason::Advised) => {}
                Err(RetryReason::Failed(cause)) => {
                    (plan, last) = (Plan::default(), Error::Unavailable(cause));
                }
                Err(RetryReason::Silent) => plan = Plan::default(),
            }
            routes.refresh_soon();
            let next = Instant::now() + LONGEST_PAUSE.min(FIRST_PAUSE * (1 << attempts.min(10)));
            if next >= self.deadline {
                break;
            }
            Box::pin(sleep_until(next)).await;
        }
        Err(last)
    }

    async fn attempt(
        &self,
        routes: &Arc<Routes>,
        node: Arc<Node>,
        plan: &mut Plan,
        is_first: bool,
    ) -> Result<Result<Reply, RetryReason>> {
        let mut now = Instant::now();
        let (connection, fence) = match self.prepare_at_once(&node, now) {
            Some(prepared) => prepared,
            None => match Box::pin(until(self.deadline, self.prepare(&node))).await {
                Some(Ok(prepared)) => {
                    now = Instant::now();
                    prepared
                }
                Some(Err(cause)) => return Ok(Err(RetryReason::Failed(cause))),
                None => return Ok(Err(RetryReason::Silent)),
            },
        };
        let is_read = matches!(self.work, Work::Read(_));
        let patience = match is_read && is_first && self.lane != Lane::Bulk {
            true => self.deadline.min(now + READ_PATIENCE),
            false => self.deadline,
        };
        let answer = timeout_at(patience, self.send(&connection, plan, fence)).await;
        let (reason, unknown) = match answer {
            Ok(Ok(mut frames)) => {
                if plan.asking {
                    frames = frames.into_iter().skip(1).step_by(2).collect();
                }
                let refusal = frames.iter().find_map(|frame| match frame {
                    Frame::Error(refusal) if code(refusal) != "WRONGTYPE" => Some(refusal),
                    _ => None,
                });
                return match refusal {
                    Some(it) => {
                        self.handle_server_error(it, routes, &node, &connection, plan).map(Err)
                    }
                    None => Ok(Ok(Reply { frames, node, connection })),
                };
            }
            Ok(Err(Closed)) => {
                let lost = || Cause::from(format!("lost the connection to {}", node.address));
                (RetryReason::Failed(lost()), Error::OutcomeUnknown(lost()))
            }
            Err(_) => (RetryReason::Silent, Error::unanswered_write()),
        };
        node.retire(self.lane, &connection);
        routes.refresh_soon();
        if is_read { Ok(Err(reason)) } else { Err(unknown) }
    }

    /// What [`prepare`](Self::prepare) would answer, if it has nothing to wait for.
    fn prepare_at_once(&self, node: &Node, now: Instant) -> Option<(Arc<Connection>, Option<u64>)> {
        let connection = node.active_connection(self.lane, now)?;
        let fence = match self.work {
            Work::FencedScript(..) => Some(connection.known_time_at(self.deadline)?),
            _ => None,
        };
        Some((connection, fence))
    }

    /// A connection that is fit for the work, and the deadline on its server's clock if that is needed.
    async fn prepare(&self, node: &Node) -> Result<(Arc<Connection>, Option<u64>), Cause> {
        let mut connection = node.connection(self.lane).await?;
        if !matches!(self.work, Work::Read(_)) && connection.idle_for() > TRUSTED_FOR {
            let patience = Instant::now() + READ_PATIENCE / 2;
            if !matches!(until(patience, connection.ping()).await, Some(Ok(()))) {
                node.retire(self.lane, &connection);
                connection = node.connection(self.lane).await?;
            }
        }
        let fence = match self.work {
            Work::FencedScript(..) => Some(connection.server_time_at(self.deadline).await?),
            _ => None,
        };
        Ok((connection, fence))
    }

    fn send(
        &self,
        connection: &Connection,
        plan: &Plan,
        fence: Option<u64>,
    ) -> impl Future<Output = Result<Vec<Frame>, Closed>> + Unpin + use<> {
        let send = |commands: &[Command<'_>]| match plan.asking {
            true => {
                connection.send(&commands.iter().flat_map(|&it| [ASKING, it]).collect::<Vec<_>>())
            }
            false => connection.send(commands),
        };
        match self.work {
            Work::Read(commands) => send(commands),
            Work::Write(command) => send(&[command]),
            Work::Script(script, arguments) | Work::FencedScript(script, arguments) => {
                let start: [&[u8]; 4] = match plan.with_source {
                    true => [b"EVAL", script.source.as_bytes(), b"1", self.key],
                    false => [b"EVALSHA", script.hash.as_bytes(), b"1", self.key],
                };
                let (mut digits, mut words) = (itoa::Buffer::new(), [&start, arguments].concat());
                if let Some(fence) = fence {
                    words[start.len() + 1] = digits.format(fence).as_bytes();
                }
                send(&[&words])
            }
        }
    }

    /// A refused command has not run. Only the refusal's code is shown: its text can quote the key.
    fn handle_server_error(
        &self,
        refusal: &str,
        routes: &Arc<Routes>,
        node: &Node,
        connection: &Arc<Connection>,
        plan: &mut Plan,
    ) -> Result<RetryReason> {
        let code = code(refusal);
        let cause = Cause::from(format!("{} answered {code}", node.address));
        match code {
            "NOSCRIPT" => plan.with_source = true,
            "MOVED" | "ASK" => {
                let target = refusal.rsplit(' ').next().and_then(|target| {
                    let (host, port) = target.rsplit_once(':')?;
                    Some(node.address.neighbour(host, port.parse().ok()?))
                });
                plan.redirect = Some(routes.node(target.ok_or(Error::Unavailable(cause))?));
                plan.asking = code == "ASK";
                if !plan.asking {
                    routes.refresh_soon();
                }
            }
            // The name may lead to a new primary by now, or the server's clock has jumped.
            "READONLY" | "LATE" => {
                node.retire(self.lane, connection);
                return Ok(RetryReason::Failed(cause));
            }
            "TRYAGAIN" | "CLUSTERDOWN" | "MASTERDOWN" | "LOADING" | "BUSY" => {
                return Ok(RetryReason::Failed(cause));
            }
            "OOM" => return Err(Error::Busy("Redis is out of memory")),
            _ => return Err(Error::Unavailable(cause)),
        }
        Ok(RetryReason::Advised)
    }
}
