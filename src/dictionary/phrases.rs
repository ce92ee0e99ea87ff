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

#[derive(Clone, Copy)]
struct Candidate {
    /// The first eight bytes.
    head: u64,
    /// The last eight bytes of a word that has so many, or else the bits of `head` that it fills.
    tail_or_mask: u64,
    index: u16,
    len: u16,
    /// The next in its bucket, which is no longer.
    next: u16,
}

struct Buckets {
    /// For each group, the first candidate in each bucket.
    firsts: [[u16; BUCKETS]; GROUPS.len()],
    /// By their first three bytes, a bit for each group that has words. It turns most text away
    /// with one load.
    starts: [u8; STARTS],
    /// Some word starts with a character beyond ASCII.
    has_other_scripts: bool,
}

pub(super) struct PhraseIndex {
    buckets: Box<Buckets>,
    candidates: Vec<Candidate>,
}

impl PhraseIndex {
    pub(super) fn new(buffer: &str, words: &[Span], code: &Code) -> Self {
        let pays = |&(index, text): &(u16, &[u8])| {
            let (symbol, _, index_bits) = phrase_symbol(index, false);
            let bits = (code.encode(Context::Space, symbol).len() + index_bits) as usize;
            text.len() > 6
                || text.len() >= MIN_LEN && bits < code.literal_bits(Context::Space, text)
        };
        let words = (0..).zip(words.iter().map(|word| word.bytes_of(buffer)));
        let mut buckets =
            Box::new(Buckets { firsts: [[NONE; _]; _], starts: [0; _], has_other_scripts: false });
        let mut candidates: Vec<Candidate> = Vec::with_capacity(words.size_hint().0);
        for (index, text) in words.filter(pays) {
            let (head, len) = (first_eight(text), text.len() as u16);
            let group = GROUPS.iter().take_while(|&&least| text.len() < least).count();
            buckets.has_other_scripts |= !text[0].is_ascii();
            buckets.starts[spread(head, MIN_LEN, STARTS)] |= 1 << group;
            let first = &mut buckets.firsts[group][spread(head, GROUPS[group], BUCKETS)];
            // It goes after those that are at least as long, since earlier words cost less.
            let (mut before, mut next) = (None, *first);
            while let Some(other) = candidates.get(usize::from(next)).filter(|it| it.len >= len) {
                (before, next) = (Some(usize::from(next)), other.next);
            }
            let added = candidates.len() as u16;
            *before.map_or(first, |before| &mut candidates[before].next) = added;
            let tail = text.last_chunk().map(|&tail| u64::from_le_bytes(tail));
            let tail_or_mask = tail.unwrap_or_else(|| (1 << (8 * len)) - 1);
            candidates.push(Candidate { head, tail_or_mask, index, len, next });
        }
        Self { buckets, candidates }
    }

    #[inline(always)]
    pub(super) fn over<'a>(&'a self, buffer: &'a str, words: &'a [Span]) -> Phrases<'a> {
        Phrases { buckets: &self.buckets, candidates: &self.candidates, buffer, words }
    }
}

/// A [`PhraseIndex`] with the words that it points to.
#[derive(Clone, Copy)]
pub(crate) struct Phrases<'a> {
    buckets: &'a Buckets,
    candidates: &'a [Candidate],
    buffer: &'a str,
    words: &'a [Span],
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
                    return Phrase { index: candidate.index, len: candidate.len, capitalised };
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
                    || self.words[usize::from(candidate.index)].bytes_of(self.buffer)[8..]
                        == text[8..])
    }
}

/// A hash below `size` of the first `len` bytes of `head`, whatever the case of the first letter.
#[inline(always)]
fn spread(head: u64, len: usize, size: usize) -> usize {
    match len {
        ..=4 => {
            (((head as u32 | 0x20) << (32 - 8 * len)).wrapping_mul(0x9e37_79b1)
                >> (32 - size.ilog2())) as usize
        }
        _ => ((head | 0x20).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (64 - size.ilog2())) as usize,
    }
}
