//! serde's error constructors. The default ones quote the value, so each is replaced.

use std::fmt::Display;

use serde::de::{self, Expected, Unexpected};

use crate::error::{Error, ErrorKind};

impl serde::ser::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        Self::from(ErrorKind::Custom).with_detail(message)
    }
}

impl de::Error for Error {
    fn custom<T: Display>(message: T) -> Self {
        serde::ser::Error::custom(message)
    }

    fn invalid_type(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        wrong_type(expected, kind(found))
    }

    fn invalid_value(found: Unexpected<'_>, expected: &dyn Expected) -> Self {
        let found = match found {
            Unexpected::Unsigned(_) | Unexpected::Signed(_) => "an integer out of its range",
            Unexpected::Str(_) | Unexpected::Char(_) => "another string",
            _ => "another value",
        };
        wrong_type(expected, found)
    }

    fn invalid_length(_: usize, expected: &dyn Expected) -> Self {
        wrong_type(expected, "another length")
    }

    fn unknown_variant(name: &str, expected: &'static [&'static str]) -> Self {
        wrong_type(format_args!("one of {expected:?}"), "another variant").with_detail(name)
    }

    fn unknown_field(name: &str, expected: &'static [&'static str]) -> Self {
        wrong_type(format_args!("one of {expected:?}"), "another field").with_detail(name)
    }

    fn missing_field(name: &'static str) -> Self {
        ErrorKind::MissingField(name).into()
    }

    fn duplicate_field(name: &'static str) -> Self {
        wrong_type(format_args!("the field `{name}` once"), "it twice")
    }
}

pub(crate) fn wrong_type(expected: impl Display, found: &'static str) -> Error {
    ErrorKind::WrongType { expected: expected.to_string(), found }.into()
}

fn kind(found: Unexpected<'_>) -> &'static str {
    match found {
        Unexpected::Unit => "null",
        Unexpected::Bool(_) => "a boolean",
        Unexpected::Option => "an option",
        Unexpected::Unsigned(_) | Unexpected::Signed(_) => "an integer",
        Unexpected::Float(_) => "a float",
        Unexpected::Char(_) | Unexpected::Str(_) => "a string",
        Unexpected::Bytes(_) => "a byte string",
        Unexpected::Seq => "a list",
        Unexpected::Map => "a map",
        // serde describes a 128-bit integer in free text, digits and all.
        Unexpected::Other(text) if text.starts_with("integer `") => "a 128-bit integer",
        _ => "another type",
    }
}
