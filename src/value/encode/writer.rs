//! Turns a tape into bytes: numbers, lists and maps here, and strings in `strings.rs`.

use hashbrown::HashTable;

use super::tape::{Node, Tape};
use crate::dictionary::Dictionary;
use crate::dictionary::content::Field;
use crate::limits::budget::Budget;
use crate::scan::{Span, hash_all, same_bytes};
use crate::text::decimal::Decimal;
use crate::text::phrases::{SeenWords, SymbolObserver};
use crate::text::time::Time;
use crate::wire::{tags, varint};

/// Watches the encoder's choices. The trainer learns from them, and `()` ignores them.
pub(crate) trait Observer: SymbolObserver {
    /// A string is neither a word, a repeat nor a time.
    fn string(&mut self, _text: &str) {}
    /// An object, with each value that a shape could fix.
    fn object<'a>(&mut self, _fields: impl Iterator<Item = Field<&'a str>>) {}
    fn word(&mut self, _index: usize) {}
    fn shape(&mut self, _index: usize) {}
}

impl Observer for () {}

/// A key of an object, and the index of its value on the tape.
#[derive(Clone, Copy)]
struct Member {
    key: Span,
    value: u32,
}

/// A list of keys that was written out, as a range of `Memory::keys`.
#[derive(Clone, Copy)]
struct KeyList {
    hash: u64,
    keys: Span,
    number: u32,
}

/// What was written so far in one attribute. It mirrors what the reader will remember.
#[derive(Default)]
pub(crate) struct Memory {
    pub(super) strings: HashTable<(Span, u32)>,
    pub(super) string_count: u32,
    pub(super) history_len: usize,
    pub(super) words: SeenWords,
    pub(super) time: Option<Time>,
    /// The base of `NEAR`, and whether its key named a time.
    large: Option<(u64, bool)>,
    key_lists: HashTable<KeyList>,
    key_list_count: u32,
    keys: Vec<Span>,
    /// The members of each object that is being written, outermost first.
    members: Vec<Member>,
}

impl Memory {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.strings.clear();
        self.words.clear();
        self.key_lists.clear();
        self.keys.clear();
        (self.string_count, self.history_len, self.key_list_count) = (0, 0, 0);
        (self.time, self.large) = (None, None);
    }
}

pub(crate) struct Writer<'a, O> {
    pub(crate) dictionary: &'a Dictionary,
    pub(crate) guess_protection: bool,
    pub(crate) tape: &'a mut Tape,
    /// What is left for values inside strings, once the tape itself is paid for.
    pub(crate) budget: &'a mut Budget,
    pub(crate) memory: &'a mut Memory,
    pub(crate) observer: &'a mut O,
    pub(crate) out: &'a mut Vec<u8>,
}

impl<O: Observer> Writer<'_, O> {
    /// Writes the value at `at`, which stands under `key`.
    pub(crate) fn value(&mut self, at: usize, key: Span) {
        match self.tape.nodes[at] {
            Node::Null => self.out.push(tags::NULL),
            Node::Bool(value) => self.out.push(if value { tags::TRUE } else { tags::FALSE }),
            Node::Some => {
                self.out.push(tags::SOME);
                self.value(at + 1, key);
            }
            Node::Integer { magnitude, negative: false } => self.unsigned(magnitude, key),
            Node::Integer { magnitude, negative: true } => self.integer(tags::NEGATIVE, magnitude),
            Node::Wide { magnitude, negative } => {
                self.out.push(if negative { tags::NEGATIVE_LAST } else { tags::UNSIGNED_LAST });
                self.out.extend_from_slice(&self.tape.bytes[magnitude.range()]);
            }
            Node::F32(value) => {
                self.out.push(tags::F32);
                self.out.extend(value.to_le_bytes());
            }
            Node::F64(value) => match Decimal::from_float(value) {
                Some(decimal) => decimal.write(tags::DECIMAL, self.out),
                None => {
                    self.out.push(tags::F64);
                    self.out.extend(value.to_le_bytes());
                }
            },
            Node::Decimal { digits, scale, negative } => {
                Decimal { digits, scale, negative }.write(tags::DECIMAL, self.out);
            }
            Node::String { text, depth } => self.string(text, depth),
            Node::Bytes(span) => {
                tags::write_sized(tags::BYTES, &self.tape.bytes[span.range()], self.out)
            }
            Node::ByteList { bytes, depth } => self.byte_list(bytes, depth),
            Node::List { len, end } => {
                tags::write_counted(tags::LIST, tags::LIST_LAST, len as usize, self.out);
                self.values(at + 1, end as usize);
            }
            Node::Map { len: 0, .. } => self.out.push(tags::OBJECT),
            Node::Map { len, end } => self.map(at + 1, end as usize, len),
        }
    }

    pub(super) fn values(&mut self, mut at: usize, end: usize) {
        while at < end {
            self.value(at, Span::default());
            at = self.tape.skip(at);
        }
    }

    #[inline]
    fn unsigned(&mut self, value: u64, key: Span) {
        if value <= tags::SMALL_LAST.into() {
            return self.out.push(tags::SMALL + value as u8);
        }
        if value >= tags::NEAR_FLOOR && !self.guess_protection {
            let is_time = names_a_time(key.bytes_of(&self.tape.text));
            // A delta shows how near two numbers are, so only times may have one. Any other
            // number could be a secret, and is repeated whole or not at all.
            if let Some((base, was_time)) = self.memory.large.replace((value, is_time))
                && (value == base || is_time && was_time)
                && let Some(delta) = value.checked_signed_diff(base).map(varint::zigzag)
                && varint::len(delta) < byte_len(value)
            {
                return tags::write_with_varint(tags::NEAR, delta, self.out);
            }
        }
        self.integer(tags::UNSIGNED, value);
    }

    #[inline]
    fn integer(&mut self, first: u8, magnitude: u64) {
        let step = byte_len(magnitude).min(7) - 1;
        let end = self.out.len() + 1 + tags::INTEGER_WIDTHS[step];
        self.out.push(first + step as u8);
        self.out.extend(magnitude.to_le_bytes());
        self.out.truncate(end);
    }

    fn map(&mut self, first: usize, end: usize, len: u32) {
        let base = self.memory.members.len();
        let mut at = first;
        while at < end
            && let Node::String { text, .. } = self.tape.nodes[at]
        {
            self.memory.members.push(Member { key: text, value: at as u32 + 1 });
            at = self.tape.skip(at + 1);
        }
        if at == end {
            self.object(base);
        } else {
            tags::write_with_varint(tags::MAP, len.into(), self.out);
            self.values(first, end);
        }
        self.memory.members.truncate(base);
    }

    /// Writes a map whose keys are all strings. Its members start at `base`.
    fn object(&mut self, base: usize) {
        let (dictionary, tape) = (self.dictionary, &*self.tape);
        let members = &self.memory.members[base..];
        let hash = hash_all(members.iter().map(|member| member.key.bytes_of(&tape.text)));
        self.observer.object(members.iter().map(|member| Field {
            key: member.key.of(&tape.text),
            constant: tape.constant(member.value as usize),
        }));
        let fits = |(field, member): (&Field<Span>, &Member)| {
            let is_value = |constant| Some(constant) == tape.constant(member.value as usize);
            field
                .constant
                .is_none_or(|constant| is_value(constant.map(|text| text.of(dictionary.text()))))
                && same_bytes(
                    field.key.bytes_of(dictionary.text()),
                    member.key.bytes_of(&tape.text),
                )
        };
        let len = members.len();
        let shape = dictionary
            .find_shape(hash, |fields| fields.len() == len && fields.iter().zip(members).all(fits));
        match shape {
            Some((index, _)) => {
                self.observer.shape(index);
                tags::write_counted(tags::SHAPE, tags::SHAPE_LAST, index, self.out);
            }
            None => self.keys(base, hash),
        }
        for offset in 0..len {
            if shape.is_none_or(|(_, fields)| fields[offset].constant.is_none()) {
                let Member { key, value } = self.memory.members[base + offset];
                self.value(value as usize, key);
            }
        }
    }

    /// Refers to an earlier object with the same keys, or writes them out.
    fn keys(&mut self, base: usize, hash: u64) {
        let Memory { members, keys, key_lists, key_list_count, .. } = &*self.memory;
        let text = |key: &Span| key.bytes_of(&self.tape.text);
        let wanted = members[base..].iter().map(|member| text(&member.key));
        let same = |list: &KeyList| {
            list.keys.len() == wanted.len()
                && keys[list.keys.range()]
                    .iter()
                    .map(text)
                    .zip(wanted.clone())
                    .all(|(a, b)| same_bytes(a, b))
        };
        if let Some(list) = key_lists.find(hash, same) {
            let back = (key_list_count - 1 - list.number) as usize;
            return tags::write_counted(tags::SAME_KEYS, tags::SAME_KEYS_LAST, back, self.out);
        }
        let end = members.len();
        tags::write_counted(tags::OBJECT, tags::OBJECT_LAST, end - base, self.out);
        for member in base..end {
            self.value(self.memory.members[member].value as usize - 1, Span::default());
        }
        let Memory { members, keys, key_lists, key_list_count, .. } = &mut *self.memory;
        let range = Span::new(keys.len(), keys.len() + end - base);
        keys.extend(members[base..].iter().map(|member| member.key));
        key_lists.insert_unique(
            hash,
            KeyList { hash, keys: range, number: *key_list_count },
            |list| list.hash,
        );
        *key_list_count += 1;
    }
}

#[inline]
fn byte_len(number: u64) -> usize {
    (number | 1).ilog2() as usize / 8 + 1
}

fn names_a_time(key: &[u8]) -> bool {
    const ENDINGS: [&str; 9] =
        ["_at", "At", "time", "Time", "timestamp", "Timestamp", "expires", "expiry", "_date"];
    matches!(key, b"iat" | b"exp" | b"nbf" | b"at" | b"ts" | b"date")
        || ENDINGS.iter().any(|ending| key.ends_with(ending.as_bytes()))
}
