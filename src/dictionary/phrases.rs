//! Finds the longest dictionary word at a place in a string.

use super::Word;
use super::code::{Code, Context, symbol};
use crate::scan::{Span, little_endian, same_bytes};

const MIN_LEN: usize = 3;
const THREE_BYTES: u32 = 0xff_ffff;
const BUCKETS: usize = 1 << 12;
const STARTS: usize = 1 << 14;
/// Words of `MIN_LEN` bytes, and longer ones.
const SHORT: u8 = 1;
const LONG: u8 = 2;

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
    /// The bits of `head` that the word fills.
    mask: u64,
    word: Word,
}

/// Words grouped by their first four bytes, or all three, and longest first.
pub(super) struct PhraseIndex {
    bounds: Box<[u16; BUCKETS + 1]>,
    candidates: Vec<Candidate>,
    /// By their first three bytes, whether there are `LONG` and `SHORT` words. It turns most text
    /// away with one load.
    starts: Box<[u8; STARTS]>,
}

/// A [`PhraseIndex`] with the text that it points into.
#[derive(Clone, Copy)]
pub(crate) struct Phrases<'a> {
    pub(super) index: &'a PhraseIndex,
    pub(super) buffer: &'a str,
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
            .map(|word| Candidate {
                head: head(word.bytes_of(buffer)),
                mask: u64::MAX >> (64 - 8 * word.len.min(8)),
                word,
            })
            .collect();
        candidates.sort_unstable_by_key(|&Candidate { head, word, .. }| {
            (bucket(head as u32) as u64) << 32 | u64::from(!word.len) << 16 | u64::from(word.index)
        });
        let (mut bounds, mut starts) = (Box::new([0; BUCKETS + 1]), Box::new([0; STARTS]));
        for candidate in &candidates {
            bounds[bucket(candidate.head as u32) + 1] += 1;
            starts[start(candidate.head)] |=
                if usize::from(candidate.word.len) == MIN_LEN { SHORT } else { LONG };
        }
        (1..bounds.len()).for_each(|at| bounds[at] += bounds[at - 1]);
        Self { bounds, candidates, starts }
    }
}

impl Phrases<'_> {
    /// The longest word that `text` starts with.
    #[inline(always)]
    pub(crate) fn longest(self, text: &[u8]) -> Phrase {
        let head = head(text);
        let lengths = self.index.starts[start(head)];
        if lengths & LONG != 0
            && let Some(phrase) = self.first_in(bucket(head as u32), head, text)
        {
            phrase
        } else if lengths & SHORT != 0 {
            self.first_in(bucket(head as u32 & THREE_BYTES), head, text).unwrap_or_default()
        } else {
            Phrase::default()
        }
    }

    #[inline(always)]
    fn first_in(self, bucket: usize, head: u64, text: &[u8]) -> Option<Phrase> {
        let PhraseIndex { bounds, candidates, .. } = self.index;
        let exact_bits: u64 = if (head as u8).is_ascii_uppercase() { !0x20 } else { !0 };
        let found =
            candidates[bounds[bucket].into()..bounds[bucket + 1].into()].iter().find(|it| {
                let len = usize::from(it.word.len);
                (it.head ^ head) & it.mask & exact_bits == 0
                    && len <= text.len()
                    && (len <= 8 || same_bytes(&it.word.bytes_of(self.buffer)[1..], &text[1..len]))
            })?;
        let Word { index, len, .. } = found.word;
        Some(Phrase { index, len, capitalised: found.head as u8 != head as u8 })
    }
}

#[inline]
fn head(text: &[u8]) -> u64 {
    text.first_chunk().map_or_else(|| little_endian(text), |&bytes| u64::from_le_bytes(bytes))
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
