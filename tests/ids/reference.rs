//! Packing one bit at a time: the oracle for every kernel.

use bitvec::prelude::*;

fn width(symbols: &[u8]) -> usize {
    (4..=7).find(|bits| symbols.len() <= 1 << bits).unwrap()
}

/// The packed text, or the position of its first foreign character.
pub fn pack(symbols: &[u8], text: &[u8]) -> Result<Vec<u8>, usize> {
    let mut bits = BitVec::<u8, Msb0>::new();
    for (position, character) in text.iter().enumerate() {
        let code = symbols.iter().position(|symbol| symbol == character).ok_or(position)? as u8;
        bits.extend(&code.view_bits::<Msb0>()[8 - width(symbols)..]);
    }
    bits.set_uninitialized(false);
    Ok(bits.into_vec())
}

/// `packed` may lack its last byte, which then reads as zero.
pub fn unpack(symbols: &[u8], packed: &[u8], characters: usize) -> Option<String> {
    let used = characters * width(symbols);
    let mut bits = BitVec::<u8, Msb0>::from_slice(packed);
    if bits.len() < used {
        bits.resize(bits.len() + 8, false);
    }
    if bits.len() != used.next_multiple_of(8) || bits[used..].any() {
        return None;
    }
    let symbol = |code: &BitSlice<u8, Msb0>| symbols.get(code.load_be::<usize>()).copied();
    bits[..used].chunks(width(symbols)).map(|code| symbol(code).map(char::from)).collect()
}
