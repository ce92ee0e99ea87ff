//! `SessionId`: one text, one encoding.

use std::cmp::Ordering;
use std::collections::HashSet;
use std::hash::{BuildHasher, RandomState};

use proptest::prelude::*;
use sesspack::{Category, ErrorKind, Limit, SessionId};

use crate::{corpus, seeded};

fn id(text: &str) -> SessionId {
    text.parse().unwrap()
}

fn assert_round_trips(text: &str) {
    let id = id(text);
    assert_eq!(id.to_string(), text);
    assert_eq!(SessionId::from_bytes(id.as_bytes()).unwrap().to_string(), text);
}

/// Texts of every alphabet and shape, and near misses of each.
fn texts() -> impl Strategy<Value = String> {
    let part = || {
        prop_oneof![
            "[0-9a-f]{1,70}",
            "[0-9A-F]{1,70}",
            "[0-9a-v]{1,70}",
            "[a-z0-5]{1,70}",
            "[A-Z2-7]{1,70}",
            "[A-Za-z0-9_-]{1,140}",
            "[A-Za-z0-9_-]{21}[ABQg]",
            "[A-Za-z0-9_-]{42}[ABE8]",
            "[A-Za-z0-9,-]{1,70}",
            "[A-Za-z0-9+/]{1,70}",
            r"[!#-:<-\[\]-~]{1,200}",
            "[.a]{1,5}",
            "[0-9a-f]{8}-[0-9a-f]{4}[-_][0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{11}[0-9a-gA]",
            "[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}",
            "[12]::[0-9a-f]{63}[0-9a-g]",
        ]
    };
    (part(), prop::option::of(part())).prop_map(|(key, route)| match route {
        Some(route) => format!("{key}.{route}"),
        None => key,
    })
}

#[test]
fn every_id_in_the_corpus_round_trips_within_its_size() {
    let mut count = 0;
    for (generator, text) in corpus() {
        assert_round_trips(text);
        let most = match generator {
            "tomcat" | "java-uuid" | "php-4bit-32" => 17,
            "php-5bit-26" | "php-6bit-22" => 18,
            "php-5bit-32" => 21,
            "tomcat-jvmroute" => 22,
            "django" | "express-session" | "php-6bit-32" => 25,
            "jetty" => 26,
            "undertow" | "laravel" => 31,
            "jetty-extended" => 32,
            "flask-session" | "rack" | "rack-private" => 33,
            "undertow-route" => 36,
            other => panic!("no size is known for {other}"),
        };
        assert!(id(text).as_bytes().len() <= most, "{generator}");
        count += 1;
    }
    assert_eq!(count, 1800);
}

#[test]
fn ids_that_differ_only_in_spare_bits_stay_apart() {
    let long = "q".repeat(20) + "_";
    for (first, second) in [("AA", "AB"), ("A", "AA"), (&(long.clone() + "A"), &(long + "B"))] {
        assert_ne!(id(first).as_bytes(), id(second).as_bytes());
        assert_round_trips(first);
        assert_round_trips(second);
    }
}

#[test]
fn exactly_the_cookie_characters_and_the_comma_are_allowed() {
    for character in ('\0'..='\u{ff}').chain(['界']) {
        let allowed = character.is_ascii_graphic() && !"\";\\".contains(character);
        for (text, position) in [(format!("ab{character}"), 2), (format!("a.b{character}c"), 3)] {
            match text.parse::<SessionId>() {
                Ok(id) => assert!(allowed && id.to_string() == text),
                Err(error) => {
                    assert!(!allowed);
                    assert_eq!(
                        (error.category(), error.position()),
                        (Category::Corrupt, Some(position))
                    );
                }
            }
        }
    }
    assert_eq!("".parse::<SessionId>().unwrap_err().category(), Category::Corrupt);
}

#[test]
fn every_length_up_to_the_limit_round_trips() {
    for len in 1..=512 {
        for character in ["f", "F", "v", "z", "Z", "_", ",", "+", "~", "."] {
            assert_round_trips(&character.repeat(len));
        }
    }
}

#[test]
fn an_id_past_the_limit_is_refused_as_such() {
    let over = ErrorKind::LimitExceeded { limit: Limit::IdCharacters, maximum: 512 };
    assert_eq!("a".repeat(513).parse::<SessionId>().unwrap_err().kind(), &over);
    let unrouted = [&[0x00, 0x81, 0x04][..], &[0; 257]].concat();
    assert_eq!(SessionId::from_bytes(&unrouted).unwrap_err().kind(), &over);
    let routed = [&[0x80, 0xff, 0x03][..], &[0; 256], &[0x26, 0]].concat();
    assert_eq!(SessionId::from_bytes(&routed).unwrap_err().kind(), &over);
}

#[test]
fn the_route_follows_the_first_dot_inside_the_text() {
    for (text, key, route) in [
        ("abc", "abc", None),
        ("abc.node1", "abc", Some("node1")),
        ("abc.eu.node1", "abc", Some("eu.node1")),
        ("abc.", "abc.", None),
        (".abc", ".abc", None),
        ("..", "..", None),
        ("...", ".", Some(".")),
    ] {
        assert_eq!(id(text).route().as_deref(), route);
        assert_eq!(id(text).without_route(), id(key));
    }
}

#[test]
fn generated_ids_are_distinct_and_17_bytes() {
    let ids: HashSet<SessionId> = (0..1000).map(|_| SessionId::generate().unwrap()).collect();
    assert_eq!(ids.len(), 1000);
    for generated in &ids {
        assert!(generated.as_bytes().len() <= 17);
        assert_eq!(generated.to_string().len(), 22);
        assert!(ids.contains(&id(&generated.to_string())));
    }
}

#[test]
fn neither_debug_nor_an_error_shows_an_id() {
    assert_eq!(format!("{:#?}", id("hunter2hunter2.node1")), "SessionId(..)");
    let error = "hunter2 hunter2".parse::<SessionId>().unwrap_err();
    assert_eq!(
        error.to_string(),
        "invalid id: a character is not allowed in a cookie at character 7"
    );
    let in_json = serde_json::from_str::<SessionId>("\"hunter2 hunter2\"").unwrap_err();
    assert!(!format!("{error:?} {in_json} {in_json:?}").contains("hunter2"));
}

#[test]
fn serde_writes_text_for_people_and_bytes_for_machines() {
    use serde_test::{Configure, Token, assert_tokens};
    assert_tokens(&id("f0").readable(), &[Token::Str("f0")]);
    assert_tokens(&id("f0").compact(), &[Token::Bytes(&[0x00, 0x02, 0xf0])]);
}

#[test]
fn an_empty_id_is_refused_as_such() {
    let error = "".parse::<SessionId>().unwrap_err();
    assert_eq!(error.to_string(), "invalid id: it is empty at character 0");
}

#[test]
fn serde_says_what_it_expected() {
    let error = serde_json::from_str::<SessionId>("7").unwrap_err();
    assert!(error.to_string().contains("expected a session id"), "{error}");
}

#[test]
fn an_id_serves_as_a_key_by_its_bytes() {
    assert_eq!(id("f0").as_ref(), [0x00, 0x02, 0xf0]);
    let hasher = RandomState::new();
    assert_eq!(hasher.hash_one(id("f0")), hasher.hash_one(id("f0")));
    assert_ne!(hasher.hash_one(id("f0")), hasher.hash_one(id("f1")));
}

#[test]
fn ids_that_differ_alike_in_two_places_are_not_equal() {
    let [low, high] =
        ["a", "b"].map(|digit| id(&(format!("{digit:0<16}").repeat(2) + &"0".repeat(48))));
    assert_eq!((low.cmp(&high), high.cmp(&low)), (Ordering::Less, Ordering::Greater));
    assert_ne!(high, low);
}

#[test]
fn a_difference_at_any_place_decides_the_order() {
    let base = "8".repeat(70);
    for position in 0..base.len() {
        // Every later digit pulls the other way.
        let higher = format!("{}9{}", &base[..position], "0".repeat(base.len() - position - 1));
        assert!(id(&base) < id(&higher) && id(&higher) > id(&base) && id(&base) != id(&higher));
    }
}

#[test]
fn every_short_byte_string_is_refused_or_is_its_own_encoding() {
    let mut accepted = 0;
    for pair in 0..=u16::MAX {
        let pair = pair.to_be_bytes();
        if let Ok(read) = SessionId::from_bytes(&pair) {
            assert_eq!(id(&read.to_string()).as_bytes(), pair);
            accepted += 1;
        }
    }
    assert_eq!(accepted, 64, "the one-character ids of base64url");
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn text_round_trips_and_splits_at_its_route(text in texts()) {
        assert_round_trips(&text);
        let (key, route) = (id(&text).without_route(), id(&text).route());
        prop_assert_eq!(&key, &id(&key.to_string()));
        prop_assert_eq!(key.route(), None);
        prop_assert_eq!(route.map_or(key.to_string(), |route| format!("{key}.{route}")), text);
    }

    #[test]
    fn a_cut_or_an_added_byte_is_refused(text in texts(), extra: u8) {
        let bytes = id(&text).as_bytes().to_vec();
        for len in 0..bytes.len() {
            let error = SessionId::from_bytes(&bytes[..len]).unwrap_err();
            prop_assert_eq!(error.kind(), &ErrorKind::Truncated);
        }
        let error = SessionId::from_bytes(&[&bytes[..], &[extra]].concat()).unwrap_err();
        prop_assert_eq!(error.kind(), &ErrorKind::TrailingBytes);
    }

    #[test]
    fn changed_bytes_are_refused_or_are_another_id(
        text in texts(),
        place: prop::sample::Index,
        change in 1..=255u8,
    ) {
        let mut bytes = id(&text).as_bytes().to_vec();
        *place.get_mut(&mut bytes) ^= change;
        if let Ok(other) = SessionId::from_bytes(&bytes) {
            prop_assert_ne!(other.to_string(), text);
            prop_assert_eq!(id(&other.to_string()).as_bytes().to_vec(), bytes);
        }
    }

    #[test]
    fn ids_sort_by_their_bytes(left in texts(), right in texts()) {
        let (left, right) = (id(&left), id(&right));
        prop_assert_eq!(left.cmp(&right), left.as_bytes().cmp(right.as_bytes()));
        prop_assert_eq!(&left, &left.clone());
    }
}
