//! Text that comes again costs little, in the kinds of session where it often does.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use serde_json::{Value as Json, json};
use sesspack::Codec;
use sha2::{Digest, Sha256};

use crate::corpus::train;
use crate::round_trip;

fn random(seed: impl ToString) -> [u8; 32] {
    Sha256::digest(seed.to_string()).into()
}

fn uuid(seed: impl ToString) -> String {
    uuid::Builder::from_random_bytes(*random(seed).first_chunk().unwrap()).into_uuid().to_string()
}

fn size(value: Json) -> usize {
    round_trip(&value).len()
}

#[test]
fn a_token_cache_in_indented_json_costs_little_beyond_its_random_bytes() {
    let (user, tenant, client) = (uuid("user"), uuid("tenant"), uuid("client"));
    let cache = |tokens: usize| {
        let entry = |number: usize| {
            let key = format!(
                "{user}.{tenant}-login.quokka.example-accesstoken-{client}-{tenant}-scope{number}"
            );
            let token = json!({
                "credential_type": "AccessToken",
                "secret": URL_SAFE_NO_PAD.encode(random(number)),
                "home_account_id": format!("{user}.{tenant}"),
                "environment": "login.quokka.example",
                "client_id": client,
                "realm": tenant,
            });
            (key, token)
        };
        size(json!(format!("{:#}", Json::Object((0..tokens).map(entry).collect()))))
    };
    assert!(cache(1) < 3 * 16 + 32 + 160, "{}", cache(1));
    assert!(cache(11) - cache(1) < 10 * (32 + 32), "{}", cache(11) - cache(1));
}

#[test]
fn a_uuid_repeats_wherever_it_stands() {
    let id = uuid(1);
    for text in [format!("{id}/files"), format!("org-{id}-read"), format!("https://a.example/{id}")]
    {
        let apart = size(json!([uuid(2), text]));
        assert!(size(json!([id, text])) + 12 <= apart, "{text}");
        assert!(size(json!([text, id])) + 12 <= apart, "{text}");
    }
}

#[test]
fn a_whole_address_and_a_whole_parameter_repeat_in_other_links() {
    let token = URL_SAFE_NO_PAD.encode(random("visit"));
    let links = [1, 2].map(|page| format!("https://zqxjk.quokka.example/jjx?p={page}&sid={token}"));
    assert!(size(json!(links)) <= size(json!(links[..1])) + 12);
}

#[test]
fn training_learns_the_start_that_tokens_share() {
    let token = |number: usize| {
        format!("CfDJ8Kq9xWvZn4bQgYhMfWWa{}", URL_SAFE_NO_PAD.encode(random(number)))
    };
    let samples: Vec<_> =
        (0..30).map(|number| json!({ "t": token(number) }).as_object().unwrap().clone()).collect();
    let codec = Codec::new().with_dictionary(train(&samples, 4096).dictionary);
    let mut attributes = codec.attributes();
    attributes.insert("t", &token(99)).unwrap();
    assert_eq!(attributes.get("t").unwrap(), Some(token(99)));
    assert!(attributes.get_bytes("t").unwrap().len() <= 32 + 6);
}

/// The size of `text` twice with different endings, as plain text and then in the brackets of JSON.
fn twice(text: &str) -> usize {
    size(json!([format!("{text}x"), format!("{text}y")]))
        + size(json!([format!("[{text}x]"), format!("[{text}y]")]))
}

/// Each of these would take minutes if a repeat or a word were scanned again from every place in it.
#[test]
fn text_that_almost_repeats_everywhere_is_encoded_in_one_go() {
    let id = uuid(3);
    for unit in [
        "aaaa=",
        "eyJa.",
        "=eyJaaaaaaaaaaaaaaaa.eyJ",
        "a://b.",
        "67e55044-10b1-426f-9247-bb680e5fe0c8-a.b-",
        "\n    ",
        "password",
        "k7Qx9Zp2Lm4Vb8Nc~",
        &format!("{id}-"),
        "\n  \"a",
    ] {
        let text = unit.repeat(200_000 / unit.len());
        assert!(twice(&text) < 4 * text.len());
    }
}

#[test]
fn many_short_lines_that_come_twice_are_encoded_in_one_go() {
    for indentation in ["", "\t", " ", "\t \t "] {
        let line = |number: u32| {
            format!("\n{indentation}\"{}\":", URL_SAFE_NO_PAD.encode(&number.to_le_bytes()[..2]))
        };
        let text: String = (0..30_000).map(line).collect();
        assert!(twice(&text) < 6 * text.len());
    }
}

#[test]
fn a_repeat_never_starts_inside_a_character() {
    for padding in 0..8 {
        let text = format!("{}\":true{}", "!".repeat(padding), "жщюя".repeat(20));
        round_trip(&json!([format!("{text} 1"), format!("{text} 2")]));
    }
}
