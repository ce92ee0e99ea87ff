//! Decimal numbers as digits and a scale: prices and ids in strings, and short floats.

use crate::error::Result;
use crate::wire::{Cursor, tags, varint};

const MAX_SCALE: u8 = 19;
/// Scales below this have a tag of their own. The next tag is followed by sign and scale.
const TAGGED_SCALES: u8 = 3;
const NEGATIVE: u8 = 0x80;

/// `digits` divided by ten to the power of `scale`.
#[derive(Clone, Copy)]
pub(crate) struct Decimal {
    pub(crate) digits: u64,
    pub(crate) scale: u8,
    pub(crate) negative: bool,
}

impl Decimal {
    /// Digits that fit a `u64`, with no leading zero, plus sign or exponent.
    #[inline]
    pub(crate) fn parse(text: &[u8]) -> Option<Self> {
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        if unsigned.len() > usize::from(MAX_SCALE) + 1 {
            return None;
        }
        let point = unsigned.iter().position(|&byte| byte == b'.');
        let (whole, fraction) =
            point.map_or((unsigned, &[][..]), |at| (&unsigned[..at], &unsigned[at + 1..]));
        if matches!(whole, [] | [b'0', _, ..]) || point.is_some() && fraction.is_empty() {
            return None;
        }
        let digits = parse_digits(parse_digits(0, whole)?, fraction)?;
        Some(Self { digits, scale: fraction.len() as u8, negative: unsigned.len() < text.len() })
    }

    /// The decimal that gives back `value` bit for bit, if there is one shorter than the float.
    pub(crate) fn from_float(value: f64) -> Option<Self> {
        const SHORTER_THAN_A_FLOAT: f64 = (1u64 << 42) as f64;
        (0..=9).find_map(|scale| {
            let scaled = value.abs() * power(scale) as f64;
            let digits = (scaled + 0.5) as u64;
            let decimal = Self { digits, scale, negative: value.is_sign_negative() };
            (scaled < SHORTER_THAN_A_FLOAT && decimal.to_float() == value).then_some(decimal)
        })
    }

    #[inline]
    pub(crate) fn to_float(self) -> f64 {
        let magnitude = self.digits as f64 / power(self.scale) as f64;
        if self.negative { -magnitude } else { magnitude }
    }

    pub(crate) fn print(self, out: &mut String) {
        if self.negative {
            out.push('-');
        }
        print_digits(self.digits / power(self.scale), 1, out);
        if self.scale > 0 {
            out.push('.');
            print_digits(self.digits % power(self.scale), self.scale.into(), out);
        }
    }

    /// `first` is the first of the four tags of floats, or of strings.
    #[inline]
    pub(crate) fn write(self, first: u8, out: &mut Vec<u8>) {
        if self.has_own_tag() {
            tags::write_with_varint(first + self.scale, self.digits, out);
        } else {
            out.push(first + TAGGED_SCALES);
            let sign = if self.negative { NEGATIVE } else { 0 };
            tags::write_with_varint(sign | self.scale, self.digits, out);
        }
    }

    /// `step` is the tag's place among its four.
    #[inline]
    pub(crate) fn read(step: u8, input: &mut Cursor<'_>) -> Result<Self> {
        let head = if step < TAGGED_SCALES { step } else { input.byte()? };
        let decimal = Self { digits: 0, scale: head & !NEGATIVE, negative: head >= NEGATIVE };
        if decimal.scale > MAX_SCALE || decimal.has_own_tag() != (step < TAGGED_SCALES) {
            return Err(input.malformed("a decimal's scale is out of range"));
        }
        Ok(Self { digits: varint::read(input)?, ..decimal })
    }

    fn has_own_tag(self) -> bool {
        !self.negative && self.scale < TAGGED_SCALES
    }
}

#[inline]
pub(crate) fn power(scale: u8) -> u64 {
    const POWERS: [u64; 256] = byte_table!(|scale| 10u64.saturating_pow(scale as u32));
    POWERS[usize::from(scale)]
}

/// Appends decimal `digits` to the number `start`.
#[inline]
pub(crate) fn parse_digits(start: u64, digits: &[u8]) -> Option<u64> {
    digits.iter().try_fold(start, |number, byte| {
        let digit = byte.is_ascii_digit().then(|| u64::from(byte - b'0'))?;
        number.checked_mul(10)?.checked_add(digit)
    })
}

/// Prints `number` with at least `width` digits.
#[inline]
pub(crate) fn print_digits(number: u64, width: usize, out: &mut String) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    (digits.len()..width).for_each(|_| out.push('0'));
    out.push_str(digits);
}
