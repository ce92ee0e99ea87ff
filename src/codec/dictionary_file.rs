//! A trained dictionary as a file: a header with a hash, then its content as an ordinary value.

use sha2::{Digest, Sha256};

use crate::dictionary::code::{CONTEXTS, SYMBOLS};
use crate::dictionary::content::{Constant, Content, Field};
use crate::dictionary::{Dictionary, DictionaryId};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::budget::Budget;
use crate::limits::{Limit, Limits};
use crate::value::{self, Encoder, Value};
use crate::wire::Cursor;

const MAGIC: [u8; 8] = *b"sesspack";
const VERSION: u8 = 1;
const HASH_LEN: usize = 16;
const LIMITS: Limits = Limits { encoded_bytes: 1 << 20, decoded_bytes: 8 << 20, ..Limits::DEFAULT };

impl Dictionary {
    /// Opens what [`Dictionary::to_bytes`] wrote. Any damage is an error.
    ///
    /// ```
    /// use sesspack::Dictionary;
    ///
    /// let file = Dictionary::built_in().to_bytes();
    /// assert_eq!(&Dictionary::from_bytes(&file)?, Dictionary::built_in());
    /// assert!(Dictionary::from_bytes(&file[1..]).is_err());
    /// # Ok::<(), sesspack::Error>(())
    /// ```
    pub fn from_bytes(file: &[u8]) -> Result<Self> {
        LIMITS.check(Limit::EncodedBytes, file.len())?;
        let mut input = Cursor::new(file);
        if input.array() != Ok(MAGIC) {
            return Err(Error::from(ErrorKind::Malformed("not a sesspack dictionary")).at_byte(0));
        }
        match input.byte()? {
            VERSION => {}
            0 => return Err(input.malformed("there is no version 0")),
            version => return Err(input.fault(ErrorKind::UnknownVersion(version))),
        }
        let hash: [u8; HASH_LEN] = input.array()?;
        let (id, body) = (id_of(hash), input.rest());
        if hash != hash_of(body) {
            return Err(ErrorKind::DamagedDictionary(id).into());
        }
        if body.is_empty() {
            return Ok(Self::built_in().clone());
        }
        let content = value::decode(body, Self::built_in(), &mut Budget::new(&LIMITS))
            .ok()
            .and_then(content_of);
        content
            .and_then(|content| Self::extending_built_in(id, body.to_vec(), &content).ok())
            .ok_or_else(|| ErrorKind::DamagedDictionary(id).into())
    }

    /// The dictionary as a file. A trained one is as secret as its samples, until someone has read
    /// its [`words`](Self::words) and [`shapes`](Self::shapes).
    pub fn to_bytes(&self) -> Vec<u8> {
        [&MAGIC[..], &[VERSION], &hash_of(self.body()), self.body()].concat()
    }

    pub(crate) fn from_content(content: &Content<String>) -> Result<Self> {
        let shapes: Vec<Vec<Vec<Value>>> =
            content.shapes.iter().map(|shape| shape.iter().map(field_values).collect()).collect();
        let pairs = content.lengths.as_flattened().chunks(2);
        let lengths: Vec<u8> = pairs.map(|pair| pair[0] << 4 | pair[1]).collect();
        let encoder =
            Encoder { dictionary: Self::built_in(), limits: &LIMITS, guess_protection: false };
        value::encode(&(&content.words, shapes, lengths), encoder, None, |body| {
            Self::extending_built_in(id_of(hash_of(body)), body.to_vec(), content)
        })
    }
}

fn hash_of(body: &[u8]) -> [u8; HASH_LEN] {
    let digest = Sha256::digest(body);
    std::array::from_fn(|at| digest[at])
}

fn id_of([a, b, c, d, ..]: [u8; HASH_LEN]) -> DictionaryId {
    // Zero is the built-in dictionary's.
    u32::from_be_bytes([a, b, c, d]).max(1).into()
}

fn field_values(field: &Field<String>) -> Vec<Value> {
    let constant = field.constant.clone().map(|constant| match constant {
        Constant::Null => Value::Null,
        Constant::Bool(value) => Value::Bool(value),
        Constant::Unsigned(value) => Value::Unsigned(value.into()),
        Constant::String(value) => Value::String(value),
        Constant::EmptyList => Value::List(Vec::new()),
        Constant::EmptyMap => Value::Map(Vec::new()),
    });
    [Value::String(field.key.clone())].into_iter().chain(constant).collect()
}

fn field_of(values: Vec<Value>) -> Option<Field<String>> {
    let [Value::String(key), rest @ ..] = &values[..] else { return None };
    let constant = match rest {
        [] => None,
        [Value::Null] => Some(Constant::Null),
        [Value::Bool(value)] => Some(Constant::Bool(*value)),
        [Value::Unsigned(value)] => Some(Constant::Unsigned(u64::try_from(*value).ok()?)),
        [Value::String(value)] => Some(Constant::String(value.clone())),
        [Value::List(values)] if values.is_empty() => Some(Constant::EmptyList),
        [Value::Map(entries)] if entries.is_empty() => Some(Constant::EmptyMap),
        _ => return None,
    };
    Some(Field { key: key.clone(), constant })
}

/// Takes only a list. Read as a `Vec`, a byte string would pass for one too.
fn list_of<T>(list: Value, item_of: impl Fn(Value) -> Option<T>) -> Option<Vec<T>> {
    let Value::List(items) = list else { return None };
    items.into_iter().map(item_of).collect()
}

/// Words, shapes, and code lengths at two a byte. A field is `[key]` or `[key, constant]`.
fn content_of(body: Value) -> Option<Content<String>> {
    let [words, shapes, pairs] = list_of(body, Some)?.try_into().ok()?;
    let words =
        list_of(words, |word| if let Value::String(word) = word { Some(word) } else { None })?;
    let shapes = list_of(shapes, |shape| list_of(shape, |field| field_of(list_of(field, Some)?)))?;
    let pairs = list_of(pairs, |pair| match pair {
        Value::Unsigned(pair @ ..=0xff) => Some([pair as u8 >> 4, pair as u8 & 15]),
        _ => None,
    })?;
    let (rows, []) = pairs.as_flattened().as_chunks::<SYMBOLS>() else { return None };
    Some(Content { words, shapes, lengths: <[_; CONTEXTS]>::try_from(rows).ok()? })
}
