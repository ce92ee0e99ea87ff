//! A session's times, as two records that are stored and sent apart: [`Creation`], which is written
//! once, and [`Access`], which changes with every request.

mod access;
mod creation;

use std::fmt;
use std::ops::Deref;
use std::time::Duration;

pub use access::Access;
pub use creation::Creation;

use crate::wire::varint;

/// An encoded [`Creation`] or [`Access`], held on the stack. It derefs to `[u8]`.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct MetadataBytes {
    bytes: [u8; creation::MAX_LEN],
    len: u8,
}

const _: () = assert!(varint::MAX_LEN <= creation::MAX_LEN, "an access record must fit too");

impl MetadataBytes {
    const EMPTY: Self = Self { bytes: [0; creation::MAX_LEN], len: 0 };

    #[inline]
    fn push(&mut self, byte: u8) {
        self.bytes[usize::from(self.len)] = byte;
        self.len += 1;
    }
}

impl Deref for MetadataBytes {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        &self.bytes[..usize::from(self.len)]
    }
}

impl AsRef<[u8]> for MetadataBytes {
    #[inline]
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl fmt::Debug for MetadataBytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.deref().fmt(f)
    }
}

/// Times round up, so that no session ends early.
#[inline]
fn seconds_rounded_up(duration: Duration) -> u64 {
    duration.as_secs().saturating_add(u64::from(duration.subsec_nanos() > 0))
}
