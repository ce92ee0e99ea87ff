//! Measures the SQL back end beside tower-sessions-sqlx-store, on the corpus.
//!
//! ```text
//! eval "$(scripts/servers start)"
//! cargo run --release -p sesspack-store-measure --bin sql -- requests postgres
//! ```

#[path = "../store/contenders.rs"]
#[expect(dead_code, reason = "it also serves the other stores' benchmark")]
mod contenders;
mod database;
mod requests;
mod sizes;
mod sweep;
mod visitors;

use serde_json::{Map, Value};

use self::database::Database;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// One session's attributes.
type Sample = Map<String, Value>;

const FILES: [&str; 6] = ["django", "express", "flask-oidc", "laravel", "shop", "symfony"];

const USAGE: &str = "usage: sql (requests | disk | expire | sweep) (postgres | sqlite), or sql wal";

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["requests", name] => requests::compare(&Database::named(name)?).await,
        ["disk", name] => sizes::compare_disk(&Database::named(name)?).await,
        ["wal"] => sizes::compare_wal(&Database::named("postgres")?).await,
        ["expire", name] => sweep::add_expired_rows(&Database::named(name)?).await,
        ["sweep", name] => sweep::compare(&Database::named(name)?).await,
        _ => Err(USAGE.into()),
    }
}

/// The sessions in these files that have any attribute.
fn samples(files: &[&str]) -> Result<Vec<Sample>> {
    let mut samples = Vec::new();
    for file in files {
        let path = format!("{}/../../corpus/{file}.jsonl", env!("CARGO_MANIFEST_DIR"));
        for line in std::fs::read_to_string(path)?.lines() {
            let session: Value = serde_json::from_str(line)?;
            samples.extend(session["attributes"].as_object().filter(|it| !it.is_empty()).cloned());
        }
    }
    Ok(samples)
}
