//! The forms that a string can take. Each `parse` accepts only text that its form gives back
//! exactly.

pub(crate) mod base64;
mod calendar;
pub(crate) mod decimal;
pub(crate) mod ip;
pub(crate) mod jwt;
pub(crate) mod phrases;
pub(crate) mod randomness;
pub(crate) mod time;
pub(crate) mod token;
