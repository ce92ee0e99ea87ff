//! Reading and writing bytes without panics.

pub(crate) mod tags;
pub(crate) mod varint;

use bytes::BufMut;

use crate::error::{Error, ErrorKind, Result};

/// A position in input. Every read is checked, and every error carries its offset.
#[derive(Clone)]
pub(crate) struct Cursor<'a> {
    rest: &'a [u8],
    total: usize,
}

impl<'a> Cursor<'a> {
    #[inline]
    pub(crate) fn new(bytes: &'a [u8]) -> Self {
        Self { rest: bytes, total: bytes.len() }
    }

    #[inline]
    pub(crate) fn position(&self) -> usize {
        self.total - self.rest.len()
    }

    #[inline]
    pub(crate) fn rest(&self) -> &'a [u8] {
        self.rest
    }

    #[inline]
    pub(crate) fn peek(&self) -> Result<u8> {
        self.rest.first().copied().ok_or_else(|| self.truncated())
    }

    #[inline]
    pub(crate) fn byte(&mut self) -> Result<u8> {
        self.array().map(|[byte]| byte)
    }

    #[inline]
    pub(crate) fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let (taken, rest) = self.rest.split_first_chunk().ok_or_else(|| self.truncated())?;
        self.rest = rest;
        Ok(*taken)
    }

    #[inline]
    pub(crate) fn take(&mut self, len: usize) -> Result<&'a [u8]> {
        let (taken, rest) = self.rest.split_at_checked(len).ok_or_else(|| self.truncated())?;
        self.rest = rest;
        Ok(taken)
    }

    #[inline]
    pub(crate) fn finish(&self) -> Result<()> {
        match self.rest {
            [] => Ok(()),
            _ => Err(Error::from(ErrorKind::TrailingBytes).at_byte(self.position())),
        }
    }

    /// An error at the byte that was read last.
    #[cold]
    pub(crate) fn fault(&self, kind: ErrorKind) -> Error {
        Error::from(kind).at_byte(self.position().saturating_sub(1))
    }

    #[cold]
    pub(crate) fn malformed(&self, what: &'static str) -> Error {
        self.fault(ErrorKind::Malformed(what))
    }

    /// The same for a fault that shows `len` bytes further on, if there are so many.
    #[cold]
    pub(crate) fn malformed_after(&self, len: usize, what: &'static str) -> Error {
        let mut input = self.clone();
        input.take(len).err().unwrap_or_else(|| input.malformed(what))
    }

    #[cold]
    pub(crate) fn truncated(&self) -> Error {
        Error::from(ErrorKind::Truncated).at_byte(self.total)
    }
}

/// `BufMut` panics when it is full, so every public writer asks first.
#[inline]
pub(crate) fn ensure_room(out: &impl BufMut, needed: usize) -> Result<()> {
    if out.remaining_mut() < needed {
        Err(ErrorKind::BufferTooSmall { needed }.into())
    } else {
        Ok(())
    }
}

/// Writes a finished encoding into a caller's buffer, whole or not at all.
#[inline]
pub(crate) fn put(bytes: &[u8], out: &mut impl BufMut) -> Result<()> {
    ensure_room(out, bytes.len())?;
    out.put_slice(bytes);
    Ok(())
}

/// Appends the first `len` bytes of `block`. A copy of fixed size is an instruction or two, where
/// one of any size is a call.
#[inline(always)]
pub(crate) fn put_start<const N: usize>(block: &[u8; N], len: usize, out: &mut Vec<u8>) {
    let end = out.len() + len;
    out.extend_from_slice(block);
    out.truncate(end);
}

/// Appends `len` zeros, with no call for the lengths that most tokens have.
#[inline(always)]
pub(crate) fn extend_with_zeros(len: usize, out: &mut Vec<u8>) {
    const BLOCK: [u8; 64] = [0; _];
    if len <= BLOCK.len() { put_start(&BLOCK, len, out) } else { out.resize(out.len() + len, 0) }
}
