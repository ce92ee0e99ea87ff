//! Dates and RFC 3339 times, as a style and a count of ticks since 1970.

use super::decimal::{parse_digits, power, print_digits};
use crate::error::Result;
use crate::wire::{Cursor, little_endian};
use crate::{tags, varint};

const DAY: u64 = 86_400;
/// Days from 0000-03-01 to 1970-01-01, and from there to the year 10000.
const EPOCH_DAYS: u64 = 719_468;
const END_DAYS: u64 = 2_932_897;
/// `TIME_MILLIS` counts five bytes of milliseconds from 2020.
const MILLIS_EPOCH: u64 = 1_577_836_800_000;
const MILLIS_BYTES: usize = 5;

/// The endings that a style can name. The one after them is a numeric offset.
const ZONES: [&str; 5] = ["", "Z", "+00:00", " UTC", " +00:00:00"];
const OFFSET_ZONE: u8 = ZONES.len() as u8;

/// How a time is written.
#[derive(Clone, Copy, PartialEq)]
struct Style {
    /// The zone in three bits, a bit for a space in place of `T`, the fraction's digits in four.
    bits: u8,
    /// With `OFFSET_ZONE`: a sign bit, then quarters of an hour.
    offset: u8,
}

impl Style {
    const DATE: Self = Self { bits: 0x0f, offset: 0 };
    /// What JavaScript's `toISOString` writes.
    const MILLIS: Self = Self { bits: 1 << 5 | 3, offset: 0 };
    const SPACE: u8 = 0x10;

    fn zone(self) -> u8 {
        self.bits >> 5
    }

    fn fraction_digits(self) -> u8 {
        self.bits & 0x0f
    }

    fn read(input: &mut Cursor<'_>) -> Result<Self> {
        let style = Self { bits: input.byte()?, offset: 0 };
        if style != Self::DATE && (style.fraction_digits() > 9 || style.zone() > OFFSET_ZONE) {
            return Err(input.malformed("a time's style is unknown"));
        }
        Ok(if style.zone() == OFFSET_ZONE {
            Self { offset: input.byte()?, ..style }
        } else {
            style
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Time {
    style: Style,
    /// Days for a date, and otherwise units of the last digit, by the clock as it is written.
    ticks: u64,
}

impl Time {
    #[inline]
    pub(crate) fn parse(text: &[u8]) -> Option<Self> {
        let (date @ [_, _, _, _, b'-', _, _, b'-', _, _], rest) = text.split_first_chunk()? else {
            return None;
        };
        let days =
            days_since_epoch(number(&date[..4])?, number(&date[5..7])?, number(&date[8..])?)?;
        if rest.is_empty() {
            return Some(Self { style: Style::DATE, ticks: days });
        }
        let (clock @ [b'T' | b' ', _, _, b':', _, _, b':', _, _], rest) =
            rest.split_first_chunk()?
        else {
            return None;
        };
        let below = |digits: &[u8], end: u64| number(digits).filter(|&value| value < end);
        let minutes = below(&clock[1..3], 24)? * 60 + below(&clock[4..6], 60)?;
        let seconds = days * DAY + minutes * 60 + below(&clock[7..], 60)?;
        let (fraction, zone) = match rest {
            [b'.', b'0'..=b'9', ..] => {
                let digits = rest[1..].iter().take(9).take_while(|byte| byte.is_ascii_digit());
                rest[1..].split_at(digits.count())
            }
            _ => (&[][..], rest),
        };
        let (zone, offset) = parse_zone(zone)?;
        let space = if clock[0] == b' ' { Style::SPACE } else { 0 };
        let style = Style { bits: zone << 5 | space | fraction.len() as u8, offset };
        Some(Self { style, ticks: parse_digits(seconds, fraction)? })
    }

    pub(crate) fn write(self, previous: Option<Self>, out: &mut Vec<u8>) {
        // A date is often a birthday, whose nearness to a visitor's guess must not show.
        let base = previous.filter(|base| base.style == self.style && self.style != Style::DATE);
        let delta = base.and_then(|base| self.ticks.checked_signed_diff(base.ticks));
        let millis = self.ticks.wrapping_sub(MILLIS_EPOCH);
        let has_millis_form = self.style == Style::MILLIS && millis >> (8 * MILLIS_BYTES) == 0;
        let alone = if has_millis_form { MILLIS_BYTES } else { 1 + varint::len(self.ticks) };
        if let Some(delta) = delta.map(varint::zigzag)
            && varint::len(delta) < alone
        {
            tags::write_with_varint(tags::TIME_DELTA, delta, out);
        } else if has_millis_form {
            out.push(tags::TIME_MILLIS);
            out.extend_from_slice(&millis.to_le_bytes()[..MILLIS_BYTES]);
        } else {
            out.extend([tags::TIME, self.style.bits]);
            out.extend((self.style.zone() == OFFSET_ZONE).then_some(self.style.offset));
            varint::write(self.ticks, |byte| out.push(byte));
        }
    }

    pub(crate) fn read(tag: u8, previous: Option<Self>, input: &mut Cursor<'_>) -> Result<Self> {
        let time = match tag {
            tags::TIME => Some(Self { style: Style::read(input)?, ticks: varint::read(input)? }),
            tags::TIME_MILLIS => {
                let millis = little_endian(input.take(MILLIS_BYTES)?);
                Some(Self { style: Style::MILLIS, ticks: MILLIS_EPOCH + millis })
            }
            _ => {
                let delta = varint::unzigzag(varint::read(input)?);
                previous.and_then(|base| {
                    Some(Self { ticks: base.ticks.checked_add_signed(delta)?, ..base })
                })
            }
        };
        time.filter(|time| time.ticks < END_DAYS.saturating_mul(time.ticks_a_day()))
            .ok_or_else(|| input.malformed("a time has no base or is out of range"))
    }

    fn ticks_a_day(self) -> u64 {
        if self.style == Style::DATE { 1 } else { DAY * power(self.style.fraction_digits()) }
    }

    pub(crate) fn print(self, out: &mut String) {
        let Self { style, ticks } = self;
        let (year, month, day) = date_of(ticks / self.ticks_a_day());
        print_pair(year / 100, out);
        print_pairs([year % 100, month, day], '-', out);
        if style == Style::DATE {
            return;
        }
        let unit = power(style.fraction_digits());
        let seconds = ticks / unit % DAY;
        out.push(if style.bits & Style::SPACE == 0 { 'T' } else { ' ' });
        print_pairs([seconds / 3600, seconds / 60 % 60, seconds % 60], ':', out);
        if unit > 1 {
            out.push('.');
            print_digits(ticks % unit, style.fraction_digits().into(), out);
        }
        match ZONES.get(usize::from(style.zone())) {
            Some(zone) => out.push_str(zone),
            None => {
                let quarters = u64::from(style.offset & 0x7f);
                out.push(if style.offset < 0x80 { '+' } else { '-' });
                print_pairs([quarters / 4, quarters % 4 * 15], ':', out);
            }
        }
    }
}

#[inline]
fn number(digits: &[u8]) -> Option<u64> {
    parse_digits(0, digits)
}

fn parse_zone(text: &[u8]) -> Option<(u8, u8)> {
    if let Some(zone) = ZONES.iter().position(|zone| zone.as_bytes() == text) {
        return Some((zone as u8, 0));
    }
    let [sign @ (b'+' | b'-'), _, _, b':', _, _] = text else { return None };
    let (hours, minutes) = (number(&text[1..3])?, number(&text[4..])?);
    let sign = if *sign == b'-' { 0x80 } else { 0 };
    (hours < 32 && matches!(minutes, 0 | 15 | 30 | 45))
        .then(|| (OFFSET_ZONE, sign | (hours * 4 + minutes / 15) as u8))
}

#[inline]
fn print_pair(number: u64, out: &mut String) {
    let number = number as u8;
    out.push(char::from(b'0' | (number / 10) & 15));
    out.push(char::from(b'0' | (number % 10)));
}

#[inline]
fn print_pairs<const N: usize>(numbers: [u64; N], separator: char, out: &mut String) {
    print_pair(numbers[0], out);
    for &number in &numbers[1..] {
        out.push(separator);
        print_pair(number, out);
    }
}

// Both conversions count years from March, which puts the leap day last.

fn days_since_epoch(year: u64, month: u64, day: u64) -> Option<u64> {
    if year < 1970 || !(1..=12).contains(&month) || day == 0 {
        return None;
    }
    let (years, months) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let leap_days = years / 4 - years / 100 + years / 400;
    let days = years * 365 + leap_days + (153 * months + 2) / 5 + day - 1 - EPOCH_DAYS;
    (day <= 28 || date_of(days) == (year, month, day)).then_some(days)
}

fn date_of(days: u64) -> (u64, u64, u64) {
    let quarter_days = 4 * (days + EPOCH_DAYS) + 3;
    let (century, in_century) = (quarter_days / 146_097, (quarter_days % 146_097) | 3);
    let (years, day_of_year) = (century * 100 + in_century / 1461, in_century % 1461 / 4);
    let months = (5 * day_of_year + 2) / 153;
    let day = day_of_year - (153 * months + 2) / 5 + 1;
    if months < 10 { (years, months + 3, day) } else { (years + 1, months - 9, day) }
}
