//! The policy above every back end: merging, rotation, logouts, users, scans and events.

mod commit;
mod ending;
mod inner;
mod loading;
mod lookup;
mod merge;
#[cfg(feature = "web")]
mod moved_cookies;
mod records;
#[cfg(feature = "web")]
mod replaced_ids;
mod rewriting;
mod rotation;
mod scan;
mod session;
mod stored_session;
mod touch;
mod unconfirmed;
mod user_lists;
mod users;
mod watch;

pub use inner::Store;
pub use scan::{Scan, Scanned};
pub use session::{Outcome, Session};
pub use stored_session::StoredSession;
pub use users::SessionInfo;
