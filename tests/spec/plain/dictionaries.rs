//! "Dictionaries".

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use sha2::{Digest, Sha256};

use super::{Result, Value, require, value, whole};

/// A key, and perhaps its constant.
type Field = (String, Option<Value>);

#[derive(Clone)]
pub struct Dictionary {
    pub id: u32,
    pub words: Vec<String>,
    /// How many of the words, and of the shapes, are not inherited.
    pub own: (usize, usize),
    pub shapes: Vec<Vec<Field>>,
    /// For each context, the symbol that has a given length and code.
    pub codes: Vec<HashMap<(u8, u64), usize>>,
}

static BUILT_IN: LazyLock<Dictionary> = LazyLock::new(|| {
    let [words, shapes, code] = Dictionary::built_in_lines();
    let word = |line: &str| unquoted(line).unwrap_or(line).to_owned();
    let field = |text: &str| match text.split_once('=') {
        Some((key, json)) => (key.to_owned(), Some(constant_from_json(json))),
        None => (text.to_owned(), None),
    };
    let digits = code.iter().flat_map(|line| line.chars()).filter_map(|digit| digit.to_digit(16));
    Dictionary {
        id: 0,
        own: (words.len(), shapes.len()),
        words: words.into_iter().map(word).collect(),
        shapes: shapes.iter().map(|line| line.split(' ').map(field).collect()).collect(),
        codes: codes(&digits.map(|digit| digit as u8).collect::<Vec<u8>>()).unwrap(),
    }
});

impl Dictionary {
    /// The lines that count in `words.txt`, `shapes.txt` and `code.txt`.
    pub fn built_in_lines() -> [Vec<&'static str>; 3] {
        let files = [
            include_str!("../../../src/dictionary/built_in/words.txt"),
            include_str!("../../../src/dictionary/built_in/shapes.txt"),
            include_str!("../../../src/dictionary/built_in/code.txt"),
        ];
        let counts = |line: &&str| !line.is_empty() && !line.starts_with("# ");
        files.map(|file| file.lines().filter(counts).collect())
    }

    pub fn built_in() -> &'static Self {
        &BUILT_IN
    }

    pub fn word(&self, number: u64) -> Result<String> {
        self.words.get(number as usize).cloned().ok_or("no such word")
    }

    pub fn from_file(file: &[u8]) -> Result<Self> {
        require(file.len() <= 1 << 20, "over 1 MiB")?;
        let rest = file.strip_prefix(b"sesspack\x01").ok_or("not a dictionary of version 1")?;
        let (hash, body) = rest.split_at_checked(16).ok_or("cut short")?;
        require(Sha256::digest(body)[..16] == *hash, "a wrong hash")?;
        if body.is_empty() {
            return Ok(BUILT_IN.clone());
        }
        let body = whole(body, |input| value(input, &BUILT_IN))?;
        let [words, shapes, lengths] = list(&body)? else { return Err("not three parts") };
        let mut words = each(words, word)?;
        let own: HashSet<String> = words.iter().cloned().collect();
        require(own.len() == words.len() && own.len() <= 4096, "repeated or too many words")?;
        words.extend(BUILT_IN.words.iter().filter(|word| !own.contains(*word)).cloned());
        let mut shapes = each(shapes, |shape| each(shape, field))?;
        require(shapes.len() <= 1024, "too many shapes")?;
        require(shapes.iter().all(|shape| !shape.is_empty()), "an empty shape")?;
        let own = (own.len(), shapes.len());
        shapes.extend(BUILT_IN.shapes.iter().cloned());
        let codes = codes(&each(lengths, two_lengths)?.concat())?;
        let id = u32::from_be_bytes(hash[..4].try_into().unwrap()).max(1);
        Ok(Self { id, own, words, shapes, codes })
    }
}

fn unquoted(text: &str) -> Option<&str> {
    text.strip_prefix('"')?.strip_suffix('"')
}

fn constant_from_json(json: &str) -> Value {
    match json {
        "null" => Value::Null,
        "false" | "true" => Value::Bool(json == "true"),
        "[]" => Value::List(Vec::new()),
        "{}" => Value::Object(Vec::new()),
        _ => match unquoted(json) {
            Some(text) => Value::String(text.to_owned()),
            None => Value::Unsigned(json.parse().unwrap()),
        },
    }
}

fn list(value: &Value) -> Result<&[Value]> {
    if let Value::List(items) = value { Ok(items) } else { Err("not a list") }
}

fn each<T>(value: &Value, read: impl Fn(&Value) -> Result<T>) -> Result<Vec<T>> {
    list(value)?.iter().map(read).collect()
}

fn word(value: &Value) -> Result<String> {
    match value {
        Value::String(word) if (1..=1024).contains(&word.len()) => Ok(word.clone()),
        _ => Err("not a word"),
    }
}

fn field(value: &Value) -> Result<Field> {
    match list(value)? {
        [Value::String(key)] => Ok((key.clone(), None)),
        [Value::String(key), constant] if is_constant(constant) => {
            Ok((key.clone(), Some(constant.clone())))
        }
        _ => Err("not a field"),
    }
}

fn is_constant(value: &Value) -> bool {
    match value {
        Value::Null | Value::Bool(_) | Value::String(_) => true,
        Value::Unsigned(integer) => *integer < 1 << 64,
        Value::List(items) => items.is_empty(),
        Value::Object(fields) => fields.is_empty(),
        _ => false,
    }
}

fn two_lengths(value: &Value) -> Result<[u8; 2]> {
    let &Value::Unsigned(byte @ 0..=255) = value else { return Err("not a byte") };
    Ok([byte as u8 / 16, byte as u8 % 16])
}

fn codes(lengths: &[u8]) -> Result<Vec<HashMap<(u8, u64), usize>>> {
    require(lengths.len() == 9 * 160, "not nine rows")?;
    lengths.chunks(160).map(canonical_code).collect()
}

fn canonical_code(lengths: &[u8]) -> Result<HashMap<(u8, u64), usize>> {
    let (mut symbols, mut next) = (HashMap::new(), 0);
    for length in 1..=12 {
        next *= 2;
        for symbol in (0..160).filter(|&symbol| lengths[symbol] == length) {
            symbols.insert((length, next), symbol);
            next += 1;
        }
    }
    require(symbols.len() == 160 && next == 1 << 12, "not a complete prefix code")?;
    Ok(symbols)
}
