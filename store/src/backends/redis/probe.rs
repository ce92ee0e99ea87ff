//! Finding out at start-up whether a server can do the store's work.

use std::sync::Arc;
use std::time::Duration;

use tokio::time::timeout;

use super::connection::{Command, Frame, code};
use super::keys;
use super::node::{Lane, Node};
use super::routes::Routes;
use crate::error::{Error, Result};
use crate::record::Handle;

const PATIENCE: Duration = Duration::from_secs(5);

/// Checks one primary, since some of a cluster's may be down. Answers whether a script may read the
/// server's clock, which managed services refuse.
pub(super) async fn probe(routes: &Arc<Routes>) -> Result<bool> {
    let (mut untried, mut failure) = (routes.primaries(), Error::NO_ANSWER);
    for number in 0..=u128::from(u16::MAX) {
        // No record has such a handle, so nothing that is tried changes anything.
        let key = keys::key(&routes.url().prefix, &Handle::from_bytes(number.to_be_bytes()));
        let node = routes.owner(&key);
        let Some(place) = untried.iter().position(|(_, it)| Arc::ptr_eq(it, &node)) else {
            continue;
        };
        untried.swap_remove(place);
        match timeout(PATIENCE, try_commands(&node, &key)).await.unwrap_or(Err(Error::NO_ANSWER)) {
            Err(error) if error.is_outage() && !untried.is_empty() => failure = error,
            checked => return checked,
        }
    }
    Err(failure)
}

/// Not every host lets a client ask for its version or its own rights, so this tries each command.
async fn try_commands(node: &Node, key: &[u8]) -> Result<bool> {
    let commands: [Command<'_>; 10] = [
        &[b"TIME"],
        &[b"EVAL", b"return redis.pcall('TIME')[1] and 1 or 0", b"1", key],
        &[b"EVALSHA", &[b'0'; 40], b"1", key],
        &[b"GETRANGE", key, b"0", b"0"],
        &[b"PTTL", key],
        &[b"PEXPIRE", key, b"1", b"GT"],
        &[b"PERSIST", key],
        &[b"SET", key, b"", b"XX"],
        &[b"SETRANGE", key, b"0", b""],
        &[b"DEL", key],
    ];
    let address = &node.address;
    let connection = node.connection(Lane::Main).await.map_err(Error::Unavailable)?;
    let answers = connection.send(&commands).await;
    let answers =
        answers.map_err(|error| Error::Unavailable(format!("{address}: {error}").into()))?;
    for (command, answer) in commands.iter().zip(&answers).skip(1) {
        let (Frame::Error(refusal), name) = (answer, String::from_utf8_lossy(command[0])) else {
            continue;
        };
        return Err(Error::Config(match code(refusal) {
            "READONLY" => format!("{address} is a read-only replica: name its primary"),
            code @ ("ERR" | "NOPERM") => format!(
                "{address} refused {name} ({code}): the store needs Redis 7 or later, or Valkey, and a \
                 user who may run {name} on keys with the prefix"
            ),
            _ => continue,
        }));
    }
    Ok(matches!(answers[..2], [Frame::Array(_), Frame::Integer(1)]))
}
