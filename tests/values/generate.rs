//! Generated values that reach every form, and land just beside each one.

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE, URL_SAFE_NO_PAD};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use sesspack::{Dictionary, Value};

pub fn config(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(0x5e55),
        failure_persistence: None,
        ..Config::default()
    }
}

const PATTERNS: [&str; 18] = [
    "[0-9a-f]{0,70}",
    "[0-9A-F]{16,40}",
    "[A-Z2-7]{8,60}",
    "[A-Za-z0-9_-]{0,90}",
    "[A-Za-z0-9+/]{1,50}={0,3}",
    r"\$2y\$10\$[./A-Za-z0-9]{53}",
    r"-?[0-9]{1,21}(\.[0-9]{0,20})?",
    "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
    "[0-9A-F]{8}(-[0-9A-F]{4}){3}-[0-9A-F]{12}",
    r"[0-9]{1,3}(\.[0-9]{1,3}){3}",
    "[0-9a-f]{1,4}(:[0-9a-f]{4}){2,4}(:0|:)(:[0-9a-f]{3}){2}",
    r"(19|20|25|99)[0-9]{2}-[01][0-9]-[0-3][0-9]([T ][0-2][0-9]:[0-6][0-9]:[0-6][0-9](\.[0-9]{0,10})?(|Z|z| UTC| \+00:00:00| ?[+-][0-3][0-9]:?(00|15|30|45|07)))?",
    "(Sat|Sun), 0[23] (Jan|Oct|jan) 2027[ T][0-2][0-9]:[0-6][0-9]:[0-6][0-9] (GMT|GMT|UTC)",
    r"2027-01-0[1-3]T1[0-9]:[0-5][0-9]:[0-5][0-9]\.[0-9]{3}Z",
    "[ -~]{0,40}",
    "[а-я ]{1,20}|[一-龥]{1,9}|[a-zéü😀]{1,12}",
    "((alpha|Bravo|alphabet|x7Kq9)[ ,;/]{1,2}){1,9}",
    r"\PC{0,12}|[\x00-\x7f]{0,6}",
];

fn piece() -> BoxedStrategy<String> {
    let words: Vec<String> = Dictionary::built_in().words().map(String::from).collect();
    let patterns = proptest::strategy::Union::new(
        PATTERNS.map(|pattern| proptest::string::string_regex(pattern).unwrap()),
    );
    let encoded = (vec(any::<u8>(), 0..70), 0..3usize)
        .prop_map(|(bytes, engine)| [STANDARD, URL_SAFE, URL_SAFE_NO_PAD][engine].encode(bytes));
    prop_oneof![10 => patterns, 2 => select(words), 1 => encoded].boxed()
}

fn json_text() -> BoxedStrategy<String> {
    let scalar = prop_oneof![
        piece().prop_map(|text| serde_json::to_string(&text).unwrap()),
        r#""(a|/|é|\\/|\\n|\\u000a|\\u0001|\\u00e9|\\u00E9|\\u0041|\\ud83d\\ude00|\\ud83d){0,3}""#,
        r#""(2027-01-02T)?(<|\+|\\"|\\u003c|\\u003C|\\u0026|\\u0022|\\u002B){1,2}""#,
        r"null|true|false|-?[0-9]{1,3}|-?[1-9][0-9]{9,20}|-?[0-9]\.[0-9]{1,3}(e5)?",
    ];
    let nested = scalar.prop_recursive(3, 16, 4, |inner| {
        (vec(("[a-c]{0,2}|id|exp", inner), 0..4), select(&["", "", "", " "][..]), any::<bool>())
            .prop_map(|(entries, space, is_object)| {
                let (open, close) = if is_object { ('{', '}') } else { ('[', ']') };
                let entry = |(key, value): (String, String)| {
                    if is_object { format!("\"{key}\":{space}{value}") } else { value }
                };
                let entries: Vec<String> = entries.into_iter().map(entry).collect();
                format!("{open}{}{close}", entries.join(&format!(",{space}")))
            })
    });
    nested.boxed()
}

pub fn string() -> BoxedStrategy<String> {
    let jwt = (json_text(), piece(), "[AB]?").prop_map(|(payload, signature, stray)| {
        let header = URL_SAFE_NO_PAD.encode(r#"{"alg":"HS256","typ":"JWT"}"#);
        format!("{header}.{}{stray}.{signature}", URL_SAFE_NO_PAD.encode(payload))
    });
    let wrapped = (prop_oneof![json_text(), "[ -~é]{10,20}"], 0..4usize, "[A=]?|||").prop_map(
        |(text, engine, stray)| {
            [STANDARD, STANDARD_NO_PAD, URL_SAFE, URL_SAFE_NO_PAD][engine].encode(text) + &stray
        },
    );
    let mixed = (vec(piece(), 2..6), "[ /:?]?").prop_map(|(pieces, glue)| pieces.join(&glue));
    prop_oneof![6 => piece(), 2 => mixed, 2 => json_text(), 1 => jwt, 1 => wrapped].boxed()
}

/// Strings that are made of the same few pieces, joined in the ways at which repeats begin and end.
pub fn documents() -> BoxedStrategy<Value> {
    const JOINTS: [&str; 16] = [
        "",
        " ",
        "-",
        ".",
        "=",
        "/",
        "&",
        "://",
        "\n",
        "\n\n  ",
        "\r\n\t",
        "\",\n    \"",
        "\": \"",
        "\": {\n  \"",
        ">\n  <",
        "eyJhIjoiYiIs",
    ];
    let text = vec((any::<Index>(), select(&JOINTS[..])), 1..14);
    let documents = (vec(string(), 1..6), vec(text, 1..5)).prop_map(|(pool, texts)| {
        let join = |parts: Vec<(Index, &str)>| {
            let parts = parts.iter().flat_map(|(pick, joint)| [pick.get(&pool).as_str(), joint]);
            Value::String(parts.collect())
        };
        let texts: Vec<Value> = texts.into_iter().map(join).collect();
        let entries = texts.iter().cloned().zip(pool.iter().cloned().map(Value::String).cycle());
        Value::List(vec![Value::Map(entries.collect()), Value::List(texts)])
    });
    documents.boxed()
}

pub fn value() -> BoxedStrategy<Value> {
    let leaf = prop_oneof![
        1 => Just(Value::Null),
        1 => Just(Value::Some(Box::new(Value::Null))),
        1 => any::<bool>().prop_map(Value::Bool),
        2 => (any::<u128>(), 0..128u32).prop_map(|(bits, shift)| Value::Unsigned(bits >> shift)),
        2 => (0..300u128).prop_map(Value::Unsigned),
        1 => (1_798_000_000..1_798_000_300u128).prop_map(Value::Unsigned),
        1 => (0..=i128::MAX, 0..128u32).prop_map(|(bits, shift)| Value::Negative(!(bits >> shift))),
        1 => any::<u32>().prop_map(|bits| Value::F32(f32::from_bits(bits))),
        1 => any::<u64>().prop_map(|bits| Value::F64(f64::from_bits(bits))),
        1 => (any::<i32>(), 0..12).prop_map(|(digits, scale)| Value::F64(f64::from(digits) / 10f64.powi(scale))),
        1 => vec(any::<u8>(), 0..300).prop_map(Value::Bytes),
        1 => vec((0..258u128).prop_map(Value::Unsigned), 0..20).prop_map(Value::List),
        1 => string().prop_map(|text| Value::List(text.bytes().map(|byte| Value::Unsigned(byte.into())).collect())),
        8 => string().prop_map(Value::String),
    ];
    let key = prop_oneof![3 => "id|name|exp|iat|secs|nanos|k", 1 => string()]
        .prop_map(Value::String)
        .boxed();
    let tree = leaf.prop_recursive(4, 40, 5, move |inner| {
        prop_oneof![
            vec(inner.clone(), 0..10).prop_map(Value::List),
            vec((key.clone(), inner.clone()), 0..4).prop_map(Value::Map),
            vec((inner.clone(), inner.clone()), 0..3).prop_map(Value::Map),
            // The same few values again and again, for the repeats.
            (vec(inner, 1..4), vec(any::<Index>(), 2..6)).prop_map(|(pool, picks)| Value::List(
                picks.iter().map(|pick| pick.get(&pool).clone()).collect()
            )),
        ]
    });
    tree.boxed()
}
