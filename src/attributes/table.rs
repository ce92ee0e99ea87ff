//! A map's entries as bytes: those that were loaded, left in place, and the edits made since.

use std::ops::Range;

use bytes::{BufMut, Bytes};
use smallvec::SmallVec;

use super::frame;
use super::header::Header;
use super::index::Index;
use super::name::{Name, REPEATED};
use crate::dictionary::Dictionary;
use crate::error::{Error, Result};
use crate::scan::Span;
use crate::wire::Cursor;

/// Up to this many slots, a scan beats hashing.
const MAX_SCANNED: usize = 16;
/// The most slots that a declared count may reserve before its entries have been seen.
const MAX_RESERVED: usize = 2048;
/// The room that the first edit reserves, which most sessions stay within.
const FIRST_EDITS: usize = 1000;
/// Stale edits below this size are not worth dropping.
const MIN_GARBAGE: usize = 256;

#[derive(Clone)]
pub(super) struct Table {
    /// The whole encoded map as it was loaded, or nothing.
    loaded: Bytes,
    /// The entries written since, encoded as in a map.
    edits: Vec<u8>,
    /// The loaded entries in their order, then the added ones.
    slots: SmallVec<[Slot; 8]>,
    index: Option<Box<Index>>,
    len: usize,
    body_len: usize,
    edited: bool,
}

#[derive(Clone, Copy)]
struct Slot {
    /// Where the entry that ends with `value` starts.
    start: u32,
    name: Span,
    value: Span,
    tag: [u8; 2],
    state: State,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    /// The name and the value are in the loaded bytes.
    Loaded,
    /// The name is in the loaded bytes, and the new entry in the edits.
    Replaced,
    /// The name is in the loaded bytes, and there is no value.
    Removed,
    /// The name and the value are in the edits.
    Added,
    /// Added and then removed. The slot matches no name and waits to be dropped.
    Dead,
}

/// One name, with the value that it was loaded with and the one that it has now.
#[derive(Clone, Copy)]
pub(super) struct Edit<'a> {
    pub(super) name: Name<'a>,
    pub(super) loaded: Option<&'a [u8]>,
    pub(super) current: Option<&'a [u8]>,
}

impl Table {
    #[inline(always)]
    pub(super) fn new() -> Self {
        let (edits, slots) = (Vec::new(), SmallVec::new());
        Self { loaded: Bytes::new(), edits, slots, index: None, len: 0, body_len: 0, edited: false }
    }

    /// Fills an empty table with the `count` entries that end `bytes`, from `start` on.
    #[inline]
    pub(super) fn load(
        &mut self,
        bytes: Bytes,
        start: usize,
        count: usize,
        dictionary: &Dictionary,
    ) -> Result<()> {
        let mut input = Cursor::new(&bytes);
        input.take(start)?;
        if count > self.slots.inline_size() {
            self.reserve(count.min(input.rest().len() / 2).min(MAX_RESERVED));
        }
        // A bit for each tag so far spares most names the search for a duplicate.
        let mut seen = 0_u64;
        for position in 0..count {
            let start = input.position() as u32;
            let name = Name::read(&mut input, dictionary)?;
            let body = ending(input.position(), name.body);
            let value = frame::read(&mut input)?;
            let value = ending(input.position(), value);
            self.slots.push(Slot {
                start,
                name: body,
                value,
                tag: name.tag(),
                state: State::Loaded,
            });
            let [lead, next] = name.tag();
            let bit = 1 << ((lead ^ next) % 64);
            let is_first = match &mut self.index {
                Some(index) => index.add(position, |at| self.slots[at].name(&bytes, &[])),
                None => seen & bit == 0 || self.scan(&bytes, name) == Some(position),
            };
            if !is_first {
                return Err(Error::from(REPEATED).at_byte(body.end() - 1));
            }
            seen |= bit;
        }
        input.finish()?;
        self.len = count;
        self.body_len = bytes.len() - start;
        self.loaded = bytes;
        Ok(())
    }

    #[inline(never)]
    fn reserve(&mut self, slots: usize) {
        self.slots.reserve_exact(slots);
        self.index = index_for(slots);
    }

    /// Makes the present entries the loaded ones, with one copy of their bytes.
    pub(super) fn take_as_loaded(&mut self, header: Header) {
        let mut bytes = Vec::with_capacity(header.encoded_len() + self.body_len);
        header.write(&mut bytes);
        let mut end = bytes.len();
        self.write(&mut bytes);
        let slots_before = self.slots.len();
        self.slots.retain(|slot| !matches!(slot.state, State::Removed | State::Dead));
        for slot in &mut self.slots {
            let name_end = end + slot.name(&self.loaded, &self.edits).encoded_len();
            slot.name = Span::new(name_end - slot.name.len(), name_end);
            slot.move_entry(end);
            slot.state = State::Loaded;
            end = slot.value.end();
        }
        (self.loaded, self.edits, self.edited) = (bytes.into(), Vec::new(), false);
        if self.slots.len() != slots_before {
            self.reindex();
        }
    }

    #[inline]
    pub(super) fn len(&self) -> usize {
        self.len
    }

    /// The encoded size of all entries.
    #[inline]
    pub(super) fn body_len(&self) -> usize {
        self.body_len
    }

    /// The loaded map, if nothing has been edited since.
    #[inline]
    pub(super) fn unedited(&self) -> Option<&Bytes> {
        (!self.edited && !self.loaded.is_empty()).then_some(&self.loaded)
    }

    /// The position of the slot for `name`. A loaded name keeps its slot when it is removed.
    #[inline]
    pub(super) fn find(&self, name: Name<'_>) -> Option<usize> {
        match &self.index {
            Some(index) => self.find_indexed(index, name),
            None => self.scan(&self.loaded, name),
        }
    }

    #[inline(always)]
    fn scan(&self, loaded: &[u8], name: Name<'_>) -> Option<usize> {
        let tag = name.tag();
        self.slots.iter().position(|slot| {
            slot.tag == tag
                && slot.state != State::Dead
                && (name.word().is_some() || slot.name(loaded, &self.edits) == name)
        })
    }

    #[inline(never)]
    fn find_indexed(&self, index: &Index, name: Name<'_>) -> Option<usize> {
        index.find(name, |at| self.name(&self.slots[at]))
    }

    #[inline]
    pub(super) fn get(&self, name: Name<'_>) -> Option<&[u8]> {
        self.value(&self.slots[self.find(name)?])
    }

    #[inline]
    pub(super) fn iter(&self) -> impl Iterator<Item = (Name<'_>, &[u8])> {
        self.slots.iter().filter_map(|slot| Some((self.name(slot), self.value(slot)?)))
    }

    /// Every name that was written or removed since the load.
    pub(super) fn edits(&self) -> impl Iterator<Item = Edit<'_>> {
        let is_edit = |slot: &&Slot| !matches!(slot.state, State::Loaded | State::Dead);
        self.slots.iter().filter(is_edit).map(|slot| self.edit(slot))
    }

    /// The value that `name` was loaded with.
    pub(super) fn get_loaded(&self, name: Name<'_>) -> Option<&[u8]> {
        self.edit(&self.slots[self.find(name)?]).loaded
    }

    /// The bytes of the entry at `position`, if it has a value.
    #[inline]
    pub(super) fn entry_len_at(&self, position: usize) -> Option<usize> {
        let slot = &self.slots[position];
        (!matches!(slot.state, State::Removed | State::Dead)).then(|| slot.entry().len())
    }

    /// Sets the value of `name`, for which [`Table::find`] gave `position`.
    #[inline(always)]
    pub(super) fn set(&mut self, position: Option<usize>, name: Name<'_>, value: &[u8]) {
        if self.edits.capacity() == 0 {
            self.edits = Vec::with_capacity(FIRST_EDITS.max(entry_len(name, value)));
        }
        let start = self.edits.len();
        name.write(&mut self.edits);
        let body = ending(self.edits.len(), name.body);
        frame::write(value, &mut self.edits);
        let value = ending(self.edits.len(), value);
        let added =
            Slot { start: start as u32, name: body, value, tag: name.tag(), state: State::Added };
        if let Some(position) = position {
            self.uncount(position);
            let slot = &mut self.slots[position];
            *slot = match slot.state {
                State::Added => added,
                _ => Slot { name: slot.name, state: State::Replaced, ..added },
            };
        } else {
            self.slots.push(added);
            if self.slots.len() > MAX_SCANNED {
                self.index_last();
            }
        }
        self.len += 1;
        self.body_len += value.end() - start;
        self.edited = true;
        // Waiting for garbage in proportion to the table keeps the cost of a write constant.
        if self.edits.len() > self.body_len + (self.body_len + self.loaded.len()) / 2 + MIN_GARBAGE
        {
            self.compact();
        }
    }

    /// Returns whether the slot had a value.
    pub(super) fn remove(&mut self, position: usize) -> bool {
        if !self.uncount(position) {
            return false;
        }
        self.edited = true;
        let slot = &mut self.slots[position];
        if slot.state != State::Added {
            slot.state = State::Removed;
            return true;
        }
        slot.state = State::Dead;
        if let Some(index) = &mut self.index {
            index.remove(position, slot.name(&self.loaded, &self.edits));
        }
        true
    }

    pub(super) fn clear(&mut self) {
        for position in 0..self.slots.len() {
            self.remove(position);
        }
        self.compact();
    }

    /// Writes the entries. Each run of them that lies in one place is a single copy.
    #[inline]
    pub(super) fn write(&self, out: &mut impl BufMut) {
        let (mut is_loaded, mut run) = (true, 0..0);
        let mut put = |is_loaded: bool, run: Range<usize>| {
            if !run.is_empty() {
                out.put_slice(if is_loaded { &self.loaded[run] } else { &self.edits[run] });
            }
        };
        for slot in self.slots.iter().filter(|it| !matches!(it.state, State::Removed | State::Dead))
        {
            let entry = slot.entry();
            if entry.start != run.end || is_loaded != (slot.state == State::Loaded) {
                put(is_loaded, run.clone());
                (is_loaded, run.start) = (slot.state == State::Loaded, entry.start);
            }
            run.end = entry.end;
        }
        put(is_loaded, run);
    }

    /// Takes a slot's entry, if it has one, out of the totals.
    #[inline]
    fn uncount(&mut self, position: usize) -> bool {
        let Some(len) = self.entry_len_at(position) else { return false };
        self.body_len -= len;
        self.len -= 1;
        true
    }

    /// Drops dead slots and overwritten edits.
    #[cold]
    fn compact(&mut self) {
        let stale = std::mem::take(&mut self.edits);
        self.slots.retain(|slot| slot.state != State::Dead);
        for slot in &mut self.slots {
            if matches!(slot.state, State::Added | State::Replaced) {
                let start = self.edits.len();
                self.edits.extend_from_slice(&stale[slot.entry()]);
                if slot.state == State::Added {
                    slot.name = slot.name.shifted(start.wrapping_sub(slot.entry().start));
                }
                slot.move_entry(start);
            }
        }
        self.reindex();
    }

    #[inline(never)]
    fn reindex(&mut self) {
        let Self { slots, loaded, edits, index, .. } = self;
        *index = index_for(slots.len());
        let Some(index) = index else { return };
        for position in (0..slots.len()).filter(|&at| slots[at].state != State::Dead) {
            index.add(position, |at| slots[at].name(loaded, edits));
        }
    }

    #[inline(never)]
    fn index_last(&mut self) {
        let Self { slots, loaded, edits, index: Some(index), .. } = self else {
            return self.reindex();
        };
        index.add(slots.len() - 1, |at| slots[at].name(loaded, edits));
    }

    #[inline]
    fn name(&self, slot: &Slot) -> Name<'_> {
        slot.name(&self.loaded, &self.edits)
    }

    #[inline]
    fn value(&self, slot: &Slot) -> Option<&[u8]> {
        match slot.state {
            State::Loaded => Some(&self.loaded[slot.value.range()]),
            State::Replaced | State::Added => Some(&self.edits[slot.value.range()]),
            State::Removed | State::Dead => None,
        }
    }

    fn edit(&self, slot: &Slot) -> Edit<'_> {
        let loaded = match slot.state {
            State::Added | State::Dead => None,
            _ => frame::read(&mut Cursor::new(&self.loaded[slot.name.end()..])).ok(),
        };
        Edit { name: self.name(slot), loaded, current: self.value(slot) }
    }
}

/// The bytes that an entry takes in a map.
#[inline]
pub(super) fn entry_len(name: Name<'_>, value: &[u8]) -> usize {
    name.encoded_len() + frame::encoded_len(value)
}

/// An empty index, if so many slots need one.
fn index_for(slots: usize) -> Option<Box<Index>> {
    (slots > MAX_SCANNED).then(|| Index::with_capacity(slots).into())
}

impl Slot {
    #[inline]
    fn entry(&self) -> Range<usize> {
        self.start as usize..self.value.end()
    }

    /// Notes that the entry was copied to `start`.
    fn move_entry(&mut self, start: usize) {
        self.value = self.value.shifted(start.wrapping_sub(self.start as usize));
        self.start = start as u32;
    }

    #[inline]
    fn name<'a>(&self, loaded: &'a [u8], edits: &'a [u8]) -> Name<'a> {
        let source = if matches!(self.state, State::Added | State::Dead) { edits } else { loaded };
        Name { lead: self.tag[0], body: &source[self.name.range()] }
    }
}

/// The place of `bytes`, which were just read or written, in a buffer that has reached `end`.
#[inline]
fn ending(end: usize, bytes: &[u8]) -> Span {
    Span::new(end - bytes.len(), end)
}
