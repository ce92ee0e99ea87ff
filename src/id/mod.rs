//! Session ids. An id is a store key, so its text and its bytes map one to one, for ever.

mod alphabets;
mod format;
mod header;
mod layout;
mod ranking;
mod segment;
mod session_id;
mod traits;

pub use format::IdFormat;
pub use session_id::SessionId;
use smallvec::SmallVec;

use crate::error::{Error, ErrorKind};

/// An id's bytes. 128 hex digits, or 64 characters of base64 and a route, stay off the heap.
type Packed = SmallVec<[u8; 72]>;
/// Room on the stack for the text of any [`Packed`] that is there too.
type Text = SmallVec<[u8; 160]>;

/// Much faster than `resize`, which writes one byte at a time.
#[inline(always)]
fn zeroed<const N: usize>(len: usize) -> SmallVec<[u8; N]> {
    if len <= N { SmallVec::from_buf_and_len([0; N], len) } else { vec![0; len].into() }
}

#[cold]
fn invalid(why: &'static str, position: usize) -> Error {
    Error::from(ErrorKind::InvalidId(why)).at_character(position)
}

#[cold]
fn not_characters() -> Error {
    ErrorKind::Malformed("an id has padding bits set, or a code outside its alphabet").into()
}
