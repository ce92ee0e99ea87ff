//! Maps and patches against a `BTreeMap`.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sesspack::{Attributes, Codec, ErrorKind};

use crate::support::trained;

type Model = BTreeMap<String, String>;

static CODECS: LazyLock<[Codec; 2]> = LazyLock::new(|| {
    [Codec::new(), Codec::new().with_dictionary(trained("k1", "a value that all samples share"))]
});

#[derive(Clone, Debug)]
enum Edit {
    Insert(String, String),
    Remove(String),
    Require(String),
    Clear,
}

/// Names of every form, few enough to meet each other and enough to need the index.
fn name() -> impl Strategy<Value = String> {
    prop_oneof![
        6 => (0..40).prop_map(|number| format!("k{number}")),
        2 => "id|user|email|zq[a-c]|",
        1 => "[a-z_ ]{0,34}|[A-Za-z0-9]{60,66}|\\PC{0,40}",
    ]
}

fn edits(most: usize) -> impl Strategy<Value = Vec<Edit>> {
    let value = prop_oneof![4 => "[ab]?", 1 => "\\PC{0,120}"];
    let edit = prop_oneof![
        60 => (name(), value).prop_map(|(name, value)| Edit::Insert(name, value)),
        25 => name().prop_map(Edit::Remove),
        4 => name().prop_map(Edit::Require),
        1 => Just(Edit::Clear),
    ];
    vec(edit, 0..most)
}

/// Makes the edits to both, and returns the names that they required.
fn edit(attributes: &mut Attributes, model: &mut Model, edits: &[Edit]) -> BTreeSet<String> {
    let mut required = BTreeSet::new();
    for edit in edits {
        match edit.clone() {
            Edit::Insert(name, value) => {
                attributes.insert(&name, &value).unwrap();
                model.insert(name, value);
            }
            Edit::Remove(name) => {
                assert_eq!(attributes.remove(&name), model.remove(&name).is_some());
                assert!(!attributes.contains(&name));
            }
            Edit::Require(name) => {
                attributes.require_unchanged(&name);
                required.insert(name);
            }
            Edit::Clear => {
                attributes.clear();
                model.clear();
            }
        }
    }
    required
}

fn assert_holds(attributes: &Attributes, model: &Model) {
    let entries = attributes.iter().map(|it| (it.name().into_owned(), it.value().unwrap()));
    assert_eq!(&entries.collect::<Model>(), model);
    assert_eq!((attributes.len(), attributes.iter().count()), (model.len(), model.len()));
    assert_eq!(attributes.encoded_len(), attributes.to_bytes().len());
    for (name, value) in model {
        assert_eq!(attributes.get::<String>(name).unwrap().as_ref(), Some(value));
    }
}

fn changed(before: &Model, after: &Model) -> BTreeSet<String> {
    let names = before.keys().chain(after.keys());
    names.filter(|&name| before.get(name) != after.get(name)).cloned().collect()
}

fn stored(codec: &Codec, edits: &[Edit]) -> (Attributes, Model) {
    let (mut attributes, mut model) = (codec.attributes(), Model::new());
    edit(&mut attributes, &mut model, edits);
    (codec.attributes_from_bytes(attributes.to_bytes()).unwrap(), model)
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn saving_by_patch_equals_saving_whole(codec in 0..2_usize, requests in vec(edits(120), 1..4)) {
        let codec = &CODECS[codec];
        let (mut attributes, mut model) = (codec.attributes(), Model::new());
        let mut stored = attributes.to_bytes();
        for request in &requests {
            let before = model.clone();
            let required = edit(&mut attributes, &mut model, request);
            assert_holds(&attributes, &model);

            let patch = codec.patch_from_bytes(attributes.patch().to_bytes()).unwrap();
            let mut expected = changed(&before, &model);
            if !expected.is_empty() {
                expected.extend(required);
            }
            let patched: BTreeSet<String> = patch.changes().map(|it| it.name().into()).collect();
            prop_assert_eq!(patched, expected);

            stored = patch.apply(stored).unwrap();
            prop_assert_eq!(&stored, &attributes.to_bytes());
            assert_holds(&codec.attributes_from_bytes(stored.clone()).unwrap(), &model);
            attributes.mark_saved();
            prop_assert!(attributes.patch().is_empty());
            prop_assert_eq!(&stored, &attributes.to_bytes());
        }
    }

    #[test]
    fn overlapping_requests_merge_or_conflict(
        codec in 0..2_usize,
        (start, first, second) in (edits(60), edits(30), edits(30)),
    ) {
        let (mut store, base) = stored(&CODECS[codec], &start);
        let (mut request, mut wanted, mut model) = (store.clone(), base.clone(), base.clone());
        edit(&mut store, &mut model, &first);
        let required = edit(&mut request, &mut wanted, &second);

        let changes = changed(&base, &wanted);
        let conflicts = !changes.is_empty() && !required.is_disjoint(&changed(&base, &model));
        match store.apply(&request.patch()) {
            Err(error) => prop_assert!(conflicts && error.kind() == &ErrorKind::Conflict),
            Ok(()) => {
                prop_assert!(!conflicts);
                model.retain(|name, _| !changes.contains(name));
                model.extend(wanted.into_iter().filter(|(name, _)| changes.contains(name)));
            }
        }
        assert_holds(&store, &model);
    }

    #[test]
    fn a_cut_or_an_added_byte_is_an_error(
        codec in 0..2_usize,
        (start, request, added) in (edits(12), edits(12), any::<u8>()),
    ) {
        let codec = &CODECS[codec];
        let (mut attributes, mut model) = stored(codec, &start);
        edit(&mut attributes, &mut model, &request);
        let (map, patch) = (attributes.to_bytes(), attributes.patch().to_bytes());
        for cut in 0..map.len() {
            let error = codec.attributes_from_bytes(map.slice(..cut)).unwrap_err();
            prop_assert_eq!(error.kind(), &ErrorKind::Truncated);
        }
        for cut in 0..patch.len() {
            let error = codec.patch_from_bytes(patch.slice(..cut)).unwrap_err();
            prop_assert_eq!(error.kind(), &ErrorKind::Truncated);
        }
        prop_assert!(codec.attributes_from_bytes([&map[..], &[added]].concat()).is_err());
        prop_assert!(codec.patch_from_bytes([&patch[..], &[added]].concat()).is_err());
    }

    #[test]
    fn a_damaged_map_is_refused_or_is_the_one_encoding_of_its_entries(
        start in edits(8),
        flips in vec((any::<prop::sample::Index>(), 0..8_u8), 40),
    ) {
        let codec = Codec::new();
        let sound = stored(&codec, &start).0.to_bytes();
        for (at, bit) in flips {
            let mut bytes = sound.to_vec();
            bytes[at.index(sound.len())] ^= 1 << bit;
            if let Ok(read) = Attributes::from_bytes(bytes.clone()) {
                let entries = read.iter().map(|entry| (entry.name(), entry.bytes()));
                let rebuilt = codec.attributes_from_entries(read.dictionary_id(), entries).unwrap();
                prop_assert_eq!(rebuilt.to_bytes(), bytes);
            }
        }
    }
}
