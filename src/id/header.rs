//! The table of header bytes. It is final: any change would give stored ids other keys.

use super::alphabets::{ASP_NET, BASE32_HEX, COOKIE, PHP};
use super::layout::Layout;
use crate::pack::{Alphabet, BASE32_UPPER, BASE64, BASE64_URL, HEX_LOWER, HEX_UPPER};

/// Set in the first header when a route follows the key.
pub(super) const ROUTED: u8 = 0x80;

/// Each alphabet has a header for any length, and then one for each of its usual lengths.
pub(super) static ALPHABETS: [(&Alphabet, &[u8]); 9] = [
    (&HEX_LOWER, &[16, 20, 24, 26, 32, 40, 48, 56, 64, 96, 128]),
    (&HEX_UPPER, &[16, 24, 32, 40, 48, 64, 128]),
    (&BASE32_HEX, &[22, 26, 32, 40, 48, 52, 64]),
    (&ASP_NET, &[24, 26, 32]),
    (&BASE32_UPPER, &[16, 26, 32, 52]),
    (&BASE64_URL, &BASE64_URL_LENGTHS),
    (&PHP, &[22, 26, 27, 32, 40, 43, 48, 64, 128]),
    (&BASE64, &[32, 40, 64]),
    (&COOKIE, &[24, 44, 88]),
];

/// 1 to 64, which covers routes too, and three more.
const BASE64_URL_LENGTHS: [u8; 67] = {
    let mut lengths = [0; 67];
    let mut index = 0;
    while index < 64 {
        lengths[index] = index as u8 + 1;
        index += 1;
    }
    (lengths[64], lengths[65], lengths[66]) = (86, 96, 128);
    lengths
};

const HEX_LOWER_ROW: usize = 0;
const HEX_UPPER_ROW: usize = 1;
const BASE64_URL_ROW: usize = 5;

/// The last headers, for texts with more structure than an alphabet.
const STRUCTURED: [(usize, Layout); 5] = [
    (BASE64_URL_ROW, Layout::Bytes(16)),
    (BASE64_URL_ROW, Layout::Bytes(32)),
    (HEX_LOWER_ROW, Layout::Uuid),
    (HEX_UPPER_ROW, Layout::Uuid),
    (HEX_LOWER_ROW, Layout::RackPrivate),
];

pub(super) const HEADERS: usize = ROUTED as usize;

/// What a header byte says of the text after it.
#[derive(Clone, Copy)]
pub(super) struct Header {
    pub(super) byte: u8,
    /// The bit of its row of [`ALPHABETS`].
    pub(super) row_bit: u16,
    pub(super) alphabet: &'static Alphabet,
    /// With none, a varint after the header gives the number of characters.
    pub(super) layout: Option<Layout>,
}

impl Header {
    #[inline]
    pub(super) const fn of(byte: u8) -> &'static Self {
        &BY_BYTE[(byte & !ROUTED) as usize]
    }

    /// Where a route starts in `text`, if this header would take that dot for one more character.
    /// Any other fails on a dot, so most ids are never searched for one.
    #[inline]
    pub(super) fn route_dot(&self, text: &[u8]) -> Option<usize> {
        self.alphabet.code(b'.')?;
        (1..text.len().saturating_sub(1)).find(|&at| text[at] == b'.')
    }

    const fn new(byte: usize, row: usize, layout: Option<Layout>) -> Self {
        Self { byte: byte as u8, row_bit: 1 << row, alphabet: ALPHABETS[row].0, layout }
    }
}

static BY_BYTE: [Header; HEADERS] = {
    let mut headers = [Header::new(0, 0, None); _];
    let (mut row, mut byte) = (0, 0);
    while row < ALPHABETS.len() {
        headers[byte] = Header::new(byte, row, None);
        byte += 1;
        let mut lengths = ALPHABETS[row].1;
        while let [length, rest @ ..] = lengths {
            headers[byte] = Header::new(byte, row, Some(Layout::Plain(*length as usize)));
            (byte, lengths) = (byte + 1, rest);
        }
        row += 1;
    }
    let mut structured = STRUCTURED.as_slice();
    while let [(row, layout), rest @ ..] = structured {
        headers[byte] = Header::new(byte, *row, Some(*layout));
        (byte, structured) = (byte + 1, rest);
    }
    assert!(byte == HEADERS, "every header has one meaning");
    headers
};
