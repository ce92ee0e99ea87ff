//! Any stored value, for code that does not know its type.

use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{Serialize, Serializer};

/// Any value that the format can hold, including what JSON lacks. Later forms will add no kind.
///
/// Equality ignores the order of a map's entries and compares floats by their bits. `Debug` shows
/// only the kind of value.
///
/// ```
/// use sesspack::Value;
///
/// let value: Value = sesspack::from_slice(&sesspack::to_vec(&(u128::MAX, "x"))?)?;
/// assert_eq!(value, Value::List(vec![Value::Unsigned(u128::MAX), Value::String("x".into())]));
/// # Ok::<(), sesspack::Error>(())
/// ```
#[derive(Clone)]
pub enum Value {
    /// `None`, `()` or a unit struct.
    Null,
    /// A boolean.
    Bool(bool),
    /// An integer of zero or more.
    Unsigned(u128),
    /// An integer below zero.
    Negative(i128),
    /// A 32-bit float.
    F32(f32),
    /// A 64-bit float.
    F64(f64),
    /// A string, a character or a unit variant.
    String(String),
    /// A byte string.
    Bytes(Vec<u8>),
    /// `Some` around `Null` or another `Some`. Around any other value it is not stored.
    Some(Box<Value>),
    /// A sequence or a tuple.
    List(Vec<Value>),
    /// A map, a struct, or a variant with its data.
    Map(Vec<(Value, Value)>),
}

/// A value whose maps are sorted by key and whose floats are bits, so that its derived order agrees
/// with [`Value`]'s equality. Each map is sorted once, however often it is compared as a key.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Canonical<'a> {
    Null,
    Bool(bool),
    Unsigned(u128),
    Negative(i128),
    F32(u32),
    F64(u64),
    String(&'a str),
    Bytes(&'a [u8]),
    Some(Box<Self>),
    List(Vec<Self>),
    Map(Vec<(Self, Self)>),
}

impl<'a> Canonical<'a> {
    fn of(value: &'a Value) -> Self {
        match value {
            Value::Null => Self::Null,
            Value::Bool(value) => Self::Bool(*value),
            Value::Unsigned(value) => Self::Unsigned(*value),
            Value::Negative(value) => Self::Negative(*value),
            Value::F32(value) => Self::F32(value.to_bits()),
            Value::F64(value) => Self::F64(value.to_bits()),
            Value::String(value) => Self::String(value),
            Value::Bytes(value) => Self::Bytes(value),
            Value::Some(value) => Self::Some(Box::new(Self::of(value))),
            Value::List(values) => Self::List(values.iter().map(Self::of).collect()),
            Value::Map(entries) => {
                Self::Map(by_key(entries).map(|(key, value)| (key, Self::of(value))).collect())
            }
        }
    }
}

fn by_key(entries: &[(Value, Value)]) -> impl Iterator<Item = (Canonical<'_>, &Value)> {
    let mut sorted: Vec<(Canonical<'_>, &Value)> =
        entries.iter().map(|(key, value)| (Canonical::of(key), value)).collect();
    sorted.sort_by(|a, b| a.0.cmp(&b.0));
    sorted.into_iter()
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        // Elements and values are compared in place, and only up to the first difference.
        match (self, other) {
            (Self::List(ours), Self::List(theirs)) => ours == theirs,
            (Self::Map(ours), Self::Map(theirs)) => by_key(ours).eq(by_key(theirs)),
            (Self::List(_) | Self::Map(_), _) | (_, Self::List(_) | Self::Map(_)) => false,
            _ => Canonical::of(self) == Canonical::of(other),
        }
    }
}

impl Eq for Value {}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let kind = match self {
            Self::Null => "Null",
            Self::Bool(_) => "Bool",
            Self::Unsigned(_) => "Unsigned",
            Self::Negative(_) => "Negative",
            Self::F32(_) => "F32",
            Self::F64(_) => "F64",
            Self::String(_) => "String",
            Self::Bytes(_) => "Bytes",
            Self::Some(_) => "Some",
            Self::List(_) => "List",
            Self::Map(_) => "Map",
        };
        write!(f, "Value::{kind}")
    }
}

impl Serialize for Value {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Null => serializer.serialize_unit(),
            Self::Bool(value) => serializer.serialize_bool(*value),
            Self::Unsigned(value) => match u64::try_from(*value) {
                Ok(value) => serializer.serialize_u64(value),
                Err(_) => serializer.serialize_u128(*value),
            },
            Self::Negative(value) => match i64::try_from(*value) {
                Ok(value) => serializer.serialize_i64(value),
                Err(_) => serializer.serialize_i128(*value),
            },
            Self::F32(value) => serializer.serialize_f32(*value),
            Self::F64(value) => serializer.serialize_f64(*value),
            Self::String(value) => serializer.serialize_str(value),
            Self::Bytes(value) => serializer.serialize_bytes(value),
            Self::Some(value) => serializer.serialize_some(value),
            Self::List(values) => serializer.collect_seq(values),
            Self::Map(entries) => {
                serializer.collect_map(entries.iter().map(|(key, value)| (key, value)))
            }
        }
    }
}

impl<'de> Deserialize<'de> for Value {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(AnyValue)
    }
}

pub(super) struct AnyValue;

macro_rules! scalars {
    ($($method:ident: $type:ty => $make:expr),*) => {$(
        fn $method<E: de::Error>(self, value: $type) -> Result<Value, E> {
            Ok($make(value.into()))
        }
    )*};
}

fn signed(value: i128) -> Value {
    u128::try_from(value).map_or(Value::Negative(value), Value::Unsigned)
}

impl<'de> Visitor<'de> for AnyValue {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    scalars! {
        visit_bool: bool => Value::Bool,
        visit_u64: u64 => Value::Unsigned, visit_u128: u128 => Value::Unsigned,
        visit_i64: i64 => signed, visit_i128: i128 => signed,
        visit_f32: f32 => Value::F32, visit_f64: f64 => Value::F64,
        visit_str: &str => Value::String, visit_bytes: &[u8] => Value::Bytes
    }

    fn visit_unit<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E: de::Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, deserializer: D) -> Result<Value, D::Error> {
        Ok(match Value::deserialize(deserializer)? {
            inner @ (Value::Null | Value::Some(_)) => Value::Some(Box::new(inner)),
            inner => inner,
        })
    }

    fn visit_seq<A: SeqAccess<'de>>(self, elements: A) -> Result<Value, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(elements)).map(Value::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| entries.next_entry().transpose())
            .collect::<Result<_, _>>()
            .map(Value::Map)
    }
}
