//! Dictionaries at the bounds that the page gives.

use serde_json::{Value as Json, json};
use sesspack::{Category, Dictionary, Value, to_vec};

use crate::both::{Both, dictionary_file};
use crate::from_hex;

fn file(words: &[String], shapes: &Json) -> Vec<u8> {
    dictionary_file(&to_vec(&(words, shapes, from_hex("(77×48 88×32)×9"))).unwrap())
}

fn numbered(count: usize) -> Vec<String> {
    (0..count).map(|number| format!("w{number}")).collect()
}

#[test]
fn each_bound_is_exact() {
    let files: [fn(usize) -> Vec<u8>; 4] = [
        |over| file(&numbered(4096 + over), &json!([])),
        |over| file(&["x".repeat(1024 + over)], &json!([])),
        |over| file(&[], &json!(vec![[["id"]]; 1024 + over])),
        |over| {
            let constant = Value::Unsigned(u128::from(u64::MAX) + over as u128);
            let body = (json!([]), [[("id", constant)]], from_hex("(77×48 88×32)×9"));
            dictionary_file(&to_vec(&body).unwrap())
        },
    ];
    for file in files {
        Both::default().load(&file(0)).unwrap();
        assert_eq!(Both::default().load(&file(1)), Err(Category::Corrupt));
    }
}

#[test]
fn a_body_may_not_expand_past_8_mib() {
    let opens = |shapes| {
        Dictionary::from_bytes(&file(&[], &json!(vec![[["x".repeat(1 << 16)]]; shapes]))).is_ok()
    };
    assert!(opens(127) && !opens(128));
}

#[test]
fn every_word_of_the_largest_dictionary_is_written_by_its_number() {
    let (mut both, own) = (Both::default(), numbered(4096));
    both.load(&file(&own, &json!([]))).unwrap();
    let words = own.iter().map(String::as_str).chain(Dictionary::built_in().words());
    for (number, word) in words.enumerate() {
        let bytes = both.round_trip(&Value::String(word.into())).unwrap();
        let steps_passed = [24, 4120, 4120 + 128].iter().filter(|&&step| number >= step).count();
        assert_eq!(bytes.len() - 5, [1, 2, 2, 3][steps_passed], "word {number}");
    }
}

#[test]
fn every_kind_of_constant_is_listed_and_left_out() {
    let object = json!({"a": null, "b": true, "c": 300, "d": "x", "e": [], "f": {}});
    let mut fields: Vec<Json> =
        object.as_object().unwrap().iter().map(|field| json!(field)).collect();
    fields.push(json!(["g"]));
    let mut both = Both::default();
    let description = both.load(&file(&[], &json!([fields]))).unwrap();
    let dictionary = both.codec.dictionary();
    assert_eq!(dictionary.id().to_string(), description[..8].to_lowercase());
    let listed = r#"{"a": null, "b": true, "c": 300, "d": "x", "e": [], "f": {}, "g"}"#;
    assert!(dictionary.shapes().eq([listed]));

    let size = |change: Option<&str>| {
        let mut object = object.clone();
        object["g"] = json!(1);
        change.into_iter().for_each(|key| object[key] = json!([1]));
        both.round_trip(&serde_json::from_value(object).unwrap()).unwrap().len() - 5
    };
    assert_eq!(size(None), 2);
    assert!(["a", "b", "c", "d", "e", "f"].into_iter().all(|key| size(Some(key)) > 14));
}
