//! Finds the longest dictionary word at a place in a string.

use super::Word;
use super::code::{Code, Context, symbol};
use crate::span::Span;
use crate::wire::little_endian;

const MIN_LEN: usize = 3;
const THREE_BYTES: u32 = 0xff_ffff;
const BUCKETS: usize = 1 << 12;
const STARTS: usize = 1 << 15;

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

#[derive(Clone, Copy)]
struct Candidate {
    /// The first eight bytes, which settle most comparisons.
    head: u64,
    word: Word,
}

/// Words grouped by their first four bytes, or all three, and longest first.
pub(super) struct PhraseIndex {
    bounds: Box<[u16; BUCKETS + 1]>,
    candidates: Vec<Candidate>,
    /// A bit for the first three bytes of each word. It turns most text away with one load.
    starts: Box<[u64; STARTS / 64]>,
}

impl PhraseIndex {
    pub(super) fn new(buffer: &str, words: &[Span], code: &Code) -> Self {
        let pays = |word: &Word| {
            let text = word.bytes_of(buffer);
            let (symbol, _, index_bits) =
                Phrase { index: word.index, ..Phrase::default() }.spelling();
            let bits = (code.encode(Context::SPACE, symbol).1 + index_bits) as usize;
            text.len() > 6
                || text.len() >= MIN_LEN && bits < code.literal_bits(Context::SPACE, text)
        };
        let words = words.iter().enumerate().map(|(index, &span)| Word::new(span, index));
        let mut candidates: Vec<Candidate> = words
            .filter(pays)
            .map(|word| Candidate { head: head(word.bytes_of(buffer)), word })
            .collect();
        candidates.sort_unstable_by_key(|&Candidate { head, word }| {
            (bucket(head as u32) as u64) << 32 | u64::from(!word.len) << 16 | u64::from(word.index)
        });
        let (mut bounds, mut starts) = (Box::new([0; BUCKETS + 1]), Box::new([0; STARTS / 64]));
        for candidate in &candidates {
            bounds[bucket(candidate.head as u32) + 1] += 1;
            starts[start(candidate.head) / 64] |= 1 << (start(candidate.head) % 64);
        }
        (1..bounds.len()).for_each(|at| bounds[at] += bounds[at - 1]);
        Self { bounds, candidates, starts }
    }

    #[inline]
    pub(super) fn longest(&self, buffer: &str, text: &[u8]) -> Phrase {
        let head = head(text);
        if self.starts[start(head) / 64] >> (start(head) % 64) & 1 == 0 {
            return Phrase::default();
        }
        let case_bit = if (head as u8).is_ascii_uppercase() { 0x20 } else { 0 };
        for bucket in [head as u32, head as u32 & THREE_BYTES].map(bucket) {
            let range = usize::from(self.bounds[bucket])..usize::from(self.bounds[bucket + 1]);
            for &Candidate { head: known, word } in &self.candidates[range] {
                let len = usize::from(word.len);
                let difference = (known ^ head) << (64 - 8 * len.min(8)) >> (64 - 8 * len.min(8));
                if difference & !case_bit == 0
                    && len <= text.len()
                    && (len <= 8 || word.bytes_of(buffer)[8..] == text[8..len])
                {
                    return Phrase {
                        index: word.index,
                        len: word.len,
                        capitalised: difference != 0,
                    };
                }
            }
        }
        Phrase::default()
    }
}

#[inline]
fn head(text: &[u8]) -> u64 {
    little_endian(&text[..text.len().min(8)])
}

#[inline]
fn bucket(bytes: u32) -> usize {
    spread(bytes, BUCKETS)
}

#[inline]
fn start(head: u64) -> usize {
    spread(head as u32 & THREE_BYTES, STARTS)
}

/// A hash below `size` that ignores the case of the first letter.
#[inline]
fn spread(bytes: u32, size: usize) -> usize {
    ((bytes | 0x20).wrapping_mul(0x9e37_79b1) >> (32 - size.ilog2())) as usize
}
