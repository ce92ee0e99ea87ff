//! Values and dictionaries, through the public API.

mod corpus;
mod data_model;
mod equality;
mod forms;
mod generate;
mod guess_protection;
mod laws;
mod limits;
mod repeats;
mod secrets;
mod strings;
mod training;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::corpus::{CORPUS, sessions};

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
