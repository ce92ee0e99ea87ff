//! What happens to sessions, for an audit log.

use std::fmt;
use std::sync::Arc;

use crate::record::Handle;

/// One thing that this process did to a session. It holds no id, so it is safe to log.
///
/// ```
/// let config = sesspack_store::Config::new()
///     .with_events(|event| println!("{:?} {} {:?}", event.kind, event.handle, event.owner));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event<'a> {
    /// What happened.
    pub kind: EventKind,
    /// The session.
    pub handle: Handle,
    /// The handle that it had before, if it has just got a new id.
    pub previous: Option<Handle>,
    /// Its owner, if it has one and the store had read it.
    pub owner: Option<&'a str>,
}

/// The kinds of [`Event`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum EventKind {
    /// A new session was stored.
    Created,
    /// A user logged in. A login that starts a session comes after its `Created`.
    LoggedIn,
    /// A session got a new id, other than by a login.
    Rotated,
    /// A request ended its own session.
    LoggedOut,
    /// A session was ended from elsewhere: from another device, or by an operator.
    Revoked,
    /// A session made room: its user had too many, or the embedded store was full.
    Evicted,
}

/// The application's function that hears of events.
#[derive(Clone)]
pub(crate) struct Listener(pub(crate) Arc<dyn Fn(Event<'_>) + Send + Sync>);

impl fmt::Debug for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Listener")
    }
}
