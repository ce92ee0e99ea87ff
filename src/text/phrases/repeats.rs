//! Finds earlier text to repeat. A repeat never starts or ends inside a word, on either side, so
//! an encoding's length can confirm a guess at a whole word but never at a part of one.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use super::class::{self, IN_WORD};
use crate::scan::{Span, common_prefix, hash, same_bytes};
use crate::text::randomness::is_unguessable;

/// Shorter words are cheaper to spell than to point at, and too easy to guess.
const MIN_WORD: usize = 4;

/// Where a string is: in the encoder's buffer, and in the history that the decoder will build.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub(crate) buffer: &'a str,
    pub(crate) span: Span,
    pub(crate) history_start: usize,
    pub(crate) guess_protection: bool,
}

#[derive(Clone, Copy)]
struct Seen {
    word: Span,
    string_end: u32,
    history_start: u32,
}

#[derive(Clone, Copy, Default)]
pub(super) struct Repeat {
    pub(super) distance: usize,
    /// Zero when nothing repeats.
    pub(super) len: usize,
}

/// The latest place of each word in an attribute.
#[derive(Default)]
pub(crate) struct SeenWords(HashTable<Seen>);

impl SeenWords {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.0.clear();
    }

    /// Notes the word of `len` bytes at offset `at` of a string, and gives the longest run of
    /// whole words from there that also followed it last time.
    #[inline]
    pub(super) fn visit(&mut self, place: Place<'_>, at: usize, len: usize) -> Repeat {
        if len < MIN_WORD {
            return Repeat::default();
        }
        let Place { buffer, span, history_start, guess_protection } = place;
        let start = span.start() + at;
        let word = Span::new(start, start + len);
        if guess_protection && !is_unguessable(word.bytes_of(buffer)) {
            return Repeat::default();
        }
        let seen = Seen {
            word,
            string_end: span.end() as u32,
            history_start: (history_start + at) as u32,
        };
        let text = |seen: &Seen| seen.word.bytes_of(buffer);
        let same = |other: &Seen| same_bytes(text(other), text(&seen));
        let earlier = match self.0.entry(hash(text(&seen)), same, |other| hash(text(other))) {
            Entry::Occupied(mut entry) => std::mem::replace(entry.get_mut(), seen),
            Entry::Vacant(entry) => {
                entry.insert(seen);
                return Repeat::default();
            }
        };
        let rest = |seen: Seen| &buffer.as_bytes()[seen.word.start()..seen.string_end as usize];
        let (source, target) = (rest(earlier), rest(seen));
        let distance = (seen.history_start - earlier.history_start) as usize;
        if guess_protection {
            return Repeat { distance, len };
        }
        let source_end = source.len().min(distance);
        let shared = len + common_prefix(&source[len..source_end], &target[len..]);
        Repeat { distance, len: whole_words(source, target, shared) }
    }
}

/// How much of the `shared` start of two texts to repeat. It ends with both texts, or after a word
/// of `MIN_WORD` bytes. Were delimiters and shorter words to extend it, a secret with punctuation
/// could be guessed a character at a time.
#[inline]
fn whole_words(source: &[u8], target: &[u8], shared: usize) -> usize {
    if shared == source.len() && shared == target.len() {
        return shared;
    }
    let in_word = |byte: &u8| class::is(*byte, IN_WORD);
    let ends_word = |end: usize| {
        target[end - MIN_WORD..end].iter().all(in_word)
            && !target.get(end).is_some_and(in_word)
            && !source.get(end).is_some_and(in_word)
    };
    (MIN_WORD..=shared).rfind(|&end| ends_word(end)).unwrap_or(0)
}
