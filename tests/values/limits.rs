//! Input past a limit is refused early, on a small stack and with little memory.

use std::collections::BTreeMap;
use std::fmt::Debug;

use proptest::prelude::*;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use sesspack::{Category, Codec, Dictionary, ErrorKind, Limit, Limits, Result, Value, to_vec};

use crate::generate::{config, value};
use crate::{round_trip, sessions};

const DEEP: usize = 100_000;
const HUGE_VARINT: [u8; 10] = [0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0xff, 0x01];

/// Runs `work` on a new thread with a 2 MiB stack, and gives its peak of heap bytes too.
fn measured<T: Send>(work: impl FnOnce() -> T + Send) -> (T, usize) {
    Dictionary::built_in();
    let measure = || {
        let mut result = None;
        let peak = allocation_counter::measure(|| result = Some(work())).bytes_max;
        (result.unwrap(), peak as usize)
    };
    let small_stack = std::thread::Builder::new().stack_size(2 << 20);
    std::thread::scope(|scope| small_stack.spawn_scoped(scope, measure).unwrap().join().unwrap())
}

fn limited(decoded_bytes: usize, depth: usize) -> Codec {
    Codec::new().with_limits(Limits { decoded_bytes, depth, ..Limits::default() })
}

fn limit_of<T>(result: Result<T>) -> Option<Limit> {
    match result.err()?.kind() {
        ErrorKind::LimitExceeded { limit, .. } => Some(*limit),
        other => panic!("not a limit: {other}"),
    }
}

type Route = fn(&Codec, &[u8]) -> Result<()>;

fn read<T: DeserializeOwned>(codec: &Codec, bytes: &[u8]) -> Result<()> {
    codec.from_slice::<T>(bytes).map(drop)
}

fn inspect(codec: &Codec, bytes: &[u8]) -> Result<()> {
    // A frame of any length, so that the value is not checked on the way in.
    let frame = match bytes.len() {
        len @ ..128 => vec![0x7f + len as u8],
        len => [vec![0xff], varint(len - 128)].concat(),
    };
    codec.attributes_from_bytes([&[0x41, 0xe0], &frame[..], bytes].concat())?.inspect().map(drop)
}

/// Every walker that takes a value of any type.
const ROUTES: [(&str, Route); 4] = [
    ("Value", read::<Value>),
    ("skipped", read::<IgnoredAny>),
    ("RawValue", read::<Box<RawValue>>),
    ("inspect", inspect),
];

fn varint(number: usize) -> Vec<u8> {
    match number {
        ..0x80 => vec![number as u8],
        _ => [vec![number as u8 | 0x80], varint(number >> 7)].concat(),
    }
}

/// A list of `first`, and then `count` times `rest`.
fn list(first: &[u8], rest: &[u8], count: usize) -> Vec<u8> {
    [&[0x51], &varint(count + 1 - 8)[..], first, &rest.repeat(count)].concat()
}

fn raw_string(len: u16) -> Vec<u8> {
    [&[0xa2], &len.to_le_bytes()[..], &b"x".repeat(len.into())].concat()
}

#[test]
fn a_huge_declared_length_reserves_nothing() {
    let varints = [HUGE_VARINT.to_vec(), varint(1 << 31), varint(900_000)];
    let counted = [0x48, 0x51, 0x5a, 0x5b, 0xa0, 0xa7, 0xbb, 0xf4].into_iter().chain(0xd6..=0xdd);
    let mut inputs: Vec<Vec<u8>> = counted
        .flat_map(|tag| varints.iter().map(move |varint| [&[tag], &varint[..]].concat()))
        .collect();
    for tag in [0xa3, 0xa6] {
        inputs.extend([u32::MAX, 1 << 20].map(|len| [&[tag], &len.to_le_bytes()[..]].concat()));
    }
    for input in inputs {
        for (name, route) in ROUTES {
            let (result, peak) = measured(|| route(&Codec::new(), &input));
            assert!(matches!(result.unwrap_err().category(), Category::Corrupt | Category::Limit));
            assert!(peak < 2048, "{name} took {peak} bytes for {input:02x?}");
        }
    }
}

#[test]
fn nested_lists_cannot_each_reserve_the_whole_input() {
    let input = [[&[0x51], &varint(10_000)[..]].concat().repeat(100), vec![0; 20_000]].concat();
    for (name, route) in ROUTES {
        let (result, peak) = measured(|| route(&limited(1 << 20, 128), &input));
        assert_eq!(limit_of(result), Some(Limit::DecodedBytes), "{name}");
        assert!(peak < 1 << 20, "{name} took {peak} bytes");
    }
}

#[test]
fn every_container_nests_to_the_limit_and_no_further() {
    for level in [&[0x4a][..], &[0x53, 0x18], &[0x5b, 0x01, 0x00], &[0x36], &[0x5f]] {
        let nested = |depth| [level.repeat(depth), vec![0x5c]].concat();
        for (name, route) in ROUTES {
            for (depth, expected) in
                [(128, None), (129, Some(Limit::Depth)), (DEEP, Some(Limit::Depth))]
            {
                let (result, _) = measured(|| route(&Codec::new(), &nested(depth)));
                assert_eq!(limit_of(result), expected, "{name}, {level:02x?}, {depth} deep");
            }
        }
    }
}

#[test]
fn keys_and_values_inside_strings_count_as_depth() {
    let routes: [(&[u8], &[u8]); 10] = [
        (&[], &[0xee, 0xcc]),
        (&[], &[0xd2]),
        (&[], &[0xcc]),
        (&[], &[0xcb]),
        (&[], &[0xcb, 0x60, 0x60]),
        (&[], &[0xcb, 0xcc, 0x4a]),
        (&[0xcc], &[0x4a]),
        (&[0xcc], &[0x53, 0x18]),
        (&[0x53, 0x18], &[0xef]),
        (&[], &[0x53, 0xcc]),
    ];
    for (start, level) in routes {
        let input = [start, &level.repeat(DEEP)].concat();
        for (name, route) in ROUTES {
            let (result, _) = measured(|| route(&Codec::new(), &input));
            assert_eq!(limit_of(result), Some(Limit::Depth), "{name}, {level:02x?}");
        }
    }
    let maps_as_keys = [0x5b, 0x01].repeat(DEEP);
    for route in [read::<Value>, read::<IgnoredAny>, inspect] {
        assert_eq!(
            limit_of(measured(|| route(&Codec::new(), &maps_as_keys)).0),
            Some(Limit::Depth)
        );
    }
}

#[derive(Serialize, Deserialize)]
struct Chain(Option<Box<Chain>>);

#[derive(Serialize, Deserialize)]
#[serde(transparent)]
struct Bare(Option<Box<Bare>>);

#[derive(Deserialize, PartialEq, Eq, PartialOrd, Ord)]
struct Endless(Box<Endless>);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Tree {
    Id(Box<Tree>),
    Name { id: Box<Tree> },
    Email(u8, Box<Tree>),
    Leaf,
}

#[derive(Deserialize)]
struct NoFields {}

#[derive(Deserialize)]
#[serde(untagged)]
enum Buffered {
    Nothing(()),
}

#[test]
fn recursive_types_stop_at_the_limit() {
    let cases: [(Route, Vec<u8>); 9] = [
        (read::<Chain>, vec![0x01]),
        (read::<Bare>, vec![0x01]),
        (read::<Endless>, vec![0x01]),
        (read::<BTreeMap<Endless, u8>>, vec![0x53, 0x18, 0x00]),
        (read::<Tree>, [0x53, 0x18].repeat(DEEP)),
        (read::<Tree>, [0x53, 0x19, 0x53, 0x18].repeat(DEEP)),
        (read::<Tree>, [0x53, 0x1a, 0x4b, 0x00].repeat(DEEP)),
        (read::<NoFields>, [0x53, 0x18].repeat(DEEP)),
        (read::<Buffered>, vec![0x4a; DEEP]),
    ];
    for (number, (route, input)) in cases.into_iter().enumerate() {
        let (result, _) = measured(|| route(&Codec::new(), &input));
        assert_eq!(limit_of(result), Some(Limit::Depth), "case {number}");
    }
}

/// Asserts that the deepest `wrap`ping that can be written can be read, and gives its depth.
fn deepest_written<T>(leaf: fn() -> T, wrap: fn(Box<T>) -> T) -> usize
where
    T: Serialize + DeserializeOwned,
{
    let nested = |depth| (0..depth).fold(leaf(), |inner, _| wrap(Box::new(inner)));
    let deepest = || {
        let depth = (0..).find(|&depth| limit_of(to_vec(&nested(depth + 1))).is_some()).unwrap();
        read::<T>(&Codec::new(), &to_vec(&nested(depth)).unwrap()).unwrap();
        depth
    };
    measured(deepest).0
}

#[test]
fn the_encoder_stops_where_the_decoder_would() {
    assert_eq!(deepest_written(|| Chain(None), |inner| Chain(Some(inner))), 63);
    assert_eq!(deepest_written(|| Bare(None), |inner| Bare(Some(inner))), 128);
    assert_eq!(deepest_written(|| Tree::Leaf, Tree::Id), 128);
    assert_eq!(deepest_written(|| Tree::Leaf, |id| Tree::Name { id }), 64);
    assert_eq!(deepest_written(|| Tree::Leaf, |inner| Tree::Email(0, inner)), 64);
    assert_eq!(deepest_written(|| Value::Null, |inner| Value::List(vec![*inner])), 128);
}

#[test]
fn json_text_of_any_depth_is_stored_and_comes_back() {
    for depth in [126, 127, 128, 129, DEEP] {
        let text = "[".repeat(depth) + &"]".repeat(depth);
        measured(|| crate::round_trip(&text));
        measured(|| crate::round_trip(&crate::strings::jwt(&text)));
        let raw = RawValue::from_string(text.clone()).unwrap();
        assert_eq!(measured(|| crate::convert::<Box<RawValue>>(&raw)).0.unwrap().get(), text);
    }
}

#[test]
fn a_string_leaves_depth_for_the_type_that_reads_it() {
    #[derive(Deserialize)]
    struct Query(String);
    for depth in 1..130 {
        let text = "[".repeat(depth) + &"]".repeat(depth);
        let read = crate::convert::<Option<Vec<Option<Query>>>>(&[&text]).unwrap();
        assert_eq!(read.unwrap()[0].as_ref().unwrap().0, text);
    }
}

#[test]
fn a_raw_value_that_is_written_can_be_read() {
    let long = format!("\"{}\"", "x".repeat(600));

    let codec = limited(1000, 128);
    for text in [r#"{"$serde_json::private::Number":"[7]"}"#, &long] {
        let bytes = codec.to_vec(&RawValue::from_string(text.into()).unwrap()).unwrap();
        assert_eq!(codec.from_slice::<Box<RawValue>>(&bytes).unwrap().get(), text);
    }
}

#[test]
fn text_inside_text_takes_memory_in_step_with_its_length() {
    let chain = "eyJ9..".repeat(60) + &"x".repeat(100_000);
    assert!(measured(|| crate::round_trip(&chain)).1 < 20 * chain.len());

    let escapes = [&[0xcc], &to_vec(&"\u{1}".repeat(90_000)).unwrap()[..]].concat();
    let (result, peak) = measured(|| read::<String>(&limited(100_000, 128), &escapes));
    assert_eq!(limit_of(result), Some(Limit::DecodedBytes));
    assert!(peak < 200_000, "{peak}");
}

/// Small inputs that stand for far more, by every form that expands.
fn bombs() -> Vec<(&'static str, Vec<u8>)> {
    let long = raw_string(4000);
    let object = [&[0x53], &long[..], &[0x00]].concat();
    // The encoder itself writes these, as one repeat after another.
    let sentence = "word ".to_owned() + &"and more, ".repeat(400);
    let phrases = to_vec(&format!("{sentence}\n").repeat(200)).unwrap();
    vec![
        ("repeats", list(&long, &[0xbb, 0x00], 4000)),
        ("repeats as lists", list(&long, &[0xee, 0xbb, 0x00], 4000)),
        ("same keys", list(&object, &[0xef, 0x00], 4000)),
        ("shapes", list(&[0x33], &[0x33], 60_000)),
        ("repeats inside JSON", [vec![0xcc], list(&long, &[0xbb, 0x00], 4000)].concat()),
        ("JSON escapes", [vec![0xcc; 40], vec![0x61, b'"']].concat()),
        ("base64 of base64", [vec![0xd5; 100], vec![0x61, b'x']].concat()),
        ("base64 of JWTs", [vec![0xcb; 40], vec![0x61, b'x'], [0xbb, 0x00].repeat(80)].concat()),
        ("phrases", phrases),
    ]
}

#[test]
fn what_expands_is_stopped_near_the_limit() {
    const LIMIT: usize = 64 << 10;
    for (form, input) in bombs() {
        for (name, route) in ROUTES {
            let (result, peak) = measured(|| route(&limited(LIMIT, 128), &input));
            assert_eq!(limit_of(result), Some(Limit::DecodedBytes), "{form}, {name}");
            assert!(peak < 4 * LIMIT + 2 * input.len(), "{form}, {name}: {peak} bytes");
        }
    }
}

#[test]
fn the_default_limits_stop_it_too_and_are_named() {
    let input = list(&raw_string(60_000), &[0xbb, 0x00], 100_000);
    let error = sesspack::from_slice::<IgnoredAny>(&input).unwrap_err();
    assert!(error.to_string().starts_with("over the limit on decoded bytes, which is 67108864"));
    let too_long = vec![0; (8 << 20) + 1];
    assert_eq!(limit_of(sesspack::from_slice::<Value>(&too_long)), Some(Limit::EncodedBytes));
    assert_eq!(limit_of(to_vec(serde_bytes::Bytes::new(&too_long))), Some(Limit::EncodedBytes));
}

#[test]
fn a_value_in_a_full_map_can_be_replaced_by_one_as_long() {
    let codec = Codec::new().with_limits(Limits { encoded_bytes: 5, ..Limits::default() });
    let mut attributes = codec.attributes();
    attributes.insert("id", &100).unwrap();
    attributes.insert("id", &200).unwrap();
    assert_eq!(limit_of(attributes.insert("id", &300)), Some(Limit::EncodedBytes));
}

#[test]
fn no_limit_on_bytes_goes_past_1_gib() {
    let none = Limits { encoded_bytes: usize::MAX, decoded_bytes: usize::MAX, ..Limits::default() };
    let limits = *Codec::new().with_limits(none).limits();
    assert_eq!((limits.encoded_bytes, limits.decoded_bytes), (1 << 30, 1 << 30));
}

#[test]
fn an_endless_sequence_is_refused() {
    struct Forever<T>(T);
    impl<T: Serialize> Serialize for Forever<T> {
        fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
            serializer.collect_seq(std::iter::repeat(&self.0))
        }
    }
    let codec = limited(10_000, 128);
    for result in
        [codec.to_vec(&Forever(())), codec.to_vec(&Forever(7)), codec.to_vec(&Forever("x"))]
    {
        assert_eq!(limit_of(result), Some(Limit::DecodedBytes));
    }
}

#[test]
fn each_part_is_charged_as_documented() {
    let charges = [
        (serde_json::json!("four"), 4),
        (serde_json::json!([null, "four"]), 2 * 64 + 4),
        (serde_json::json!({"zq": {"zq": "id"}}), 2 * 64 + 6),
        (serde_json::json!({"alg": "HS256", "typ": "JWT"}), 2 * 64 + 14),
        (serde_json::json!(vec![200; 100]), 100),
        (serde_json::json!([200, 200, 300]), 3 * 64),
    ];
    for (value, charge) in charges {
        let bytes = limited(charge, 128).to_vec(&value).unwrap();
        read::<Value>(&limited(charge, 128), &bytes).unwrap();
        let tighter = limited(charge - 1, 128);
        assert_eq!(limit_of(tighter.to_vec(&value)), Some(Limit::DecodedBytes), "{value}");
        assert_eq!(limit_of(read::<Value>(&tighter, &bytes)), Some(Limit::DecodedBytes), "{value}");
    }
}

#[test]
fn strings_that_hold_values_share_one_limit() {
    let texts = ["[null,null,1]", "[null,null,2]"].map(String::from);
    for limit in (160..800).step_by(16) {
        let codec = limited(limit, 128);
        let bytes = codec.to_vec(&texts).unwrap();
        assert_eq!(codec.from_slice::<[String; 2]>(&bytes).unwrap(), texts, "{limit}");
    }
}

#[test]
fn raw_json_leaves_as_much_for_the_rest_as_the_value_that_it_spells() {
    let (raw, rest) = (RawValue::from_string("[null]".into()).unwrap(), "x".repeat(500));
    let charge = 3 * 64 + rest.len();
    limited(charge, 128).to_vec(&(&raw, &rest)).unwrap();
    assert_eq!(limit_of(limited(charge - 1, 128).to_vec(&(raw, rest))), Some(Limit::DecodedBytes));
}

proptest! {
    #![proptest_config(config(200))]

    #[test]
    fn what_is_written_under_the_tightest_limits_is_read_under_them(value in value(), slack in 0..200usize) {
        let writes = |bytes, depth| limited(bytes, depth).to_vec(&value).is_ok();
        let depth = (0..).find(|&depth| writes(usize::MAX, depth)).unwrap();
        let bytes = (0..20).rev().fold(1 << 20, |bytes, bit| {
            if writes(bytes - (1 << bit), depth) { bytes - (1 << bit) } else { bytes }
        });
        for codec in [limited(bytes, depth), limited(bytes + slack, depth + 2), limited(1 << 20, depth + 1)] {
            let encoded = codec.to_vec(&value)?;
            prop_assert_eq!(&codec.from_slice::<Value>(&encoded)?, &value);
            read::<IgnoredAny>(&codec, &encoded)?;
        }
    }
}

#[test]
fn memory_grows_in_step_with_the_input() {
    let usual = sessions("express");
    let peaks_a_byte = [1, 10, 100].map(|scale| {
        let sessions: Vec<_> = usual.iter().cycle().skip(1).take(2 * scale).collect();
        let json_len = serde_json::to_string(&sessions).unwrap().len();
        let (bytes, writing) = measured(|| to_vec(&sessions).unwrap());
        let (_, reading) = measured(|| read::<Value>(&Codec::new(), &bytes).unwrap());
        (writing / json_len, reading / json_len)
    });
    let is_modest = |&(writing, reading): &(usize, usize)| writing <= 16 && reading <= 16;
    assert!(peaks_a_byte.iter().all(is_modest), "{peaks_a_byte:?}");
}

#[test]
fn a_thread_does_not_keep_the_buffers_of_a_large_value() {
    fn assert_freed<T: Serialize + DeserializeOwned + PartialEq + Debug>(large: T) {
        round_trip(&"warm".to_owned());
        let kept = allocation_counter::measure(|| drop(round_trip(&large))).bytes_current;
        assert!(kept < 4096, "{kept}");
    }
    assert_freed("\u{1}".repeat(200_000));
    assert_freed(vec![200u8; 200_000]);
    assert_freed(vec![String::new(); 20_000]);
}

#[test]
fn a_thread_does_not_keep_a_large_table_of_words() {
    let text: String = (0x1000..0x5000).map(|number| format!("{number:x} ")).collect();
    to_vec("warm").unwrap();
    let kept = allocation_counter::measure(|| drop(to_vec(&text))).bytes_current;
    assert!(kept < 400 << 10, "{kept}");
}

#[test]
fn a_usual_value_allocates_only_its_result_once_the_thread_is_warm() {
    let text = "Your password has been changed. ".repeat(20);
    let bytes = round_trip(&text);
    let writing = allocation_counter::measure(|| drop(to_vec(&text)));
    let reading = allocation_counter::measure(|| drop(sesspack::from_slice::<String>(&bytes)));
    assert_eq!((writing.count_total, reading.count_total), (1, 1));
}
