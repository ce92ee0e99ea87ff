//! Turns a tape into bytes: numbers and lists here, and the rest in `objects.rs` and `strings.rs`.

use super::tape::{Node, Tape};
use crate::dictionary::Dictionary;
use crate::dictionary::content::Field;
use crate::limits::budget::Budget;
use crate::text::decimal::Decimal;
use crate::text::phrases::{Repeats, Segments, SymbolObserver};
use crate::text::time::Time;
use crate::wire::{put_start, tags, varint};

/// Watches the encoder's choices, for the trainer to learn from.
pub(crate) trait Observer: SymbolObserver {
    /// A string is neither a word, a repeat nor a time.
    fn string(&mut self, _text: &str) {}
    /// An object, with each value that a shape could fix.
    fn object(&mut self, _fields: &[Field<&str>]) {}
    fn word(&mut self, _index: usize) {}
    fn shape(&mut self, _index: usize) {}
}

/// What was written so far in one attribute. It mirrors what the reader will remember.
#[derive(Default)]
pub(super) struct Written {
    pub(super) out: Vec<u8>,
    pub(super) repeats: Repeats,
    pub(super) segments: Segments,
    pub(super) strings: u32,
    pub(super) history_len: usize,
    pub(super) time: Option<Time>,
    /// The base of `NEAR`, and the key that it stood under.
    near_base: Option<(u64, Option<u32>)>,
    /// The key lists that the thread has written out, and how many of them before this attribute.
    pub(super) key_lists: u64,
    pub(super) earlier_key_lists: u64,
}

impl Written {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.out.clear();
        self.repeats.seen.clear();
        (self.strings, self.history_len, self.time, self.near_base) = (0, 0, None, None);
        self.earlier_key_lists = self.key_lists;
    }
}

pub(super) struct Writer<'a> {
    pub(super) dictionary: &'a Dictionary,
    pub(super) tape: &'a mut Tape,
    /// What is left for values inside strings, once the tape itself is paid for.
    pub(super) budget: Budget,
    pub(super) written: &'a mut Written,
    pub(super) observer: Option<&'a mut dyn Observer>,
}

impl Writer<'_> {
    /// Writes the value at `at`, which stands under the `key` at this index of the key lists, and
    /// gives the index of the next.
    #[inline(always)]
    pub(super) fn value(&mut self, at: usize, key: Option<u32>) -> usize {
        let out = &mut self.written.out;
        match self.tape.nodes[at] {
            Node::String { text, depth } => self.string(text, depth),
            Node::Unsigned(value) => self.unsigned(value, key),
            Node::Null => out.push(tags::NULL),
            Node::Bool(value) => out.push(tags::FALSE + u8::from(value)),
            Node::Map { keys, end, depth } => {
                self.map(at + 1, keys as usize, depth);
                return end as usize;
            }
            _ => return self.rarer_value(at),
        }
        at + 1
    }

    /// Kept apart, so that each loop over values has the usual ones in line.
    #[inline(never)]
    fn rarer_value(&mut self, at: usize) -> usize {
        let out = &mut self.written.out;
        match self.tape.nodes[at] {
            Node::Some => {
                out.push(tags::SOME);
                return self.values(at + 1, at + 2);
            }
            Node::Negative(magnitude) => write_integer(tags::NEGATIVE, magnitude, out),
            Node::Wide { magnitude, negative } => {
                out.push(if negative { tags::NEGATIVE_LAST } else { tags::UNSIGNED_LAST });
                out.extend_from_slice(&self.tape.bytes[magnitude.range()]);
            }
            Node::F32(value) => {
                out.push(tags::F32);
                out.extend_from_slice(&value.to_le_bytes());
            }
            Node::F64(value) => match Decimal::from_float(value) {
                Some(decimal) => decimal.write(tags::DECIMAL, out),
                None => {
                    out.push(tags::F64);
                    out.extend_from_slice(&value.to_le_bytes());
                }
            },
            Node::Decimal { digits, scale, negative } => {
                Decimal { digits, scale, negative }.write(tags::DECIMAL, out);
            }
            Node::Bytes(span) => {
                tags::write_sized(tags::BYTES, &self.tape.bytes[span.range()], out)
            }
            Node::ByteList { bytes, depth } => self.byte_list(bytes, depth),
            Node::List { len, end } => {
                tags::write_counted(tags::LIST, tags::LIST_LAST, len as usize, out);
                return self.values(at + 1, end as usize);
            }
            Node::EmptyMap => out.push(tags::OBJECT),
            _ => return self.values(at, at + 1),
        }
        at + 1
    }

    /// Writes the values that start from `at` and before `end`, and gives the index of the next.
    #[inline(never)]
    pub(super) fn values(&mut self, mut at: usize, end: usize) -> usize {
        while at < end {
            at = self.value(at, None);
        }
        at
    }

    #[inline(always)]
    fn unsigned(&mut self, value: u64, key: Option<u32>) {
        if value <= tags::SMALL_LAST.into() {
            self.written.out.push(tags::SMALL + value as u8);
        } else if value < tags::NEAR_FLOOR || !self.near(value, key) {
            write_integer(tags::UNSIGNED, value, &mut self.written.out);
        }
    }

    /// Writes a large number as its distance from the last one, and says whether it did. That shows
    /// how near they are, so it is only for times. Any other number could be a secret, and is
    /// repeated whole or not at all.
    #[inline(never)]
    fn near(&mut self, value: u64, key: Option<u32>) -> bool {
        let is_time = |key: Option<u32>| {
            key.is_some_and(|key| names_a_time(self.tape.key_lists.key_text(key as usize)))
        };
        if let Some((base, base_key)) = self.written.near_base.replace((value, key))
            && !self.written.repeats.guess_protection
            && let Some(delta) = value.checked_signed_diff(base).map(varint::zigzag)
            && varint::len(delta) < byte_len(value)
            && (delta == 0 || is_time(key) && (key == base_key || is_time(base_key)))
        {
            tags::write_with_varint(tags::NEAR, delta, &mut self.written.out);
            return true;
        }
        false
    }
}

#[inline]
fn write_integer(first: u8, magnitude: u64, out: &mut Vec<u8>) {
    let step = byte_len(magnitude).min(7) - 1;
    let bytes = (u128::from(magnitude) << 8 | u128::from(first + step as u8)).to_le_bytes();
    put_start(&bytes, 1 + tags::INTEGER_WIDTHS[step], out);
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
