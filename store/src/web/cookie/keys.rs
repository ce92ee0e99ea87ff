//! The signed and encrypted cookies of tower-sessions and actix-session, which share one form.

use cookie::{Cookie, CookieJar, Key};
use percent_encoding::percent_decode_str;
use serde_json::{Map, Value};
use sha2::{Digest, Sha256};

/// How a cookie's value is guarded. `Key` hides itself from `Debug`.
#[derive(Clone, Debug)]
pub(crate) enum Protection {
    Signed(Key),
    Private(Key),
}

impl Protection {
    pub(super) fn protect(&self, name: &str, value: String) -> String {
        let (mut jar, cookie) = (CookieJar::new(), Cookie::new(name.to_owned(), value));
        match self {
            Self::Signed(key) => jar.signed_mut(key).add(cookie),
            Self::Private(key) => jar.private_mut(key).add(cookie),
        }
        jar.get(name).map(|cookie| cookie.value().to_owned()).unwrap_or_default()
    }

    pub(super) fn verify(&self, name: &str, value: &str) -> Option<String> {
        let value = percent_decode_str(value).decode_utf8().ok()?.into_owned();
        let (jar, cookie) = (CookieJar::new(), Cookie::new(name.to_owned(), value));
        let verified = match self {
            Self::Signed(key) => jar.signed(key).verify(cookie),
            Self::Private(key) => jar.private(key).decrypt(cookie),
        };
        verified.map(|cookie| cookie.value().to_owned())
    }

    /// A signed cookie has none, since visitors with the same attributes have the same cookie.
    pub(crate) fn fingerprint(&self, value: &str) -> Option<[u8; 16]> {
        let Self::Private(_) = self else { return None };
        Sha256::digest(Vec::from_iter(percent_decode_str(value))).first_chunk().copied()
    }
}

/// The attributes in a verified cookie of actix-session's `CookieSessionStore`. Release 0.12 wraps them
/// with a version, and earlier ones hold each value as JSON text.
pub(crate) fn actix_state(value: &str) -> Option<Map<String, Value>> {
    let mut object: Map<String, Value> = serde_json::from_str(value).ok()?;
    if object.get("v").and_then(Value::as_u64) == Some(1)
        && let Some(Value::Object(state)) = object.remove("state")
    {
        return Some(state);
    }
    object.into_iter().map(|(name, text)| Some((name, text.as_str()?.parse().ok()?))).collect()
}
