//! Every corner of serde's data model, and the cases that broke other codecs.

use std::collections::{BTreeMap, HashMap};
use std::net::IpAddr;

use serde::{Deserialize, Serialize, Serializer};
use serde_bytes::ByteBuf;
use serde_json::json;
use serde_json::value::RawValue;
use sesspack::{Category, ErrorKind, Value, from_slice, to_vec};
use time::OffsetDateTime;
use uuid::Uuid;

use crate::{convert, round_trip};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Unit;

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
struct Id(u32);

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Step {
    Start,
    Retry(u8),
    Move(i8, i8),
    Pay { cents: u64, note: Option<String> },
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
struct Flat<T> {
    id: u8,
    #[serde(flatten)]
    rest: T,
}

#[test]
fn every_kind_of_value_round_trips() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Pair(Id, char);
    round_trip(&(true, -1i8, i16::MIN, i32::MAX, i64::MIN, u64::MAX, 1.5f32, 0.1f64, (), Unit));
    round_trip(&(u128::MAX, i128::MIN, i128::from(i64::MIN) - 1, Pair(Id(7), 'é')));
    round_trip(&vec![
        Step::Start,
        Step::Retry(9),
        Step::Move(-1, 2),
        Step::Pay { cents: 5, note: None },
    ]);
    round_trip(&BTreeMap::from([((1u8, 2u8), Unit), ((3, 4), Unit)]));
    round_trip(&BTreeMap::from([(Step::Start, 1), (Step::Retry(1), 2)]));
    round_trip(&BTreeMap::from([(Some(Id(1)), 1), (None, 2)]));
}

#[test]
fn flattened_and_untagged_types_round_trip() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(untagged)]
    enum Peer {
        Addr(IpAddr),
        Id(u64),
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    #[serde(tag = "type")]
    enum Event {
        Login {
            user: Uuid,
            at: OffsetDateTime,
            step: Step,
            hash: Vec<u8>,
            maybe: Option<Option<u8>>,
        },
    }
    let (user, at) = (
        Uuid::from_u128(0xfeed << 90),
        OffsetDateTime::from_unix_timestamp(1_798_877_460).unwrap(),
    );
    round_trip(&(user, at));
    round_trip(&Event::Login {
        user,
        at,
        step: Step::Start,
        hash: vec![200; 9],
        maybe: Some(None),
    });
    round_trip(&Flat { id: 1, rest: HashMap::from([("theme".to_owned(), Some(2))]) });
    round_trip(&[
        Peer::Addr("::1".parse().unwrap()),
        Peer::Addr([10, 0, 0, 1].into()),
        Peer::Id(9),
    ]);
}

#[test]
fn a_128_bit_integer_under_flatten_is_a_clear_error_without_its_digits() {
    let value = Flat { id: 1, rest: BTreeMap::from([("n".to_owned(), u128::MAX)]) };
    let error = convert::<Flat<BTreeMap<String, u128>>>(&value).unwrap_err();
    assert!(error.to_string().contains("found a 128-bit integer"), "{error}");
}

#[test]
fn lengths_need_not_be_known_or_honest() {
    struct Odd;
    impl Serialize for Odd {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_seq((250..260).filter(|number| number % 2 == 1))
        }
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Page {
        #[serde(skip_serializing_if = "Option::is_none")]
        flash: Option<String>,
        hits: u8,
    }
    assert_eq!(convert::<Vec<u16>>(&Odd).unwrap(), [251, 253, 255, 257, 259]);
    round_trip(&Page { flash: None, hits: 3 });
}

#[test]
fn nested_options_keep_their_depth() {
    round_trip(&[None, Some(None), Some(Some(None)), Some(Some(Some(7u16)))]);
    round_trip(&[None, Some(())]);
}

#[test]
fn bytes_and_lists_of_bytes_read_as_each_other() {
    let (list, array) = (vec![0xe7u8; 32], json!(vec![0xe7; 32]));
    assert_eq!(round_trip(&list).len(), 34);
    assert_eq!(round_trip(&array), to_vec(&list).unwrap());
    assert_eq!(convert::<ByteBuf>(&array).unwrap(), list);
    assert_eq!(convert::<[u8; 32]>(&ByteBuf::from(list.clone())).unwrap(), list[..]);
    round_trip(&(200u8, 201u8, (vec![202u8], ByteBuf::from([1])), 203u8));
    round_trip(&[200; 9].map(|id| Some(Id(id))));
}

#[test]
fn a_type_that_takes_only_a_byte_string_reads_a_list_of_bytes() {
    struct Len(usize);
    impl<'de> Deserialize<'de> for Len {
        fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            deserializer.deserialize_bytes(Len(0))
        }
    }
    impl serde::de::Visitor<'_> for Len {
        type Value = Self;

        fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
            f.write_str("bytes")
        }

        fn visit_bytes<E>(self, bytes: &[u8]) -> Result<Self, E> {
            Ok(Self(bytes.len()))
        }
    }
    for list in [&[200; 20][..], b"correct horse battery"] {
        assert_eq!(convert::<Len>(list).ok().map(|len| len.0), Some(list.len()), "{list:?}");
    }
    let (empty, short, after) = convert::<(Len, Len, u8)>(&json!([[], [1, 23], 7])).unwrap();
    assert_eq!((empty.0, short.0, after), (0, 2, 7));
    assert!(convert::<Len>(&json!([1, "id"])).is_err());
}

#[test]
fn a_list_of_bytes_that_is_text_takes_a_strings_form() {
    let hash = "$argon2id$v=19$m=19456,t=2,p=1$c2FsdHNhbHRzYWx0c2FsdA$n4bQgYhMfWWaL+qgxVrQFaO/TxsrC4Is0V1sFbDwCgg";
    let list = hash.as_bytes().to_vec();
    assert_eq!(round_trip(&list).len(), 1 + to_vec(hash).unwrap().len());
    assert_eq!(convert::<ByteBuf>(&list).unwrap(), list);
    assert_eq!(convert::<serde_json::Value>(&list).unwrap(), json!(list));
    round_trip(&(b"AppleWebKit/537.36".to_vec(), list, hash.to_owned()));
}

#[test]
fn floats_keep_their_bits() {
    for bits in [f64::NAN, -f64::NAN, -0.0, f64::INFINITY, 5e-324, 0.1 + 0.2, 32.99, 1e300]
        .map(f64::to_bits)
    {
        assert_eq!(convert::<f64>(&f64::from_bits(bits)).unwrap().to_bits(), bits);
    }
    assert_eq!(convert::<f32>(&f32::from_bits(0x7fa0_0001)).unwrap().to_bits(), 0x7fa0_0001);
    assert_eq!(round_trip(&32.99).len(), 3);
}

#[test]
fn fields_are_matched_by_name_in_both_directions() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct V1 {
        uid: u32,
        org: String,
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct V2 {
        #[serde(default)]
        mfa: Vec<String>,
        org: String,
        uid: u32,
    }
    let org = || "Zyxwv Holdings".to_owned();
    assert_eq!(
        convert::<V2>(&V1 { uid: 1, org: org() }).unwrap(),
        V2 { mfa: vec![], org: org(), uid: 1 }
    );
    // The field that is kept repeats a string inside the one that is skipped.
    assert_eq!(
        convert::<V1>(&V2 { mfa: vec![org()], org: org(), uid: 1 }).unwrap(),
        V1 { uid: 1, org: org() }
    );
    assert_eq!(
        convert::<V1>(&json!({"uid": 1})).unwrap_err().kind(),
        &ErrorKind::MissingField("org")
    );
}

#[test]
fn integer_keys_pass_through_json_values() {
    let cart = BTreeMap::from([(Id(7), 1u8), (Id(4000), 2)]);
    assert_eq!(convert::<serde_json::Value>(&cart).unwrap(), json!({"7": 1, "4000": 2}));
    assert_eq!(convert::<BTreeMap<Id, u8>>(&json!({"7": 1, "4000": 2})).unwrap(), cart);
    let wide = BTreeMap::from([(i128::MIN, 1), (-1, 2), (i128::MAX, 3)]);
    assert_eq!(convert::<serde_json::Value>(&wide).unwrap(), serde_json::to_value(wide).unwrap());
}

#[test]
fn a_variant_is_a_name_or_a_map_of_one_entry() {
    assert_eq!(convert::<Step>(&json!({"Start": null})).unwrap(), Step::Start);
    for unfit in [json!({"Start": 1}), json!({}), json!({"Retry": 1, "Start": null})] {
        assert_eq!(convert::<Step>(&unfit).unwrap_err().category(), Category::Type, "{unfit}");
    }
}

#[test]
fn what_serializes_by_display_is_a_string() {
    assert_eq!(convert::<String>(&format_args!("order {}", Id(7).0)).unwrap(), "order 7");
}

#[test]
fn keys_and_values_out_of_turn_are_a_usage_error() {
    struct Turns(&'static str);
    impl Serialize for Turns {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            use serde::ser::SerializeMap;
            let mut map = serializer.serialize_map(None)?;
            self.0.split(' ').try_for_each(|turn| match turn {
                "key" => map.serialize_key(turn),
                _ => map.serialize_value(turn),
            })?;
            map.end()
        }
    }
    for turns in ["key", "value", "key key value", "key value value"] {
        assert_eq!(to_vec(&Turns(turns)).unwrap_err().category(), Category::Usage, "{turns}");
    }
}

#[test]
fn a_number_of_arbitrary_precision_is_plain_where_that_keeps_its_text() {
    /// As serde_json writes one.
    #[derive(Serialize)]
    #[serde(rename = "$serde_json::private::Number")]
    struct Number {
        #[serde(rename = "$serde_json::private::Number")]
        text: &'static str,
    }
    let read = |text| convert::<Value>(&Number { text }).unwrap();
    assert_eq!(read("7"), Value::Unsigned(7));
    assert_eq!(read("-7"), Value::Negative(-7));
    assert_eq!(read("0.25"), Value::F64(0.25));
    for text in ["-0", "1.50", "1e100"] {
        assert!(matches!(read(text), Value::Map(_)), "{text}");
    }
    for text in ["19.90", "-0", "1e100"] {
        let number: serde_json::Value = serde_json::from_str(text).unwrap();
        assert!(number.is_number());
        assert_eq!(convert::<serde_json::Value>(&Number { text }).unwrap(), number);
        assert_eq!(convert::<serde_json::Value>(&[Number { text }]).unwrap(), json!([number]));
        assert_eq!(
            convert::<serde_json::Number>(&Number { text }).ok().as_ref(),
            number.as_number()
        );
    }
    let lookalike = BTreeMap::from([("$serde_json::private::Number".to_owned(), "1".to_owned())]);
    round_trip(&lookalike);
}

/// CI also runs this with serde_json's `arbitrary_precision` on.
#[test]
fn json_numbers_are_stored_as_plain_numbers() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Stats {
        visits: u8,
        drift: i8,
        ratio: f64,
    }
    let value = json!({"visits": 4, "drift": -2, "ratio": 0.25});
    assert_eq!(round_trip(&value), to_vec(&Stats { visits: 4, drift: -2, ratio: 0.25 }).unwrap());
    for text in ["1.50", "1e2", "-0", "123456789012345678901234567890.5"] {
        let number: serde_json::Value = serde_json::from_str(text).unwrap();
        assert_eq!(from_slice::<f64>(&round_trip(&number)).unwrap(), text.parse::<f64>().unwrap());
    }
}

#[test]
fn raw_json_keeps_its_text_and_reads_as_any_type() {
    for text in
        [r#"{"a":[1.50,null,"é"]}"#, "{ \"a\" : 1e400 }", "null", "0.12345678901234567", "[[ 1],2]"]
    {
        let raw = RawValue::from_string(text.to_owned()).unwrap();
        assert_eq!(convert::<Box<RawValue>>(&raw).unwrap().get(), text);
        assert_eq!(convert::<Option<Box<RawValue>>>(&Some(raw)).unwrap().unwrap().get(), text);
    }
    let spaced = RawValue::from_string(r#"{ "a" : 1 }"#.to_owned()).unwrap();
    assert_eq!(convert::<serde_json::Value>(&spaced).unwrap(), json!({"a": 1}));
    let raw = RawValue::from_string("[1,2]".to_owned()).unwrap();
    assert_eq!(convert::<(u8, u8)>(&raw).unwrap(), (1, 2));
    let rich = (
        u128::MAX,
        i128::MIN,
        2.0,
        0.1f32,
        0.1 + 0.2,
        ByteBuf::from([1, 2]),
        Some(()),
        BTreeMap::from([(1, 2), (3, 4)]),
        Value::Map(vec![
            (Value::String("a".into()), Value::Null),
            (Value::Bool(true), Value::Null),
        ]),
    );
    assert_eq!(
        convert::<Box<RawValue>>(&rich).unwrap().get(),
        serde_json::to_string(&rich).unwrap()
    );
    for unfit in [Value::F64(f64::NAN), Value::F32(f32::INFINITY)] {
        let message = convert::<Box<RawValue>>(&unfit).unwrap_err().to_string();
        assert_eq!(message, "expected a value that JSON can hold, found a float at byte 0");
    }
    let long = "0.9007199254740993";
    let raw = RawValue::from_string(long.to_owned()).unwrap();
    assert_eq!(convert::<f64>(&raw).unwrap(), long.parse::<f64>().unwrap());
}

#[test]
fn elements_that_a_type_leaves_unread_are_an_error() {
    assert_eq!(convert::<(u8, u8)>(&[1, 2, 3]).unwrap_err().category(), Category::Type);
    assert_eq!(
        convert::<Step>(&json!({"Retry": 1, "Start": null})).unwrap_err().category(),
        Category::Type
    );
}

#[test]
fn an_error_points_at_the_value_that_did_not_fit() {
    let error = convert::<Vec<Option<u8>>>(&(1, 2, "x")).unwrap_err();
    assert_eq!(error.to_string(), "expected u8, found a string at byte 3");
}

#[test]
fn a_serialize_impl_may_itself_use_the_codec() {
    struct Sealed;
    impl Serialize for Sealed {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.serialize_bytes(&to_vec("inner text").unwrap())
        }
    }
    let (_, sealed): (String, ByteBuf) = convert(&("outer text", Sealed)).unwrap();
    assert_eq!(from_slice::<String>(&sealed).unwrap(), "inner text");
}

#[test]
fn equality_ignores_the_order_of_a_map_and_nothing_else() {
    let value = |json: serde_json::Value| convert::<Value>(&json).unwrap();
    let base = value(json!({"a": [1, 2], "b": {"x": 0.0, "y": null}}));
    assert_eq!(base, value(json!({"b": {"y": null, "x": 0.0}, "a": [1, 2]})));
    let others = [
        json!([2, 1]),
        json!([1, 2]),
        json!([1]),
        json!({"a": 1}),
        json!({"a": 2}),
        json!({"b": 1}),
        json!({"a": 1, "b": 1}),
        json!(0),
        json!(1),
        json!(-1),
        json!(-2),
        json!(0.0),
        json!(-0.0),
        json!("0"),
        json!("1"),
        json!(true),
        json!(false),
        json!(null),
    ];
    let some = |inner| Value::Some(Box::new(inner));
    let beyond_json = [
        Value::F32(0.0),
        Value::F32(1.0),
        Value::Bytes(vec![]),
        Value::Bytes(vec![0]),
        some(Value::Null),
        some(some(Value::Null)),
    ];
    let all: Vec<Value> = others.into_iter().map(value).chain(beyond_json).collect();
    for (at, a) in all.iter().enumerate() {
        assert_eq!(all.iter().position(|b| a == b), Some(at));
    }
}

#[test]
fn a_type_that_recovers_from_an_error_leaves_the_next_value_in_its_place() {
    #[derive(Debug, PartialEq)]
    struct OrNone<T>(Option<T>);
    impl<'de, T: Deserialize<'de>> Deserialize<'de> for OrNone<T> {
        fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            Ok(Self(T::deserialize(deserializer).ok()))
        }
    }
    fn next_after<T: serde::de::DeserializeOwned>(unfit: impl Serialize) -> u8 {
        let (OrNone(first), next) = convert::<(OrNone<T>, u8)>(&(unfit, 7)).unwrap();
        assert!(first.is_none());
        next
    }
    assert_eq!(next_after::<u8>([[1, 2], [3, 4]]), 7);
    assert_eq!(next_after::<u8>(Some(None::<u8>)), 7);
    assert_eq!(next_after::<(u8,)>(json!([1, 2, {"a": 3}])), 7);
    assert_eq!(next_after::<Vec<Vec<u8>>>(json!([[1, "x", 2], [3]])), 7);
    assert_eq!(next_after::<BTreeMap<u8, u8>>(json!({"a": [1], "b": 2})), 7);
    assert_eq!(next_after::<Step>(json!({"Unknown": [1, 2]})), 7);
    assert_eq!(next_after::<Step>(json!([1, 2])), 7);

    // A list of two, whose first has a tag from a later version.
    let error = from_slice::<(OrNone<u8>, u8)>(&[0x4b, 0xfe, 0x07]).unwrap_err();
    assert_eq!(error.kind(), &ErrorKind::UnknownTag(0xfe));
}

#[test]
fn a_value_with_a_failed_part_is_never_written() {
    struct Careless;
    impl Serialize for Careless {
        fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            use serde::ser::SerializeSeq;
            let before_1970 = std::time::UNIX_EPOCH - std::time::Duration::from_secs(1);
            let mut list = serializer.serialize_seq(None)?;
            list.serialize_element(&("half", before_1970)).ok();
            list.end()
        }
    }
    assert_eq!(to_vec(&Careless).unwrap_err().kind(), &ErrorKind::Custom);
    round_trip(&"the next value is sound".to_owned());
}
