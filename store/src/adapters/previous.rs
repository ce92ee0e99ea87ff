//! What both frameworks' own stores need, to serve as a previous store.

use std::sync::Arc;

use sesspack::SessionId;

use super::entries::{Baseline, Entries};
use crate::backend::{Call, PreviousSession, PreviousStore};
use crate::error::{Error, Result};
use crate::record::Record;
use crate::web::Storage;

/// The same storage, from which sessions that only `previous` has move in on first use.
pub(super) fn attach(storage: Storage, previous: impl PreviousStore + 'static) -> Result<Storage> {
    match storage {
        Storage::Server(store) => Ok(store.with_previous(Arc::new(previous)).into()),
        Storage::Cookies(_) => Err(Error::NeedsServer("moving sessions out of a previous store")),
    }
}

/// A session with these entries, and whatever else `complete` gives it, as if it were touched now.
pub(super) fn session(
    entries: &impl Entries,
    call: Call<'_>,
    complete: impl FnOnce(&mut Record) -> Result<()>,
) -> Result<PreviousSession> {
    let mut record = call.config.new_record()?;
    Baseline(call.codec().attributes()).stage(entries, &mut record.attributes)?;
    complete(&mut record)?;
    record.attributes.mark_saved();
    let (creation, attributes) = (record.header.creation, record.attributes);
    Ok(PreviousSession { creation, attributes, expires_at: call.config.timing().expiry(creation) })
}

/// Another store's message may quote its key, which holds the id.
pub(super) fn failure(error: impl ToString, id: &SessionId) -> Error {
    let message = error.to_string().replace(&id.to_string(), "<id>");
    Error::Unavailable(format!("the previous session store failed: {message}").into())
}

/// Its message may quote a value.
pub(super) fn corrupt() -> Error {
    Error::malformed("the previous store cannot decode the session")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_previous_stores_message_does_not_show_the_id() {
        let id = SessionId::generate().unwrap();
        let failure = failure(format!("no access to the key s:{id}"), &id);
        assert!(failure.to_string().ends_with("no access to the key s:<id>"));
    }
}
