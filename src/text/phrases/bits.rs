//! Bit streams, highest bit first.

use crate::error::{Error, Result};
use crate::scan::{first_eight, little_endian};
use crate::wire::{Cursor, put_start};

pub(super) struct BitWriter<'a> {
    out: &'a mut Vec<u8>,
    /// The lowest `count` bits are not written yet.
    pending: u64,
    count: u32,
}

impl<'a> BitWriter<'a> {
    #[inline(always)]
    pub(super) fn new(out: &'a mut Vec<u8>) -> Self {
        Self { out, pending: 0, count: 0 }
    }

    /// `count` is at most 32.
    #[inline(always)]
    pub(super) fn put(&mut self, bits: u32, count: u32) {
        self.pending = self.pending << count | u64::from(bits);
        self.count += count;
        if self.count >= 32 {
            self.count -= 32;
            self.out.extend_from_slice(&((self.pending >> self.count) as u32).to_be_bytes());
        }
    }

    /// An exponential Golomb code. `number` is below 2^31.
    #[inline(always)]
    pub(super) fn put_number(&mut self, number: u32, order: u32) {
        let shifted = number + (1 << order);
        self.put(0, shifted.ilog2() - order);
        self.put(shifted, shifted.ilog2() + 1);
    }

    /// Fills the last byte with zeros, and lends the buffer.
    #[inline(always)]
    pub(super) fn align(&mut self) -> &mut Vec<u8> {
        let bytes = ((self.pending << (32 - self.count)) as u32).to_be_bytes();
        put_start(&bytes, self.count.div_ceil(8) as usize, self.out);
        self.count = 0;
        self.out
    }
}

/// Reads ahead of a cursor. Past the end it sees zeros, which `refill` and `align` refuse once
/// they have been consumed.
#[derive(Clone, Copy)]
pub(super) struct BitReader<'a> {
    bytes: &'a [u8],
    loaded: usize,
    /// The highest `count` bits are the next in the stream.
    window: u64,
    count: u32,
}

impl<'a> BitReader<'a> {
    /// Starts with the lowest `count` bits of `lead`.
    #[inline(always)]
    pub(super) fn new(lead: u8, count: u32, input: &Cursor<'a>) -> Self {
        let window = u64::from(lead).unbounded_shl(64 - count);
        Self { bytes: input.rest(), loaded: 0, window, count }
    }

    /// Whether fewer than 33 bits are ready, which a symbol and a character may take.
    #[inline(always)]
    pub(super) fn is_low(&self) -> bool {
        self.count <= 32
    }

    /// Makes at least 56 bits ready, and says whether the input had all that were read.
    #[inline(always)]
    pub(super) fn refill(&mut self) -> bool {
        let next = match self.bytes.get(self.loaded..self.loaded + 8) {
            Some(bytes) => first_eight(bytes),
            None if self.consumed() > self.bytes.len() => return false,
            None => little_endian(self.bytes.get(self.loaded..).unwrap_or_default()),
        }
        .swap_bytes();
        // Bits below `count` are loaded again next time, unchanged.
        self.window |= next >> self.count;
        self.loaded += (63 - self.count as usize) / 8;
        self.count |= 56;
        true
    }

    #[inline(always)]
    pub(super) fn window(&self) -> u64 {
        self.window
    }

    #[inline(always)]
    pub(super) fn take(&mut self, count: u32) -> u32 {
        let bits = (self.window >> 1 >> (63 - count)) as u32;
        self.skip(count);
        bits
    }

    #[inline(always)]
    pub(super) fn skip(&mut self, count: u32) {
        self.window <<= count;
        self.count -= count;
    }

    #[inline(always)]
    pub(super) fn take_number(&mut self, order: u32, input: &Cursor<'_>) -> Result<usize> {
        if !self.refill() {
            return Err(input.truncated());
        }
        let zeros = self.window.leading_zeros();
        if zeros + order >= 32 {
            return Err(self.malformed("a repeat's number is too long", input));
        }
        self.skip(zeros);
        if !self.refill() {
            return Err(input.truncated());
        }
        Ok((self.take(zeros + order + 1) - (1 << order)) as usize)
    }

    /// The bytes of which at least one bit is read.
    #[inline(always)]
    fn consumed(&self) -> usize {
        self.loaded - self.count as usize / 8
    }

    /// Skips the zeros that fill the current byte, and moves the cursor past it.
    #[inline(always)]
    pub(super) fn align(mut self, input: &mut Cursor<'_>) -> Result<()> {
        input.take(self.consumed())?;
        match self.take(self.count % 8) {
            0 => Ok(()),
            _ => Err(input.malformed("padding bits are not zero")),
        }
    }

    #[inline(always)]
    pub(super) fn malformed(&self, what: &'static str, input: &Cursor<'_>) -> Error {
        input.malformed_after(self.consumed(), what)
    }
}
