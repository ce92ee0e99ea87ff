//! JSON Web Tokens, whose first two parts are text in base64.

use crate::pack::BASE64_URL;

/// The decoded header and payload, and the signature as it stands.
pub(crate) fn parse(text: &str) -> Option<[String; 3]> {
    // This is how `{"` starts in base64.
    if !text.starts_with("eyJ") {
        return None;
    }
    let (header, rest) = text.split_once('.')?;
    let (payload, signature) = rest.split_once('.')?;
    Some([decode(header)?, decode(payload)?, signature.to_owned()])
}

fn decode(part: &str) -> Option<String> {
    let mut bytes = vec![0; BASE64_URL.packed_len(part.len())];
    BASE64_URL.pack(part.as_bytes(), &mut bytes).ok()?;
    let exact = match part.len() % 4 {
        0 => true,
        1 => false,
        _ => bytes.pop() == Some(0),
    };
    String::from_utf8(bytes).ok().filter(|_| exact)
}

/// The characters that a header or payload of `len` bytes takes in the token.
pub(crate) fn part_len(len: usize) -> usize {
    len + len.div_ceil(3)
}

/// Appends a header or payload, and the dot after it.
pub(crate) fn print_part(part: &str, out: &mut String) {
    let printed = BASE64_URL.unpack_onto(part.as_bytes(), part_len(part.len()), out);
    debug_assert!(printed, "any bytes have a base64 form");
    out.push('.');
}
