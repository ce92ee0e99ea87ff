//! No error and no `Debug` output shows a name or a value.

use std::fmt::Debug;
use std::time::SystemTime;

use sesspack::{Codec, Creation, Dictionary, DictionaryId, Limits, Session, Trainer, Value};

use crate::support::{loaded, trained};

const NAME: &str = "state!s3cretname";
const VALUE: &str = "s3cret\u{1f511}value";

fn assert_hidden(shown: &str) {
    let bytes = sesspack::to_vec(VALUE).unwrap();
    let as_numbers = |bytes: &[u8]| format!("{:?}", &bytes[2..6]).replace(['[', ']'], "");
    for secret in ["s3cret", &as_numbers(&bytes), &as_numbers(NAME.as_bytes()), "\\x"] {
        assert!(!shown.contains(secret), "{shown}");
    }
}

#[test]
fn debug_output_holds_no_name_or_value() {
    let mut attributes = loaded(&[(NAME, VALUE)]);
    attributes.require_unchanged(NAME);
    attributes.insert(NAME, &[VALUE]).unwrap();
    let patch = attributes.patch();
    assert_hidden(&format!("{patch:?} {:?}", patch.changes().collect::<Vec<_>>()));
    assert_hidden(&format!("{:?}", attributes.iter().collect::<Vec<_>>()));
    assert_hidden(&format!("{:?}", attributes.inspect().unwrap()));
    let creation = Creation::new(SystemTime::now(), None).unwrap();
    assert_hidden(&format!("{:?}", Session::new(creation, attributes)));
    assert_hidden(&format!("{:?}", Codec::new().with_dictionary(trained(NAME, VALUE))));
}

#[test]
fn debug_output_tells_kinds_and_sizes() {
    let mut attributes = loaded(&[("id", "7")]);
    attributes.require_unchanged("id");
    attributes.insert("id", &1000).unwrap();
    let (patch, error) = (attributes.patch(), attributes.get::<u8>("id").unwrap_err());
    let cases: [(&dyn Debug, &str); 10] = [
        (&attributes, "Attributes { len: 1, encoded_len: "),
        (&attributes.iter().next().unwrap(), "Entry { value_len: 3, .. }"),
        (&attributes.inspect().unwrap()[0], r#"Part { range: 0..1, form: "map header", .. }"#),
        (&patch, "Patch { changes: 1, "),
        (
            &patch.changes().next().unwrap(),
            "Change { requires: Bytes(..), value_len: Some(3), .. }",
        ),
        (&error, "Error { kind: WrongType {"),
        (&Value::Unsigned(1000), "Value::Unsigned"),
        (&Codec::new(), "Codec { limits: Limits {"),
        (Dictionary::built_in(), "Dictionary { id: DictionaryId("),
        (&Trainer::new(), "Trainer { samples: 0, .. }"),
    ];
    for (value, start) in cases {
        assert!(format!("{value:?}").starts_with(start), "{value:?}");
    }
}

#[test]
fn errors_hold_no_name_or_value() {
    let mut attributes = loaded(&[(NAME, VALUE)]);
    attributes.require_unchanged(NAME);
    attributes.insert("other", &1).unwrap();
    let tiny = Codec::new().with_limits(Limits { encoded_bytes: 4, ..Limits::default() });
    let conflict = loaded(&[]).apply(&attributes.patch()).unwrap_err();
    assert_eq!(conflict.detail(), Some(NAME));
    let errors = [
        conflict,
        attributes.get::<u32>(NAME).unwrap_err(),
        tiny.attributes().insert(NAME, VALUE).unwrap_err(),
        Codec::new()
            .attributes_from_entries(DictionaryId::BUILT_IN, [(NAME, VALUE); 2])
            .unwrap_err(),
    ];
    errors.iter().for_each(|error| assert_hidden(&format!("{error} {error:?}")));
}
