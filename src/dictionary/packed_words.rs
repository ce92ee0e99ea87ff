//! Tells that a packed name is no word of a dictionary, without looking at its text.
//!
//! Opening a map must show that of every name. Reading text straight after a vector kernel wrote
//! it stalls the processor, for longer than the rest of that check takes.

use crate::pack::{BASE64_URL, IDENTIFIER};
use crate::scan::hash;

const BITS: usize = 1 << 17;
/// The most characters in a packed name.
pub(crate) const MAX_PACKED: usize = 64;

/// A bit for the hash of each way in which a word packs.
pub(crate) struct PackedWords(Box<[u64; BITS / 64]>);

impl PackedWords {
    pub(super) fn new<'a>(words: impl Iterator<Item = &'a str>) -> Self {
        let mut bits = Box::new([0; BITS / 64]);
        let mut packed = [0; MAX_PACKED];
        for word in words.filter(|word| word.len() <= MAX_PACKED) {
            for alphabet in [&IDENTIFIER, &BASE64_URL] {
                if let Ok(len) = alphabet.pack(word.as_bytes(), &mut packed) {
                    let (at, bit) = place(&packed[..len]);
                    bits[at] |= bit;
                }
            }
        }
        Self(bits)
    }

    /// True of every packed word, and of a few in a hundred other names.
    #[inline]
    pub(crate) fn may_hold(&self, packed: &[u8]) -> bool {
        let (at, bit) = place(packed);
        self.0[at] & bit != 0
    }
}

#[inline]
fn place(packed: &[u8]) -> (usize, u64) {
    let number = hash(packed) as usize % BITS;
    (number / 64, 1 << (number % 64))
}
