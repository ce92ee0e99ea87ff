//! What stored bytes mean in format version 1. If one of these fails, the change is wrong.

use std::collections::BTreeSet;

use sesspack::{Category, Dictionary, Value};
use sha2::{Digest, Sha256};

use crate::both::Both;
use crate::from_hex;
use crate::page::{expanded, with_example_dictionary};
use crate::plain::{self, hex};

/// The tab-separated columns of each line.
fn lines<const N: usize>(file: &str) -> impl Iterator<Item = [&str; N]> {
    file.lines().map(|line| line.split('\t').collect::<Vec<&str>>().try_into().expect(line))
}

/// Both decoders, with a dictionary that the first release trained on the corpus.
pub fn with_golden_dictionary() -> Both {
    let mut both = Both::default();
    both.load(include_bytes!("golden/trained.dictionary")).unwrap();
    both
}

#[test]
fn every_tag_keeps_its_meaning() {
    let mut both = Both::default();
    both.load(include_bytes!("golden/full.dictionary")).unwrap();
    let mut tags = BTreeSet::new();
    for [tag, bytes, expected] in lines(include_str!("golden/tags.tsv")) {
        assert!(bytes.split(' ').any(|byte| byte == tag));
        assert_eq!(both.value(&from_hex(bytes)), Ok(expanded(expected.into())), "{tag}");
        tags.extend(from_hex(tag));
    }
    assert!(tags.into_iter().eq(0x00..=0xF4));
}

#[test]
fn tags_in_reserve_are_unsupported_wherever_they_stand() {
    let both = with_example_dictionary();
    for tag in 0xF5..=0xFF {
        for before in [&[0x4A][..], &[0x53], &[0xCB], &[0xCC]] {
            assert_eq!(both.value(&[before, &[tag, 0, 0]].concat()), Err(Category::Unsupported));
        }
    }
}

#[test]
fn the_built_in_dictionary_has_the_hash_that_the_page_gives() {
    let lines = plain::Dictionary::built_in_lines().concat();
    let hash = hex(&Sha256::digest(lines.join("\n")));
    assert!(include_str!("../../docs/format.md").contains(&hash), "{hash}");
}

#[test]
fn the_crate_numbers_the_built_in_words_and_shapes_as_the_files_do() {
    let (real, plain) = (Dictionary::built_in(), plain::Dictionary::built_in());
    assert!(real.words().eq(&plain.words));
    assert_eq!(real.shapes().count(), plain.shapes.len());
    for (number, shape) in plain.shapes.iter().enumerate() {
        let mut bytes = match number.checked_sub(24) {
            None => vec![0x30 + number as u8],
            Some(rest @ ..128) => vec![0x48, rest as u8],
            Some(rest) => vec![0x48, rest as u8, 1],
        };
        bytes.extend(shape.iter().filter(|(_, constant)| constant.is_none()).map(|_| 0));
        Both::default().value(&bytes).unwrap();
    }
}

#[test]
fn maps_from_the_first_release_keep_their_meaning() {
    let both = with_golden_dictionary();
    let mut dictionaries = BTreeSet::new();
    for [bytes, json] in lines(include_str!("golden/maps.tsv")) {
        both.map(&from_hex(bytes)).unwrap();
        let map = both.codec.attributes_from_bytes(from_hex(bytes)).unwrap();
        let entries =
            map.iter().map(|entry| (Value::String(entry.name().into()), entry.value().unwrap()));
        assert_eq!(serde_json::to_string(&Value::Map(entries.collect())).unwrap(), json);
        dictionaries.insert(map.dictionary_id());
    }
    assert_eq!(dictionaries.len(), 2);
}
