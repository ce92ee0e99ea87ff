//! Finds the longest dictionary word at a place in a string.

use std::ops::Range;

use super::code::{Code, Context, phrase_symbol};
use crate::scan::{Span, first_eight};

/// Words are grouped by as many of their first bytes as the longest of these that they have. Many
/// words share four bytes, but few of those under eight do.
const GROUPS: [usize; 3] = [8, 4, MIN_LEN];
const MIN_LEN: usize = 3;
const BUCKETS: usize = 1 << 12;
const STARTS: usize = 1 << 14;
/// No candidate has this index.
const NONE: u16 = u16::MAX;

/// A dictionary word inside a longer string.
#[derive(Clone, Copy, Default)]
pub(crate) struct Phrase {
    pub(crate) index: u16,
    /// Zero when no word matches.
    pub(crate) len: u16,
    pub(crate) capitalised: bool,
}

/// A word as the search compares it. Its index is the word's.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    /// The first eight bytes.
    head: u64,
    /// The last eight bytes of a word that has so many, or else the bits of `head` that it fills.
    tail_or_mask: u64,
    /// Its place in the dictionary's text.
    start: u32,
    len: u16,
    /// The next in its bucket, which is no longer.
    next: u16,
}

impl Candidate {
    pub(super) const UNUSED: Self = Self { head: 0, tail_or_mask: 0, start: 0, len: 0, next: NONE };
}

pub(super) struct Buckets {
    /// For each group, the first candidate in each bucket.
    firsts: [[u16; BUCKETS]; GROUPS.len()],
    /// By their first three bytes, a bit for each group that has words. It turns most text away
    /// with one load.
    starts: [u8; STARTS],
    /// Some word starts with a character beyond ASCII.
    has_other_scripts: bool,
}

/// Fills in the candidate of each of the `words` in `text` that is worth writing as a phrase.
pub(super) const fn index_phrases(
    text: &[u8],
    words: &[Span],
    code: &Code,
    candidates: &mut [Candidate],
) -> Buckets {
    let mut buckets = Buckets { firsts: [[NONE; _]; _], starts: [0; _], has_other_scripts: false };
    const_for!(0..words.len(), |index| {
        let word = words[index].slice(text);
        if is_cheaper_than_spelling(index as u16, word, code) {
            let tail_or_mask = match word.last_chunk() {
                Some(&tail) => u64::from_le_bytes(tail),
                None => (1 << (8 * word.len())) - 1,
            };
            let (start, len) = (words[index].start() as u32, word.len() as u16);
            candidates[index] =
                Candidate { head: first_eight(word), tail_or_mask, start, len, next: NONE };
            buckets.link(index, candidates);
        }
    });
    buckets
}

const fn is_cheaper_than_spelling(index: u16, word: &[u8], code: &Code) -> bool {
    let (symbol, _, index_bits) = phrase_symbol(index, false);
    let bits = (code.encode(Context::Space, symbol).len() + index_bits) as usize;
    word.len() > 6 || word.len() >= MIN_LEN && bits < code.literal_bits(Context::Space, word)
}

impl Buckets {
    /// Puts a candidate after those in its bucket that are at least as long, which cost less.
    const fn link(&mut self, index: usize, candidates: &mut [Candidate]) {
        let Candidate { head, len, .. } = candidates[index];
        let mut group = 0;
        while (len as usize) < GROUPS[group] {
            group += 1;
        }
        self.has_other_scripts |= !(head as u8).is_ascii();
        self.starts[spread(head, MIN_LEN, STARTS)] |= 1 << group;
        let first = &mut self.firsts[group][spread(head, GROUPS[group], BUCKETS)];
        let (mut before, mut next) = (NONE, *first);
        while next != NONE && candidates[next as usize].len >= len {
            (before, next) = (next, candidates[next as usize].next);
        }
        candidates[index].next = next;
        *(if before == NONE { first } else { &mut candidates[before as usize].next }) =
            index as u16;
    }
}

/// A dictionary's phrases, ready to be searched.
#[derive(Clone, Copy)]
pub(crate) struct Phrases<'a> {
    pub(super) buckets: &'a Buckets,
    pub(super) candidates: &'a [Candidate],
    pub(super) text: &'a [u8],
}

impl Phrases<'_> {
    #[inline(always)]
    pub(crate) fn has_other_scripts(&self) -> bool {
        self.buckets.has_other_scripts
    }

    /// The longest word that a `range` of `text` starts with. `head` is the eight bytes there, and
    /// may go on past the range.
    #[inline(always)]
    pub(crate) fn longest(&self, head: u64, text: &[u8], range: Range<usize>) -> Phrase {
        let groups = self.buckets.starts[spread(head, MIN_LEN, STARTS)];
        if groups == 0 {
            return Phrase::default();
        }
        let exact_bits: u64 = if (head as u8).is_ascii_uppercase() { !0x20 } else { !0 };
        for (group, least) in GROUPS.into_iter().enumerate() {
            if groups & 1 << group == 0 {
                continue;
            }
            let mut next = self.buckets.firsts[group][spread(head, least, BUCKETS)];
            while let Some(candidate) = self.candidates.get(usize::from(next)) {
                let mask = if group == 0 { u64::MAX } else { candidate.tail_or_mask };
                let end = range.start + usize::from(candidate.len);
                if (candidate.head ^ head) & exact_bits & mask == 0
                    && end <= range.end
                    && (group > 0 || self.has_rest(candidate, &text[range.start..end]))
                {
                    let capitalised = candidate.head as u8 != head as u8;
                    return Phrase { index: next, len: candidate.len, capitalised };
                }
                next = candidate.next;
            }
        }
        Phrase::default()
    }

    /// Whether `text` is the same as a long `candidate` after its first eight bytes.
    #[inline(always)]
    fn has_rest(&self, candidate: &Candidate, text: &[u8]) -> bool {
        // A word of just eight may start with a capital in the text.
        text.len() == 8
            || text.last_chunk() == Some(&candidate.tail_or_mask.to_le_bytes())
                && (text.len() <= 16
                    || self.text[candidate.start as usize..][8..text.len()] == text[8..])
    }
}

/// A hash below `size` of the first `len` bytes of `head`, whatever the case of the first letter.
#[inline(always)]
const fn spread(head: u64, len: usize, size: usize) -> usize {
    match len {
        ..=4 => {
            (((head as u32 | 0x20) << (32 - 8 * len)).wrapping_mul(0x9e37_79b1)
                >> (32 - size.ilog2())) as usize
        }
        _ => ((head | 0x20).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - size.ilog2())) as usize,
    }
}
