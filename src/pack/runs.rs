//! An alphabet as runs of consecutive characters with consecutive codes, such as `a` to `z`.
//!
//! A byte shuffle reads a table of only 16 entries. That is too few for a code for each character,
//! but enough for two runs in each of ASCII's eight rows of 16, which is all that most alphabets need.

use super::ABSENT;

/// Each table has two entries for a row: its first run, then its second.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Runs {
    /// At a row's first entry: characters above this one belong to the second run.
    pub(super) borders: [u8; 16],
    pub(super) first_symbols: [u8; 16],
    pub(super) first_codes: [u8; 16],
    /// 128 less the run's length, so that adding an offset past the run reaches the top bit.
    pub(super) headroom: [u8; 16],
}

impl Runs {
    /// `None` if a row has more than two runs.
    pub(super) const fn of(codes: &[u8; 256]) -> Option<Self> {
        let mut runs = Self {
            borders: [0x7f; _],
            first_symbols: [0; _],
            first_codes: [0; _],
            headroom: [0x80; _],
        };
        let (mut symbol, mut in_row) = (0, 0);
        while symbol < 128 {
            let (row, code) = (symbol / 16 * 2, codes[symbol]);
            if symbol % 16 == 0 {
                in_row = 0;
            }
            if code != ABSENT {
                if in_row == 0 || codes[symbol - 1] + 1 != code {
                    match in_row {
                        0 => {}
                        1 => runs.borders[row] = symbol as u8 - 1,
                        _ => return None,
                    }
                    runs.first_symbols[row + in_row] = symbol as u8;
                    runs.first_codes[row + in_row] = code;
                    in_row += 1;
                }
                runs.headroom[row + in_row - 1] -= 1;
            }
            symbol += 1;
        }
        Some(runs)
    }
}
