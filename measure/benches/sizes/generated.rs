//! Seeded sessions of the kinds on which a general compressor does best: long text that repeats.

use std::iter::repeat_with;

use fastrand::Rng;
use serde_json::{Value, json};

use crate::shared::corpus::{Corpus, File, Session};

const SESSIONS: usize = 100;
const TENANT: &str = "457c769f-39d8-4441-99c0-e5bdbcfbc85b";
const CLIENT: &str = "37ce91cb-de1f-41b0-aa6b-44f130436dd7";
const HOST: &str = "login.fabrikam.example";

pub fn corpus() -> Corpus {
    let file = |name: &str, attributes: fn(&mut Rng) -> Value| {
        let mut rng = Rng::with_seed(1);
        let mut sessions = || -> Vec<Session> {
            let session = || serde_json::from_value(attributes(&mut rng)).expect("an object");
            repeat_with(session).take(SESSIONS).collect()
        };
        File { name: name.to_owned(), training: sessions(), measured: sessions() }
    };
    let files = vec![
        file("token cache", token_cache),
        file("indented cart", indented_cart),
        file("keys of ids", keys_of_ids),
        file("visited links", visited_links),
    ];
    Corpus { directory: "generated", files }
}

fn token(rng: &mut Rng, len: usize) -> String {
    repeat_with(|| rng.alphanumeric()).take(len).collect()
}

fn uuid(rng: &mut Rng) -> String {
    [8, 4, 4, 4, 12]
        .map(|len| repeat_with(|| rng.digit(16)).take(len).collect::<String>())
        .join("-")
}

fn pick(rng: &mut Rng, words: &'static str) -> &'static str {
    rng.choice(words.split(' ').collect::<Vec<&str>>()).expect("some words")
}

/// Indented JSON in one string, whose keys join UUIDs and a host name.
fn token_cache(rng: &mut Rng) -> Value {
    let (account, now) = (format!("{}.{TENANT}", uuid(rng)), rng.u64(1_799_000_000..1_800_000_000));
    let mut cache = json!({});
    for kind in ["AccessToken", "IdToken", "RefreshToken"] {
        for scope in ["user.read", "mail.read", "files.write"].into_iter().take(rng.usize(1..=3)) {
            let key = format!("{account}-{HOST}-{}-{CLIENT}-{scope}", kind.to_lowercase());
            let secret_len = rng.usize(100..900);
            cache[kind][key] = json!({
                "credential_type": kind,
                "secret": token(rng, secret_len),
                "home_account_id": account,
                "environment": HOST,
                "client_id": CLIENT,
                "target": scope,
                "realm": TENANT,
                "cached_at": now.to_string(),
                "expires_on": (now + 3599).to_string(),
            });
        }
    }
    json!({ "token_cache": format!("{cache:#}") })
}

/// A list of like records, as indented JSON in one string.
fn indented_cart(rng: &mut Rng) -> Value {
    let line = |rng: &mut Rng| {
        json!({
            "sku": format!("SKU-{:05}", rng.u32(..100_000)),
            "label": format!("{} {}", pick(rng, "Oak Linen Enamel Wicker"), pick(rng, "stool apron jug hamper")),
            "qty": rng.u8(1..6),
            "net": f64::from(rng.u32(..10_000)) / 100.0,
            "taxClass": pick(rng, "standard reduced"),
            "giftWrap": rng.bool(),
        })
    };
    let lines: Vec<Value> = (0..rng.usize(1..15)).map(|_| line(rng)).collect();
    json!({ "cart": format!("{:#}", json!({ "cartId": uuid(rng), "lines": lines })) })
}

fn keys_of_ids(rng: &mut Rng) -> Value {
    let (organisation, mut grants) = (uuid(rng), json!({}));
    for _ in 0..rng.usize(1..5) {
        let project = uuid(rng);
        for area in ["boards", "files", "wiki"].into_iter().take(rng.usize(1..=3)) {
            grants[format!("{organisation}-{project}-{area}")] = pick(rng, "read write own").into();
        }
    }
    json!({ "principal": format!("urn:org:{organisation}:user:{}", uuid(rng)), "grants": grants })
}

fn visited_links(rng: &mut Rng) -> Value {
    let visit = token(rng, 32);
    let link = |rng: &mut Rng| {
        let (city, hotel) = (pick(rng, "Lisbon Porto Vienna Oslo"), rng.u32(..100_000));
        let path = format!("hotels/{}/{hotel}", city.to_lowercase());
        json!({
            "href": format!("https://www.travelo.example/{path}?adults={}&sid={visit}", rng.u8(1..5)),
            "title": format!("Hotel {hotel} | Hotels in {city} | Travelo"),
            "dwell": rng.u32(..9000),
        })
    };
    json!({ "trail": (0..rng.usize(1..20)).map(|_| link(rng)).collect::<Vec<Value>>() })
}
