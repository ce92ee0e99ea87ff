//! The lists of keys that a thread's objects have had.
//!
//! An application has few kinds of object. So what a list of keys needs, its shapes and each key's
//! spelling, is worked out once and kept between values. That changes no encoding.

use memchr::memchr_iter;

use crate::dictionary::Dictionary;
use crate::dictionary::shapes::KEY_END;
use crate::scan::{Seen, Span, hash};

/// Stands for a key that is no string, and so is on the tape. No UTF-8 has this byte.
pub(super) const OTHER_KEY: u8 = 0xfe;
/// The most bytes in a spelling that is kept.
pub(super) const MAX_SPELLING: usize = 24;
/// Maps that are keyed by ids never come again, so the lists are dropped past this size.
const KEEP_BYTES: usize = 24 << 10;

#[derive(Clone, Copy)]
pub(super) struct KeyList {
    /// In `KeyLists::text`: each key, and `KEY_END` after it.
    pub(super) text: Span,
    /// A range of `KeyLists::keys`.
    pub(super) keys: Span,
    /// The group of the dictionary's shapes that have these keys.
    pub(super) shapes: Span,
    pub(super) has_only_strings: bool,
    /// The value of `Written::key_lists` when these keys were last written out in full.
    pub(super) written_as: Option<u64>,
}

#[derive(Clone, Copy)]
pub(super) struct Key {
    pub(super) text: Span,
    pub(super) spelling: Spelling,
}

/// How a key is written, where that does not depend on what came before.
#[derive(Clone, Copy)]
pub(super) enum Spelling {
    Unknown,
    Word(u16),
    Bytes { bytes: [u8; MAX_SPELLING], len: u8, hash: u32 },
}

#[derive(Default)]
pub(super) struct KeyLists {
    pub(super) lists: Seen<KeyList>,
    pub(super) keys: Vec<Key>,
    pub(super) text: Vec<u8>,
    /// The [`Dictionary::serial`] that all this is valid under.
    dictionary: Option<u64>,
}

impl KeyLists {
    /// Keeps the lists only if they were made under the `dictionary` of this serial number.
    #[inline]
    pub(super) fn begin(&mut self, dictionary: Option<u64>) {
        if dictionary.is_none() || dictionary != self.dictionary || self.size() > KEEP_BYTES {
            self.lists.clear();
            self.keys.clear();
            self.text.clear();
            self.dictionary = dictionary;
        }
    }

    #[inline]
    pub(super) fn size(&self) -> usize {
        self.lists.size() + size_of_val(&self.keys[..]) + self.text.len()
    }

    /// The index of the list whose keys are `text`.
    #[inline]
    pub(super) fn index_of(&mut self, text: &[u8], dictionary: &Dictionary) -> usize {
        let hash = hash(text);
        match self.lists.find(hash, |list| self.text[list.text.range()] == *text) {
            Ok(index) => index,
            Err(vacancy) => {
                let list = self.new_list(text, dictionary.shape_table().find_group(text, hash));
                self.lists.add(vacancy, list)
            }
        }
    }

    #[inline(never)]
    fn new_list(&mut self, text: &[u8], shapes: Span) -> KeyList {
        let (text_start, first_key) = (self.text.len(), self.keys.len());
        self.text.extend_from_slice(text);
        let (mut start, mut has_only_strings) = (text_start, true);
        for end in memchr_iter(KEY_END, text) {
            let text = Span::new(start, text_start + end);
            self.keys.push(Key { text, spelling: Spelling::Unknown });
            has_only_strings &= self.text[start] != OTHER_KEY;
            start = text.end() + 1;
        }
        let (text, keys) = (Span::new(text_start, start), Span::new(first_key, self.keys.len()));
        KeyList { text, keys, shapes, has_only_strings, written_as: None }
    }

    #[inline]
    pub(super) fn key_text(&self, key: usize) -> &[u8] {
        &self.text[self.keys[key].text.range()]
    }
}
