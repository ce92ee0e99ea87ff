//! Measures the store beside tower-sessions' stores, on the corpus.
//!
//! ```text
//! cargo run --release -p sesspack-store-measure --bin store -- embedded
//! cargo run --release -p sesspack-store-measure --bin store -- redis     # starts $SESSPACK_REDIS_SERVER
//! ```

mod contenders;
mod embedded;
mod on_redis;
mod report;

use serde_json::{Map, Value};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// One session's attributes.
type Sample = Map<String, Value>;

const FILES: [&str; 6] = ["django", "express", "flask-oidc", "laravel", "shop", "symfony"];

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["embedded"] => embedded::compare().await,
        ["footprint", store, file] => embedded::print_footprint(store, file).await,
        ["redis"] => on_redis::compare().await,
        _ => Err("usage: store embedded | store redis".into()),
    }
}

/// The file's sessions that have any attribute.
fn samples(file: &str) -> Result<Vec<Sample>> {
    #[derive(serde::Deserialize)]
    struct Line {
        attributes: Sample,
    }
    let text = std::fs::read(format!("{}/../../corpus/{file}.jsonl", env!("CARGO_MANIFEST_DIR")))?;
    let lines = serde_json::Deserializer::from_slice(&text).into_iter::<Line>();
    let mut samples = lines.map(|line| Ok(line?.attributes)).collect::<Result<Vec<_>>>()?;
    samples.retain(|sample| !sample.is_empty());
    Ok(samples)
}
