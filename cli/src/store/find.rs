//! Finding the one session that an operator names.

use std::io::{self, Read};

use anyhow::{Result, ensure};
use percent_encoding::percent_decode_str;
use sesspack::SessionId;
use sesspack_store::{Handle, Store, StoredSession};

use super::progress::Progress;

pub const NOT_FOUND: &str =
    "no live session has that handle or cookie; an encrypted cookie cannot be looked up";

const MAX_COOKIE_BYTES: u64 = 64 << 10;

/// The characters that the `cookie` crate puts before a signed value.
const SIGNATURE_LEN: usize = 44;

/// What an argument may stand for. 32 hex digits may be a handle or an id.
pub struct Candidates {
    pub handle: Option<Handle>,
    pub ids: Vec<SessionId>,
}

impl Candidates {
    /// Takes a handle, a cookie's value, `name=value` or a whole `Cookie` header.
    pub fn parse(argument: &str) -> Result<Self> {
        let text = match argument {
            "-" => io::read_to_string(io::stdin().take(MAX_COOKIE_BYTES))?,
            _ => argument.to_owned(),
        };
        let mut ids = Vec::new();
        for pair in text.split(';') {
            // A bare value may have `=` in it too.
            for value in pair.split_once('=').map(|(_, value)| value).into_iter().chain([pair]) {
                let value = percent_decode_str(value.trim().trim_matches('"')).decode_utf8_lossy();
                let forms = [Some(&*value), value.get(SIGNATURE_LEN..)];
                ids.extend(forms.into_iter().flatten().flat_map(str::parse::<SessionId>));
            }
        }
        let handle = text.trim().parse().ok();
        ensure!(handle.is_some() || !ids.is_empty(), "that is neither a handle nor a cookie");
        Ok(Self { handle, ids })
    }
}

/// A session in the first release's layout is stored under its id, so only a scan finds its handle.
pub async fn in_first_layout(store: &Store, handle: Handle) -> Result<Option<StoredSession>> {
    let (mut scan, mut progress, mut seen) = (store.scan(), Progress::new("searched"), 0);
    while let Some(found) = scan.next().await? {
        if found.handle == handle {
            return Ok(Some(found.session?));
        }
        // That layout comes first, and all of it is outdated.
        if found.session.is_ok_and(|session| !session.is_outdated()) {
            break;
        }
        seen += 1;
        progress.set(seen);
    }
    // A request may have moved it meanwhile.
    Ok(store.inspect(handle).await?)
}
