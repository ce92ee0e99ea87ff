//! Finds the longest dictionary word at a place in a string.

use super::code::{Code, Context, symbol};
use crate::span::Span;
use crate::tags::little_endian;

const MIN_LEN: usize = 3;
const BUCKET_BITS: u32 = 13;

/// A dictionary word inside a longer string.
#[derive(Clone, Copy, Default)]
pub(crate) struct Phrase {
    pub(crate) index: u16,
    /// Zero when no word matches.
    pub(crate) len: u16,
    pub(crate) capitalised: bool,
}

impl Phrase {
    /// The symbol that stands for it, then the bits that follow the symbol and their number.
    #[inline]
    pub(crate) fn spelling(self) -> (u8, u32, u32) {
        let number = u32::from(self.index) + 1;
        let bits = number.ilog2();
        let first = if self.capitalised { symbol::CAPITAL_PHRASE } else { symbol::PHRASE };
        (first + bits as u8, number - (1 << bits), bits)
    }
}

#[derive(Clone, Copy, Default)]
struct Candidate {
    /// The first eight bytes, which settle most comparisons.
    head: u64,
    start: u32,
    len: u16,
    index: u16,
}

/// Words grouped by their first three bytes, longest first.
pub(super) struct PhraseIndex {
    bounds: Box<[u16; (1 << BUCKET_BITS) + 1]>,
    candidates: Vec<Candidate>,
}

impl PhraseIndex {
    pub(super) fn new(buffer: &str, words: &[Span], code: &Code) -> Self {
        let mut candidates = Vec::with_capacity(words.len());
        for (index, span) in words.iter().enumerate() {
            let (word, index) = (span.bytes_of(buffer), index as u16);
            let (symbol, _, index_bits) = Phrase { index, ..Phrase::default() }.spelling();
            let bits = (code.encode(Context::SPACE, symbol).1 + index_bits) as usize;
            let pays = || word.len() > 6 || bits < code.literal_bits(Context::SPACE, word);
            if word.len() >= MIN_LEN && pays() {
                let len = word.len() as u16;
                candidates.push(Candidate { head: head(word), start: span.start, len, index });
            }
        }
        candidates.sort_unstable_by_key(|candidate| {
            (bucket(candidate.head) as u64) << 32
                | u64::from(!candidate.len) << 16
                | u64::from(candidate.index)
        });
        let mut bounds = Box::new([0; (1 << BUCKET_BITS) + 1]);
        candidates.iter().for_each(|candidate| bounds[bucket(candidate.head) + 1] += 1);
        (1..bounds.len()).for_each(|at| bounds[at] += bounds[at - 1]);
        Self { bounds, candidates }
    }

    #[inline]
    pub(super) fn longest(&self, buffer: &str, text: &[u8]) -> Phrase {
        if text.len() < MIN_LEN {
            return Phrase::default();
        }
        let exact = head(text);
        let case_bit = if text[0].is_ascii_uppercase() { 0x20 } else { 0 };
        let bucket = bucket(exact);
        let range = usize::from(self.bounds[bucket])..usize::from(self.bounds[bucket + 1]);
        for candidate in &self.candidates[range] {
            let len = usize::from(candidate.len);
            let difference = (candidate.head ^ exact) & u64::MAX >> (64 - 8 * len.min(8));
            if difference & !case_bit != 0 || len > text.len() {
                continue;
            }
            if len <= 8 || buffer.as_bytes()[candidate.start as usize..][8..len] == text[8..len] {
                let Candidate { index, len, .. } = *candidate;
                return Phrase { index, len, capitalised: difference != 0 };
            }
        }
        Phrase::default()
    }
}

#[inline]
fn head(text: &[u8]) -> u64 {
    text.first_chunk().map_or_else(|| little_endian(text), |bytes| u64::from_le_bytes(*bytes))
}

/// Ignores the case of the first letter.
#[inline]
fn bucket(head: u64) -> usize {
    (((head as u32 | 0x20) << 8).wrapping_mul(0x9e37_79b1) >> (32 - BUCKET_BITS)) as usize
}
