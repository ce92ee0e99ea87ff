//! Under guess protection, a length does not tell a right guess from a wrong one.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;
use serde_json::{Value as Json, json};
use sesspack::{Attributes, Codec, Value, from_slice, to_vec};

use crate::generate::{config, value};
use crate::secrets::PLACES;
use crate::strings::jwt;

const TOKEN: &str = "n4bQgYhMfWWaLqgxVrQFaO7Zk2";
const UUID: &str = "67e55044-10b1-426f-9247-bb680e5fe0c8";

/// Pairs of secrets that a visitor could find by trying.
const GUESSABLE: [[&str; 2]; 16] = [
    ["483920", "715064"],
    ["4111111111111111", "5500005555555559"],
    ["123456789012345678901234567890", "987654321098765432109876543210"],
    ["XK7-Q2M", "PD4-Z9T"],
    ["a3f9c2d1", "7be04c6a"],
    ["swordfish", "marmalade"],
    ["correct horse battery staple", "purple monkey dishwasher tuba"],
    ["correct-horse-battery-staple", "purple-monkey-dishwasher-tuba"],
    ["CorrectHorseBatteryStaple7", "MyDogIsAGoodBoyInJuly2024"],
    ["c0rr3cth0rs3b4tt3ryst4pl3", "Tr0ub4dor3Tr0ub4dor3xK9"],
    ["636f727265637420686f7273652e6f6b", "707572706c65206d6f6e6b65792e6e6f"],
    ["00000000-0000-4000-8000-000000483920", "00000000-0000-4000-8000-000000715064"],
    ["ada@quokka.example", "bob@wombat.example"],
    ["192.0.2.17", "198.51.100.4"],
    ["2027-01-02T07:10:41Z", "2021-06-30T19:55:03Z"],
    ["пароль от почты", "секретное слово"],
];

/// More ways to share an attribute, some beside a token that the visitor knows.
const MORE_PLACES: [fn(&str, &str) -> Json; 11] = [
    |secret, guess| json!({ "code": secret, "name": guess }),
    |secret, guess| json!(format!("{secret} and {guess}")),
    |secret, guess| json!([secret, guess].map(|it| format!("{TOKEN} {it}"))),
    |secret, guess| json!([secret, guess].map(|it| format!("{it}:{UUID}"))),
    |secret, guess| json!([secret, guess].map(|it| format!("{UUID}-{it}"))),
    |secret, guess| {
        json!([format!("a.{UUID}-{secret}.example"), format!("b.{UUID}-{guess}.example")])
    },
    |secret, guess| json!([secret, guess].map(|it| json!({ "t": TOKEN, "c": it }).to_string())),
    |secret, guess| json!([secret, guess].map(|it| format!("{it:>20}").into_bytes())),
    |secret, guess| json!([secret, guess].map(|it| STANDARD.encode(format!("your code is {it}")))),
    |secret, guess| {
        json!(
            [secret, guess]
                .map(|it| format!("Bearer {}", jwt(&json!({ "pin": it, "n": 1 }).to_string())))
        )
    },
    |secret, guess| {
        json!(
            [secret, guess]
                .map(|it| format!("Basic {}", STANDARD.encode(format!("an.old.visitor:{it}"))))
        )
    },
];

fn protected() -> Codec {
    Codec::new().with_guess_protection()
}

/// The bytes saved when each of two secrets meets itself, and not the other.
fn reward<T: Copy>(codec: &Codec, place: impl Fn(T, T) -> Json, secrets: [T; 2]) -> isize {
    let size = |secret: usize, guess: usize| {
        codec.to_vec(&place(secrets[secret], secrets[guess])).unwrap().len() as isize
    };
    size(0, 1) + size(1, 0) - size(0, 0) - size(1, 1)
}

#[test]
fn a_right_guess_at_text_is_no_shorter() {
    // The third place is a list of keys, which may repeat.
    let places = PLACES.into_iter().enumerate().filter(|&(at, _)| at != 2);
    for (number, place) in places.chain((100..).zip(MORE_PLACES)) {
        for secrets in GUESSABLE {
            // Two texts in one string share the bits that fill its last byte.
            let rounding = isize::from(number == 101);
            let reward = reward(&protected(), place, secrets);
            assert!(reward.abs() <= rounding, "{reward} in place {number} for {secrets:?}");
        }
    }
    assert!(GUESSABLE.into_iter().all(|it| reward(&Codec::new(), MORE_PLACES[0], it) > 0));
}

#[test]
fn a_right_guess_at_a_number_or_a_time_is_no_shorter() {
    let places: [fn(u64, u64) -> Json; 3] = [
        |secret, guess| json!([secret, guess]),
        |secret, guess| json!({ "iat": secret, "exp": guess + 5 }),
        |secret, guess| json!(json!({ "pin": secret, "amount": guess }).to_string()),
    ];
    for place in places {
        assert_eq!(reward(&protected(), place, [1_800_000_000, 4_000_000_000]), 0);
        assert!(reward(&Codec::new(), place, [1_800_000_000, 4_000_000_000]) > 0);
    }
}

#[test]
fn random_tokens_and_lists_of_keys_still_repeat() {
    let size = |value: Json| protected().to_vec(&value).unwrap().len();
    let signed = jwt(r#"{"sub":"ada"}"#).rsplit_once('.').unwrap().0.to_owned() + "." + TOKEN;
    for token in [TOKEN, UUID, "9f86d081884c7d659a2feaa0c55ad015", &signed] {
        assert_eq!(size(json!([token, token])), size(json!([token])) + 2, "{token}");
    }
    let line = json!({ "quokka": 1, "wombat": 2 });
    assert_eq!(size(json!([line, line])), size(json!([line])) + 3);
}

#[test]
fn every_way_into_a_map_is_protected() {
    let value = json!({ "code": "483920", "name": "483920" });
    let (safe, leaky) = (protected().to_vec(&value).unwrap(), to_vec(&value).unwrap());
    assert_ne!(safe, leaky);
    let mut unprotected = Attributes::new();
    unprotected.insert("a", &value).unwrap();
    let opened = protected().attributes_from_bytes(unprotected.to_bytes()).unwrap();
    assert_eq!(opened.recode().unwrap().get_bytes("a").unwrap(), safe);
    for mut map in [protected().attributes(), opened] {
        map.mark_saved();
        map.insert("b", &value).unwrap();
        map.insert_bytes("c", &leaky).unwrap();
        assert_eq!([map.get_bytes("b").unwrap(), map.get_bytes("c").unwrap()], [&safe, &safe]);
    }
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn any_codec_reads_a_protected_value(value in value()) {
        prop_assert_eq!(from_slice::<Value>(&protected().to_vec(&value)?)?, value);
    }
}
