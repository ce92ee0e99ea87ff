//! The corpus as the benchmarks read it, and the stores that they compare.

#[expect(missing_docs, missing_debug_implementations, async_fn_in_trait, reason = "no API")]
pub mod contenders;

use serde_json::{Map, Value};

/// The result of anything that a benchmark does.
pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// One session's attributes.
pub type Sample = Map<String, Value>;

/// The sessions of six applications.
pub const FILES: [&str; 6] = ["django", "express", "flask-oidc", "laravel", "shop", "symfony"];

/// The sessions that four Rust crates write.
pub const RUST_FILES: [&str; 4] =
    ["rust/axum-login", "rust/oauth2", "rust/openidconnect", "rust/webauthn-rs"];

/// The file's sessions that have any attribute.
pub fn samples(file: &str) -> Result<Vec<Sample>> {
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

/// The sessions of several files.
pub fn samples_of(files: &[&str]) -> Result<Vec<Sample>> {
    Ok(files.iter().copied().map(samples).collect::<Result<Vec<_>>>()?.concat())
}
