//! Adds to a tape, and charges what a decoder will be charged for the same value.

use super::key_lists::OTHER_KEY;
use super::tape::{Mark, Node, Tape};
use crate::dictionary::Dictionary;
use crate::dictionary::shapes::KEY_END;
use crate::error::{Error, Result};
use crate::limits::budget::{Budget, ELEMENT};
use crate::scan::Span;
use crate::wire::tags;

/// No node has this index.
const NOWHERE: usize = usize::MAX;

pub(super) struct Recorder<'a> {
    pub(super) tape: &'a mut Tape,
    pub(super) budget: Budget,
    /// An error that a `Serialize` impl may have ignored.
    pub(super) failure: Option<Error>,
    dictionary: &'a Dictionary,
    /// A string that would be the node at this index is a map's key.
    key_at: usize,
    /// A small integer that would be the node at this index is the next byte of a list.
    byte_at: usize,
}

/// A map that is being recorded.
#[derive(Clone, Copy)]
pub(super) struct OpenMap {
    pub(super) at: usize,
    keys_start: usize,
}

/// A list whose elements go to `Tape::bytes` for as long as all of them are bytes.
#[derive(Clone, Copy)]
pub(super) struct OpenList {
    at: usize,
    len: u32,
    bytes_start: Option<usize>,
}

impl<'a> Recorder<'a> {
    #[inline]
    pub(super) fn new(tape: &'a mut Tape, dictionary: &'a Dictionary, budget: Budget) -> Self {
        Self { tape, budget, failure: None, dictionary, key_at: NOWHERE, byte_at: NOWHERE }
    }

    /// Takes back what was recorded since `mark`.
    pub(super) fn rewind(&mut self, mark: Mark) {
        self.tape.rewind(mark);
        self.byte_at = NOWHERE;
    }

    /// It cannot fail, and gives a `Result` to suit serde's methods.
    #[inline]
    pub(super) fn push(&mut self, node: Node) -> Result<()> {
        self.tape.nodes.push(node);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn unsigned(&mut self, value: u64) -> Result<()> {
        if self.tape.nodes.len() == self.byte_at
            && let Ok(byte) = u8::try_from(value)
        {
            self.tape.bytes.push(byte);
            return Ok(());
        }
        self.push(Node::Unsigned(value))
    }

    #[inline]
    pub(super) fn integer(&mut self, magnitude: u128, negative: bool) -> Result<()> {
        match u64::try_from(magnitude) {
            Ok(magnitude) if negative => self.push(Node::Negative(magnitude)),
            Ok(value) => self.unsigned(value),
            Err(_) => {
                let magnitude = self.store(&magnitude.to_le_bytes());
                self.push(Node::Wide { magnitude, negative })
            }
        }
    }

    #[inline]
    pub(super) fn signed(&mut self, value: i128) -> Result<()> {
        self.integer((if value < 0 { !value } else { value }) as u128, value < 0)
    }

    #[inline(always)]
    pub(super) fn string(&mut self, text: &str) -> Result<()> {
        self.budget.charge(text.len())?;
        if self.tape.nodes.len() == self.key_at {
            self.tape.open_keys.extend_from_slice(text.as_bytes());
            return Ok(());
        }
        let start = self.tape.text.len();
        self.tape.text.extend_from_slice(text.as_bytes());
        let text = Span::new(start, start + text.len());
        self.push(Node::String { text, depth: self.budget.depth as u32 })
    }

    /// As [`Self::string`], for text that is on the tape already.
    #[inline(always)]
    pub(super) fn string_at(&mut self, text: Span) -> Result<()> {
        self.budget.charge(text.len())?;
        if self.tape.nodes.len() == self.key_at {
            self.tape.open_keys.extend_from_slice(&self.tape.text[text.range()]);
            return Ok(());
        }
        self.push(Node::String { text, depth: self.budget.depth as u32 })
    }

    pub(super) fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.budget.charge(bytes.len())?;
        let span = self.store(bytes);
        self.push(Node::Bytes(span))
    }

    fn store(&mut self, bytes: &[u8]) -> Span {
        let start = self.tape.bytes.len();
        self.tape.bytes.extend_from_slice(bytes);
        Span::new(start, self.tape.bytes.len())
    }

    /// Sets a node aside for a container, and gives its index.
    #[inline(always)]
    fn open(&mut self) -> Result<usize> {
        self.budget.enter()?;
        let at = self.tape.nodes.len();
        self.tape.nodes.push(Node::EmptyMap);
        Ok(at)
    }

    #[inline(always)]
    pub(super) fn open_map(&mut self) -> Result<OpenMap> {
        Ok(OpenMap { at: self.open()?, keys_start: self.tape.open_keys.len() })
    }

    /// Adds the key that `record` records to the innermost map.
    #[inline(always)]
    pub(super) fn key<E: From<Error>>(
        &mut self,
        record: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        self.budget.charge(ELEMENT)?;
        let at = self.tape.nodes.len();
        self.key_at = at;
        let recorded = record(self);
        self.key_at = NOWHERE;
        if self.tape.nodes.len() != at {
            self.tape.open_keys.push(OTHER_KEY);
        }
        self.tape.open_keys.push(KEY_END);
        recorded
    }

    /// The same for a field or a variant. In line, its name is copied as a constant.
    #[inline(always)]
    pub(super) fn named_key(&mut self, name: &str) -> Result<()> {
        self.budget.charge(ELEMENT + name.len())?;
        self.tape.open_keys.extend_from_slice(name.as_bytes());
        self.tape.open_keys.push(KEY_END);
        Ok(())
    }

    pub(super) fn close_map(&mut self, OpenMap { at, keys_start }: OpenMap) {
        let Tape { nodes, open_keys, key_lists, .. } = &mut *self.tape;
        if open_keys.len() > keys_start {
            let keys = key_lists.index_of(&open_keys[keys_start..], self.dictionary) as u32;
            open_keys.truncate(keys_start);
            nodes[at] =
                Node::Map { keys, end: nodes.len() as u32, depth: self.budget.depth as u32 };
        }
        self.budget.leave();
    }

    #[inline(always)]
    pub(super) fn open_list(&mut self) -> Result<OpenList> {
        Ok(OpenList { at: self.open()?, len: 0, bytes_start: Some(self.tape.bytes.len()) })
    }

    /// Adds the element that `record` records.
    #[inline(always)]
    pub(super) fn element<E: From<Error>>(
        &mut self,
        list: &mut OpenList,
        record: impl FnOnce(&mut Self) -> Result<(), E>,
    ) -> Result<(), E> {
        let at = self.tape.nodes.len();
        self.byte_at = if list.bytes_start.is_some() { at } else { NOWHERE };
        record(self)?;
        if self.tape.nodes.len() != at {
            if let Some(start) = list.bytes_start.take()
                && list.len > 0
            {
                self.spill(list.at, Span::new(start, start + list.len as usize))?;
            }
            self.budget.charge(ELEMENT)?;
        }
        list.len += 1;
        // Bytes are charged together at the end, but an endless list must stop.
        Ok(self.budget.afford(if list.bytes_start.is_some() { list.len as usize } else { 0 })?)
    }

    /// Turns the `bytes` of the list at `at` into nodes, before any later element.
    fn spill(&mut self, at: usize, bytes: Span) -> Result<()> {
        self.budget.charge(bytes.len().saturating_mul(ELEMENT))?;
        let nodes = &mut self.tape.nodes;
        for node in &mut nodes[at + 1..] {
            if let Node::List { end, .. } | Node::Map { end, .. } = node {
                *end += bytes.len() as u32;
            }
        }
        let integers = self.tape.bytes[bytes.range()].iter().map(|&it| Node::Unsigned(it.into()));
        nodes.splice(at + 1..at + 1, integers);
        Ok(())
    }

    #[inline]
    pub(super) fn close_list(&mut self, OpenList { at, len, bytes_start }: OpenList) -> Result<()> {
        self.budget.leave();
        self.byte_at = NOWHERE;
        if let Some(start) = bytes_start
            && len > 0
        {
            let bytes = Span::new(start, start + len as usize);
            // A short list of small numbers saves the byte of its length.
            if len >= 8 || self.tape.bytes[bytes.range()].iter().any(|&it| it > tags::SMALL_LAST) {
                self.tape.nodes[at] = Node::ByteList { bytes, depth: self.budget.depth as u32 };
                return self.budget.charge(bytes.len());
            }
            self.spill(at, bytes)?;
        }
        self.tape.nodes[at] = Node::List { len, end: self.tape.nodes.len() as u32 };
        Ok(())
    }
}
