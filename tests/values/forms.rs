//! The encoder finds the form that fits, as an inspection shows.

use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::json;
use sesspack::{Attributes, Codec, Part, to_vec};

use crate::convert;
use crate::corpus::{CORPUS, attributes, sessions};
use crate::strings::jwt;

/// The rows of one value, without those of the map around it.
fn parts(value: &impl Serialize) -> Vec<Part> {
    let mut attributes = Attributes::new();
    attributes.insert("id", value).unwrap();
    let is_value = |part: &Part| part.depth > 0 && part.form != "frame";
    attributes.inspect().unwrap().into_iter().filter(is_value).collect()
}

fn last_form(value: &impl Serialize) -> &'static str {
    parts(value).pop().unwrap().form
}

#[test]
fn each_value_takes_its_form() {
    let cases = [
        (json!(-300), "integer", "-300"),
        (json!(true), "literal", "true"),
        (json!(1.0 / 3.0), "float", "0.3333333333333333"),
        (json!(19.99), "decimal", "19.99"),
        (json!([200, 201, 202]), "bytes", "[200, 201, 202]"),
        (
            json!(b"correct horse battery"),
            "text as bytes",
            "the bytes of \"correct horse battery\"",
        ),
        (json!([]), "list", "a list of 0"),
        (json!({}), "keys", "a map of 0"),
    ];
    for (value, form, text) in cases {
        let [part] = &parts(&value)[..] else { panic!("{value}") };
        assert_eq!((part.form, part.text.as_str()), (form, text));
    }
    assert_eq!(parts(&0.25f32)[0].text, "0.25");
    assert_eq!(parts(&u128::MAX)[0].text, u128::MAX.to_string());
}

#[test]
fn each_string_takes_its_form() {
    let cases = [
        ("access_token", "word"),
        ("\u{1}\u{2}", "raw text"),
        ("Your password has been changed", "phrases"),
        ("9f86d081884c7d659a2feaa0", "token"),
        ("-12.50", "decimal text"),
        ("67e55044-10b1-426f-9247-bb680e5fe0c8", "uuid"),
        ("fe80::1c2d:3e4f:5a6b:7c8d", "ip address"),
        ("2027-01-02 07:10:41.123456 UTC", "time"),
        ("2027-01-02 07:10:41.0 +00:00:00", "time"),
        ("2027-01-02T07:10:41-09:45", "time"),
        ("2027-01-02T07:10:41.850+0100", "time"),
        ("2027-01-02 07:10:41 -0800", "time"),
        ("Thu, 29 Feb 2024 23:59:59 GMT", "time"),
        (&jwt("{}"), "jwt"),
        ("eyJuZXh0IjoiL2E_Yj0xIn0", "base64"),
        ("eyJuZXh0IjoiL2E/Yj0xIn0", "base64"),
        ("eyJuZXh0IjoiL2E_Yj0xIn0=", "base64"),
        ("eyJuZXh0IjoiL2E/Yj0xIn0=", "base64"),
        ("AQIDBAUGBwgBAgMEBQYHCA==", "token"),
        (r#"["é\u0026'\u003c\""]"#, "json"),
        (r#"["\u00E9\u002B\u0022\n","2027-01-02T07:10:41+03:00"]"#, "json"),
        (r#"{"id":[null,true,false,-1,1.50,"é/\n\u0001"]}"#, "json"),
        (r#"{"id": ["\u00e9\ud83d\ude00", {}]}"#, "json"),
        (r#"["\u00e9/",[]]"#, "json"),
        (r#"["\u00e9\/"]"#, "json"),
    ];
    for (text, form) in cases {
        assert_eq!(last_form(&text), form, "{text}");
    }
}

#[test]
fn only_printable_bytes_are_taken_for_text() {
    assert_eq!(last_form(b"correct horse\0battery"), "bytes");
}

#[test]
fn an_inspection_shows_nesting_keys_and_constants() {
    let int_keys = std::collections::BTreeMap::from([(7, Some(())), (8, None)]);
    let value =
        (json!({"alg": "RS256", "kid": "zq9"}), json!([{"zq9": 1}, {"zq9": "zq9"}]), int_keys);
    let rows: Vec<String> = parts(&value)
        .iter()
        .map(|part| format!("{} {}: {}", part.depth, part.form, part.text))
        .collect();
    let expected = [
        "1 list: a list of 3",
        "2 shape: a map of 2",
        "3 constant: \"alg\": \"RS256\"",
        "3 raw text: \"kid\": \"zq9\"",
        "2 list: a list of 2",
        "3 keys: a map of 1",
        "4 integer: \"zq9\": 1",
        "3 same keys: a map of 1",
        "4 repeat: \"zq9\": \"zq9\"",
        "2 map: a map of 2",
        "3 integer: key: 7",
        "3 literal: value: Some",
        "4 literal: null",
        "3 integer: key: 8",
        "3 literal: value: null",
    ];
    assert_eq!(rows, expected);
}

#[test]
fn an_inspection_names_the_form_of_each_name() {
    let mut attributes = Attributes::new();
    ["id", "zqz", "Zqz", "zq!"].iter().for_each(|name| attributes.insert(name, &1).unwrap());
    let parts = attributes.inspect().unwrap();
    let forms = parts.iter().filter_map(|part| part.form.strip_prefix("name: "));
    assert!(forms.eq(["word", "5-bit", "6-bit", "raw"]));
    assert!(attributes.contains("Zqz") && !attributes.contains("ZqZ"));
}

#[test]
fn a_time_near_the_last_one_is_stored_as_its_distance() {
    for key in ["exp", "nbf", "date", "created_at", "createdAt", "login_time", "timestamp"] {
        assert_eq!(last_form(&json!({"iat": 1_798_873_841, key: 1_798_877_441})), "integer delta");
    }
    assert_eq!(last_form(&json!({"iat": 1_798_873_841, "exp": 4_000_000_000u64})), "integer");
    let two_times = ["2027-01-02T07:10:41.850Z", "2027-01-02T07:10:42.000Z"];
    assert_eq!(to_vec(&two_times).unwrap().len(), 1 + 6 + 3);
}

#[test]
fn lists_and_maps_tell_a_type_how_much_to_reserve() {
    struct Hint(Option<usize>);
    impl<'de> serde::Deserialize<'de> for Hint {
        fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            deserializer.deserialize_any(Hint(None))
        }
    }
    impl<'de> serde::de::Visitor<'de> for Hint {
        type Value = Self;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("a list or a map")
        }

        fn visit_seq<A: serde::de::SeqAccess<'de>>(self, list: A) -> Result<Self, A::Error> {
            let hint = list.size_hint();
            IgnoredAny.visit_seq(list).map(|_| Self(hint))
        }

        fn visit_map<A: serde::de::MapAccess<'de>>(self, map: A) -> Result<Self, A::Error> {
            let hint = map.size_hint();
            IgnoredAny.visit_map(map).map(|_| Self(hint))
        }
    }
    assert_eq!(convert::<Hint>(&json!(["a", "b", "c"])).unwrap().0, Some(3));
    assert_eq!(convert::<Hint>(&json!({"a": 1, "b": 2})).unwrap().0, Some(2));
}

/// A worse choice of form still round-trips, so only the size shows it. Each ceiling has 1% to spare.
#[test]
fn the_corpus_does_not_grow() {
    let totals = CORPUS.map(|file| {
        sessions(file).iter().map(|session| attributes(&Codec::new(), session).encoded_len()).sum()
    });
    let ceilings: [usize; 6] = [27_870, 15_350, 111_300, 22_840, 230_450, 67_000];
    assert!(ceilings.iter().zip(totals).all(|(&most, total)| most >= total), "{totals:?}");
}
