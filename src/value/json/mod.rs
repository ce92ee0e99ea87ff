//! JSON held in a string, stored as the value that it spells.
//!
//! The parser accepts only what the printer prints, so the text comes back exactly. Both belong
//! to the format, which is why neither is a library's: its output may change between releases.

mod private;
mod styles;

pub(super) use private::Private;
pub(super) use styles::Styles;

use crate::scan::run;

/// The ways in which JSON writers differ.
pub(super) struct Style {
    /// A space follows each `,` and `:`.
    pub(super) spaced: bool,
    /// For each byte, whether the character that it belongs to is written as an escape.
    escaped: [bool; 256],
    /// The characters whose escape is one letter. The others' is `\u` and hex digits.
    pub(super) lettered: &'static [u8],
    pub(super) hex_digits: &'static [u8; 16],
    /// Times bypass the escaping of strings, so that their `+` stays.
    plain_times: bool,
}

/// One for each `JSON` tag.
pub(super) static STYLES: [Style; 6] = [
    // JavaScript and serde_json
    Style::escaping(b"", NonAscii::Kept),
    // Python, by default and when compact
    Style { spaced: true, ..Style::escaping(b"", NonAscii::Escaped) },
    Style::escaping(b"", NonAscii::Escaped),
    // PHP
    Style::escaping(b"/", NonAscii::Escaped),
    // Go and Rails
    Style::escaping(b"&<>", NonAscii::Kept),
    // .NET
    Style {
        lettered: LETTERED.split_at(LETTERED.len() - 1).0,
        hex_digits: b"0123456789ABCDEF",
        plain_times: true,
        ..Style::escaping(b"&'+<>`\x7f", NonAscii::Escaped)
    },
];

pub(super) static COMPACT: &Style = &STYLES[0];

/// What becomes of characters beyond ASCII.
enum NonAscii {
    Kept,
    Escaped,
}

/// The characters that can have an escape of one letter, and those letters.
const LETTERED: &[u8] = b"\\/\x08\x0c\n\r\t\"";
pub(super) const LETTERS: &[u8] = b"\\/bfnrt\"";

impl Style {
    /// With no spaces, escaping `more` besides what JSON demands.
    const fn escaping(mut more: &[u8], non_ascii: NonAscii) -> Self {
        let mut escaped = byte_table!(|byte| match byte {
            ..b' ' | b'"' | b'\\' => true,
            _ => !byte.is_ascii() && matches!(non_ascii, NonAscii::Escaped),
        });
        while let [byte, rest @ ..] = more {
            escaped[*byte as usize] = true;
            more = rest;
        }
        Self {
            spaced: false,
            escaped,
            lettered: LETTERED,
            hex_digits: b"0123456789abcdef",
            plain_times: false,
        }
    }

    /// The style in which the string `text` is written.
    #[inline]
    pub(super) fn of_string(&self, text: &str) -> &Self {
        if self.plain_times && starts_with_time(text.as_bytes()) { COMPACT } else { self }
    }

    /// How many bytes at the start of `text` stand for themselves.
    #[inline]
    pub(super) fn plain_len(&self, text: &str) -> usize {
        run(text.as_bytes(), |byte| !self.escapes(byte))
    }

    #[inline]
    pub(super) fn escapes(&self, byte: u8) -> bool {
        self.escaped[usize::from(byte)]
    }
}

#[inline]
pub(super) fn may_be_json(text: &[u8]) -> bool {
    matches!(text, [b'{', .., b'}'] | [b'[', .., b']'] | [b'"', .., b'"'])
}

fn starts_with_time(text: &[u8]) -> bool {
    const TIME: &[u8; 11] = b"0000-00-00T";
    let zeroed = |byte: u8| if byte.is_ascii_digit() { b'0' } else { byte };
    text.first_chunk::<11>().is_some_and(|start| start.map(zeroed) == *TIME)
}
