//! Finds the longest dictionary word at a place in a string.

use super::Word;
use super::code::{Code, Context, symbol};
use crate::scan::{Span, first_eight};

const MIN_LEN: usize = 3;
const BUCKETS: usize = 1 << 13;
const STARTS: usize = 1 << 14;

/// Words are grouped by as many of their first bytes as the longest of these that they have. Many
/// words share four bytes, but few of those under eight do.
const LONG: usize = 8;
const MEDIUM: usize = 4;
const SHORT: usize = MIN_LEN;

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

/// Words in buckets by their first bytes, and longest first.
pub(super) struct PhraseIndex {
    bounds: Box<[u16; BUCKETS + 1]>,
    candidates: Vec<Candidate>,
    /// By their first three bytes, a [`flag`] for each group that has words. It turns most text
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
            let bits = (code.encode(Context::SPACE, symbol).len() + index_bits) as usize;
            text.len() > 6
                || text.len() >= MIN_LEN && bits < code.literal_bits(Context::SPACE, text)
        };
        let (mut bounds, mut starts) = (Box::new([0; BUCKETS + 1]), Box::new([0; STARTS]));
        let words = words.iter().enumerate().map(|(index, &span)| Word::new(span, index));
        let place = |word: Word| {
            let head = first_eight(word.bytes_of(buffer));
            let group = match usize::from(word.len) {
                LONG.. => LONG,
                MEDIUM.. => MEDIUM,
                _ => SHORT,
            };
            starts[spread(head, MIN_LEN, STARTS)] |= flag(group);
            let bucket = spread(head, group, BUCKETS);
            bounds[bucket + 1] += 1;
            let mask = u64::MAX >> (64 - 8 * word.len.min(8));
            let order = (bucket as u64) << 32 | u64::from(!word.len) << 16 | u64::from(word.index);
            (order, Candidate { head, mask, word })
        };
        let mut candidates: Vec<(u64, Candidate)> = words.filter(pays).map(place).collect();
        candidates.sort_unstable_by_key(|&(order, _)| order);
        (1..bounds.len()).for_each(|at| bounds[at] += bounds[at - 1]);
        Self { bounds, candidates: candidates.into_iter().map(|(_, it)| it).collect(), starts }
    }
}

impl Phrases<'_> {
    /// The longest word that `text` starts with. `head` is its first bytes, and may go on past it.
    #[inline(always)]
    pub(crate) fn longest(self, head: u64, text: &[u8]) -> Phrase {
        match self.index.starts[spread(head, MIN_LEN, STARTS)] {
            0 => Phrase::default(),
            groups => self.longest_among(groups, head, text),
        }
    }

    #[inline(never)]
    fn longest_among(self, groups: u8, head: u64, text: &[u8]) -> Phrase {
        let exact_bits: u64 = if (head as u8).is_ascii_uppercase() { !0x20 } else { !0 };
        for group in [LONG, MEDIUM, SHORT] {
            if groups & flag(group) == 0 || text.len() < group {
                continue;
            }
            let PhraseIndex { bounds, candidates, .. } = self.index;
            let bucket = spread(head, group, BUCKETS);
            for candidate in &candidates[bounds[bucket].into()..bounds[bucket + 1].into()] {
                let Word { index, len, .. } = candidate.word;
                // A bucket may also have words of another group, by chance.
                if (candidate.head ^ head) & candidate.mask & exact_bits == 0
                    && (group..=text.len()).contains(&len.into())
                    && (usize::from(len) <= LONG || self.has_rest(candidate.word, text))
                {
                    return Phrase { index, len, capitalised: candidate.head as u8 != head as u8 };
                }
            }
        }
        Phrase::default()
    }

    /// Whether `text` has what follows the first eight bytes of `word`.
    #[inline(always)]
    fn has_rest(self, word: Word, text: &[u8]) -> bool {
        let word = word.bytes_of(self.buffer);
        let text = &text[..word.len()];
        word.last_chunk::<LONG>() == text.last_chunk()
            && (word.len() <= 2 * LONG || word[LONG..] == text[LONG..])
    }
}

#[inline(always)]
fn flag(group: usize) -> u8 {
    1 << (group - MIN_LEN)
}

/// A hash below `size` of the first `len` bytes of `head`, whatever the case of the first letter.
#[inline(always)]
fn spread(head: u64, len: usize, size: usize) -> usize {
    let bytes = (head | 0x20) << (64 - 8 * len);
    (bytes.wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - size.ilog2())) as usize
}
