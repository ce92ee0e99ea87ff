//! No error and no `Debug` output shows a name or a value.

use std::time::SystemTime;

use sesspack::{Codec, Creation, DictionaryId, Limits, Session};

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
