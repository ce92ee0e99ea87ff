//! "JSON".

use super::{Result, Value};

pub fn print(value: &Value, tag: u8) -> Result<String> {
    let (comma, colon) = if tag == 0xCD { (", ", ": ") } else { (",", ":") };
    Ok(match value {
        Value::Null | Value::Bool(_) => value.to_string(),
        Value::Unsigned(integer) if *integer < 1 << 64 => integer.to_string(),
        Value::Negative(integer) if -1 - integer < 1 << 64 => integer.to_string(),
        Value::Decimal { text, .. } if text.contains('.') => text.clone(),
        Value::String(text) => quoted(text, tag),
        Value::List(items) => {
            let items = items.iter().map(|item| print(item, tag));
            format!("[{}]", items.collect::<Result<Vec<String>>>()?.join(comma))
        }
        Value::Object(fields) => {
            let fields = fields
                .iter()
                .map(|(key, value)| Ok(quoted(key, tag) + colon + &print(value, tag)?));
            format!("{{{}}}", fields.collect::<Result<Vec<String>>>()?.join(comma))
        }
        _ => return Err("not allowed inside JSON"),
    })
}

fn quoted(text: &str, tag: u8) -> String {
    let start: String =
        text.chars().take(11).map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
    let tag = if tag == 0xD1 && start == "0000-00-00T" { 0xCC } else { tag };
    let also_escaped = match tag {
        0xD0 => "&<>",
        0xD1 => "&'+<>`\x7F",
        _ => "",
    };
    let is_escaped = |character: char| {
        character < ' '
            || also_escaped.contains(character)
            || (character > '\x7F' && tag != 0xCC && tag != 0xD0)
    };
    let escape = |character: char| match character {
        '"' if tag == 0xD1 => "\\u0022".into(),
        '"' | '\\' => format!("\\{character}"),
        '/' if tag == 0xCF => "\\/".into(),
        '\x08' => "\\b".into(),
        '\x0C' => "\\f".into(),
        '\n' => "\\n".into(),
        '\r' => "\\r".into(),
        '\t' => "\\t".into(),
        _ if is_escaped(character) => character
            .encode_utf16(&mut [0; 2])
            .iter()
            .map(
                |unit| {
                    if tag == 0xD1 { format!("\\u{unit:04X}") } else { format!("\\u{unit:04x}") }
                },
            )
            .collect(),
        _ => character.to_string(),
    };
    format!("\"{}\"", text.chars().map(escape).collect::<String>())
}
