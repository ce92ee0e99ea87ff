//! One value to bytes and back, for the whole serde data model.

mod any;
pub(crate) mod decode;
mod encode;
mod json;
mod spare;

pub use self::any::Value;
pub(crate) use self::decode::decode;
pub(crate) use self::encode::{Encoder, Observer, encode};
