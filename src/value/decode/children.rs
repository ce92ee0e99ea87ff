//! Steps a reader through a list or a map. Some children are not in the input: the bytes of a list
//! are stored together, and keys and constants may come from a shape or an earlier object.

use super::item::{Item, Keys, List, Map, Text};
use super::reader::Reader;
use crate::dictionary::content::Constant;
use crate::error::Result;
use crate::scan::Span;
use crate::wire::tags::Form;

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn supply(&mut self, item: Item<'a>) {
        (self.item, self.pending) = (item, true);
    }

    /// Steps to the next element, which [`Self::next`] then gives.
    #[inline]
    pub(crate) fn next_element(&mut self, list: &mut List<'a>) -> bool {
        if list.len() == 0 {
            return false;
        }
        if let Some(&[byte, ..]) = self.list_bytes(*list) {
            self.supply(Item::Unsigned(byte.into()));
        }
        match list {
            List::Values(len) => *len -= 1,
            List::Bytes(bytes) => *bytes = &bytes[1..],
            List::Text(text) => *text = text.after_first(),
        }
        true
    }

    /// The elements of a list that is stored as bytes.
    #[inline]
    pub(crate) fn list_bytes(&self, list: List<'a>) -> Option<&[u8]> {
        match list {
            List::Values(_) => None,
            List::Bytes(bytes) => Some(bytes),
            List::Text(text) if text.is_in_history() => {
                Some(text.span().bytes_of(&self.history.text))
            }
            List::Text(text) => Some(text.span().bytes_of(self.words)),
        }
    }

    #[inline(always)]
    fn key(&self, map: &Map) -> Option<Text> {
        match map.keys {
            Keys::Shape => {
                Some(Text::in_dictionary(self.dictionary.shape_table().field(map.left.start()).key))
            }
            Keys::Listed => Some(self.history.keys[map.left.start()]),
            Keys::Inline => None,
        }
    }

    /// The key of an object whose one entry is a string.
    #[inline]
    pub(crate) fn key_of_only_string(&self, map: &Map) -> Option<&str> {
        let key = (map.len() == 1).then(|| self.key(map)).flatten()?;
        let field = (map.keys == Keys::Shape)
            .then(|| self.dictionary.shape_table().field(map.left.start()));
        let is_string = match field.and_then(|field| field.constant) {
            Some(constant) => matches!(constant, Constant::String(_)),
            None => Form::of(*self.input.rest().first()?).is_string(),
        };
        is_string.then(|| self.text(key))
    }

    /// Moves `item` to the next key, if there is one.
    #[inline(always)]
    pub(crate) fn advance_to_key(&mut self, map: &mut Map) -> Result<bool> {
        if map.len() == 0 {
            return Ok(false);
        }
        match self.key(map) {
            Some(key) => self.item = Item::String(key),
            None => self.read()?,
        }
        map.left = map.left.after_first();
        Ok(true)
    }

    #[inline]
    pub(crate) fn next_key(&mut self, map: &mut Map) -> Result<Option<Item<'a>>> {
        Ok(self.advance_to_key(map)?.then_some(self.item))
    }

    /// Steps to the value of the last key, which [`Self::next`] then gives.
    #[inline(always)]
    pub(crate) fn step_to_value(&mut self, map: &Map) -> Result<()> {
        if map.keys == Keys::Shape
            && let Some(constant) =
                &self.dictionary.shape_table().field(map.left.start() - 1).constant
        {
            return self.supply_constant(constant);
        }
        Ok(())
    }

    fn supply_constant(&mut self, constant: &Constant<Span>) -> Result<()> {
        let item = match *constant {
            Constant::Null => Item::Null,
            Constant::Bool(value) => Item::Bool(value),
            Constant::Unsigned(value) => Item::Unsigned(value),
            Constant::String(span) => self.charged(Text::in_dictionary(span))?,
            Constant::EmptyList => Item::List(List::Values(0)),
            Constant::EmptyMap => Item::Map(Map { keys: Keys::Listed, left: Span::default() }),
        };
        self.supply(item);
        Ok(())
    }

    #[inline]
    pub(crate) fn next_value(&mut self, map: &Map) -> Result<Item<'a>> {
        self.step_to_value(map)?;
        self.next()
    }

    /// Reads past the children of `item`. Later repeats may refer to them, so they are decoded.
    pub(crate) fn skip(&mut self, item: Item<'a>) -> Result<()> {
        if !matches!(item, Item::Some | Item::List(_) | Item::Map(_)) {
            return Ok(());
        }
        self.budget.enter()?;
        self.skip_children(item)?;
        self.budget.leave();
        Ok(())
    }

    pub(crate) fn skip_children(&mut self, item: Item<'a>) -> Result<()> {
        let children = match item {
            Item::Map(mut map) => {
                while let Some(key) = self.next_key(&mut map)? {
                    self.skip(key)?;
                    self.next_value(&map).and_then(|value| self.skip(value))?;
                }
                0
            }
            Item::List(List::Values(len)) => len,
            Item::Some => 1,
            _ => 0,
        };
        (0..children).try_for_each(|_| self.next().and_then(|child| self.skip(child)))
    }
}
