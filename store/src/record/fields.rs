//! The first byte of every record, and checked reads of the fields after it.

use std::time::SystemTime;

use sesspack::ErrorKind;

use super::handle::Handle;
use crate::clock::{from_millis, to_millis};
use crate::error::{Error, Result};

const KIND_SHIFT: u8 = 5;

/// What a record is. The top three bits of its first byte say so, and the rest are flags.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Session = 1,
    Tombstone = 2,
    UserList = 3,
}

impl Kind {
    pub(crate) fn of(record: &[u8]) -> Result<Self> {
        match record.first().map_or(0, |first| first >> KIND_SHIFT) {
            0 => Err(Error::malformed("the record is of no kind")),
            1 => Ok(Self::Session),
            2 => Ok(Self::Tombstone),
            3 => Ok(Self::UserList),
            later => Err(Error::Codec(ErrorKind::UnknownVersion(later - 1).into())),
        }
    }

    pub(super) fn first_byte(self, flags: u8) -> u8 {
        (self as u8) << KIND_SHIFT | flags
    }
}

/// The part of a record that has not been read yet.
pub(crate) struct Fields<'a>(pub(crate) &'a [u8]);

impl<'a> Fields<'a> {
    /// Reads the first byte, which must be of this kind, and gives its flags.
    pub(super) fn flags(&mut self, kind: Kind) -> Result<u8> {
        if Kind::of(self.0)? != kind {
            return Err(Error::malformed("the record is of another kind than its key"));
        }
        self.array().map(|[first]| first % (1 << KIND_SHIFT))
    }

    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (array, rest) = self.0.split_first_chunk().ok_or_else(cut_short)?;
        self.0 = rest;
        Ok(*array)
    }

    pub(super) fn handle(&mut self) -> Result<Handle> {
        self.array().map(Handle::from_bytes)
    }

    pub(crate) fn time(&mut self) -> Result<SystemTime> {
        let [a, b, c, d, e, f] = self.array()?;
        Ok(from_millis(u64::from_be_bytes([0, 0, a, b, c, d, e, f])))
    }

    pub(super) fn text(&mut self) -> Result<&'a str> {
        let len = u16::from_be_bytes(self.array()?);
        let text = self.0.split_off(..len.into()).ok_or_else(cut_short)?;
        str::from_utf8(text).map_err(|_| Error::malformed("an owner or a label is not UTF-8"))
    }

    pub(super) fn finish(self) -> Result<()> {
        match self.0 {
            [] => Ok(()),
            _ => Err(Error::Codec(ErrorKind::TrailingBytes.into())),
        }
    }
}

pub(crate) fn put_time(time: SystemTime, out: &mut Vec<u8>) {
    out.extend_from_slice(&to_millis(time).to_be_bytes()[2..]);
}

/// The caller has bounded the length.
pub(super) fn put_text(text: &str, out: &mut Vec<u8>) {
    out.extend((text.len() as u16).to_be_bytes());
    out.extend_from_slice(text.as_bytes());
}

fn cut_short() -> Error {
    Error::Codec(ErrorKind::Truncated.into())
}
