//! Every kernel packs and unpacks exactly as the reference does, whatever the alphabet.

#![no_main]

#[allow(dead_code, unused_imports, reason = "only the kernels are fuzzed from here")]
#[path = "../../src/pack/mod.rs"]
mod pack;
#[path = "../../tests/ids/reference.rs"]
mod reference;

use libfuzzer_sys::fuzz_target;
use pack::{Alphabet, Kernel};

fuzz_target!(|input: &[u8]| {
    let &[size, first, stride, slack, ref data @ ..] = input else { return };
    let data = &data[..data.len().min(300)];
    // An odd stride visits each ASCII character once.
    let symbol = |code: u8| code.wrapping_mul(stride | 1).wrapping_add(first) % 128;
    let symbols: Vec<u8> = (0..=size % 128).map(symbol).collect();
    let alphabet = Alphabet::new(&symbols);

    let members: Vec<u8> = data.iter().map(|&n| symbols[usize::from(n) % symbols.len()]).collect();
    check_pack(&symbols, &alphabet, data);
    let packed = check_pack(&symbols, &alphabet, &members).unwrap();
    assert_eq!(check_unpack(&symbols, &alphabet, &packed, data.len()).unwrap().as_bytes(), members);

    let characters = (data.len() * 8 / alphabet.bits() + usize::from(slack % 6)).saturating_sub(2);
    check_unpack(&symbols, &alphabet, data, characters);
});

fn check_pack(symbols: &[u8], alphabet: &Alphabet, text: &[u8]) -> Option<Vec<u8>> {
    let expected = reference::pack(symbols, text);
    for kernel in Kernel::available() {
        let mut out = vec![0xff; alphabet.packed_len(text.len())];
        assert_eq!(kernel.pack(alphabet, text, &mut out).map(|()| out), expected, "{kernel:?}");
    }
    expected.ok()
}

fn check_unpack(symbols: &[u8], alphabet: &Alphabet, packed: &[u8], len: usize) -> Option<String> {
    let expected = reference::unpack(symbols, packed, len);
    for kernel in Kernel::available() {
        let mut out = vec![0xff; len];
        assert_eq!(kernel.unpack(alphabet, packed, &mut out), expected.as_deref(), "{kernel:?}");
        let mut text = String::new();
        assert_eq!(kernel.unpack_onto(alphabet, packed, len, &mut text), expected.is_some());
        assert_eq!(text, expected.as_deref().unwrap_or(""), "{kernel:?}");
    }
    expected
}
