//! The names of keys, and going through them.

use std::sync::Arc;

use smallvec::SmallVec;

use super::connection::Frame;
use super::node::Lane;
use super::routes::Routes;
use crate::backend::Page;
use crate::error::{Cause, Error, Result};
use crate::record::Handle;

/// Comes between the prefix and a handle. The first release's keys have a packed id there, and one
/// that starts with this byte is 21 bytes long. So no cookie can name the key of a record.
const MARK: u8 = b'#';

/// With a prefix of usual length, it needs no allocation.
pub(super) type Key = SmallVec<[u8; 40]>;

pub(super) fn key(prefix: &str, handle: &Handle) -> Key {
    let mut key = Key::from_slice(prefix.as_bytes());
    key.push(MARK);
    key.extend_from_slice(handle.as_bytes());
    key
}

/// The handle in a key that has lost its prefix.
pub(super) fn handle(rest: &[u8]) -> Option<Handle> {
    rest.strip_prefix(&[MARK])?.try_into().ok().map(Handle::from_bytes)
}

/// Gives `read` each key of one page, without the prefix. A cursor is a shard's number, and then
/// that server's own cursor.
pub(super) async fn scan<T>(
    routes: &Arc<Routes>,
    cursor: Option<&[u8]>,
    read: impl Fn(&[u8]) -> Option<T>,
) -> Result<Page<T>> {
    let (shard, cursor) = cursor.and_then(<[u8]>::split_first_chunk).unwrap_or((&[0, 0], b"0"));
    let (shard, prefix) = (u16::from_be_bytes(*shard), routes.url().prefix.as_bytes());
    let mut primaries = routes.primaries().into_iter().skip_while(|(number, _)| *number < shard);
    let Some((number, node)) = primaries.next() else {
        return Ok(Page { items: Vec::new(), next: None });
    };
    // After resharding, the cursor may be another server's.
    let cursor = if number == shard { cursor } else { b"0" };
    let pattern: Vec<u8> = prefix.iter().flat_map(|&byte| [b'\\', byte]).chain([b'*']).collect();
    let asked = async {
        let command: [&[u8]; 8] =
            [b"SCAN", cursor, b"MATCH", &pattern, b"COUNT", b"1000", b"TYPE", b"string"];
        match node.connection(Lane::Bulk).await?.query(&command).await? {
            Frame::Array(parts) => match <[Frame; 2]>::try_from(parts) {
                Ok([Frame::BulkString(next), Frame::Array(keys)]) => Ok((next, keys)),
                _ => Err(Cause::from("SCAN has an unknown form")),
            },
            _ => Err("SCAN has an unknown form".into()),
        }
    };
    let (next, keys) = asked.await.map_err(|cause| {
        routes.refresh_soon();
        Error::Unavailable(format!("cannot scan {}: {cause}", node.address).into())
    })?;
    let items = keys.iter().filter_map(|key| match key {
        Frame::BulkString(key) => read(key.strip_prefix(prefix)?),
        _ => None,
    });
    let next = if next == b"0" {
        primaries.next().map(|(after, _)| (after, next))
    } else {
        Some((number, next))
    };
    let next = next.map(|(shard, cursor)| [&shard.to_be_bytes()[..], &cursor].concat());
    Ok(Page { items: items.collect(), next })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_id_packs_to_the_key_of_a_record() {
        for byte in 0..=u8::MAX {
            let key = key("", &Handle::from_bytes([byte; 16]));
            assert!(sesspack::SessionId::from_bytes(&key).is_err());
        }
    }
}
