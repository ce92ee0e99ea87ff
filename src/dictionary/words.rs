//! Finds a dictionary's word by its text.

use hashbrown::HashTable;
use hashbrown::hash_table::Entry;

use crate::scan::{Span, hash, same_bytes};

/// A word's place in the dictionary's text and its index, in eight bytes.
#[derive(Clone, Copy)]
struct Word {
    start: u32,
    len: u16,
    index: u16,
}

impl Word {
    /// Out of line, since most lookups end before they have anything to compare.
    #[inline(never)]
    fn is(&self, word: &[u8], text: &str) -> bool {
        same_bytes(self.bytes_of(text), word)
    }

    #[inline]
    fn bytes_of(self, text: &str) -> &[u8] {
        &text.as_bytes()[self.start as usize..][..self.len.into()]
    }
}

/// It is built when a process starts to use it, because it shares the hash of the table of
/// repeats, whose seed is random. Each method takes the dictionary's `text`.
pub(super) struct WordIndex {
    table: HashTable<Word>,
    longest: usize,
}

impl WordIndex {
    pub(super) fn with_capacity(words: usize) -> Self {
        // Most strings are no word, and a roomy table says so after one probe.
        Self { table: HashTable::with_capacity(2 * words), longest: 0 }
    }

    /// Gives the word at `span` the next index, and says whether it was new.
    pub(super) fn add(&mut self, span: Span, text: &str) -> bool {
        let (word, index) = (span.bytes_of(text), self.table.len() as u16);
        let rehash = |known: &Word| hash(known.bytes_of(text));
        let Entry::Vacant(entry) = self.table.entry(hash(word), |it| it.is(word, text), rehash)
        else {
            return false;
        };
        entry.insert(Word { start: span.start() as u32, len: word.len() as u16, index });
        self.longest = self.longest.max(word.len());
        true
    }

    #[inline(always)]
    pub(super) fn find(&self, word: &[u8], hash: u64, text: &str) -> Option<usize> {
        self.table.find(hash, |known| known.is(word, text)).map(|known| known.index.into())
    }

    #[inline]
    pub(super) fn longest(&self) -> usize {
        self.longest
    }
}
