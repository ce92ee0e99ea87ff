//! What a value, or a whole session, may still cost. The encoder and the decoder keep the same
//! account, so that nothing is written that cannot be read.

use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limit, Limits};

/// The charge for an element of a list or an entry of a map, beyond its text.
pub(crate) const ELEMENT: usize = 64;

#[derive(Clone, Copy)]
pub(crate) struct Budget {
    bytes_left: usize,
    max_bytes: usize,
    pub(crate) depth: usize,
    max_depth: usize,
}

impl Budget {
    #[inline]
    pub(crate) fn new(limits: &Limits) -> Self {
        let max_bytes = limits.decoded_bytes;
        Self { bytes_left: max_bytes, max_bytes, depth: 0, max_depth: limits.depth }
    }

    /// For the values inside a string at `depth`. They get only half of the limit, because a
    /// visitor may choose the string, and the type that reads it may add levels of its own.
    pub(crate) fn inside_string(&self, depth: usize) -> Self {
        Self { depth, max_depth: self.max_depth / 2, ..*self }
    }

    /// Takes over what was charged to a copy of this budget.
    #[inline]
    pub(crate) fn take_charges(&mut self, inner: Self) {
        self.bytes_left = inner.bytes_left;
    }

    /// The same after a read that failed, which pays for the `text_len` bytes that it had built.
    /// Otherwise each of many bad attributes could expand to the whole limit.
    #[inline(always)]
    pub(crate) fn take_failed_charges(&mut self, inner: Self, text_len: usize, error: &Error) {
        self.bytes_left = match is_overdrawn(error) {
            true => 0,
            false => inner.bytes_left.min(self.bytes_left.saturating_sub(text_len)),
        };
    }

    /// Fails if `bytes` could not be charged.
    #[inline]
    pub(crate) fn afford(&self, bytes: usize) -> Result<()> {
        if bytes > self.bytes_left {
            Err(Limit::DecodedBytes.exceeded(self.max_bytes))
        } else {
            Ok(())
        }
    }

    #[inline]
    pub(crate) fn charge(&mut self, bytes: usize) -> Result<()> {
        self.afford(bytes)?;
        self.bytes_left -= bytes;
        Ok(())
    }

    #[inline]
    pub(crate) fn refund(&mut self, bytes: usize) {
        self.bytes_left += bytes;
    }

    #[inline]
    pub(crate) fn enter(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > self.max_depth {
            Err(Limit::Depth.exceeded(self.max_depth))
        } else {
            Ok(())
        }
    }

    #[inline]
    pub(crate) fn leave(&mut self) {
        self.depth -= 1;
    }
}

/// Whether `error` says that a budget's bytes ran out.
pub(crate) fn is_overdrawn(error: &Error) -> bool {
    matches!(error.kind(), ErrorKind::LimitExceeded { limit: Limit::DecodedBytes, .. })
}
