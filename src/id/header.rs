//! The table of header bytes. It is final: any change would give stored ids other keys.

use super::alphabets::{ASP_NET, BASE32_HEX, COOKIE, PHP};
use super::shape::Shape;
use crate::pack::{Alphabet, BASE32_UPPER, BASE64, BASE64_URL, HEX_LOWER, HEX_UPPER};
use crate::varint;

/// Set in the first header when a route follows the key.
pub(super) const ROUTED: u8 = 0x80;

/// Each alphabet has a header for any length, and then one for each of its usual lengths.
static ALPHABETS: [(&Alphabet, &[u8]); 9] = [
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

/// The last headers, for texts with more structure than an alphabet.
pub(super) const SHAPED: [(&Alphabet, Shape); 5] = [
    (&BASE64_URL, Shape::Bytes(16)),
    (&BASE64_URL, Shape::Bytes(32)),
    (&HEX_LOWER, Shape::Uuid),
    (&HEX_UPPER, Shape::Uuid),
    (&HEX_LOWER, Shape::RackPrivate),
];
pub(super) const FIRST_SHAPED: u8 = ROUTED - SHAPED.len() as u8;

const LONGEST_USUAL: usize = 128;

/// The lists above, arranged for look-up.
struct Tables {
    /// By header. With no shape, a varint gives the number of characters.
    meanings: [(&'static Alphabet, Option<Shape>); ROUTED as usize],
    /// By alphabet and length. Length 0 has the header for any length.
    headers: [[u8; LONGEST_USUAL + 1]; ALPHABETS.len()],
    /// By character: a bit for each alphabet that has it.
    members: [u32; 256],
}

static TABLES: Tables = {
    let mut tables =
        Tables { meanings: [(&COOKIE, None); _], headers: [[0; _]; _], members: [0; _] };
    let (mut row, mut header) = (0, 0);
    while row < ALPHABETS.len() {
        let (alphabet, lengths) = ALPHABETS[row];
        tables.meanings[header] = (alphabet, None);
        tables.headers[row] = [header as u8; _];
        header += 1;
        let mut index = 0;
        while index < lengths.len() {
            let length = lengths[index] as usize;
            tables.meanings[header] = (alphabet, Some(Shape::Plain(length)));
            tables.headers[row][length] = header as u8;
            (header, index) = (header + 1, index + 1);
        }
        let mut character = 0;
        while character < 128 {
            tables.members[character as usize] +=
                (alphabet.code(character).is_some() as u32) << row;
            character += 1;
        }
        row += 1;
    }
    assert!(header == FIRST_SHAPED as usize, "every header has one meaning");
    while header < ROUTED as usize {
        let (alphabet, shape) = SHAPED[header - FIRST_SHAPED as usize];
        tables.meanings[header] = (alphabet, Some(shape));
        header += 1;
    }
    tables
};

/// With no shape, a varint after the header gives the number of characters.
#[inline]
pub(super) fn meaning(header: u8) -> (&'static Alphabet, Option<Shape>) {
    TABLES.meanings[usize::from(header & !ROUTED)]
}

/// Of the alphabets that have every character of `text`: the header that gives the shortest
/// segment, or of equals the lowest, and that segment's length.
#[inline]
pub(super) fn shortest_plain(text: &[u8]) -> Option<(u8, usize)> {
    let common = |rows: u32, &byte: &u8| rows & TABLES.members[usize::from(byte)];
    let (groups, rest) = text.as_chunks::<8>();
    let mut rows = rest.iter().fold((1 << ALPHABETS.len()) - 1, common);
    for group in groups {
        rows = group.iter().fold(rows, common);
    }

    let mut best: Option<(u8, usize)> = None;
    while rows != 0 {
        let row = rows.trailing_zeros() as usize;
        rows &= rows - 1;
        let any_length = TABLES.headers[row][0];
        let header = TABLES.headers[row].get(text.len()).copied().unwrap_or(any_length);
        let count = if header == any_length { varint::len(text.len() as u64) } else { 0 };
        let len = 1 + count + ALPHABETS[row].0.packed_len(text.len());
        if best.is_none_or(|(_, shortest)| len < shortest) {
            best = Some((header, len));
        }
    }
    best
}
