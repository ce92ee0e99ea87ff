//! What the store keeps under a key: a session, a tombstone, or the list of a user's sessions.
//! `docs/records.md` specifies the bytes.

mod fields;
mod handle;
mod key_ring;
mod session;
pub(crate) mod timing;
mod tombstone;
mod user_list;
#[cfg(any(feature = "redis", feature = "mongodb"))]
pub(crate) mod version_1;

pub(crate) use fields::Kind;
#[cfg(feature = "web")]
pub(crate) use fields::{Fields, put_time};
pub use handle::Handle;
pub use key_ring::KeyRing;
#[cfg(any(test, feature = "tower-sessions"))]
pub(crate) use session::Owner;
pub(crate) use session::{Header, MAX_OVERHEAD, Record, is_imported, sealing_key};
pub(crate) use tombstone::{Reason, Tombstone};
pub(crate) use user_list::{Listed, UserList};

#[cfg(test)]
mod laws;
