//! Gets one command to its server, sending it again only when that is safe.
//!
//! The `redis` crate's cluster client cannot be used for this: it resends whatever was in flight on
//! a connection that dropped, and has no way to `WAIT` on the connection that wrote.

use std::sync::Arc;
use std::time::Duration;

use redis::{Cmd, ServerError, Value};
use tokio::time::{Instant, sleep_until};

use super::connection::Connection;
use super::node::{Lane, Node};
use super::routes::Routes;
use super::scripts::Script;
use crate::error::{Cause, Error, Result};
use crate::flow::until;

/// A read that has had no answer for this long is tried once more, on another connection.
const READ_PATIENCE: Duration = Duration::from_secs(1);

pub(super) const NOT_A_STRING: &str = "the session's key is not a string";

const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Effect {
    /// Harmless if it runs twice.
    Read,
    /// Harmless if it runs late.
    Write,
    /// Would undo newer writes if it ran late, so it carries its deadline as its first argument.
    FencedWrite,
}

#[derive(Clone, Copy)]
pub(super) enum Verb<'a> {
    Command(&'static str),
    Script(&'a Script),
}

pub(super) struct Request<'a> {
    pub(super) verb: Verb<'a>,
    /// At least one, and all on one server.
    pub(super) keys: &'a [Vec<u8>],
    pub(super) arguments: &'a [&'a [u8]],
    pub(super) effect: Effect,
    pub(super) lane: Lane,
    pub(super) deadline: Instant,
}

pub(super) struct Reply {
    pub(super) value: Value,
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
enum Setback {
    /// The server said what to do, and the plan has it.
    Advised,
    Failed(Cause),
    Silent,
}

impl Request<'_> {
    pub(super) async fn run(&self, routes: &Arc<Routes>) -> Result<Reply> {
        let (mut plan, mut last) = (Plan::default(), Error::NO_ANSWER);
        for attempts in 0u32.. {
            let node = plan.redirect.clone().unwrap_or_else(|| routes.owner(&self.keys[0]));
            let setback = match self.attempt(routes, node, &mut plan, attempts == 0).await? {
                Ok(reply) => return Ok(reply),
                Err(setback) => setback,
            };
            match setback {
                Setback::Advised if attempts < 4 => continue,
                Setback::Advised => {}
                Setback::Failed(cause) => {
                    (plan, last) = (Plan::default(), Error::Unavailable(cause))
                }
                Setback::Silent => plan = Plan::default(),
            }
            routes.refresh_soon();
            let next = Instant::now() + LONGEST_PAUSE.min(FIRST_PAUSE * (1 << attempts.min(10)));
            if next >= self.deadline {
                break;
            }
            sleep_until(next).await;
        }
        Err(last)
    }

    /// The answer, if the first attempt gets one.
    pub(super) async fn run_once(&self, routes: &Arc<Routes>) -> Option<Value> {
        let node = routes.owner(&self.keys[0]);
        Some(self.attempt(routes, node, &mut Plan::default(), true).await.ok()?.ok()?.value)
    }

    async fn attempt(
        &self,
        routes: &Arc<Routes>,
        node: Arc<Node>,
        plan: &mut Plan,
        is_first: bool,
    ) -> Result<Result<Reply, Setback>> {
        let (connection, command) = match until(self.deadline, self.prepare(&node, plan)).await {
            Some(Ok(prepared)) => prepared,
            Some(Err(cause)) => return Ok(Err(Setback::Failed(cause))),
            None => return Ok(Err(Setback::Silent)),
        };
        let is_read = self.effect == Effect::Read;
        let patience = match is_read && is_first && self.lane != Lane::Bulk {
            true => self.deadline.min(Instant::now() + READ_PATIENCE),
            false => self.deadline,
        };
        let exchange = async {
            match plan.asking {
                true => Box::pin(connection.send_asking(command)).await,
                false => connection.send(&command).await,
            }
        };
        let (setback, unknown) = match until(patience, exchange).await {
            Some(Ok(Value::ServerError(refusal))) => {
                return self.heed(&refusal, routes, &node, &connection, plan).map(Err);
            }
            Some(Ok(value)) => return Ok(Ok(Reply { value, node, connection })),
            Some(Err(error)) => {
                let lost = || Cause::from(format!("lost {}: {}", node.address, error.category()));
                (Setback::Failed(lost()), Error::OutcomeUnknown(lost()))
            }
            None => (Setback::Silent, Error::unanswered_write()),
        };
        node.retire(self.lane, &connection);
        routes.refresh_soon();
        if is_read { Ok(Err(setback)) } else { Err(unknown) }
    }

    async fn prepare(&self, node: &Node, plan: &Plan) -> Result<(Arc<Connection>, Cmd), Cause> {
        let connection = node.connection(self.lane).await?;
        let bytes: usize = self.arguments.iter().map(|argument| argument.len()).sum();
        let (keys, key_bytes) = (self.keys.len(), self.keys.len() * self.keys[0].len());
        let mut command =
            Cmd::with_capacity(4 + keys + self.arguments.len(), 64 + key_bytes + bytes);
        match self.verb {
            Verb::Command(name) => command.arg(name),
            Verb::Script(script) if plan.with_source => {
                command.arg("EVAL").arg(&script.source).arg(keys)
            }
            Verb::Script(script) => command.arg("EVALSHA").arg(&script.hash).arg(keys),
        };
        command.arg(self.keys);
        if self.effect == Effect::FencedWrite {
            command.arg(connection.server_time_at(self.deadline).await?);
        }
        for argument in self.arguments {
            command.arg(argument);
        }
        Ok((connection, command))
    }

    /// A refused command has not run. Only the refusal's code is shown: its text can quote the key.
    fn heed(
        &self,
        refusal: &ServerError,
        routes: &Arc<Routes>,
        node: &Node,
        connection: &Arc<Connection>,
        plan: &mut Plan,
    ) -> Result<Setback> {
        let code = refusal.code();
        let cause = Cause::from(format!("{} answered {code}", node.address));
        match code {
            "NOSCRIPT" => plan.with_source = true,
            "MOVED" | "ASK" => {
                let target = refusal.details().and_then(|details| {
                    let (host, port) = details.split_once(' ')?.1.rsplit_once(':')?;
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
                return Ok(Setback::Failed(cause));
            }
            "TRYAGAIN" | "CLUSTERDOWN" | "MASTERDOWN" | "LOADING" | "BUSY" | "NOREPLICAS" => {
                return Ok(Setback::Failed(cause));
            }
            "WRONGTYPE" => return Err(Error::malformed(NOT_A_STRING)),
            "OOM" => return Err(Error::Busy("Redis is out of memory")),
            _ => return Err(Error::Unavailable(cause)),
        }
        Ok(Setback::Advised)
    }
}
