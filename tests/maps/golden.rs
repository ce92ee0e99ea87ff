//! The exact bytes of format version 1, and those that it refuses.

use std::time::{Duration, UNIX_EPOCH};

use sesspack::{Attributes, Codec, Creation, DictionaryId, ErrorKind, Patch, Requirement, Session};

use crate::support::{hex, loaded, names};

const ZQZ: &str = "82 cc32";

fn from_entries(entries: &[(&str, &[u8])]) -> Attributes {
    Codec::new().attributes_from_entries(DictionaryId::BUILT_IN, entries.iter().copied()).unwrap()
}

fn refusal(map: &str) -> ErrorKind {
    Attributes::from_bytes(hex(map)).unwrap_err().kind().clone()
}

fn assert_malformed(map: &str, reason: &str) {
    let kind = refusal(map);
    assert!(matches!(kind, ErrorKind::Malformed(found) if found.contains(reason)), "{map}: {kind}");
}

#[test]
fn the_header_counts_entries() {
    for (count, header) in [(0, "40"), (2, "42"), (30, "5e"), (31, "5f00"), (159, "5f8001")] {
        let mut attributes = Attributes::new();
        (0..count).for_each(|index| attributes.insert(&index.to_string(), &0).unwrap());
        assert!(attributes.to_bytes().starts_with(&hex(header)), "{count}");
        assert_eq!(Attributes::from_bytes(attributes.to_bytes()).unwrap().len(), count);
    }
}

#[test]
fn refused_headers() {
    for cut in ["", "41", "5f", "60 1234"] {
        assert_eq!(refusal(cut), ErrorKind::Truncated);
    }
    assert_eq!(refusal("40 00"), ErrorKind::TrailingBytes);
    assert_eq!(refusal("80"), ErrorKind::UnknownVersion(2));
    assert_eq!(refusal("c0"), ErrorKind::UnknownVersion(3));
    assert_eq!(refusal("60 12345678"), ErrorKind::MissingDictionary(0x1234_5678.into()));
    assert_malformed("00", "version is zero");
    assert_malformed("60 00000000", "id is zero");
    assert_malformed("5f 8000", "padded");
}

#[test]
fn each_name_has_its_bytes() {
    let five_bit = "abcdefghijklmnopqrstuvwxyz_-.:/ ";
    let six_bit = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    let six_bit_packed = "df 00108310518720928b30d38f41149351559761969b71d79f\
                          8218a39259a7a29aabb2dbafc31cb3d35db7e39ebbf3dfbf";
    let vectors: [(&str, &str); 12] = [
        ("zqz", ZQZ),
        (five_bit, "9f 00443214c74254b635cf84653a56d7c675be77df"),
        ("Zqz", "a2 66acc0"),
        (six_bit, six_bit_packed),
        (&"a".repeat(33), &format!("c0 {} 68", "69a69a".repeat(8))),
        ("", "e0"),
        ("zq!", "e3 7a7121"),
        ("é", "e2 c3a9"),
        (&"!".repeat(30), &format!("fe {}", "21".repeat(30))),
        (&"!".repeat(31), &format!("ff00 {}", "21".repeat(31))),
        (&"a".repeat(65), &format!("ff22 {}", "61".repeat(65))),
        (&"!".repeat(159), &format!("ff8001 {}", "21".repeat(159))),
    ];
    for (name, bytes) in vectors {
        let map = hex(&format!("41 {bytes} 05"));
        assert_eq!(from_entries(&[(name, &[5])]).to_bytes(), map, "{name}");
        assert_eq!(names(&Attributes::from_bytes(map).unwrap()), [name]);
    }
}

#[test]
fn every_word_has_one_code_and_no_other_form() {
    let short = (0..0x60).map(|lead| vec![lead]);
    let long = (0x6000..0x8000_u16).map(|code| code.to_be_bytes().to_vec());
    let mut words = 0;
    for (number, code) in short.chain(long).enumerate() {
        let map = [&[0x41], &code[..], &[5]].concat();
        let Ok(attributes) = Attributes::from_bytes(map.clone()) else { continue };
        assert_eq!(number, words, "word numbers have no gaps");
        words += 1;
        assert_eq!(from_entries(&[(&names(&attributes)[0], &[5])]).to_bytes(), map);
    }
    assert!(words > 96 + 256);
}

#[test]
fn refused_names() {
    for unreadable in ["7fff", "82 cc33", "a2 66acc1", "e1 ff"] {
        assert_malformed(&format!("41 {unreadable} 05"), "no valid text");
    }
    let long_raw = format!("ff00 {}", "61".repeat(31));
    for second_form in ["a2 ceacc0", "e3 7a717a", "e3 5a717a", "81 40c0", "a1 89d0", &long_raw] {
        assert_malformed(&format!("41 {second_form} 05"), "wrong form");
    }
    assert_malformed(&format!("42 {ZQZ} 05 {ZQZ} 06"), "repeated");
}

#[test]
fn a_repeated_name_is_refused_at_any_distance() {
    for count in 1..30 {
        let words: String = (0..count).map(|word| format!("{word:02x} 05")).collect();
        for repeated in 0..count {
            assert_malformed(
                &format!("{:02x} {words} {repeated:02x} 05", 0x41 + count),
                "repeated",
            );
        }
    }
}

#[test]
fn a_repeated_name_is_pointed_at() {
    let error = Attributes::from_bytes(hex("42 00 05 00 05")).unwrap_err();
    assert_eq!(error.position(), Some(3));
}

#[test]
fn each_value_length_has_its_frame() {
    let vectors: [(&[u8], &str); 7] = [
        (&[0x7f], ""),
        (&[0x80], "80"),
        (&[5, 6], "81"),
        (&[5; 127], "fe"),
        (&[5; 128], "ff00"),
        (&[5; 255], "ff7f"),
        (&[5; 256], "ff8001"),
    ];
    for (value, frame) in vectors {
        let map = [&hex(&format!("41 e0 {frame}")), value].concat();
        assert_eq!(from_entries(&[("", value)]).to_bytes(), map);
        assert_eq!(Attributes::from_bytes(map).unwrap().get_bytes(""), Some(value));
    }
    assert_malformed("41 e0 80 05", "frames itself");
    assert_eq!(refusal("41 e0 81 05"), ErrorKind::Truncated);
}

#[test]
fn each_operation_has_its_bytes() {
    type NewValue<'a> = Option<&'a [u8]>;
    let vectors: [(&str, &str, Requirement<'_>, NewValue<'_>, &str); 6] = [
        ("41 00 82cc32", "zqz", Requirement::Nothing, None, "40"),
        ("41 01 82cc32 06", "zqz", Requirement::Nothing, Some(&[6]), "41 82cc32 06"),
        ("41 02 e0", "", Requirement::Absent, None, "41 82cc32 05"),
        ("41 03 e0 07", "", Requirement::Absent, Some(&[7]), "42 82cc32 05 e0 07"),
        ("41 04 82cc32 05", "zqz", Requirement::Bytes(&[5]), None, "40"),
        ("41 05 82cc32 05 06", "zqz", Requirement::Bytes(&[5]), Some(&[6]), "41 82cc32 06"),
    ];
    for (bytes, name, requires, value, result) in vectors {
        let patch = Patch::from_bytes(hex(bytes)).unwrap();
        let changes: Vec<_> =
            patch.changes().map(|it| (it.name(), it.requires(), it.value())).collect();
        assert_eq!(changes, [(name.into(), requires, value)]);
        assert_eq!(patch.apply(hex("41 82cc32 05")).unwrap(), hex(result));
    }
}

#[test]
fn a_map_writes_those_operations() {
    let mut attributes = Attributes::from_bytes(hex("42 82cc32 05 e121 05")).unwrap();
    assert_eq!(attributes.patch().as_bytes(), hex("40"));
    attributes.insert_bytes("zqz", &[6]).unwrap();
    attributes.remove("!");
    attributes.insert_bytes("", &[7]).unwrap();
    assert_eq!(attributes.patch().as_bytes(), hex("43 01 82cc32 06  00 e121  01 e0 07"));
    ["zqz", "!", "", "?"].iter().for_each(|name| attributes.require_unchanged(name));
    let guarded = "44 05 82cc32 05 06  04 e121 05  03 e0 07  02 e13f";
    assert_eq!(attributes.patch().as_bytes(), hex(guarded));
}

#[test]
fn refused_patches() {
    let refusal = |patch: &str| {
        let applied = Patch::from_bytes(hex(patch)).and_then(|it| it.apply(hex("41 82cc32 05")));
        applied.unwrap_err().kind().clone()
    };
    for conflict in ["41 03 82cc32 06", "41 04 82cc32 06", "41 04 e0 05"] {
        assert_eq!(refusal(conflict), ErrorKind::Conflict);
    }
    for malformed in ["41 06 e0", "41 08 e0", "42 00 e0 00 e0", "41 00 e37a717a"] {
        assert!(matches!(refusal(malformed), ErrorKind::Malformed(_)), "{malformed}");
    }
    assert_eq!(refusal("41 01 e0"), ErrorKind::Truncated);
    assert_eq!(refusal("40 00"), ErrorKind::TrailingBytes);
}

#[test]
fn refused_value_prefixes() {
    let refusal = |value| Codec::new().from_slice::<u8>(&hex(value)).unwrap_err().kind().clone();
    assert_eq!(refusal("ff 12345678 05"), ErrorKind::MissingDictionary(0x1234_5678.into()));
    assert_eq!(refusal("ff 1234"), ErrorKind::Truncated);
    assert!(matches!(refusal("ff 00000000 05"), ErrorKind::Malformed(_)));
}

#[test]
fn a_session_is_its_three_records_in_a_row() {
    let start = UNIX_EPOCH + Duration::from_secs(1_800_000_000);
    let creation = Creation::new(start, Some(Duration::from_mins(30))).unwrap();
    let mut session = Session::new(creation, from_entries(&[("zqz", &[5])]));
    session.touch(start + Duration::from_secs(300));
    session.touch(start + Duration::from_secs(10));
    let record = [&creation.to_bytes()[..], &hex("ac02 41 82cc32 05")].concat();
    assert_eq!(session.to_bytes(), record);
    assert_eq!(Session::from_bytes(record.clone()).unwrap(), session);
    let is_over = |seconds| session.is_expired(start + Duration::from_secs(seconds));
    assert!(!is_over(2100) && is_over(2101));

    for cut in 0..record.len() {
        let error = Session::from_bytes(record[..cut].to_vec()).unwrap_err();
        assert_eq!((error.kind(), error.position()), (&ErrorKind::Truncated, Some(cut)));
    }
    let error = Session::from_bytes([&record[..], &[0]].concat()).unwrap_err();
    assert_eq!((error.kind(), error.position()), (&ErrorKind::TrailingBytes, Some(record.len())));
}

#[test]
fn an_inspection_accounts_for_every_byte_once() {
    let long = "a much longer text, ".repeat(30);
    let mut attributes = loaded(&[("id", "7"), ("zqz", &long), ("Zqz", ""), (&long, "x")]);
    attributes.insert("nested", &serde_json::json!({"a": [1, {"b": null}], "c": 1.5})).unwrap();
    let mut end = 0;
    for part in attributes.inspect().unwrap() {
        assert_eq!(part.range.start, end, "{}", part.form);
        assert!(!part.range.is_empty(), "{}", part.form);
        end = part.range.end;
    }
    assert_eq!(end, attributes.to_bytes().len());
}

#[test]
fn an_inspection_of_a_damaged_map_stops_at_the_fault() {
    let cases =
        [("41 e0 82 4b 05", "length over 2"), ("41 e0 80 05", "\"\""), ("42 e0 05 e0 06", "6")];
    for (map, last_part) in cases {
        let mut parts = Vec::new();
        let error = Codec::new().inspect(&hex(map), &mut parts).unwrap_err();
        assert_eq!((error.kind(), parts.last().unwrap().text.as_str()), (&refusal(map), last_part));
    }
}
