//! Reads bytes as a stream of items: numbers, lists and maps here, and strings in
//! `strings.rs`. The `Deserializer`, the JSON printer and the inspector all pull from it.

use std::borrow::Cow;

use super::item::{Item, Keys, List, Map, Text};
use crate::dictionary::Dictionary;
use crate::error::{Error, Result};
use crate::limits::budget::{Budget, ELEMENT};
use crate::scan::{Span, little_endian};
use crate::text::decimal::Decimal;
use crate::text::time::Time;
use crate::wire::tags::{self, Form};
use crate::wire::{Cursor, varint};

/// What was read so far in one attribute, for later values to refer to.
#[derive(Default)]
pub(crate) struct History {
    pub(crate) text: String,
    pub(crate) strings: Vec<Span>,
    pub(crate) keys: Vec<Text>,
    /// Ranges of `keys`.
    key_lists: Vec<Span>,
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
        self.text.len() + 8 * (self.strings.len() + self.keys.len() + self.key_lists.len())
    }
}

pub(crate) struct Reader<'a> {
    pub(crate) input: Cursor<'a>,
    pub(crate) dictionary: &'a Dictionary,
    pub(crate) budget: Budget,
    pub(crate) history: &'a mut History,
    pub(crate) time: Option<Time>,
    large: Option<u64>,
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
            budget,
            history,
            time: None,
            large: None,
            item: Item::Null,
            pending: false,
            item_start: 0,
            fault: None,
        }
    }

    #[inline]
    pub(crate) fn text(&self, text: Text) -> &str {
        match text {
            Text::Dictionary(span) => span.of(self.dictionary.text()),
            Text::History(span) => span.of(&self.history.text),
        }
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
    #[inline]
    pub(crate) fn advance(&mut self) -> Result<()> {
        if std::mem::take(&mut self.pending) { Ok(()) } else { self.read() }
    }

    #[inline]
    pub(crate) fn next(&mut self) -> Result<Item<'a>> {
        self.advance().map(|()| self.item)
    }

    pub(crate) fn read(&mut self) -> Result<()> {
        self.item_start = self.input.position();
        let tag = self.input.byte()?;
        self.item = match Form::of(tag) {
            Form::Small => Item::Unsigned((tag - tags::SMALL).into()),
            Form::Null => Item::Null,
            Form::Bool => Item::Bool(tag == tags::TRUE),
            Form::Some if matches!(self.input.peek()?, tags::NULL | tags::SOME) => Item::Some,
            Form::Some => return Err(self.input.malformed("a needless `Some`")),
            Form::Unsigned => self.integer(tag - tags::UNSIGNED, false)?,
            Form::Negative => self.integer(tag - tags::NEGATIVE, true)?,
            Form::Near => {
                let delta = varint::unzigzag(varint::read(&mut self.input)?);
                let value = self.large.and_then(|base| base.checked_add_signed(delta));
                self.large = value.filter(|&value| value >= tags::NEAR_FLOOR);
                Item::Unsigned(self.large.ok_or_else(|| {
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
            Form::Object => self.object(tag)?,
            Form::SameKeys => {
                let back = tags::read_counted(
                    tags::SAME_KEYS,
                    tags::SAME_KEYS_LAST,
                    tag,
                    &mut self.input,
                )?;
                self.known_keys(
                    Keys::Listed,
                    self.history.key_lists.iter().nth_back(back).copied(),
                )?
            }
            Form::Shape => {
                let index =
                    tags::read_counted(tags::SHAPE, tags::SHAPE_LAST, tag, &mut self.input)?;
                self.known_keys(Keys::Shape, self.dictionary.shape(index))?
            }
            _ => {
                let text = self.string(tag)?;
                self.charged(text)?
            }
        };
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn charged(&mut self, text: Text) -> Result<Item<'a>> {
        self.budget.charge(text.span().len())?;
        Ok(Item::String(text))
    }

    #[inline(always)]
    fn integer(&mut self, step: u8, negative: bool) -> Result<Item<'a>> {
        let step = usize::from(step);
        let bytes = self.input.take(tags::INTEGER_WIDTHS[step])?;
        let is_shortest = match step {
            0 => negative || bytes[0] > tags::SMALL_LAST,
            _ => bytes[tags::INTEGER_WIDTHS[step - 1]..].iter().any(|&byte| byte != 0),
        };
        if !is_shortest {
            return Err(self.input.malformed("an integer is padded"));
        }
        if let Ok(magnitude) = <&[u8; 16]>::try_from(bytes) {
            if negative && magnitude[15] >= 0x80 {
                return Err(self.input.malformed("an integer is below -2^127"));
            }
            return Ok(Item::Wide { magnitude, negative });
        }
        let magnitude = little_endian(bytes);
        if !negative && magnitude >= tags::NEAR_FLOOR {
            self.large = Some(magnitude);
        }
        Ok(if negative { Item::Negative(magnitude) } else { Item::Unsigned(magnitude) })
    }

    /// Reads and charges a number of children, each of which takes at least a byte of input.
    #[inline]
    fn count(&mut self, first: u8, last: u8, tag: u8) -> Result<usize> {
        let len = tags::read_counted(first, last, tag, &mut self.input)?;
        if len > self.input.rest().len() {
            return Err(self.input.truncated());
        }
        self.budget.charge(len.saturating_mul(ELEMENT))?;
        Ok(len)
    }

    #[inline(always)]
    fn object(&mut self, tag: u8) -> Result<Item<'a>> {
        let len = self.count(tags::OBJECT, tags::OBJECT_LAST, tag)?;
        // A key can be JSON with objects of its own, so the room is set aside first.
        let left = Span::new(self.history.keys.len(), self.history.keys.len() + len);
        self.history.keys.resize(left.end(), Text::History(Span::default()));
        for slot in left.range() {
            self.history.keys[slot] = self.charged_string()?;
        }
        if len > 0 {
            self.history.key_lists.push(left);
        }
        Ok(Item::Map(Map { keys: Keys::Listed, left }))
    }

    /// Reads a string, and refuses any other value.
    pub(crate) fn charged_string(&mut self) -> Result<Text> {
        let tag = self.input.byte()?;
        let text = self.string(tag)?;
        self.charged(text).map(|_| text)
    }

    /// An object whose keys are not spelled again, but are charged again.
    #[inline(always)]
    fn known_keys(&mut self, keys: Keys, range: Option<Span>) -> Result<Item<'a>> {
        let left = range.ok_or_else(|| self.input.malformed("an object's keys are unknown"))?;
        let len = |text: &Text| ELEMENT + text.span().len();
        let charge = match keys {
            Keys::Shape => {
                self.dictionary.fields(left).iter().map(|field| ELEMENT + field.key.len()).sum()
            }
            _ => self.history.keys[left.range()].iter().map(len).sum(),
        };
        self.budget.charge(charge)?;
        Ok(Item::Map(Map { keys, left }))
    }
}
