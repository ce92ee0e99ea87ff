//! Values and dictionaries, through the public API.

mod data_model;
mod generate;
mod laws;
mod strings;

use serde::Serialize;
use serde::de::DeserializeOwned;

/// Asserts that `value` reads back equal, and gives its bytes.
#[track_caller]
fn round_trip<T: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug>(value: &T) -> Vec<u8> {
    let bytes = sesspack::to_vec(value).unwrap();
    assert_eq!(&sesspack::from_slice::<T>(&bytes).unwrap(), value);
    bytes
}

/// Writes `value` as one type and reads it as another.
#[track_caller]
fn convert<T: DeserializeOwned>(value: &(impl Serialize + ?Sized)) -> sesspack::Result<T> {
    sesspack::from_slice(&sesspack::to_vec(value).unwrap())
}

/// The attributes of every session in one corpus file.
fn sessions(file: &str) -> Vec<serde_json::Map<String, serde_json::Value>> {
    let path = format!("{}/corpus/{file}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let attributes = |line: &str| {
        let mut session: serde_json::Value = serde_json::from_str(line).unwrap();
        serde_json::from_value(session["attributes"].take()).unwrap()
    };
    std::fs::read_to_string(path).unwrap().lines().map(attributes).collect()
}

const CORPUS: [&str; 6] = ["django", "express", "flask-oidc", "laravel", "shop", "symfony"];
