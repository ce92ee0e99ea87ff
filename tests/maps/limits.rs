//! Limits, and what maps cost in memory below them.

use allocation_counter::measure;
use sesspack::{Attributes, Category, Codec, DictionaryId, ErrorKind, Limit, Limits, Patch};

use crate::support::{hex, loaded, trained};

fn limited(encoded_bytes: usize) -> Codec {
    Codec::new().with_limits(Limits { encoded_bytes, ..Limits::default() })
}

fn numbered(count: usize) -> Attributes {
    let mut attributes = Attributes::new();
    (0..count).for_each(|number| attributes.insert(&format!("n{number}"), &1).unwrap());
    attributes
}

#[test]
fn every_way_in_holds_a_map_to_the_same_limit() {
    // The 31st entry also lengthens the header.
    let (before, full) = (numbered(30).to_bytes(), numbered(31));
    for maximum in [full.encoded_len(), full.encoded_len() - 1] {
        let codec = limited(maximum);
        let open = || codec.attributes_from_bytes(before.clone()).unwrap();
        let (mut inserted, mut patched) = (open(), open());
        let entries = full.iter().map(|entry| (entry.name(), entry.bytes()));
        let outcomes = [
            inserted.insert("n30", &1),
            patched.apply(&full.patch()),
            codec
                .patch_from_bytes(full.patch().to_bytes())
                .unwrap()
                .apply(before.clone())
                .map(drop),
            codec.attributes_from_bytes(full.to_bytes()).map(drop),
            codec.attributes_from_entries(DictionaryId::BUILT_IN, entries).map(drop),
        ];
        let (expected, bytes) = match maximum == full.encoded_len() {
            true => (None, full.to_bytes()),
            false => (
                Some(ErrorKind::LimitExceeded { limit: Limit::EncodedBytes, maximum }),
                before.clone(),
            ),
        };
        for outcome in outcomes {
            assert_eq!(outcome.err().map(|error| error.kind().clone()), expected);
        }
        assert_eq!([inserted.to_bytes(), patched.to_bytes()], [bytes.clone(), bytes]);
    }
}

#[test]
fn a_full_map_can_have_every_value_replaced_by_a_guarded_patch() {
    let stored = numbered(20).to_bytes();
    let codec = limited(stored.len());
    let mut attributes = codec.attributes_from_bytes(stored.clone()).unwrap();
    for number in 0..20 {
        attributes.require_unchanged(&format!("n{number}"));
        attributes.remove(&format!("n{number}"));
        attributes.insert(&format!("m{number}"), &2).unwrap();
    }
    let patch = codec.patch_from_bytes(attributes.patch().to_bytes()).unwrap();
    assert_eq!(patch.apply(stored).unwrap(), attributes.to_bytes());
    assert_eq!(
        limited(20).patch_from_bytes(patch.to_bytes()).unwrap_err().category(),
        Category::Limit
    );
}

#[test]
fn a_codec_applies_its_limits_to_values_and_ids() {
    let limits = Limits { depth: 1, id_characters: 4, encoded_bytes: 64, ..Limits::default() };
    let (codec, deep) = (Codec::new().with_limits(limits), [["a"]]);
    let mut stored = Attributes::new();
    stored.insert("deep", &deep).unwrap();
    let noise: Vec<u8> = (0..=255).collect();
    let errors = [
        codec.attributes().insert("deep", &deep).unwrap_err(),
        codec.attributes().insert_bytes("deep", stored.get_bytes("deep").unwrap()).unwrap_err(),
        codec
            .attributes_from_bytes(stored.to_bytes())
            .unwrap()
            .get::<[[String; 1]; 1]>("deep")
            .unwrap_err(),
        codec.to_vec(&noise).unwrap_err(),
        codec.from_slice::<Vec<u8>>(&sesspack::to_vec(&noise).unwrap()).unwrap_err(),
        codec.parse_id("abcde").unwrap_err(),
        codec.id_from_bytes(Codec::new().parse_id("abcde").unwrap().as_bytes()).unwrap_err(),
    ];
    errors.iter().for_each(|error| assert_eq!(error.category(), Category::Limit, "{error}"));
}

#[test]
fn a_lone_value_counts_its_dictionary_id_against_the_limit() {
    let dictionary = trained("user", "ada");
    let write = |limit| limited(limit).with_dictionary(dictionary.clone()).to_vec(&1000);
    assert_eq!(write(8).unwrap().len(), 8);
    assert_eq!(write(7).unwrap_err().category(), Category::Limit);
}

#[test]
fn a_huge_declared_length_reserves_nothing() {
    const HUGE: &str = "ffffffffffffffffff01";
    loaded(&[("warms the dictionary", "")]);
    for (map, patch) in [("5f", "5f"), ("41 ff", "41 00 ff"), ("41 e0 ff", "41 01 e0 ff")] {
        let (map, patch) = (hex(&format!("{map} {HUGE}")), hex(&format!("{patch} {HUGE}")));
        let used = measure(|| {
            assert_eq!(Attributes::from_bytes(map).unwrap_err().kind(), &ErrorKind::Truncated);
            assert_eq!(Patch::from_bytes(patch).unwrap_err().kind(), &ErrorKind::Truncated);
        });
        assert!(used.bytes_max < 1024);
    }
    let mut repeats = hex("5f 80808001");
    repeats.resize(8 << 20, 0);
    assert!(measure(|| assert!(Attributes::from_bytes(repeats).is_err())).bytes_max < 100_000);
}

#[test]
fn memory_is_linear_in_the_number_of_names() {
    for count in [1_000, 10_000, 100_000] {
        let attributes = numbered(count);
        let (map, patch) = (attributes.to_bytes(), attributes.patch().to_bytes());
        let used = measure(|| {
            let merged = Patch::from_bytes(patch).unwrap().apply(map.clone()).unwrap();
            assert_eq!(merged, map);
        });
        assert!(used.bytes_max < 256 * count as u64, "{count}: {}", used.bytes_max);
    }
}

#[test]
fn opening_a_usual_map_and_any_lookup_allocate_nothing() {
    let long = "!".repeat(5000);
    let names = ["user", "zqz", "Zqz", "zq!", &long];
    // A thread's first decode makes the buffers that it then reuses.
    sesspack::from_slice::<u8>(&[7]).unwrap();
    for others in [0, 100] {
        let mut attributes = numbered(others);
        names.iter().for_each(|name| attributes.insert(name, &7).unwrap());
        let used = measure(|| {
            names.iter().for_each(|name| assert_eq!(attributes.get(name).unwrap(), Some(7_u8)));
            assert!(!attributes.contains(&long[1..]));
        });
        assert_eq!(used.count_total, 0);
    }
    let stored = loaded(&names.map(|name| (name, "value"))).to_bytes();
    let used = measure(|| {
        let attributes = Attributes::from_bytes(stored.clone()).unwrap();
        assert!(stored.as_ptr_range().contains(&attributes.get_bytes("zqz").unwrap().as_ptr()));
        assert_eq!(attributes.to_bytes().as_ptr(), stored.as_ptr());
    });
    assert_eq!(used.count_total, 0);
}

#[test]
fn overwriting_and_removing_for_ever_does_not_grow() {
    for others in [1, 100] {
        let mut attributes = Attributes::from_bytes(numbered(others).to_bytes()).unwrap();
        attributes.insert("warms the encoder", "some text").unwrap();
        let used = measure(|| {
            for round in 0..20_000 {
                attributes.insert("n0", &round).unwrap();
                attributes.insert(&format!("nonce{round}"), &round).unwrap();
                attributes.remove(&format!("nonce{}", round - 3));
            }
        });
        assert!(used.bytes_max < 32_000, "{}", used.bytes_max);
        assert_eq!((attributes.len(), attributes.get("n0").unwrap()), (others + 4, Some(19_999)));
    }
}

#[test]
fn saving_a_change_to_a_large_list_of_bytes_takes_about_a_copy() {
    let mut bytes: Vec<u8> = (0..300_000_u32).map(|number| (number * 7) as u8).collect();
    let mut attributes = Attributes::new();
    attributes.insert("upload", &bytes).unwrap();
    attributes.mark_saved();
    bytes[200_000] ^= 1;
    attributes.insert("upload", &bytes).unwrap();
    let patching = measure(|| assert!(!attributes.patch().is_empty()));
    let saving = measure(|| attributes.mark_saved());
    assert!(patching.bytes_max.max(saving.bytes_max) < bytes.len() as u64 + 1000);
    assert_eq!(attributes.get("upload").unwrap(), Some(bytes));
}

/// Ten attributes that each expand to a quarter of the limit.
fn past_the_budget(codec: Codec) -> (Codec, Attributes) {
    let codec = codec.with_limits(Limits { decoded_bytes: 4000, ..Limits::default() });
    let mut attributes = codec.attributes();
    (0..10).for_each(|at| attributes.insert(&format!("n{at}"), &"word ".repeat(200)).unwrap());
    (codec, attributes)
}

#[test]
fn a_whole_map_is_decoded_within_one_budget() {
    let (_, mut attributes) = past_the_budget(Codec::new());
    let outcomes = attributes.decode_all::<String>().map(|(_, value)| value.is_ok());
    assert_eq!(outcomes.collect::<Vec<bool>>(), (0..10).map(|at| at < 4).collect::<Vec<bool>>());
    assert!(attributes.get::<String>("n9").is_ok());
    (5..10).for_each(|at| assert!(attributes.remove(&format!("n{at}"))));
    assert!(attributes.check_decoded_size().is_err());
    attributes.remove("n4");
    attributes.check_decoded_size().unwrap();
}

#[test]
fn everything_that_decodes_a_whole_map_keeps_to_that_budget() {
    let (codec, attributes) = past_the_budget(Codec::new());
    let retrained = codec.clone().with_dictionary(trained("user", "ada"));
    let mut parts = Vec::new();
    let errors = [
        attributes.check_decoded_size().unwrap_err(),
        attributes.inspect().unwrap_err(),
        codec.inspect(&attributes.to_bytes(), &mut parts).unwrap_err(),
        retrained.attributes_from_bytes(attributes.to_bytes()).unwrap().recode().unwrap_err(),
        sesspack::Trainer::new().add(&attributes).unwrap_err(),
    ];
    let expected = ErrorKind::LimitExceeded { limit: Limit::DecodedBytes, maximum: 4000 };
    errors.iter().for_each(|error| assert_eq!(error.kind(), &expected));
    assert!(parts.is_empty());
    assert!(serde_json::to_string(&attributes).is_err());
    assert_ne!(attributes, past_the_budget(retrained).1);

    let damaged = [&attributes.to_bytes()[..], &[0]].concat();
    assert_eq!(codec.inspect(&damaged, &mut parts).unwrap_err().kind(), &expected);
}

#[test]
fn a_damaged_attribute_pays_for_what_it_expanded_to() {
    let (codec, sound) = past_the_budget(Codec::new());
    let cut = sound.iter().map(|entry| (entry.name(), entry.bytes().split_last().unwrap().1));
    let damaged = codec.attributes_from_entries(DictionaryId::BUILT_IN, cut).unwrap();
    assert_eq!(damaged.check_decoded_size().unwrap_err().category(), Category::Limit);
    let unreadable = Attributes::from_bytes(hex("41 82cc32 81ff00")).unwrap();
    unreadable.check_decoded_size().unwrap();
}
