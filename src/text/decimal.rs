//! Decimal numbers as digits and a scale: prices and ids in strings, and short floats.

use crate::error::Result;
use crate::wire::{Cursor, tags, varint};

const MAX_SCALE: u8 = 19;
/// Without the sign.
const MAX_CHARACTERS: usize = MAX_SCALE as usize + 1;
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
    #[inline(always)]
    pub(crate) fn parse(text: &[u8]) -> Option<Self> {
        if text.len() > MAX_CHARACTERS + 1 || !matches!(text, [b'0'..=b'9' | b'-', ..]) {
            return None;
        }
        Self::parse_start(text).filter(|&(_, len)| len == text.len()).map(|(decimal, _)| decimal)
    }

    /// The same at the start of `text`, and its length.
    #[inline]
    pub(crate) fn parse_start(text: &[u8]) -> Option<(Self, usize)> {
        let unsigned = text.strip_prefix(b"-").unwrap_or(text);
        let (mut digits, whole) = leading_digits(0, unsigned)?;
        let (mut len, mut scale) = (whole, 0);
        if let [b'.', fraction @ ..] = &unsigned[whole..] {
            (digits, scale) = leading_digits(digits, fraction)?;
            len += 1 + scale;
        }
        let negative = unsigned.len() < text.len();
        let is_exact = len <= MAX_CHARACTERS && (whole == 1 || unsigned[0] != b'0');
        is_exact
            .then_some((Self { digits, scale: scale as u8, negative }, len + usize::from(negative)))
    }

    /// The decimal that gives back `value` bit for bit, if there is one shorter than the float.
    pub(crate) fn from_float(value: f64) -> Option<Self> {
        const SHORTER_THAN_A_FLOAT: f64 = (1u64 << 42) as f64;
        let mut unit = 1.0;
        for scale in 0..=9 {
            let scaled = value.abs() * unit;
            if scaled >= SHORTER_THAN_A_FLOAT {
                break;
            }
            let digits = (scaled + 0.5) as i64;
            if digits as f64 / unit == value.abs() {
                return Some(Self {
                    digits: digits as u64,
                    scale,
                    negative: value.is_sign_negative(),
                });
            }
            unit *= 10.0;
        }
        None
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

/// Appends the digits that `text` starts with, of which there must be one, to `number`. Gives that
/// and their count.
#[inline(always)]
pub(crate) fn leading_digits(mut number: u64, text: &[u8]) -> Option<(u64, usize)> {
    let mut len = 0;
    while let Some(digit @ ..=9) = text.get(len).map(|byte| byte.wrapping_sub(b'0')) {
        number = number.checked_mul(10)?.checked_add(digit.into())?;
        len += 1;
    }
    (len > 0).then_some((number, len))
}

/// Prints `number` with at least `width` digits.
#[inline]
pub(crate) fn print_digits(number: u64, width: usize, out: &mut String) {
    let mut buffer = itoa::Buffer::new();
    let digits = buffer.format(number);
    (digits.len()..width).for_each(|_| out.push('0'));
    out.push_str(digits);
}
