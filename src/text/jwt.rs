//! JSON Web Tokens, whose first two parts are text in base64.

use super::base64;

/// How `{"` starts in base64.
const START: &str = "eyJ";

/// The decoded header and payload, and the signature as it stands.
#[inline]
pub(crate) fn parse(text: &str) -> Option<[String; 3]> {
    if !text.starts_with(START) {
        return None;
    }
    let (header, rest) = text.split_once('.')?;
    let (payload, signature) = rest.split_once('.')?;
    // A chain of tokens would be copied once for each link.
    if signature.starts_with(START) {
        return None;
    }
    Some([base64::URL.decode(header)?, base64::URL.decode(payload)?, signature.to_owned()])
}
