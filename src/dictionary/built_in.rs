//! Reads the built-in dictionary from its three source files, which are part of the format.

use super::code::{CONTEXTS, SYMBOLS};
use super::content::{Constant, Content, Field};

pub(crate) fn content() -> Content<&'static str> {
    let words = lines(include_str!("built_in/words.txt"));
    let shapes = lines(include_str!("built_in/shapes.txt"));
    let digits = lines(include_str!("built_in/code.txt")).flat_map(str::chars);
    let mut lengths = [[0; SYMBOLS]; CONTEXTS];
    for (length, digit) in
        lengths.as_flattened_mut().iter_mut().zip(digits.filter_map(|c| c.to_digit(16)))
    {
        *length = digit as u8;
    }
    Content {
        words: words.map(|line| unquote(line).unwrap_or(line)).collect(),
        shapes: shapes.map(|line| line.split(' ').map(field).collect()).collect(),
        lengths,
    }
}

fn lines(source: &str) -> impl Iterator<Item = &str> {
    source.lines().filter(|line| !line.is_empty() && !line.starts_with("# "))
}

fn unquote(text: &str) -> Option<&str> {
    text.strip_prefix('"')?.strip_suffix('"')
}

fn field(source: &str) -> Field<&str> {
    match source.split_once('=') {
        None => Field { key: source, constant: None },
        Some((key, value)) => Field { key, constant: Some(constant(value)) },
    }
}

fn constant(source: &str) -> Constant<&str> {
    match source {
        "null" => Constant::Null,
        "true" | "false" => Constant::Bool(source == "true"),
        "[]" => Constant::EmptyList,
        _ => unquote(source).map_or_else(
            || Constant::Unsigned(source.parse().expect("the golden tests read every constant")),
            Constant::String,
        ),
    }
}
