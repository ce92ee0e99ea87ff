//! The choice of a text's header: the one that gives the shortest segment, and of equals the lowest.

use super::header::{ALPHABETS, HEADERS, Header};

/// The longest text that has a header of its own length.
const LONGEST_USUAL: usize = 128;

/// The headers that may give back `text`, in the order of choice: the first that does is its
/// header. The last few characters, which every layout packs, rule out nearly all the others.
#[inline(always)]
pub(super) fn candidates(text: &[u8]) -> impl Iterator<Item = &'static Header> {
    let narrow = |rows: u16, &byte: &u8| rows & ROWS_WITH[usize::from(byte)];
    let rows = match text.last_chunk::<8>() {
        Some(last) => last.iter().fold(u16::MAX, narrow),
        None => text.iter().fold(u16::MAX, narrow),
    };
    let ranking = &RANKINGS[text.len().min(LONGEST_USUAL + 1)];
    let bytes = ranking.bytes.iter().take(ranking.count.into());
    bytes.map(|&byte| Header::of(byte)).filter(move |header| header.row_bit & rows != 0)
}

/// By character: a bit for each alphabet that has it.
static ROWS_WITH: [u16; 256] = byte_table!(|character| {
    let (mut rows, mut row) = (0, 0);
    while row < ALPHABETS.len() {
        rows |= (ALPHABETS[row].0.code(character).is_some() as u16) << row;
        row += 1;
    }
    rows
});

/// By length. Past the usual lengths, the order no longer changes.
static RANKINGS: [Ranking; LONGEST_USUAL + 2] = {
    let mut rankings = [Ranking::EMPTY; _];
    let mut characters = 0;
    while characters < rankings.len() {
        rankings[characters] = Ranking::of(characters);
        characters += 1;
    }
    rankings
};

/// The headers for one length of text: the shortest segment's first, and of equals the lowest.
struct Ranking {
    bytes: [u8; 2 * ALPHABETS.len()],
    count: u8,
}

impl Ranking {
    const EMPTY: Self = Self { bytes: [0; _], count: 0 };

    const fn of(characters: usize) -> Self {
        let (mut ranking, mut lens) = (Self::EMPTY, [0; HEADERS]);
        let mut byte = 0;
        while byte < HEADERS {
            if let Some(len) = segment_len(Header::of(byte as u8), characters) {
                lens[byte] = len;
                let mut place = ranking.count as usize;
                while place > 0 && lens[ranking.bytes[place - 1] as usize] > len {
                    ranking.bytes[place] = ranking.bytes[place - 1];
                    place -= 1;
                }
                ranking.bytes[place] = byte as u8;
                ranking.count += 1;
            }
            byte += 1;
        }
        ranking
    }
}

/// For a ranked number of characters: the length of their segment, if `header` can start it.
const fn segment_len(header: &Header, characters: usize) -> Option<usize> {
    match header.layout {
        None => {
            let count = if characters < 0x80 { 1 } else { 2 };
            Some(1 + count + header.alphabet.packed_len(characters))
        }
        Some(layout) if layout.characters(header.alphabet) == characters => {
            Some(1 + layout.packed_len(header.alphabet))
        }
        Some(_) => None,
    }
}
