//! A value laid out flat, so that the writer knows every length and key before it picks a form.

use crate::dictionary::content::Constant;
use crate::error::{Error, Result};
use crate::limits::budget::{Budget, ELEMENT};
use crate::scan::Span;
use crate::text::decimal::Decimal;

/// A container is followed by its children: a map's keys and values alternate.
#[derive(Clone, Copy)]
pub(crate) enum Node {
    Null,
    Bool(bool),
    /// Marks `Some` where the value inside would otherwise read as `None`.
    Some,
    /// A negative number is held as its complement, `-1 - n`.
    Integer {
        magnitude: u64,
        negative: bool,
    },
    /// As `Integer`, with sixteen bytes at this place in `Tape::bytes`.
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
    Map {
        len: u32,
        end: u32,
    },
}

#[derive(Default)]
pub(crate) struct Tape {
    pub(crate) nodes: Vec<Node>,
    pub(crate) text: String,
    pub(crate) bytes: Vec<u8>,
    pub(crate) failure: Option<Error>,
}

impl Tape {
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.nodes.clear();
        self.text.clear();
        self.bytes.clear();
    }

    #[inline]
    pub(crate) fn size(&self) -> usize {
        size_of_val(&self.nodes[..]) + self.text.len() + self.bytes.len()
    }

    /// The index after the value at `at` and all its descendants.
    #[inline]
    pub(crate) fn skip(&self, mut at: usize) -> usize {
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
    pub(crate) fn constant(&self, at: usize) -> Option<Constant<&str>> {
        Some(match self.nodes[at] {
            Node::Null => Constant::Null,
            Node::Bool(value) => Constant::Bool(value),
            Node::Integer { magnitude, negative: false } => Constant::Unsigned(magnitude),
            Node::String { text, .. } => Constant::String(text.of(&self.text)),
            Node::List { len: 0, .. } => Constant::EmptyList,
            Node::Map { len: 0, .. } => Constant::EmptyMap,
            _ => return None,
        })
    }
}

/// Adds to a tape, and charges what a decoder will be charged for the same value.
pub(super) struct Recorder<'a> {
    pub(crate) tape: &'a mut Tape,
    pub(crate) budget: Budget,
}

/// A list or map that is being recorded.
#[derive(Clone, Copy)]
pub(crate) struct Open {
    at: usize,
    len: u32,
}

/// A list whose elements go to `Tape::bytes` for as long as all of them are bytes.
#[derive(Clone, Copy)]
pub(crate) struct OpenList {
    open: Open,
    all_bytes: bool,
}

impl Recorder<'_> {
    #[inline]
    pub(crate) fn push(&mut self, node: Node) -> Result<()> {
        self.tape.nodes.push(node);
        Ok(())
    }

    #[inline]
    pub(crate) fn integer(&mut self, magnitude: u128, negative: bool) -> Result<()> {
        let node = match u64::try_from(magnitude) {
            Ok(magnitude) => Node::Integer { magnitude, negative },
            Err(_) => Node::Wide { magnitude: self.store(&magnitude.to_le_bytes()), negative },
        };
        self.push(node)
    }

    #[inline]
    pub(crate) fn signed(&mut self, value: i128) -> Result<()> {
        self.integer((if value < 0 { !value } else { value }) as u128, value < 0)
    }

    pub(crate) fn decimal(&mut self, Decimal { digits, scale, negative }: Decimal) -> Result<()> {
        self.push(Node::Decimal { digits, scale, negative })
    }

    #[inline]
    pub(crate) fn string(&mut self, text: &str) -> Result<()> {
        self.budget.afford(text.len())?;
        let start = self.tape.text.len();
        self.tape.text.push_str(text);
        self.string_since(start)
    }

    /// Records the text that was appended from `start` on as a string.
    #[inline]
    pub(crate) fn string_since(&mut self, start: usize) -> Result<()> {
        let text = Span::new(start, self.tape.text.len());
        self.budget.charge(text.len())?;
        self.push(Node::String { text, depth: self.budget.depth as u32 })
    }

    pub(crate) fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.budget.charge(bytes.len())?;
        let span = self.store(bytes);
        self.push(Node::Bytes(span))
    }

    fn store(&mut self, bytes: &[u8]) -> Span {
        let start = self.tape.bytes.len();
        self.tape.bytes.extend_from_slice(bytes);
        Span::new(start, self.tape.bytes.len())
    }

    #[inline]
    pub(crate) fn open_map(&mut self) -> Result<Open> {
        self.budget.enter()?;
        self.tape.nodes.push(Node::Null);
        Ok(Open { at: self.tape.nodes.len() - 1, len: 0 })
    }

    /// Counts one entry of a map, or one element of a list that is not bytes.
    #[inline]
    pub(crate) fn count(&mut self, open: &mut Open) -> Result<()> {
        open.len += 1;
        self.budget.charge(ELEMENT)
    }

    #[inline]
    pub(crate) fn close_map(&mut self, Open { at, len }: Open) {
        self.budget.leave();
        self.tape.nodes[at] = Node::Map { len, end: self.tape.nodes.len() as u32 };
    }

    #[inline]
    pub(crate) fn open_list(&mut self) -> Result<OpenList> {
        Ok(OpenList { open: self.open_map()?, all_bytes: true })
    }

    /// Adds the element that `record` records.
    #[inline]
    pub(crate) fn element(
        &mut self,
        list: &mut OpenList,
        record: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (first, bytes_end) = (self.tape.nodes.len(), self.tape.bytes.len());
        record(self)?;
        if list.all_bytes {
            if let Node::Integer { magnitude: byte @ ..=0xff, negative: false } =
                self.tape.nodes[first]
            {
                self.tape.nodes.pop();
                self.tape.bytes.push(byte as u8);
                list.open.len += 1;
                return self.budget.charge(1);
            }
            list.all_bytes = false;
            if list.open.len > 0 {
                self.spill(list.open, bytes_end)?;
            }
        }
        self.count(&mut list.open)
    }

    /// Turns the bytes of a list, which stop at `bytes_end`, into nodes before its later element.
    fn spill(&mut self, Open { at, len }: Open, bytes_end: usize) -> Result<()> {
        self.budget.charge((len as usize).saturating_mul(ELEMENT - 1))?;
        let Tape { nodes, bytes, .. } = &mut *self.tape;
        for node in &mut nodes[at + 1..] {
            if let Node::List { end, .. } | Node::Map { end, .. } = node {
                *end += len;
            }
        }
        let integer = |&byte: &u8| Node::Integer { magnitude: byte.into(), negative: false };
        nodes
            .splice(at + 1..at + 1, bytes[bytes_end - len as usize..bytes_end].iter().map(integer));
        Ok(())
    }

    #[inline]
    pub(crate) fn close_list(&mut self, OpenList { open, all_bytes }: OpenList) -> Result<()> {
        self.budget.leave();
        if all_bytes && open.len > 0 {
            let end = self.tape.bytes.len();
            let span = Span::new(end - open.len as usize, end);
            let is_small = |&byte: &u8| byte <= crate::wire::tags::SMALL_LAST;
            // A short list of small numbers saves the byte of its length.
            if open.len >= 8 || !self.tape.bytes[span.range()].iter().all(is_small) {
                self.tape.nodes[open.at] =
                    Node::ByteList { bytes: span, depth: self.budget.depth as u32 };
                return Ok(());
            }
            self.spill(open, end)?;
        }
        self.tape.nodes[open.at] = Node::List { len: open.len, end: self.tape.nodes.len() as u32 };
        Ok(())
    }
}
