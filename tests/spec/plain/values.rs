//! "Values", but for the forms of strings.

use super::cursor::Cursor;
use super::times::Time;
use super::{Dictionary, Result, Value, require};

/// A value being read, and what the decoder remembers of it.
pub struct Decoder<'a, 'b> {
    pub input: &'a mut Cursor<'b>,
    pub dictionary: &'a Dictionary,
    pub strings: Vec<String>,
    pub history: String,
    pub last_time: Option<Time>,
    key_lists: Vec<Vec<String>>,
    last_large_integer: Option<u64>,
    depth: usize,
}

pub fn value(input: &mut Cursor<'_>, dictionary: &Dictionary) -> Result<Value> {
    let mut decoder = Decoder {
        input,
        dictionary,
        strings: Vec::new(),
        history: String::new(),
        last_time: None,
        key_lists: Vec::new(),
        last_large_integer: None,
        depth: 0,
    };
    decoder.value()
}

/// The entry `back` places before the latest.
pub fn earlier<T: Clone>(table: &[T], back: u64) -> Result<T> {
    table.iter().rev().nth(back as usize).cloned().ok_or("nothing came that much earlier")
}

fn list_of_integers(bytes: &[u8]) -> Value {
    Value::List(bytes.iter().map(|&byte| Value::Unsigned(byte.into())).collect())
}

const INTEGER_WIDTHS: [u64; 8] = [1, 2, 3, 4, 5, 6, 8, 16];
pub const LENGTH_WIDTHS: [u64; 3] = [1, 2, 4];
const LARGE: u64 = 1 << 30;
/// Well past the crate's default limit. Without it, a fuzzer's input overflows a debug build's stack.
const MAX_DEPTH: usize = 1024;

impl Decoder<'_, '_> {
    pub fn value(&mut self) -> Result<Value> {
        require(self.depth < MAX_DEPTH, "it is nested too deeply")?;
        self.depth += 1;
        let value = self.tagged_value();
        self.depth -= 1;
        value
    }

    fn tagged_value(&mut self) -> Result<Value> {
        let tag = self.input.byte()?;
        Ok(match tag {
            0x00..=0x17 => Value::Unsigned(tag.into()),
            0x30..=0x48 => self.counted(tag, 0x30, 0x48).and_then(|n| self.shaped_object(n))?,
            0x49..=0x51 => {
                let count = self.counted(tag, 0x49, 0x51)?;
                Value::List((0..count).map(|_| self.value()).collect::<Result<_>>()?)
            }
            0x52..=0x5A => {
                let count = self.counted(tag, 0x52, 0x5A)?;
                let keys: Vec<String> = (0..count).map(|_| self.string()).collect::<Result<_>>()?;
                self.key_lists.extend((count > 0).then(|| keys.clone()));
                self.object(keys)?
            }
            0x5B => {
                let count = self.input.varint()?;
                require(count > 0, "an empty map is an object")?;
                let entries = (0..count).map(|_| Ok((self.value()?, self.value()?)));
                Value::Map(entries.collect::<Result<_>>()?)
            }
            0x5C => Value::Null,
            0x5D | 0x5E => Value::Bool(tag == 0x5E),
            0x5F => {
                require(matches!(self.input.rest(), [0x5C | 0x5F, ..]), "a needless Some")?;
                Value::Some(Box::new(self.value()?))
            }
            0xA4..=0xA6 => {
                let length = self.narrowest(&LENGTH_WIDTHS, tag - 0xA4)?;
                Value::Bytes(self.input.bytes(length as u64)?.to_vec())
            }
            0xA7 => {
                let count = self.input.varint()?;
                list_of_integers(self.input.bytes(count)?)
            }
            0xEE => list_of_integers(self.string()?.as_bytes()),
            0xA8..=0xB8 => self.integer(tag)?,
            0xB9 => Value::F32(f32::from_bits(self.input.little_endian(4)? as u32)),
            0xBA => Value::F64(f64::from_bits(self.input.little_endian(8)? as u64)),
            0xBC..=0xBF => {
                let (float, text) = self.decimal(tag - 0xBC)?;
                Value::Decimal { float, text }
            }
            0xEF..=0xF4 => {
                let back = self.counted(tag, 0xEF, 0xF4)?;
                self.object(earlier(&self.key_lists, back)?)?
            }
            _ => Value::String(self.string_after(tag)?),
        })
    }

    fn counted(&mut self, tag: u8, first: u8, last: u8) -> Result<u64> {
        let number = u64::from(tag - first);
        if tag == last { self.input.varint_plus(number) } else { Ok(number) }
    }

    /// A number of `widths[choice]` bytes that no earlier width holds.
    pub fn narrowest(&mut self, widths: &[u64], choice: u8) -> Result<u128> {
        let (narrower, rest) = widths.split_at(choice.into());
        let number = self.input.little_endian(rest[0])?;
        require(narrower.iter().all(|width| number >> (8 * width) > 0), "fewer bytes hold it")?;
        Ok(number)
    }

    fn integer(&mut self, tag: u8) -> Result<Value> {
        let integer = match tag {
            0xA8..=0xAF => self.narrowest(&INTEGER_WIDTHS, tag - 0xA8)?,
            0xB0..=0xB7 => {
                let magnitude = self.narrowest(&INTEGER_WIDTHS, tag - 0xB0)?;
                return Ok(Value::Negative(-1 - i128::try_from(magnitude).or(Err("too low"))?));
            }
            _ => self.input.zigzag_plus(self.last_large_integer.ok_or("no large integer")?)?.into(),
        };
        require(integer >= if tag == 0xB8 { LARGE.into() } else { 24 }, "too small for its tag")?;
        if let Ok(large @ LARGE..) = u64::try_from(integer) {
            self.last_large_integer = Some(large);
        }
        Ok(Value::Unsigned(integer))
    }

    /// The float and the string that a decimal gives. `form` says which of the four tags it has.
    pub fn decimal(&mut self, form: u8) -> Result<(f64, String)> {
        let byte = if form == 3 { self.input.byte()? } else { form };
        let (is_signed, scale) = (byte >= 0x80, usize::from(byte & 0x7F));
        require(scale <= 19 && (form < 3 || byte > 2), "a wrong scale")?;
        let (digits, unit) = (self.input.varint()?, 10u64.pow(scale as u32));
        let mut text = (digits / unit).to_string();
        if scale > 0 {
            text += &format!(".{:0scale$}", digits % unit);
        }
        let float = digits as f64 / unit as f64;
        Ok(if is_signed { (-float, format!("-{text}")) } else { (float, text) })
    }

    fn object(&mut self, keys: Vec<String>) -> Result<Value> {
        let fields = keys.into_iter().map(|key| Ok((key, self.value()?)));
        fields.collect::<Result<_>>().map(Value::Object)
    }

    fn shaped_object(&mut self, number: u64) -> Result<Value> {
        let shape = self.dictionary.shapes.get(number as usize).ok_or("no such shape")?;
        let fields = shape.iter().map(|(key, constant)| {
            Ok((key.clone(), constant.clone().map_or_else(|| self.value(), Ok)?))
        });
        fields.collect::<Result<_>>().map(Value::Object)
    }
}
