//! Finding a request's session among its cookies.

use std::sync::Arc;

use base64_simd::URL_SAFE_NO_PAD;
use sesspack::SessionId;
use sha2::{Digest, Sha256};

use super::cookie::SessionCookie;
use super::cookie::sealed::Unsealed;
use super::flow::{Flow, Kept};
use super::in_cookie::InCookie;
use super::settings::Settings;
use super::storage::Storage;
use crate::error::Result;
use crate::store::{self, Store};

/// What one cookie holds.
enum Offer {
    Id(SessionId),
    /// Boxed, since every request's future would have room for it.
    Session(Box<Unsealed>),
}

/// The first live session that the `Cookie` headers name, or else a new one. Its expiry is not slid.
///
/// A cookie that cannot be read fails the request only if none of the others has a live session.
pub(super) async fn open(settings: &Arc<Settings>, headers: &[&[u8]]) -> Result<Flow> {
    let (mut dead_ids, mut failure) = (Vec::new(), Ok(()));
    for value in SessionCookie::values(headers, &settings.cookie.name) {
        let (kept, is_imported) = match (read(settings, value, headers), &settings.storage) {
            (Ok(None), _) | (Ok(Some(Offer::Id(_))), Storage::Cookies(_)) => continue,
            (Ok(Some(Offer::Session(session))), Storage::Cookies(store)) => {
                (Ok(Some(Kept::Cookie(InCookie::received(*session, store)))), false)
            }
            (Ok(Some(Offer::Id(ref id))), Storage::Server(store)) => {
                let found = store.peek(id).await;
                dead_ids.extend(matches!(found, Ok(None)).then(|| id.clone()));
                (found.map(|found| found.map(Kept::Server)), false)
            }
            (Ok(Some(Offer::Session(session))), Storage::Server(store)) => {
                let found = Box::pin(move_to_server(store, *session, &mut dead_ids)).await;
                (found.map(|found| found.map(Kept::Server)), true)
            }
            (Err(error), _) => (Err(error), false),
        };
        match kept {
            Ok(Some(kept)) => {
                return Ok(Flow::new(settings, kept, headers, Vec::new(), is_imported));
            }
            Ok(None) => {}
            Err(error) if error.is_outage() => return Err(error),
            Err(error) => failure = Err(error),
        }
    }
    failure?;
    Ok(Flow::new(settings, Kept::empty(&settings.storage)?, headers, dead_ids, false))
}

fn read(settings: &Settings, value: &str, headers: &[&[u8]]) -> Result<Option<Offer>> {
    match settings.cookie.unseal(value, headers, settings.config()) {
        Ok(None) => {}
        Err(error) if error.is_corrupt() => return Ok(None),
        session => return Ok(session?.map(Box::new).map(Offer::Session)),
    }
    let Some((text, is_verified)) = settings.cookie.unwrap(value) else { return Ok(None) };
    if is_verified && text.starts_with('{') {
        return Ok(actix_session(settings, value, &text)?.map(Box::new).map(Offer::Session));
    }
    Ok(settings.config().codec.parse_id(&text).ok().map(Offer::Id))
}

/// A whole session in a cookie of actix-session's, which has no expiry.
#[cfg(feature = "cookie-keys")]
fn actix_session(settings: &Settings, value: &str, text: &str) -> Result<Option<Unsealed>> {
    let state = super::cookie::keys::actix_state(text)
        .filter(|_| settings.cookie.settings.reads_actix_state);
    let Some(state) = state else { return Ok(None) };
    let mut record = settings.config().new_record()?;
    for (name, value) in &state {
        record.attributes.insert(&super::key::stored_name(name), value)?;
    }
    record.attributes.mark_saved();
    settings.apply_lifespan(&mut record)?;
    let protection = settings.cookie.settings.protection.as_ref();
    let fingerprint = protection.and_then(|it| it.fingerprint(value));
    Ok(Some(Unsealed { record, expires_at: None, has_old_key: true, fingerprint }))
}

#[cfg(not(feature = "cookie-keys"))]
fn actix_session(_: &Settings, _: &str, _: &str) -> Result<Option<Unsealed>> {
    Ok(None)
}

/// The id comes from the cookie's fingerprint, which is as secret as an id. So a page's parallel
/// requests get one session between them, and the same cookie cannot come back after a logout.
async fn move_to_server(
    store: &Store,
    session: Unsealed,
    dead_ids: &mut Vec<SessionId>,
) -> Result<Option<store::Session>> {
    let Unsealed { record, expires_at, fingerprint, .. } = session;
    let id = match fingerprint {
        Some(secret) => {
            let digest = Sha256::new().chain_update("sesspack cookie\0").chain_update(secret);
            let id = URL_SAFE_NO_PAD.encode_to_string(&digest.finalize()[..16]).parse()?;
            store.import_cookie_once(&id, record, expires_at).await.map(|()| id)?
        }
        None => store.import_cookie(record, expires_at).await?,
    };
    let found = store.peek(&id).await?;
    dead_ids.extend(found.is_none().then_some(id));
    Ok(found)
}
