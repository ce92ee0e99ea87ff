//! Neither errors, `Debug` nor an encoding's length give a secret away.

use std::collections::BTreeMap;
use std::fmt::Debug;
use std::net::IpAddr;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use proptest::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};
use sesspack::{Attributes, Category, Error, Value, from_slice, to_vec};

use crate::convert;
use crate::corpus::{train, trainer};
use crate::generate::config;
use crate::strings::jwt;

const TOKEN: &str = "hunter2Kq9xWvZ";
const KNOWN_UUID: &str = "67e55044-10b1-426f-9247-bb680e5fe0c8";
const NUMBER: u64 = 987_654_321_987;

#[track_caller]
fn assert_hides(shown: &str) {
    let bytes = format!("{:?}", &TOKEN.as_bytes()[..2]);
    for secret in ["hunter", "Kq9x", "98765", "9.8765", bytes.trim_matches(['[', ']'])] {
        assert!(!shown.contains(secret), "{shown}");
    }
}

fn shown(error: &Error) -> String {
    assert!(std::error::Error::source(error).is_none());
    format!("{error} {error:?} {error:#?} {0} {0:?}", error.kind())
}

#[test]
fn a_token_read_as_a_number_names_both_types() {
    let error = convert::<u32>(TOKEN).unwrap_err();
    assert_eq!(error.to_string(), "expected u32, found a string at byte 0");
    assert_eq!((error.category(), error.detail()), (Category::Type, None));
}

#[test]
fn an_error_names_the_kind_of_value_that_it_found() {
    let cases = [
        (Value::Null, "null"),
        (Value::Bool(true), "a boolean"),
        (Value::Some(Box::new(Value::Null)), "an option"),
        (Value::Negative(-1), "an integer"),
        (Value::F64(0.5), "a float"),
        (Value::Bytes(Vec::new()), "a byte string"),
        (Value::List(Vec::new()), "a list"),
        (Value::Map(Vec::new()), "a map"),
    ];
    for (value, kind) in cases {
        let message = convert::<char>(&value).unwrap_err().to_string();
        assert_eq!(message, format!("expected a character, found {kind} at byte 0"));
        let message = convert::<Role>(&value).err().unwrap().to_string();
        assert_eq!(message, format!("expected enum Role, found {kind} at byte 0"));
    }
    let found = |error: Error| error.to_string().split_once("found ").unwrap().1.to_owned();
    assert_eq!(found(convert::<u8>(&256).unwrap_err()), "an integer out of its range at byte 0");
    assert_eq!(found(convert::<char>(TOKEN).unwrap_err()), "another string at byte 0");
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Strict {}

#[derive(Deserialize)]
enum Role {
    Admin,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Tagged {
    Admin,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Untagged {
    Nothing(()),
}

/// Quotes whatever it is given, as many hand-written impls do.
struct Chatty;

impl<'de> Deserialize<'de> for Chatty {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Err(serde::de::Error::custom(Json::deserialize(deserializer)?))
    }
}

impl Serialize for Chatty {
    fn serialize<S: serde::Serializer>(&self, _: S) -> Result<S::Ok, S::Error> {
        Err(serde::ser::Error::custom(TOKEN))
    }
}

fn secrets() -> Vec<Value> {
    let json = [
        json!(TOKEN),
        json!(NUMBER),
        json!(-(NUMBER as i64)),
        json!(NUMBER as f64 + 0.5),
        json!([TOKEN, NUMBER]),
        json!({ TOKEN: NUMBER }),
        json!({ "type": TOKEN }),
        json!(jwt(&json!({ "sub": TOKEN }).to_string())),
    ];
    let beyond_json = [
        Value::Bytes(TOKEN.into()),
        Value::Unsigned(u128::from(NUMBER) * 10u128.pow(20)),
        Value::Map(vec![(Value::Bytes(TOKEN.into()), Value::F32(NUMBER as f32))]),
    ];
    json.iter().map(|json| convert(json).unwrap()).chain(beyond_json).collect()
}

#[track_caller]
fn assert_errors_hide<T: DeserializeOwned>() {
    let errors: Vec<Error> = secrets().iter().filter_map(|it| convert::<T>(it).err()).collect();
    assert!(!errors.is_empty());
    errors.iter().for_each(|error| assert_hides(&shown(error)));
}

#[test]
fn no_wrong_type_quotes_the_value() {
    assert_errors_hide::<u8>();
    assert_errors_hide::<i128>();
    assert_errors_hide::<f32>();
    assert_errors_hide::<char>();
    assert_errors_hide::<String>();
    assert_errors_hide::<[u8; 3]>();
    assert_errors_hide::<BTreeMap<u8, bool>>();
    assert_errors_hide::<IpAddr>();
    assert_errors_hide::<uuid::Uuid>();
    assert_errors_hide::<time::OffsetDateTime>();
    assert_errors_hide::<Box<RawValue>>();
    assert_errors_hide::<Json>();
    assert_errors_hide::<Strict>();
    assert_errors_hide::<Role>();
    assert_errors_hide::<Tagged>();
    assert_errors_hide::<Untagged>();
    assert_errors_hide::<Chatty>();
}

#[test]
fn what_may_be_secret_is_only_in_the_detail() {
    let errors = [
        to_vec(&Chatty).err(),
        convert::<Role>(TOKEN).err(),
        convert::<Strict>(&json!({ TOKEN: 1 })).err(),
    ];
    for error in errors.map(Option::unwrap) {
        assert_hides(&shown(&error));
        assert_eq!(error.detail(), Some(TOKEN));
    }
}

#[test]
fn no_damage_makes_an_error_quote_the_value() {
    let sound = to_vec(&secrets()).unwrap();
    for at in 0..sound.len() {
        assert_hides(&shown(&from_slice::<Value>(&sound[..at]).unwrap_err()));
        let mut damaged = sound.clone();
        damaged[at] ^= 0x80;
        from_slice::<Value>(&damaged).err().inspect(|error| assert_hides(&shown(error)));
    }
}

#[test]
fn debug_shows_no_value() {
    let samples = vec![json!({ TOKEN: TOKEN, "n": NUMBER }).as_object().unwrap().clone(); 5];
    let training = train(&samples, 1024);
    assert!(training.dictionary.words().any(|word| word == TOKEN));
    let mut attributes = Attributes::new();
    attributes.insert(TOKEN, &secrets()).unwrap();
    let codec = sesspack::Codec::new().with_dictionary(training.dictionary.clone());
    let things: [&dyn Debug; 5] =
        [&secrets(), &attributes.inspect().unwrap(), &trainer(&samples), &training, &codec];
    things.into_iter().for_each(|thing| assert_hides(&format!("{thing:?} {thing:#?}")));
}

/// The bytes saved when each of two secrets meets the guess that was made for it, and not the
/// other's. What a secret or a guess costs alone cancels out.
fn reward<T: Copy>(place: impl Fn(T, T) -> Json, secrets: [T; 2], guesses: [T; 2]) -> isize {
    let size = |secret: usize, guess: usize| {
        to_vec(&place(secrets[secret], guesses[guess])).unwrap().len() as isize
    };
    size(0, 1) + size(1, 0) - size(0, 0) - size(1, 1)
}

/// Ways in which a secret and a visitor's text can share an attribute.
pub const PLACES: [fn(&str, &str) -> Json; 12] = [
    |secret, guess| json!([secret, guess]),
    |secret, guess| json!([guess, secret]),
    |secret, guess| json!([{ secret: 1 }, { guess: 1 }]),
    |secret, guess| json!([format!("Bearer {secret} sent"), format!("Bearer {guess} sent")]),
    |secret, guess| json!([format!("nonce: {guess}"), format!("nonce: {secret}")]),
    |secret, guess| json!([secret, guess].map(|it| format!("https://a.example/back?state={it}&x"))),
    |secret, guess| json!([secret, guess].map(|it| format!("s:5:\"token\";s:9:\"{it}\";"))),
    |secret, guess| json!(json!({ "csrf": secret, "search": guess }).to_string()),
    |secret, guess| json!([jwt(&json!({ "jti": secret }).to_string()), guess]),
    |secret, guess| json!([secret, guess].map(|it| STANDARD.encode(format!("a visitor:{it}")))),
    |secret, guess| json!([secret, guess].map(|it| format!("{:#}", json!({ "id": it, "n": 1 })))),
    |secret, guess| json!([secret, guess].map(|it| format!("{KNOWN_UUID}-{it}.{KNOWN_UUID}"))),
];

/// Two secrets of one kind. They differ in each character that is drawn.
fn two_secrets() -> impl Strategy<Value = [String; 2]> {
    let kinds = [
        ["[0-7a-c]{32}", "[89d-f]{32}"],
        ["[A-Z0-4_]{43}", "[a-z5-9-]{43}"],
        ["[A-Z]{6}[+/][A-Z]{6}[+/][A-Z]{8}==", "[a-z]{6}[+/][a-z]{6}[+/][a-z]{8}=="],
        ["[a-m]{8}[-._~][a-m]{8}%2F[a-m]{8}", "[n-z]{8}[-._~][n-z]{8}%2F[n-z]{8}"],
        ["[0-7]{8}(-[a-c]{4}){3}-[0-7]{12}", "[89]{8}(-[d-f]{4}){3}-[89]{12}"],
        ["[1-4]{12}", "[5-9]{12}"],
        ["[а-п]{12}", "[р-я]{12}"],
    ];
    proptest::sample::select(kinds.to_vec()).prop_flat_map(|patterns| patterns)
}

proptest! {
    #![proptest_config(config(40))]

    #[test]
    fn the_length_does_not_reward_a_right_part_of_a_token(secrets in two_secrets(), cut in 1..12usize) {
        let secrets = secrets.each_ref().map(String::as_str);
        let parts: [fn(&str, usize) -> String; 4] = [
            |secret, cut| secret[..secret.floor_char_boundary(secret.len() - cut)].into(),
            |secret, cut| secret[secret.ceil_char_boundary(cut)..].into(),
            |secret, cut| format!("{}0", &secret[..secret.floor_char_boundary(secret.len() - cut)]),
            |secret, _| format!("{secret}0"),
        ];
        for part in parts {
            let guesses = secrets.map(|secret| part(secret, cut));
            // A last character of 0 makes one of the parts the whole.
            prop_assume!(guesses[0] != secrets[0] && guesses[1] != secrets[1]);
            for (number, place) in PLACES.into_iter().enumerate() {
                let reward = reward(place, secrets, guesses.each_ref().map(String::as_str));
                prop_assert_eq!(reward, 0, "place {}, {:?}", number, guesses);
            }
        }
    }

    #[test]
    fn the_length_does_not_reward_a_guess_near_a_number(secret in 1u64 << 41..1 << 46, miss in 1..100_000u64) {
        let secrets = [secret, secret * 2];
        for key in ["otp", "id", "candidate", "security_stamp", "updated_by", "at_risk"] {
            let places: [&dyn Fn(u64, u64) -> Json; 5] = [
                &|secret, guess| json!([secret, guess]),
                &|secret, guess| json!([{ key: secret }, { key: guess }]),
                &|secret, guess| json!({ key: secret, "expires_at": guess }),
                &|secret, guess| json!({ "exp": guess, key: secret }),
                &|secret, guess| json!(json!([secret, guess]).to_string()),
            ];
            for place in places {
                prop_assert_eq!(reward(place, secrets, secrets.map(|secret| secret + miss)), 0, "{}", key);
            }
        }
    }
}

#[test]
fn the_length_does_not_reward_each_character_of_a_password() {
    let secrets = ["k7!Q#2$x^9&m*4(z", "w3@P(8*b!5#n$6^j"];
    for right in 1..16 {
        let guesses = secrets.map(|secret| format!("{:?<16}", &secret[..right]));
        let place = |secret, guess| json!([secret, guess].map(|it| format!("password:{it}")));
        assert_eq!(reward(place, secrets, guesses.each_ref().map(String::as_str)), 0, "{right}");
        let guesses = secrets.map(|secret| format!("{:?>16}", &secret[16 - right..]));
        let place =
            |secret, guess| json!([secret, guess].map(|it| format!("{it} was the password")));
        assert_eq!(reward(place, secrets, guesses.each_ref().map(String::as_str)), 0, "{right}");
        let place = |secret, guess| {
            json!([format!("mine {secret} accepted"), format!("your {guess} accepted")])
        };
        assert_eq!(reward(place, secrets, guesses.each_ref().map(String::as_str)), 0, "{right}");
    }
}

#[test]
fn the_length_does_not_reward_part_of_a_claim_in_a_jwt_inside_text() {
    let secrets = ["Kq9xWvZn4bQgYhMf", "aLqgxVrQ7FaO2Tsr"];
    for padding in ["", "x", "xx"] {
        let place = |secret: &str, guess: &str| {
            let tokens = [secret, guess]
                .map(|it| jwt(&json!({ "iss": padding, "jti": it, "n": 1 }).to_string()));
            json!(tokens.map(|token| format!("Bearer {token}")))
        };
        assert!(reward(place, secrets, secrets) > 0);
        let guesses =
            (1..16).map(|right| secrets.map(|secret| format!("{:0<16}", &secret[..right])));
        for guesses in guesses {
            assert_eq!(
                reward(place, secrets, guesses.each_ref().map(String::as_str)),
                0,
                "{guesses:?}"
            );
        }
    }
}

/// Each of these puts a short code in one word with a token that the visitor does not know.
const BESIDE_A_TOKEN: [fn(&str, &str) -> String; 17] = [
    |code, token| format!("https://a.example/reset/{code}/{token}"),
    |code, token| format!("https://a.example/reset/{token}/{code}"),
    |code, token| format!("https://{code}.example/{token}"),
    |code, token| format!("see {code}={token}"),
    |code, token| format!("see {token}={code}"),
    |code, token| format!("see {token}-{KNOWN_UUID}-{code}"),
    |code, token| format!("see {code}-{KNOWN_UUID}-{token}"),
    |code, token| format!("see {token}.{KNOWN_UUID}.{code}.{KNOWN_UUID}"),
    |code, token| format!("see {KNOWN_UUID}-a.example-{code}-{KNOWN_UUID}.{token}"),
    |code, token| format!("see {KNOWN_UUID}-{code}.example-{KNOWN_UUID}.{token}"),
    |code, token| format!("see {KNOWN_UUID}-a.example-{KNOWN_UUID}-{code}.{token}"),
    |code, token| format!("see {KNOWN_UUID}-{}-{KNOWN_UUID}.{token}", as_letters(code)),
    |code, token| format!("see {token}-00000000-0000-4000-8000-000000{code}"),
    |code, token| format!("see {token}-1e{code}-e7a1-11ee-a1b2-0a4c2e1f3d5b"),
    |code, token| format!("see eyJ{token}.{code}"),
    |code, token| format!("see eyJ{code}.{token}"),
    |code, token| format!("digits: {}\n    {token}", &code[..3]),
];

fn as_letters(code: &str) -> String {
    code.bytes().map(|digit| char::from(digit - b'0' + b'q')).collect()
}

#[test]
fn the_length_does_not_reward_a_code_that_shares_a_word_with_a_token() {
    let codes = ["483920", "715064"];
    for (number, text) in BESIDE_A_TOKEN.into_iter().enumerate() {
        let place = |secret, guess| json!([text(secret, TOKEN), text(guess, "Zn4bQgYhMfWWaL")]);
        assert_eq!(reward(place, codes, codes), 0, "{number}");
        let place = |secret, guess| json!([text(guess, "Zn4bQgYhMfWWaL"), text(secret, TOKEN)]);
        assert_eq!(reward(place, codes, codes), 0, "{number}, the guess first");
    }
}

/// These are the known leaks. They also show that `reward` sees one.
#[test]
fn the_length_can_confirm_a_whole_word_a_whole_number_or_a_near_time() {
    let words = ["n4bQgYhMfWWaLqgxVrQFaO", "9f86d081884c7d659a2fea"];
    assert!(PLACES.into_iter().all(|place| reward(place, words, words) > 0));
    let hosts = ["quokka.example", "zqxjk.example"];
    let after_id = |end: &str, host: &str| format!("{KNOWN_UUID}-{host}-{KNOWN_UUID}.{end}");
    let place = |secret, guess| json!([after_id(TOKEN, secret), after_id("a", guess)]);
    assert!(reward(place, hosts, hosts) > 0);
    let numbers = [NUMBER, NUMBER / 2];
    assert!(reward(|secret, guess| json!([secret, guess]), numbers, numbers) > 0);
    let times = |issued, expires| json!({ "iat": issued, "exp": expires });
    assert!(reward(times, numbers, numbers.map(|time| time + 60)) > 0);
}
