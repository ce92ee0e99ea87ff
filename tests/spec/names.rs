//! A name has one encoding, whatever the dictionary.

use bitvec::prelude::*;
use sesspack::{Category, Dictionary};

use crate::both::Both;
use crate::golden::with_golden_dictionary;

/// The first lead byte, the most characters, and the alphabet of each packed form.
const FORMS: [(u8, usize, &str); 2] = [
    (0x80, 32, "abcdefghijklmnopqrstuvwxyz_-.:/ "),
    (0xA0, 64, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"),
];

fn packed_names(text: &str) -> impl Iterator<Item = Vec<u8>> {
    FORMS.into_iter().filter(|form| text.len() <= form.1).filter_map(|(lead, _, alphabet)| {
        let mut bits = BitVec::<u8, Msb0>::from_element(lead + text.len() as u8 - 1);
        for character in text.chars() {
            let code = alphabet.find(character)? as u8;
            bits.extend(&code.view_bits::<Msb0>()[8 - alphabet.len().ilog2() as usize..]);
        }
        bits.set_uninitialized(false);
        Some(bits.into_vec())
    })
}

#[test]
fn no_word_may_be_spelled_out_as_a_name() {
    let trained = Dictionary::from_bytes(include_bytes!("golden/trained.dictionary")).unwrap();
    let trained_header = [&[0x61][..], &u32::from(trained.id()).to_be_bytes()].concat();
    let cases = [
        (Both::default(), Dictionary::built_in(), vec![0x41]),
        (with_golden_dictionary(), &trained, trained_header),
    ];
    for (both, dictionary, header) in cases {
        let verdict = |name: Vec<u8>| both.map(&[&header[..], &name, &[0]].concat());
        assert!(packed_names("Zqz").map(verdict).all(|verdict| verdict.is_ok()));
        for word in dictionary.words() {
            for name in packed_names(word) {
                assert_eq!(verdict(name), Err(Category::Corrupt), "{word}");
            }
        }
    }
}
