//! What a decoder gives, and how the tables of `docs/format.md` write it.

use std::fmt::{Display, Formatter, Result};

#[derive(Clone)]
pub enum Value {
    Null,
    Bool(bool),
    Unsigned(u128),
    Negative(i128),
    F32(f32),
    F64(f64),
    /// A float that JSON prints as `text`.
    Decimal {
        float: f64,
        text: String,
    },
    String(String),
    Bytes(Vec<u8>),
    Some(Box<Value>),
    List(Vec<Value>),
    Object(Vec<(String, Value)>),
    Map(Vec<(Value, Value)>),
}

pub struct Creation {
    pub millis: u64,
    pub idle_timeout: Option<u64>,
    pub lifetime: Option<u64>,
}

pub struct Map {
    pub dictionary: u32,
    pub entries: Vec<(String, Vec<u8>)>,
}

pub enum Requirement {
    Nothing,
    Absent,
    Bytes(Vec<u8>),
}

pub struct Change {
    pub name: String,
    pub requires: Requirement,
    pub value: Option<Vec<u8>>,
}

pub struct Patch {
    pub dictionary: u32,
    pub changes: Vec<Change>,
}

pub struct Session {
    pub creation: Creation,
    pub access: u64,
    pub map: Map,
}

pub fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02X}")).collect()
}

fn joined<T>(items: &[T], show: impl Fn(&T) -> String) -> String {
    items.iter().map(show).collect::<Vec<String>>().join(", ")
}

fn under(dictionary: u32) -> String {
    if dictionary == 0 { String::new() } else { format!(" under {dictionary:08X}") }
}

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Null => write!(f, "null"),
            Self::Bool(bool) => write!(f, "{bool}"),
            Self::Unsigned(integer) => write!(f, "{integer}"),
            Self::Negative(integer) => write!(f, "{integer}"),
            Self::F32(float) if float.is_nan() => write!(f, "NaN({:08X})", float.to_bits()),
            Self::F64(float) if float.is_nan() => write!(f, "NaN({:016X})", float.to_bits()),
            Self::F32(float) => write!(f, "{float:?}f32"),
            Self::F64(float) | Self::Decimal { float, .. } => write!(f, "{float:?}"),
            Self::String(text) => write!(f, "'{}'", escaped(text)),
            Self::Bytes(bytes) => write!(f, "bytes({})", hex(bytes)),
            Self::Some(inner) => write!(f, "Some({inner})"),
            Self::List(items) => write!(f, "[{}]", joined(items, Self::to_string)),
            Self::Object(fields) => {
                let field = |(key, value): &(String, Self)| format!("'{}': {value}", escaped(key));
                write!(f, "{{{}}}", joined(fields, field))
            }
            Self::Map(entries) => {
                write!(f, "{{{}}}", joined(entries, |(key, value)| format!("{key}: {value}")))
            }
        }
    }
}

/// Leaves `"` and `\` alone, so that JSON inside a string stays legible.
fn escaped(text: &str) -> String {
    let escape = |character: char| match character {
        '\0'..' ' | '\x7F' | '\'' | '<' => format!("<{:02X}>", u32::from(character)),
        _ => character.to_string(),
    };
    text.chars().map(escape).collect()
}

impl Display for Creation {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "created {}", self.millis)?;
        self.idle_timeout.iter().try_for_each(|seconds| write!(f, ", idle {seconds}"))?;
        self.lifetime.iter().try_for_each(|seconds| write!(f, ", lifetime {seconds}"))
    }
}

impl Display for Map {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let entries = joined(&self.entries, |(name, value)| format!("{name:?}: {}", hex(value)));
        write!(f, "{{{entries}}}{}", under(self.dictionary))
    }
}

impl Display for Change {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match &self.value {
            Some(value) => write!(f, "set {:?} to {}", self.name, hex(value))?,
            None => write!(f, "remove {:?}", self.name)?,
        }
        match &self.requires {
            Requirement::Nothing => Ok(()),
            Requirement::Absent => write!(f, " if absent"),
            Requirement::Bytes(bytes) => write!(f, " if {}", hex(bytes)),
        }
    }
}

impl Display for Patch {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "[{}]{}", joined(&self.changes, Change::to_string), under(self.dictionary))
    }
}

impl Display for Session {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}, access {}, {}", self.creation, self.access, self.map)
    }
}
