//! JSON held in a string, stored as the value that it spells.
//!
//! The parser accepts only what the printer prints, so the text comes back exactly. Both belong
//! to the format, which is why neither is a library's: its output may change between releases.

mod parse;
mod print;
mod private;

pub(super) use parse::parse;
pub(super) use print::{print, print_string};
pub(super) use private::Private;

/// The ways in which JSON writers differ.
#[derive(Clone, Copy)]
pub(super) struct Style {
    /// A space follows each `,` and `:`.
    spaced: bool,
    /// Characters outside ASCII are `\u` escapes.
    ascii: bool,
    /// `/` is `\/`.
    escaped_slash: bool,
}

/// One for each `JSON` tag: JavaScript and serde_json, Python, compact Python, and PHP.
pub(super) const STYLES: [Style; 4] = [
    COMPACT,
    Style { spaced: true, ascii: true, ..COMPACT },
    Style { ascii: true, ..COMPACT },
    Style { ascii: true, escaped_slash: true, ..COMPACT },
];

pub(super) const COMPACT: Style = Style { spaced: false, ascii: false, escaped_slash: false };

/// The characters with an escape of one letter, and those letters.
const ESCAPED: &[u8] = b"\"\\/\x08\x0c\n\r\t";
const ESCAPE_LETTERS: &[u8] = b"\"\\/bfnrt";

impl Style {
    /// Whether the character that this byte belongs to is written as an escape.
    #[inline]
    fn escapes(self, byte: u8) -> bool {
        match byte {
            ..b' ' | b'"' | b'\\' => true,
            b'/' => self.escaped_slash,
            _ => self.ascii && !byte.is_ascii(),
        }
    }

    fn comma(self) -> &'static str {
        if self.spaced { ", " } else { "," }
    }

    fn colon(self) -> &'static str {
        if self.spaced { ": " } else { ":" }
    }
}

#[inline]
pub(super) fn may_be_json(text: &[u8]) -> bool {
    matches!(text, [b'{', .., b'}'] | [b'[', .., b']'] | [b'"', .., b'"'])
}
