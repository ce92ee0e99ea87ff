//! Reading with several dictionaries, and changing from one to the next.

use bytes::Bytes;
use serde_json::json;
use sesspack::{Attributes, Category, Codec, Dictionary, DictionaryId, ErrorKind};
use sha2::{Digest, Sha256};

use crate::support::{hex, loaded, trained};

const NAME: &str = "preferred_warehouse";
const PLACES: [&str; 2] = ["Rotterdam Maasvlakte terminal", "Gdansk Baltic Hub quay"];

fn old_and_new() -> [Dictionary; 2] {
    PLACES.map(|place| trained(NAME, place))
}

fn create(node: &Codec) -> Bytes {
    let mut attributes = node.attributes();
    attributes.insert(NAME, &PLACES).unwrap();
    attributes.to_bytes()
}

/// One request on `node`: checks what is stored, and counts a visit by patch.
fn visit(node: &Codec, stored: Bytes) -> sesspack::Result<Bytes> {
    let mut attributes = node.attributes_from_bytes(stored.clone())?;
    assert_eq!(attributes.get::<Vec<String>>(NAME)?.unwrap(), PLACES);
    attributes.insert("visits", &(attributes.get("visits")?.unwrap_or(0_u32) + 1))?;
    node.patch_from_bytes(attributes.patch().to_bytes())?.apply(stored)
}

#[test]
fn nodes_one_step_apart_share_sessions_through_a_rolling_change() {
    let [old, new] = old_and_new();
    let steps = [
        Codec::new(),
        Codec::new().also_reading(old.clone()),
        Codec::new().with_dictionary(old.clone()),
        Codec::new().with_dictionary(old.clone()).also_reading(new.clone()),
        Codec::new().with_dictionary(new.clone()).also_reading(old.clone()),
    ];
    let mut sessions: Vec<Bytes> = Vec::new();
    for fleet in steps.windows(2) {
        sessions.extend(fleet.iter().map(create));
        for node in fleet {
            sessions = sessions.into_iter().map(|stored| visit(node, stored).unwrap()).collect();
        }
    }

    let last = Codec::new().with_dictionary(new.clone());
    let mut dictionaries = Vec::new();
    for stored in sessions {
        let attributes = steps[4].attributes_from_bytes(stored.clone()).unwrap();
        dictionaries.push(attributes.dictionary_id());
        if attributes.dictionary_id() == old.id() {
            let error = visit(&last, stored).unwrap_err();
            assert_eq!(error.kind(), &ErrorKind::MissingDictionary(old.id()));
        }
        let recoded = attributes.recode().unwrap();
        assert_eq!((recoded.dictionary_id(), &recoded), (new.id(), &attributes));
        visit(&last, recoded.to_bytes()).unwrap();
    }
    dictionaries.dedup();
    assert_eq!(dictionaries, [DictionaryId::BUILT_IN, old.id(), new.id()]);
}

#[test]
fn a_missing_dictionary_is_named_and_is_not_corruption() {
    let [old, new] = old_and_new();
    let (writer, reader) =
        (Codec::new().with_dictionary(old.clone()), Codec::new().with_dictionary(new));
    let mut attributes = writer.attributes();
    attributes.insert(NAME, PLACES[0]).unwrap();
    let value = writer.to_vec(PLACES[0]).unwrap();
    let errors = [
        Attributes::from_bytes(attributes.to_bytes()).unwrap_err(),
        reader.attributes_from_bytes(attributes.to_bytes()).unwrap_err(),
        reader.attributes_from_entries(old.id(), [(NAME, [1])]).unwrap_err(),
        reader.patch_from_bytes(attributes.patch().to_bytes()).unwrap_err(),
        reader.from_slice::<String>(&value).unwrap_err(),
    ];
    let without_codec = sesspack::from_slice::<String>(&value).unwrap_err();
    assert_eq!(without_codec.category(), Category::Unsupported);
    for error in errors {
        assert_eq!(error.category(), Category::Unsupported);
        assert!(error.to_string().contains(&old.id().to_string()), "{error}");
    }
}

#[test]
fn trained_bytes_start_with_the_dictionary_id() {
    let [dictionary, _] = old_and_new();
    let id = u32::from(dictionary.id()).to_be_bytes();
    let codec = Codec::new().with_dictionary(dictionary);
    let mut attributes = codec.attributes();
    assert_eq!(attributes.to_bytes(), [&[0x60], &id[..]].concat());
    (0..32).for_each(|index| attributes.insert(&index.to_string(), PLACES[0]).unwrap());
    assert!(attributes.to_bytes().starts_with(&[&[0x7f], &id[..], &[1]].concat()));

    let value = codec.to_vec(PLACES[0]).unwrap();
    assert_eq!(value, [&[0xff], &id[..], attributes.get_bytes("0").unwrap()].concat());
    assert_eq!(codec.from_slice::<String>(&value).unwrap(), PLACES[0]);
    assert_eq!(codec.from_slice::<String>(&sesspack::to_vec("user").unwrap()).unwrap(), "user");
    attributes.insert_bytes("copy", &value).unwrap();
    assert_eq!(attributes.get_bytes("copy"), attributes.get_bytes("0"));
}

#[test]
fn a_change_under_another_dictionary_is_refused() {
    let [old, new] = old_and_new();
    let before = Codec::new().with_dictionary(old.clone());
    let after = before.clone().with_dictionary(new.clone());
    let stored = create(&before);
    let mut attributes = after.attributes_from_bytes(stored.clone()).unwrap();
    let mismatch = ErrorKind::DictionaryMismatch { map: old.id(), change: new.id() };

    let error = attributes.recode().unwrap().patch().apply(stored).unwrap_err();
    assert_eq!((error.kind(), error.category()), (&mismatch, Category::Unsupported));
    let error = attributes.insert_bytes(NAME, &after.to_vec(PLACES[1]).unwrap()).unwrap_err();
    assert_eq!(error.kind(), &mismatch);
    let error = attributes.insert_bytes(NAME, &sesspack::to_vec("user").unwrap()).unwrap_err();
    assert_eq!(error.category(), Category::Unsupported);
    assert!(attributes.apply(&loaded(&[]).patch()).is_err());
}

#[test]
fn one_dictionary_loaded_twice_is_the_same_dictionary() {
    let [dictionary, _] = old_and_new();
    let copy = Dictionary::from_bytes(&dictionary.to_bytes()).unwrap();
    let one = Codec::new().with_dictionary(dictionary).also_reading(copy.clone());
    let mut request = Codec::new().with_dictionary(copy).attributes();
    request.insert(NAME, PLACES[0]).unwrap();
    let mut attributes = one.attributes();
    attributes.apply(&request.patch()).unwrap();
    assert_eq!(attributes, request);
}

#[test]
fn a_codec_can_go_back_to_the_built_in_dictionary() {
    let [dictionary, _] = old_and_new();
    let trained = Codec::new().with_dictionary(dictionary);
    let back = trained.clone().with_dictionary(Dictionary::built_in().clone());
    let recoded = back.attributes_from_bytes(create(&trained)).unwrap().recode().unwrap();
    assert_eq!(recoded.to_bytes(), create(&Codec::new()));
}

#[test]
fn a_shape_may_fix_a_list_or_a_map_only_if_it_is_empty() {
    let opens = |constant| {
        let body =
            (json!([]), [[("id", constant)]], hex(&("77".repeat(48) + &"88".repeat(32)).repeat(9)));
        let body = sesspack::to_vec(&body).unwrap();
        Dictionary::from_bytes(&[b"sesspack\x01", &Sha256::digest(&body)[..16], &body].concat())
            .is_ok()
    };
    let constants = [json!([]), json!({}), json!([null]), json!({"id": null})];
    assert_eq!(constants.map(opens), [true, true, false, false]);
}
