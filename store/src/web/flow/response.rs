//! Which cookies a response must carry.

use super::{Flow, Kept};
use crate::store;

impl Flow {
    /// Whether the response needs no write and no cookie.
    pub(crate) fn is_settled(&self) -> bool {
        let is_saved = match &self.kept {
            Kept::Server(session) => !session.is_edited(),
            Kept::Cookie(session) => {
                !session.is_edited && !session.needs_renewal && session.sealed.is_empty()
            }
        };
        is_saved && !self.has_new_id && !self.has_logged_out && !self.is_renewal_due
    }

    /// The response's `Set-Cookie` headers.
    pub(crate) async fn cookies(&mut self) -> Vec<String> {
        let cookie = &self.settings.cookie;
        let mut cookies = match &mut self.kept {
            Kept::Cookie(session) => std::mem::take(&mut session.sealed),
            Kept::Server(session) => {
                let set = |session: &store::Session| {
                    let value = cookie.wrap(session.id()?.to_string());
                    Some(cookie.set(&cookie.name, &value, self.settings.max_age(session.record())))
                };
                // A cookie for an id that another request has rotated would replace the new one in
                // the browser. So an old id is sent only to renew it, and only if it still lives.
                let header = match session.id().filter(|_| self.is_renewal_due) {
                    _ if self.has_new_id => set(session),
                    Some(id) => {
                        session.store().peek(id).await.ok().flatten().as_ref().and_then(set)
                    }
                    None => None,
                };
                Vec::from_iter(header)
            }
        };
        if !cookies.is_empty() || self.has_logged_out {
            cookies.extend(
                (cookies.len()..self.parts_received)
                    .map(|index| cookie.remove(&cookie.part_name(index))),
            );
        }
        cookies
    }
}
