//! Reads bytes as a stream of items: numbers, lists and maps here, and strings in
//! `strings.rs`. The `Deserializer`, the JSON printer and the inspector all pull from it.

use std::borrow::Cow;

use super::item::{Item, Keys, List, Map, Text};
use crate::dictionary::Dictionary;
use crate::error::{Error, ErrorKind, Result};
use crate::limits::budget::{Budget, ELEMENT};
use crate::scan::{Span, Staging, little_endian};
use crate::text::decimal::Decimal;
use crate::text::time::Time;
use crate::wire::tags::{self, Form};
use crate::wire::{Cursor, varint};

/// What was read so far in one attribute, for later values to refer to.
#[derive(Default)]
pub(crate) struct History {
    pub(crate) text: String,
    pub(crate) staging: Staging,
    pub(crate) strings: Vec<Span>,
    pub(crate) keys: Vec<Text>,
    /// Ranges of `keys`, and the bytes of their text.
    key_lists: Vec<(Span, usize)>,
    /// Buffers for the text of strings that hold values.
    pub(crate) spare_texts: Vec<String>,
}

impl History {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.text.clear();
        self.strings.clear();
        self.keys.clear();
        self.key_lists.clear();
    }

    #[inline]
    pub(crate) fn size(&self) -> usize {
        self.text.len() + 8 * (self.strings.len() + self.keys.len() + 2 * self.key_lists.len())
    }
}

pub(crate) struct Reader<'a> {
    pub(crate) input: Cursor<'a>,
    pub(crate) dictionary: &'a Dictionary,
    /// The dictionary's text.
    pub(crate) words: &'a str,
    pub(crate) budget: Budget,
    pub(crate) history: &'a mut History,
    pub(crate) time: Option<Time>,
    near_base: Option<u64>,
    /// The item that was read last. Hot paths look at it here, since it is costly to move.
    pub(crate) item: Item<'a>,
    /// Whether `item` comes next, in place of the input.
    pub(crate) pending: bool,
    /// Where the last item that was in the input began.
    pub(crate) item_start: usize,
    pub(crate) fault: Option<Error>,
}

impl<'a> Reader<'a> {
    #[inline]
    pub(crate) fn new(
        bytes: &'a [u8],
        dictionary: &'a Dictionary,
        budget: Budget,
        history: &'a mut History,
    ) -> Self {
        let input = Cursor::new(bytes);
        Self {
            input,
            dictionary,
            words: dictionary.text(),
            budget,
            history,
            time: None,
            near_base: None,
            item: Item::Null,
            pending: false,
            item_start: 0,
            fault: None,
        }
    }

    #[inline(always)]
    pub(crate) fn text(&self, text: Text) -> &str {
        text.span().of(if text.is_in_history() { &self.history.text } else { self.words })
    }

    /// A map's key as the string that JSON would make of it.
    pub(crate) fn key_text(&self, key: Item<'_>) -> Option<Cow<'_, str>> {
        Some(Cow::Owned(match key {
            Item::String(text) => return Some(self.text(text).into()),
            Item::Bool(value) => value.to_string(),
            Item::Unsigned(value) => value.to_string(),
            Item::Negative(value) => (!i128::from(value)).to_string(),
            Item::Wide { magnitude, negative: false } => {
                u128::from_le_bytes(*magnitude).to_string()
            }
            Item::Wide { magnitude, negative: true } => {
                (!i128::from_le_bytes(*magnitude)).to_string()
            }
            _ => return None,
        }))
    }

    /// Moves `item` on.
    #[inline(always)]
    pub(crate) fn advance(&mut self) -> Result<()> {
        if std::mem::take(&mut self.pending) { Ok(()) } else { self.read() }
    }

    #[inline]
    pub(crate) fn next(&mut self) -> Result<Item<'a>> {
        self.advance().map(|()| self.item)
    }

    /// Each form that needs work has a function of its own, so that the others cost no stack frame.
    pub(crate) fn read(&mut self) -> Result<()> {
        self.item_start = self.input.position();
        let tag = self.input.byte()?;
        self.item = match Form::of(tag) {
            Form::Small => Item::Unsigned((tag - tags::SMALL).into()),
            Form::Null => Item::Null,
            Form::Bool => Item::Bool(tag == tags::TRUE),
            Form::Unsigned | Form::Negative => return self.integer(tag),
            Form::Object => return self.object(tag),
            Form::SameKeys | Form::Shape => return self.object_of_known_keys(tag),
            form if form.is_string() => return self.string_item(tag),
            _ => return self.rarer_item(tag),
        };
        Ok(())
    }

    #[inline(never)]
    fn string_item(&mut self, tag: u8) -> Result<()> {
        let text = self.string(tag)?;
        self.item = self.charged(text)?;
        Ok(())
    }

    #[inline(never)]
    fn rarer_item(&mut self, tag: u8) -> Result<()> {
        self.item = match Form::of(tag) {
            Form::Some if matches!(self.input.peek()?, tags::NULL | tags::SOME) => Item::Some,
            Form::Some => return Err(self.input.malformed("a needless `Some`")),
            Form::Near => {
                let delta = varint::unzigzag(varint::read(&mut self.input)?);
                let value = self.near_base.and_then(|base| base.checked_add_signed(delta));
                self.near_base = value.filter(|&value| value >= tags::NEAR_FLOOR);
                Item::Unsigned(self.near_base.ok_or_else(|| {
                    self.input.malformed("a delta has no base or is out of range")
                })?)
            }
            Form::F32 => Item::F32(f32::from_le_bytes(self.input.array()?)),
            Form::F64 => Item::F64(f64::from_le_bytes(self.input.array()?)),
            Form::Decimal => Item::Decimal(Decimal::read(tag - tags::DECIMAL, &mut self.input)?),
            Form::Bytes => {
                let bytes = tags::read_sized(tag - tags::BYTES, &mut self.input)?;
                self.budget.charge(bytes.len())?;
                Item::Bytes(bytes)
            }
            Form::ByteList => {
                let len = varint::read_usize(&mut self.input)?;
                let bytes = self.input.take(len)?;
                self.budget.charge(len)?;
                Item::List(List::Bytes(bytes))
            }
            Form::TextList => Item::List(List::Text(self.charged_string()?)),
            Form::List => Item::List(List::Values(self.count(tags::LIST, tags::LIST_LAST, tag)?)),
            Form::Map => {
                let len = self.count(tags::MAP, tags::MAP, tag)?;
                if len == 0 {
                    return Err(self.input.malformed("an empty map has the long form"));
                }
                Item::Map(Map { keys: Keys::Inline, left: Span::new(0, len) })
            }
            _ => return Err(self.input.fault(ErrorKind::UnknownTag(tag))),
        };
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn charged(&mut self, text: Text) -> Result<Item<'a>> {
        self.budget.charge(text.span().len())?;
        Ok(Item::String(text))
    }

    #[inline(never)]
    fn integer(&mut self, tag: u8) -> Result<()> {
        /// For each width but the last, the least magnitude that no narrower one holds.
        const LEAST: [u64; 7] = [0, 1 << 8, 1 << 16, 1 << 24, 1 << 32, 1 << 40, 1 << 48];
        let (step, negative) = (usize::from(tag % 8), tag >= tags::NEGATIVE);
        let bytes = self.input.take(tags::INTEGER_WIDTHS[step])?;
        let Some(&least) = LEAST.get(step) else { return self.wide_integer(bytes, negative) };
        let magnitude = little_endian(bytes);
        if magnitude < least || !negative && magnitude <= tags::SMALL_LAST.into() {
            return Err(self.input.malformed("an integer is padded"));
        }
        if !negative && magnitude >= tags::NEAR_FLOOR {
            self.near_base = Some(magnitude);
        }
        self.item = if negative { Item::Negative(magnitude) } else { Item::Unsigned(magnitude) };
        Ok(())
    }

    #[cold]
    fn wide_integer(&mut self, bytes: &'a [u8], negative: bool) -> Result<()> {
        let magnitude = bytes.first_chunk().ok_or_else(|| self.input.truncated())?;
        match u128::from_le_bytes(*magnitude) {
            value if value <= u64::MAX.into() => Err(self.input.malformed("an integer is padded")),
            value if negative && value > i128::MAX as u128 => {
                Err(self.input.malformed("an integer is below -2^127"))
            }
            _ => {
                self.item = Item::Wide { magnitude, negative };
                Ok(())
            }
        }
    }

    /// Reads and charges a number of children, each of which takes at least a byte of input.
    #[inline(always)]
    fn count(&mut self, first: u8, last: u8, tag: u8) -> Result<usize> {
        let len = tags::read_counted(first, last, tag, &mut self.input)?;
        if len > self.input.rest().len() {
            return Err(self.input.truncated());
        }
        self.budget.charge(len.saturating_mul(ELEMENT))?;
        Ok(len)
    }

    #[inline(never)]
    fn object(&mut self, tag: u8) -> Result<()> {
        let len = self.count(tags::OBJECT, tags::OBJECT_LAST, tag)?;
        // A key can be JSON with objects of its own, so the room is set aside first.
        let left = Span::new(self.history.keys.len(), self.history.keys.len() + len);
        self.history.keys.resize(left.end(), Text::default());
        let mut text_len = 0;
        for slot in left.range() {
            let key = self.charged_string()?;
            self.history.keys[slot] = key;
            text_len += key.span().len();
        }
        if len > 0 {
            self.history.key_lists.push((left, text_len));
        }
        self.item = Item::Map(Map { keys: Keys::Listed, left });
        Ok(())
    }

    /// Reads a string, and refuses any other value.
    #[inline(always)]
    pub(crate) fn charged_string(&mut self) -> Result<Text> {
        let tag = self.input.byte()?;
        let text = self.string(tag)?;
        self.charged(text).map(|_| text)
    }

    /// Its keys are not spelled again, but are charged again.
    #[inline(never)]
    fn object_of_known_keys(&mut self, tag: u8) -> Result<()> {
        let (keys, known) = if tag >= tags::SAME_KEYS {
            let back =
                tags::read_counted(tags::SAME_KEYS, tags::SAME_KEYS_LAST, tag, &mut self.input)?;
            (Keys::Listed, self.history.key_lists.iter().nth_back(back).copied())
        } else {
            let index = tags::read_counted(tags::SHAPE, tags::SHAPE_LAST, tag, &mut self.input)?;
            (Keys::Shape, self.dictionary.shape_table().get(index))
        };
        let (left, text_len) =
            known.ok_or_else(|| self.input.malformed("an object's keys are unknown"))?;
        self.budget.charge(ELEMENT * left.len() + text_len)?;
        self.item = Item::Map(Map { keys, left });
        Ok(())
    }
}
