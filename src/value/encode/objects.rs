//! Writes a map: as a shape of the dictionary, with the keys of an earlier one, or with its own.

use super::key_lists::{KeyList, MAX_SPELLING, OTHER_KEY, Spelling};
use super::strings::write_word;
use super::writer::Writer;
use crate::dictionary::content::Field;
use crate::dictionary::shapes::Shape;
use crate::scan::{Span, hash};
use crate::wire::{put_start, tags};

impl Writer<'_> {
    /// Writes the map whose values start at `at`, and whose keys are the list at `index`.
    #[inline(never)]
    pub(super) fn map(&mut self, mut at: usize, index: usize, depth: u32) {
        let list = &self.tape.key_lists.lists[index];
        let (keys, shapes) = (list.keys, self.dictionary.shape_table().group(list.shapes));
        if !list.has_only_strings {
            return self.map_of_any_keys(at, *list, depth);
        }
        let shape = shapes.iter().find(|shape| self.has_constants(shape, at));
        if self.observer.is_some() {
            self.report(at, keys, shape);
        }
        let mut fields: &[Field<Span>] = &[];
        match shape {
            Some(shape) => {
                let out = &mut self.written.out;
                tags::write_counted(tags::SHAPE, tags::SHAPE_LAST, shape.index.into(), out);
                fields = self.dictionary.shape_table().fields(shape.up_to_last_constant);
            }
            None => self.keys(index, depth),
        }
        for (offset, key) in keys.range().enumerate() {
            at = match fields.get(offset) {
                Some(Field { constant: Some(_), .. }) => at + 1,
                _ => self.value(at, Some(key as u32)),
            };
        }
    }

    #[inline(always)]
    fn has_constants(&self, shape: &Shape, mut at: usize) -> bool {
        for field in self.dictionary.shape_table().fields(shape.up_to_last_constant) {
            let Some(constant) = field.constant else {
                at = self.tape.skip(at);
                continue;
            };
            if self.tape.constant(at)
                != Some(constant.map(|it| it.bytes_of(self.dictionary.text())))
            {
                return false;
            }
            at += 1;
        }
        true
    }

    /// Refers to an earlier object with the same keys, or writes them out.
    #[inline]
    fn keys(&mut self, index: usize, depth: u32) {
        let (list, written) = (self.tape.key_lists.lists[index], &mut *self.written);
        if let Some(number) = list.written_as.filter(|&it| it >= written.earlier_key_lists) {
            let back = (written.key_lists - 1 - number) as usize;
            return tags::write_counted(
                tags::SAME_KEYS,
                tags::SAME_KEYS_LAST,
                back,
                &mut written.out,
            );
        }
        tags::write_counted(tags::OBJECT, tags::OBJECT_LAST, list.keys.len(), &mut written.out);
        let copy = self.copy_keys(list.text);
        for key in list.keys.range() {
            self.key(key, copy, depth);
        }
        self.tape.key_lists.lists[index].written_as = Some(self.written.key_lists);
        self.written.key_lists += 1;
    }

    /// Copies a list's `text` to where the strings are, and gives how far that moves each key.
    #[inline]
    fn copy_keys(&mut self, text: Span) -> usize {
        let shift = self.tape.text.len().wrapping_sub(text.start());
        self.tape.text.extend_from_slice(&self.tape.key_lists.text[text.range()]);
        self.tape.pad_text();
        shift
    }

    #[inline(always)]
    fn key(&mut self, index: usize, shift: usize, depth: u32) {
        let key = &self.tape.key_lists.keys[index];
        let text = key.text.shifted(shift);
        match key.spelling {
            Spelling::Word(word) => write_word(word.into(), &mut self.written.out),
            Spelling::Bytes { bytes, len, hash } => self.identifier(text, hash, &bytes, len.into()),
            Spelling::Unknown => self.new_key(index, text, depth),
        }
    }

    /// Writes a key, and keeps its spelling if it is a word or an identifier.
    #[inline(never)]
    fn new_key(&mut self, index: usize, span: Span, depth: u32) {
        let text = &self.tape.text[span.range()];
        let in_identifier = |byte: &u8| byte.is_ascii_alphanumeric() || b"_-.$@".contains(byte);
        if !(2..MAX_SPELLING).contains(&text.len())
            || text[0].is_ascii_digit()
            || !text.iter().all(in_identifier)
        {
            return self.string(span, depth);
        }
        let hash = hash(text);
        if let Some(word) = self.dictionary.find_hashed_word(text, hash) {
            self.tape.key_lists.keys[index].spelling = Spelling::Word(word as u16);
            return self.word(word);
        }
        self.report_string(span);
        let start = self.written.out.len();
        self.spelled(span, false);
        let (mut bytes, len) = ([0; MAX_SPELLING], self.written.out.len() - start);
        bytes[..len].copy_from_slice(&self.written.out[start..]);
        self.written.out.truncate(start);
        let hash = hash as u32;
        self.tape.key_lists.keys[index].spelling = Spelling::Bytes { bytes, len: len as u8, hash };
        self.identifier(span, hash, &bytes, len);
    }

    #[inline(always)]
    fn identifier(&mut self, text: Span, hash: u32, spelling: &[u8; MAX_SPELLING], len: usize) {
        if self.written.repeats.guess_protection {
            put_start(spelling, len, &mut self.written.out);
            return self.count_string(text);
        }
        let found = self.find_earlier(text, hash.into());
        if !self.repeated_string(&found) {
            put_start(spelling, len, &mut self.written.out);
            self.remember(text, found);
        }
    }

    #[inline(never)]
    fn map_of_any_keys(&mut self, mut at: usize, list: KeyList, depth: u32) {
        tags::write_with_varint(tags::MAP, list.keys.len() as u64, &mut self.written.out);
        let shift = self.copy_keys(list.text);
        for key in list.keys.range() {
            match self.tape.key_lists.key_text(key) {
                [OTHER_KEY] => at = self.values(at, at + 1),
                _ => self.string(self.tape.key_lists.keys[key].text.shifted(shift), depth),
            }
            at = self.values(at, at + 1);
        }
    }

    /// Shows an object to the observer.
    #[cold]
    fn report(&mut self, mut at: usize, keys: Span, shape: Option<&Shape>) {
        let (Some(observer), tape) = (&mut self.observer, &*self.tape) else { return };
        let text = |bytes| str::from_utf8(bytes).unwrap_or_default();
        let field = |key: usize| {
            let constant = tape.constant(at).map(|constant| constant.map(|&bytes| text(bytes)));
            at = tape.skip(at);
            Field { key: text(tape.key_lists.key_text(key)), constant }
        };
        observer.object(&keys.range().map(field).collect::<Vec<Field<&str>>>());
        if let Some(shape) = shape {
            observer.shape(shape.index.into());
        }
    }
}
