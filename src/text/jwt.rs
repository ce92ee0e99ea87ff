//! JSON Web Tokens, whose first two parts are text in base64.

use super::base64;

/// The decoded header and payload, and the signature as it stands.
#[inline]
pub(crate) fn parse(text: &str) -> Option<[String; 3]> {
    // This is how `{"` starts in base64.
    if !text.starts_with("eyJ") {
        return None;
    }
    let (header, rest) = text.split_once('.')?;
    let (payload, signature) = rest.split_once('.')?;
    Some([base64::URL.decode(header)?, base64::URL.decode(payload)?, signature.to_owned()])
}
