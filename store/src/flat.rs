//! What an id holds, as one byte string: a [`Record`], or a tombstone.

use bytes::Bytes;
use sesspack::Codec;

use crate::backend::{Ending, Found, Lease, Loaded, Record};
use crate::error::Result;

/// Starts a tombstone, and a successor's packed id may follow. No record starts so: after six zeros
/// of creation record would come a map of version 0.
pub(crate) const TOMBSTONE: [u8; 7] = [0; 7];

pub(crate) fn is_tombstone(bytes: &[u8]) -> bool {
    bytes.starts_with(&TOMBSTONE)
}

/// What `ending` leaves in a session's place.
pub(crate) fn tombstone(ending: Ending<'_>) -> Option<Vec<u8>> {
    match ending {
        Ending::Erase => None,
        Ending::Bar => Some(TOMBSTONE.to_vec()),
        Ending::Move { successor, .. } => Some([&TOMBSTONE, successor.as_bytes()].concat()),
    }
}

pub(crate) fn read(bytes: Bytes, touched: bool, codec: &Codec) -> Result<Found> {
    Ok(match bytes.strip_prefix(&TOMBSTONE) {
        Some([]) => Found::Nothing,
        Some(successor) => Found::Moved(codec.id_from_bytes(successor)?),
        None => {
            let record = Record::from_bytes(bytes, codec)?;
            Found::Session(Loaded::new(record, touched, Lease::default()))
        }
    })
}
