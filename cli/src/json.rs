//! JSON to values and back, with no silent change either way.

use std::collections::HashSet;
use std::fmt;

use anyhow::{Result, anyhow};
use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use sesspack::Value;

/// Bounds the memory that one session can take as a tree.
const MAX_VALUES: usize = 8 << 20;

/// Parses one JSON text that nests at most `max_depth` deep. No error quotes the text.
pub fn parse(text: &str, max_depth: usize) -> Result<Value> {
    let mut parser = serde_json::Deserializer::from_str(text);
    parser.disable_recursion_limit();
    let mut builder = Builder { unscanned: text, depth_left: max_depth, values: 0 };
    let parsed = builder.deserialize(&mut parser).and_then(|value| parser.end().map(|()| value));
    parsed.map_err(|error| {
        let message = error.to_string();
        let (reason, _) = message.rsplit_once(" at line ").unwrap_or((&message, ""));
        let place = match error.line() {
            ..=1 => format!("column {}", error.column()),
            line => format!("column {} of the session's line {line}", error.column()),
        };
        match error.is_data() {
            true => anyhow!("{reason} at {place}"),
            false => anyhow!("not a JSON object: {reason} at {place}"),
        }
    })
}

/// Whether `value` holds a NaN or an infinity, which serde_json would print as `null`.
pub fn has_non_finite(value: &Value) -> bool {
    match value {
        Value::F32(number) => !number.is_finite(),
        Value::F64(number) => !number.is_finite(),
        Value::Some(inner) => has_non_finite(inner),
        Value::List(items) => items.iter().any(has_non_finite),
        Value::Map(entries) => entries.iter().any(|(_, value)| has_non_finite(value)),
        _ => false,
    }
}

/// serde_json rounds a number before a visitor sees it, so the builder follows along in the text
/// and reads each number from there.
struct Builder<'a> {
    unscanned: &'a str,
    depth_left: usize,
    values: usize,
}

impl Builder<'_> {
    fn number<E: Error>(&mut self) -> Result<Value, E> {
        let (mut in_string, mut escaped) = (false, false);
        let start = self.unscanned.bytes().position(|byte| {
            in_string ^= byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            !in_string && matches!(byte, b'-' | b'0'..=b'9')
        });
        let from_start = &self.unscanned[start.unwrap_or(0)..];
        self.unscanned =
            from_start.trim_start_matches(|c: char| c.is_ascii_digit() || "+-.eE".contains(c));
        exact_number(&from_start[..from_start.len() - self.unscanned.len()]).ok_or_else(|| {
            E::custom("a number fits neither 128 bits nor a double (write it as a string)")
        })
    }

    fn nested<T, E: Error>(
        &mut self,
        read: impl FnOnce(&mut Self) -> Result<T, E>,
    ) -> Result<T, E> {
        self.depth_left =
            self.depth_left.checked_sub(1).ok_or_else(|| E::custom("over the limit on depth"))?;
        let inside = read(self)?;
        self.depth_left += 1;
        Ok(inside)
    }
}

fn exact_number(text: &str) -> Option<Value> {
    if text == "-0" || text.contains(['.', 'e', 'E']) {
        let number: f64 = text.parse().ok()?;
        return is_printed_double(text, number).then_some(Value::F64(number));
    }
    text.parse().map(Value::Unsigned).or_else(|_| text.parse().map(Value::Negative)).ok()
}

/// Programs print a double with the fewest digits that name it, or with a fixed number of them.
fn is_printed_double(text: &str, number: f64) -> bool {
    let count = significant_digits(text).count();
    let prints_as = |printed: String| significant_digits(&printed).eq(significant_digits(text));
    // A normal double keeps this many digits of any number, which saves printing most.
    (number.is_normal() && count <= f64::DIGITS as usize)
        || number.is_finite()
            && (prints_as(format!("{number:e}"))
                || prints_as(format!("{number:.*e}", count.clamp(1, 800) - 1)))
}

fn significant_digits(number: &str) -> impl Iterator<Item = u8> {
    let mantissa = number.split(['e', 'E']).next().unwrap_or(number);
    mantissa.trim_matches(['-', '0', '.']).bytes().filter(u8::is_ascii_digit)
}

impl<'de> DeserializeSeed<'de> for &mut Builder<'_> {
    type Value = Value;

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<Value, D::Error> {
        self.values += 1;
        if self.values > MAX_VALUES {
            return Err(D::Error::custom(format!(
                "over the limit of {MAX_VALUES} values a session"
            )));
        }
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for &mut Builder<'_> {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    fn visit_unit<E: Error>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E: Error>(self, value: bool) -> Result<Value, E> {
        Ok(Value::Bool(value))
    }

    fn visit_u64<E: Error>(self, _: u64) -> Result<Value, E> {
        self.number()
    }

    fn visit_i64<E: Error>(self, _: i64) -> Result<Value, E> {
        self.number()
    }

    fn visit_f64<E: Error>(self, _: f64) -> Result<Value, E> {
        self.number()
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Value, E> {
        Ok(Value::String(text.to_owned()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<Value, A::Error> {
        self.nested(|builder| {
            let items = std::iter::from_fn(|| list.next_element_seed(&mut *builder).transpose());
            items.collect::<Result<_, _>>().map(Value::List)
        })
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<Value, A::Error> {
        self.nested(|builder| {
            let (mut entries, mut names) = (Vec::new(), HashSet::new());
            while let Some(name) = object.next_key::<String>()? {
                if !names.insert(name.clone()) {
                    return Err(A::Error::custom("a name is repeated"));
                }
                entries.push((Value::String(name), object.next_value_seed(&mut *builder)?));
            }
            Ok(Value::Map(entries))
        })
    }
}
