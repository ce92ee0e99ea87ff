//! What the reader yields.

use crate::scan::Span;
use crate::text::decimal::Decimal;

/// A string, by its place in the dictionary's text or in the history. It fits one register.
#[derive(Clone, Copy, Default)]
pub(crate) struct Text(u64);

/// A scalar, or the head of a container whose children come next.
#[derive(Clone, Copy)]
pub(crate) enum Item<'a> {
    Null,
    Bool(bool),
    Some,
    Unsigned(u64),
    /// The complement, `-1 - n`.
    Negative(u64),
    Wide {
        magnitude: &'a [u8; 16],
        negative: bool,
    },
    F32(f32),
    F64(f64),
    Decimal(Decimal),
    String(Text),
    Bytes(&'a [u8]),
    List(List<'a>),
    Map(Map),
}

/// The elements of a list that are still to come.
#[derive(Clone, Copy)]
pub(crate) enum List<'a> {
    Values(usize),
    Bytes(&'a [u8]),
    /// The bytes of a string.
    Text(Text),
}

/// The entries of a map that are still to come.
#[derive(Clone, Copy)]
pub(crate) struct Map {
    pub(crate) keys: Keys,
    pub(crate) left: Span,
}

/// What a map's `left` is a range of.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Keys {
    /// The dictionary's fields.
    Shape,
    /// `History::keys`.
    Listed,
    /// Nothing: each key stands before its value.
    Inline,
}

impl Text {
    /// No buffer reaches the 2 GiB at which a span would use this bit.
    const IN_HISTORY: u64 = 1 << 63;

    #[inline(always)]
    pub(crate) fn in_dictionary(span: Span) -> Self {
        Self(span.to_bits())
    }

    #[inline(always)]
    pub(crate) fn in_history(span: Span) -> Self {
        Self(span.to_bits() | Self::IN_HISTORY)
    }

    #[inline(always)]
    pub(crate) fn is_in_history(self) -> bool {
        self.0 & Self::IN_HISTORY != 0
    }

    #[inline(always)]
    pub(crate) fn span(self) -> Span {
        Span::from_bits(self.0 & !Self::IN_HISTORY)
    }

    /// Without its first byte.
    #[inline]
    pub(crate) fn after_first(self) -> Self {
        Self(self.span().after_first().to_bits() | self.0 & Self::IN_HISTORY)
    }
}

impl Item<'_> {
    pub(crate) fn kind(&self) -> &'static str {
        match self {
            Item::Null => "null",
            Item::Bool(_) => "a boolean",
            Item::Some => "an option",
            Item::Unsigned(_) | Item::Negative(_) | Item::Wide { .. } => "an integer",
            Item::F32(_) | Item::F64(_) | Item::Decimal(_) => "a float",
            Item::String(_) => "a string",
            Item::Bytes(_) => "a byte string",
            Item::List(_) => "a list",
            Item::Map(_) => "a map",
        }
    }
}

impl List<'_> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        match self {
            List::Values(len) => *len,
            List::Bytes(bytes) => bytes.len(),
            List::Text(text) => text.span().len(),
        }
    }
}

impl Map {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.left.len()
    }

    #[inline]
    pub(crate) fn has_string_keys(&self) -> bool {
        self.keys != Keys::Inline
    }
}
