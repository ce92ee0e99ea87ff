//! The policy above every back end: merging, rotation, logouts, users, scans and events.

mod commit;
mod ending;
mod inner;
mod loading;
mod lookup;
mod merge;
mod records;
mod rotation;
mod scan;
mod session;
mod touch;
mod unconfirmed;
mod user_lists;
mod users;
mod watch;

pub use inner::Store;
pub use scan::{Scan, Scanned, StoredSession};
pub use session::{Outcome, Session};
pub use users::SessionInfo;
