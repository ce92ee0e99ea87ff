//! What counts as a change, and what an edit leaves alone.

use serde::{Serialize, Serializer};
use serde_json::json;
use serde_json::value::RawValue;
use sesspack::{Attributes, Category, Codec, Creation, DictionaryId, ErrorKind, Session};

use crate::support::{hex, loaded, names};

/// What the store holds after `before` was saved and `after` was inserted over it.
fn replaced(before: &impl Serialize, after: &impl Serialize) -> (bytes::Bytes, Attributes) {
    let mut attributes = Attributes::new();
    attributes.insert("cart", before).unwrap();
    let stored = attributes.to_bytes();
    attributes.mark_saved();
    attributes.insert("cart", after).unwrap();
    (attributes.patch().apply(stored).unwrap(), attributes)
}

#[test]
fn another_order_or_another_spelling_is_a_change() {
    let raw = |text: &str| RawValue::from_string(text.to_owned()).unwrap();
    let outcomes = [
        (
            replaced(&json!({"tea": 2, "jam": 1}), &json!({"jam": 1, "tea": 2})),
            r#"{"jam":1,"tea":2}"#,
        ),
        (replaced(&raw("1.5"), &raw("1.50")), "1.50"),
    ];
    for ((stored, _), text) in outcomes {
        let read = Attributes::from_bytes(stored).unwrap().get::<Box<RawValue>>("cart");
        assert_eq!(read.unwrap().unwrap().get(), text);
    }
}

#[test]
fn the_same_bytes_again_are_no_change() {
    assert!(replaced(&["tea", "jam"], &["tea", "jam"]).1.patch().is_empty());
}

#[test]
fn reading_what_another_encoder_wrote_is_no_change() {
    // This encoder would write the word `id`, and not its two characters.
    let stored = hex("41 82cc32 82626964");
    let mut attributes = Attributes::from_bytes(stored.clone()).unwrap();
    assert_eq!(attributes.get("zqz").unwrap(), Some("id".to_owned()));
    assert!(attributes.decode_all::<String>().all(|(_, value)| value.is_ok()));
    assert!(attributes.patch().is_empty());
    attributes.insert("", &1).unwrap();
    assert_eq!(attributes.patch().changes().count(), 1);
    attributes.mark_saved();
    assert_eq!(attributes.get_bytes("zqz"), Some(&stored[5..]));
}

#[test]
fn a_requirement_after_saving_quotes_the_bytes_that_the_store_has() {
    let (stored, mut attributes) = replaced(&json!({"a": 1, "b": 2}), &json!({"b": 2, "a": 1}));
    attributes.mark_saved();
    attributes.require_unchanged("cart");
    attributes.remove("cart");
    assert_eq!(attributes.patch().apply(stored).unwrap(), hex("40"));
}

#[test]
fn values_that_only_look_alike_are_changes() {
    let mut attributes = Attributes::new();
    attributes.insert("zero", &0.0_f64).unwrap();
    attributes.insert("one", &1).unwrap();
    attributes.insert("list", &[1, 2]).unwrap();
    attributes.mark_saved();
    attributes.insert("zero", &-0.0_f64).unwrap();
    attributes.insert("one", &1.0_f64).unwrap();
    attributes.insert("list", &[2, 1]).unwrap();
    assert_eq!(attributes.patch().changes().count(), 3);
}

#[test]
fn removing_the_last_attribute_empties_the_map_but_not_its_patch() {
    let mut attributes = loaded(&[("user", "ada")]);
    assert!(!attributes.is_empty() && attributes.patch().is_empty());
    attributes.remove("user");
    assert!(attributes.is_empty() && !attributes.patch().is_empty());
}

#[test]
fn entries_keep_their_order() {
    let mut attributes = loaded(&[("c", "1"), ("a", "2"), ("b", "3")]);
    attributes.insert("new", "4").unwrap();
    attributes.insert("c", "a longer value than before").unwrap();
    attributes.remove("a");
    assert_eq!(names(&Attributes::from_bytes(attributes.to_bytes()).unwrap()), ["c", "b", "new"]);
    let json = r#"{"c":"a longer value than before","b":"3","new":"4"}"#;
    assert_eq!(serde_json::to_string(&attributes).unwrap(), json);
}

#[test]
fn maps_are_equal_by_names_and_values_in_any_order() {
    let map = loaded(&[("a", "1"), ("b", "2")]);
    assert_eq!(map, loaded(&[("b", "2"), ("a", "1")]));
    assert_ne!(map, loaded(&[("a", "1"), ("b", "3")]));
    assert_ne!(map, loaded(&[("a", "1"), ("c", "2")]));
    assert_ne!(loaded(&[("a", "1")]), map);
}

#[test]
fn an_unreadable_value_spoils_no_other_and_keeps_its_bytes() {
    let mut attributes = Attributes::from_bytes(hex("41 82cc32 81ff00")).unwrap();
    assert!(attributes.get::<sesspack::Value>("zqz").is_err());
    assert!(serde_json::to_string(&attributes).is_err());
    attributes.insert("", &1).unwrap();
    assert!(attributes.to_bytes().starts_with(&hex("42 82cc32 81ff00")));
    attributes.insert("zqz", &2).unwrap();
    assert_eq!(attributes.patch().changes().count(), 2);
}

#[test]
fn a_failed_insert_leaves_the_map_as_it_was() {
    struct Fails;
    impl Serialize for Fails {
        fn serialize<S: Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
            Err(serde::ser::Error::custom("no"))
        }
    }
    let mut attributes = loaded(&[("user", "ada")]);
    let before = attributes.to_bytes();
    let value = sesspack::to_vec("some text").unwrap();
    for name in ["user", "new"] {
        assert!(attributes.insert(name, &("half written", Fails)).is_err());
        assert!(attributes.insert_bytes(name, &[]).is_err());
        assert!(attributes.insert_bytes(name, &value[..value.len() - 1]).is_err());
        assert!(attributes.insert_bytes(name, &[&value[..], &[0]].concat()).is_err());
    }
    assert_eq!(attributes.to_bytes(), before);
    assert!(attributes.patch().is_empty());
}

#[test]
fn entries_load_as_saved_and_must_be_sound() {
    let load = |entries: &[(&str, &[u8])]| {
        Codec::new().attributes_from_entries(DictionaryId::BUILT_IN, entries.iter().copied())
    };
    assert!(load(&[("a", &[1]), ("b", &[2])]).unwrap().patch().is_empty());
    assert_eq!(load(&[("a", &[1]), ("a", &[1])]).unwrap_err().category(), Category::Corrupt);
    assert_eq!(load(&[("a", &[])]).unwrap_err().category(), Category::Corrupt);
}

#[test]
fn a_buffer_gets_all_of_an_encoding_or_none() {
    fn check(expected: &[u8], write: impl Fn(&mut &mut [u8]) -> sesspack::Result<()>) {
        let mut buffer = vec![0; expected.len()];
        let error = write(&mut &mut buffer[1..]).unwrap_err();
        assert_eq!(error.kind(), &ErrorKind::BufferTooSmall { needed: expected.len() });
        assert!(buffer.iter().all(|&byte| byte == 0));
        write(&mut &mut buffer[..]).unwrap();
        assert_eq!(buffer, expected);
    }
    let mut attributes = loaded(&[("user", "ada")]);
    attributes.insert("visits", &1000).unwrap();
    let (patch, codec) = (attributes.patch(), Codec::new());
    check(&attributes.to_bytes(), |out| attributes.write_to(out));
    check(patch.as_bytes(), |out| patch.write_to(out));
    check(&codec.to_vec("some text").unwrap(), |out| codec.to_buf("some text", out));
    let creation = Creation::new(std::time::SystemTime::now(), None).unwrap();
    let session = Session::new(creation, attributes);
    check(&session.to_bytes(), |out| session.write_to(out));
}

#[test]
fn maps_and_codecs_cross_threads() {
    let (codec, attributes) = (Codec::new(), loaded(&[("user", "ada")]));
    let read = || codec.attributes_from_bytes(attributes.to_bytes()).unwrap();
    assert_eq!(std::thread::scope(|scope| scope.spawn(read).join().unwrap()), attributes);
}
