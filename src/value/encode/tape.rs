//! A value laid out flat, so that the writer knows every length and key before it picks a form.

use super::key_lists::KeyLists;
use crate::dictionary::content::Constant;
use crate::scan::Span;
use crate::text::phrases::PADDING;

/// A container is followed by its children. A map's keys are not among them if they are strings.
#[derive(Clone, Copy)]
pub(super) enum Node {
    Null,
    Bool(bool),
    /// Marks `Some` where the value inside would otherwise read as `None`.
    Some,
    Unsigned(u64),
    /// The complement, `-1 - n`.
    Negative(u64),
    /// An integer whose sixteen bytes are at this place in `Tape::bytes`.
    Wide {
        magnitude: Span,
        negative: bool,
    },
    F32(f32),
    F64(f64),
    Decimal {
        digits: u64,
        scale: u8,
        negative: bool,
    },
    String {
        text: Span,
        depth: u32,
    },
    Bytes(Span),
    ByteList {
        bytes: Span,
        depth: u32,
    },
    /// `end` is the index after the last descendant.
    List {
        len: u32,
        end: u32,
    },
    EmptyMap,
    /// `keys` is an index into the key lists.
    Map {
        keys: u32,
        end: u32,
        depth: u32,
    },
}

#[derive(Default)]
pub(super) struct Tape {
    pub(super) nodes: Vec<Node>,
    /// Every string is UTF-8.
    pub(super) text: Vec<u8>,
    pub(super) bytes: Vec<u8>,
    /// The keys so far of each map that is being recorded, outermost first.
    pub(super) open_keys: Vec<u8>,
    pub(super) key_lists: KeyLists,
}

/// A point to which a tape can go back.
#[derive(Clone, Copy)]
pub(super) struct Mark {
    pub(super) nodes: usize,
    text: usize,
    bytes: usize,
    open_keys: usize,
}

impl Tape {
    #[inline]
    pub(super) fn clear(&mut self) {
        self.rewind(Mark { nodes: 0, text: 0, bytes: 0, open_keys: 0 });
    }

    #[inline]
    pub(super) fn mark(&self) -> Mark {
        let Self { nodes, text, bytes, open_keys, .. } = self;
        Mark {
            nodes: nodes.len(),
            text: text.len(),
            bytes: bytes.len(),
            open_keys: open_keys.len(),
        }
    }

    #[inline]
    pub(super) fn rewind(&mut self, mark: Mark) {
        self.nodes.truncate(mark.nodes);
        self.text.truncate(mark.text);
        self.bytes.truncate(mark.bytes);
        self.open_keys.truncate(mark.open_keys);
    }

    /// The memory that it holds, in bytes. It counts what was recorded and then taken back.
    #[inline]
    pub(super) fn size(&self) -> usize {
        let buffers = self.text.capacity() + self.bytes.capacity() + self.open_keys.capacity();
        size_of::<Node>() * self.nodes.capacity() + buffers + self.key_lists.size()
    }

    /// Lets the writer load whole blocks anywhere in the strings so far.
    #[inline]
    pub(super) fn pad_text(&mut self) {
        self.text.extend_from_slice(&[0; PADDING]);
    }

    /// The index after the value at `at` and all its descendants.
    #[inline]
    pub(super) fn skip(&self, mut at: usize) -> usize {
        loop {
            match self.nodes[at] {
                Node::List { end, .. } | Node::Map { end, .. } => return end as usize,
                Node::Some => at += 1,
                _ => return at + 1,
            }
        }
    }

    /// The value at `at`, if it is one that a shape can fix.
    #[inline]
    pub(super) fn constant(&self, at: usize) -> Option<Constant<&[u8]>> {
        Some(match self.nodes[at] {
            Node::Null => Constant::Null,
            Node::Bool(value) => Constant::Bool(value),
            Node::Unsigned(value) => Constant::Unsigned(value),
            Node::String { text, .. } => Constant::String(&self.text[text.range()]),
            Node::List { len: 0, .. } => Constant::EmptyList,
            Node::EmptyMap => Constant::EmptyMap,
            _ => return None,
        })
    }
}
