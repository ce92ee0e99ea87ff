//! Conditional writes, which neither framework's `Session` can express.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use crate::error::{Error, Result};
use crate::task::lock;
use crate::web::flow::Flow;
use crate::web::key::stored_name;

/// Makes this request's session write depend on attributes that no other request has changed.
///
/// Use it for one-time tokens and counters. Both adapters put one in every request's extensions:
/// extract it as `Extension<Preconditions>` in axum and as `ReqData<Preconditions>` in actix-web.
///
/// ```
/// # use sesspack_store::Preconditions;
/// # fn handler(preconditions: Preconditions) {
/// preconditions.require_unchanged("token");
/// // Now remove "token" from the session. Of two requests that overlap, one gets a 409.
/// # }
/// ```
#[derive(Clone, Default)]
pub struct Preconditions(Arc<Mutex<Vec<String>>>);

impl Preconditions {
    /// Lets the request's write through only if the session lives and `name` still holds what the
    /// request loaded, or is still absent. Otherwise nothing is written, and `409 Conflict` takes
    /// the place of the handler's response.
    pub fn require_unchanged(&self, name: impl Into<String>) {
        self.names().push(name.into());
    }

    /// Saves the flow's changes under the requirements. They stay until a save succeeds, so that a
    /// handler which loads again and retries is still guarded.
    pub(super) async fn save(&self, flow: &mut Flow) -> Result<()> {
        let names = self.names().clone();
        if names.is_empty() {
            return flow.save().await.map(drop);
        }
        for name in &names {
            flow.require_unchanged(&stored_name(name))?;
        }
        if !flow.save().await? {
            return Err(Error::Conflict);
        }
        self.names().retain(|name| !names.contains(name));
        Ok(())
    }

    fn names(&self) -> MutexGuard<'_, Vec<String>> {
        lock(&self.0)
    }
}

impl fmt::Debug for Preconditions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Preconditions").finish_non_exhaustive()
    }
}
