//! Any stored value, for code that does not know its type.

use std::cmp::Ordering;
use std::fmt;

use serde::de::{self, Deserialize, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::ser::{Serialize, Serializer};

/// Any value that the format can hold, including what JSON lacks.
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

impl Value {
    /// The variant's name, which also orders values of different kinds.
    fn kind(&self) -> &'static str {
        match self {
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
        }
    }

    /// A total order that agrees with equality.
    fn order(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Unsigned(a), Self::Unsigned(b)) => a.cmp(b),
            (Self::Negative(a), Self::Negative(b)) => a.cmp(b),
            (Self::F32(a), Self::F32(b)) => a.total_cmp(b),
            (Self::F64(a), Self::F64(b)) => a.total_cmp(b),
            (Self::String(a), Self::String(b)) => a.cmp(b),
            (Self::Bytes(a), Self::Bytes(b)) => a.cmp(b),
            (Self::Some(a), Self::Some(b)) => a.order(b),
            (Self::List(a), Self::List(b)) => a.len().cmp(&b.len()).then_with(|| order_all(a, b)),
            (Self::Map(a), Self::Map(b)) => {
                a.len().cmp(&b.len()).then_with(|| order_all(by_key(a), by_key(b)))
            }
            _ => self.kind().cmp(other.kind()),
        }
    }
}

fn order_all<'a>(
    a: impl IntoIterator<Item = &'a Value>,
    b: impl IntoIterator<Item = &'a Value>,
) -> Ordering {
    a.into_iter()
        .zip(b)
        .map(|(a, b)| a.order(b))
        .find(|order| order.is_ne())
        .unwrap_or(Ordering::Equal)
}

/// Keys and values in turn, in the order of the keys.
fn by_key(entries: &[(Value, Value)]) -> impl Iterator<Item = &Value> {
    let mut sorted: Vec<&(Value, Value)> = entries.iter().collect();
    sorted.sort_by(|a, b| a.0.order(&b.0));
    sorted.into_iter().flat_map(|(key, value)| [key, value])
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        self.order(other).is_eq()
    }
}

impl Eq for Value {}

impl fmt::Debug for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Value::{}", self.kind())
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

struct AnyValue;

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
