//! Dates, RFC 3339 times and HTTP dates, as a style and a count of ticks since 1970.

use super::calendar::{date_of, days_since_epoch};
use super::decimal::{leading_digits, power, print_digits};
use crate::error::Result;
use crate::scan::little_endian;
use crate::wire::{Cursor, tags, varint};

const DAY: u64 = 86_400;
/// Days from 1970 to the year 10000.
const END_DAYS: u64 = 2_932_897;
/// `TIME_MILLIS` counts five bytes of milliseconds from 2020.
const MILLIS_EPOCH: u64 = 1_577_836_800_000;
const MILLIS_BYTES: usize = 5;

/// The endings that a style can name. Those after them are numeric offsets.
const ZONES: [&str; 5] = ["", "Z", "+00:00", " UTC", " +00:00:00"];
/// What stands before an offset's sign, and between its hours and minutes.
const OFFSETS: [(&str, &str); 3] = [("", ":"), ("", ""), (" ", "")];

/// 1970 began on a Thursday.
const WEEKDAYS: [&str; 7] = ["Thu, ", "Fri, ", "Sat, ", "Sun, ", "Mon, ", "Tue, ", "Wed, "];
const MONTHS: [&str; 12] = [
    " Jan ", " Feb ", " Mar ", " Apr ", " May ", " Jun ", " Jul ", " Aug ", " Sep ", " Oct ",
    " Nov ", " Dec ",
];
const HTTP_ZONE: &str = " GMT";

/// How a time is written.
#[derive(Clone, Copy, PartialEq)]
struct Style {
    /// The zone in three bits, a bit for a space in place of `T`, the fraction's digits in four.
    bits: u8,
    /// With a numeric offset: a sign bit, then quarters of an hour.
    offset: u8,
}

impl Style {
    const DATE: Self = Self { bits: 0x0f, offset: 0 };
    const HTTP: Self = Self { bits: 0x0e, offset: 0 };
    /// What JavaScript's `toISOString` writes.
    const MILLIS: Self = Self { bits: 1 << 5 | 3, offset: 0 };
    const SPACE: u8 = 0x10;

    fn zone(self) -> usize {
        usize::from(self.bits >> 5)
    }

    fn has_offset(self) -> bool {
        self.zone() >= ZONES.len()
    }

    fn fraction_digits(self) -> u8 {
        if self == Self::HTTP { 0 } else { self.bits & 0x0f }
    }

    fn read(input: &mut Cursor<'_>) -> Result<Self> {
        let style = Self { bits: input.byte()?, offset: 0 };
        if style != Self::DATE && style.fraction_digits() > 9 {
            return Err(input.malformed("a time's style is unknown"));
        }
        Ok(if style.has_offset() { Self { offset: input.byte()?, ..style } } else { style })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Time {
    style: Style,
    /// Days for a date, and otherwise units of the last digit, by the clock as it is written.
    ticks: u64,
}

impl Time {
    #[inline(always)]
    pub(crate) fn parse(text: &[u8]) -> Option<Self> {
        match text.split_first_chunk()? {
            (date @ [_, _, _, _, b'-', _, _, b'-', _, _], rest) => Self::parse_iso(date, rest),
            ([_, _, _, b',', ..], _) => Self::parse_http(text.try_into().ok()?),
            _ => None,
        }
    }

    fn parse_iso(date: &[u8; 10], rest: &[u8]) -> Option<Self> {
        let [year_end, month, day] = parse_pairs(date[2..].try_into().ok()?, b'-')?;
        let days = days_since_epoch(number(&date[..2])? * 100 + year_end, month, day)?;
        if rest.is_empty() {
            return Some(Self { style: Style::DATE, ticks: days });
        }
        let ([separator @ (b'T' | b' '), clock @ ..], rest) = rest.split_first_chunk::<9>()? else {
            return None;
        };
        let seconds = days * DAY + parse_clock(clock)?;
        let (ticks, digits, zone) = match rest {
            [b'.', fraction @ ..] => {
                let (ticks, digits) = leading_digits(seconds, &fraction[..fraction.len().min(9)])?;
                (ticks, digits as u8, &fraction[digits..])
            }
            _ => (seconds, 0, rest),
        };
        let (zone, offset) = parse_zone(zone)?;
        let space = if *separator == b' ' { Style::SPACE } else { 0 };
        let style = Style { bits: zone << 5 | space | digits, offset };
        Some(Self { style, ticks })
    }

    /// As in `Sat, 02 Jan 2027 07:10:41 GMT`.
    fn parse_http(text: &[u8; 29]) -> Option<Self> {
        let (month, _) = (1..).zip(MONTHS).find(|(_, name)| name.as_bytes() == &text[7..12])?;
        let days = days_since_epoch(number(&text[12..16])?, month, number(&text[5..7])?)?;
        let ticks = days * DAY + parse_clock(text[17..].first_chunk()?)?;
        let is_exact = text.starts_with(WEEKDAYS[(days % 7) as usize].as_bytes())
            && text[16] == b' '
            && text.ends_with(HTTP_ZONE.as_bytes());
        is_exact.then_some(Self { style: Style::HTTP, ticks })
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
            out.extend(self.style.has_offset().then_some(self.style.offset));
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
        time.filter(|time| time.ticks / time.ticks_a_day() < END_DAYS)
            .ok_or_else(|| input.malformed("a time has no base or is out of range"))
    }

    fn ticks_a_day(self) -> u64 {
        if self.style == Style::DATE { 1 } else { DAY * power(self.style.fraction_digits()) }
    }

    pub(crate) fn print(self, out: &mut String) {
        let Self { style, ticks } = self;
        let unit = if style == Style::DATE { 1 } else { power(style.fraction_digits()) };
        let seconds = if style == Style::DATE { ticks * DAY } else { ticks / unit };
        let (year, month, day) = date_of(seconds / DAY);
        let clock = seconds % DAY;
        let clock = pairs([clock / 3600, clock / 60 % 60, clock % 60], b':');
        let mut text = Aligned([b' '; _]);
        if style == Style::HTTP {
            let [a, b, _, c, d, _, e, f] = pairs([day, year / 100, year % 100], b' ');
            text.0[..5].copy_from_slice(WEEKDAYS[(seconds / DAY % 7) as usize].as_bytes());
            text.0[5..7].copy_from_slice(&[a, b]);
            text.0[7..12].copy_from_slice(MONTHS[month as usize - 1].as_bytes());
            text.0[12..16].copy_from_slice(&[c, d, e, f]);
            text.0[17..25].copy_from_slice(&clock);
            out.push_str(&text.as_str()[..25]);
            return out.push_str(HTTP_ZONE);
        }
        text.0[..8].copy_from_slice(&pairs([year / 100, 0, 0], b' '));
        text.0[2..10].copy_from_slice(&pairs([year % 100, month, day], b'-'));
        if style == Style::DATE {
            return out.push_str(&text.as_str()[..10]);
        }
        text.0[10] = if style.bits & Style::SPACE == 0 { b'T' } else { b' ' };
        text.0[11..19].copy_from_slice(&clock);
        out.push_str(&text.as_str()[..19]);
        if unit > 1 {
            out.push('.');
            print_digits(ticks % unit, style.fraction_digits().into(), out);
        }
        print_zone(style, out);
    }
}

/// ASCII in whole aligned blocks, which is checked many bytes at a time.
#[repr(align(16))]
struct Aligned([u8; 32]);

impl Aligned {
    #[inline(always)]
    fn as_str(&self) -> &str {
        str::from_utf8(&self.0).expect("a time is ASCII")
    }
}

#[inline]
fn number(digits: &[u8]) -> Option<u64> {
    leading_digits(0, digits).filter(|&(_, len)| len == digits.len()).map(|(number, _)| number)
}

/// Three numbers of two digits with a `separator` between them, read as one word.
#[inline(always)]
fn parse_pairs(text: &[u8; 8], separator: u8) -> Option<[u64; 3]> {
    const ONES: u64 = u64::MAX / 0xff;
    const SEPARATORS: u64 = 0xff << 16 | 0xff << 40;
    let zeros = [b'0', b'0', separator, b'0', b'0', separator, b'0', b'0'];
    let digits = u64::from_le_bytes(*text) ^ u64::from_le_bytes(zeros);
    let over_nine = (digits | digits.wrapping_add(0x76 * ONES)) & (0x80 * ONES);
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8);
    (over_nine | digits & SEPARATORS == 0).then(|| [0, 24, 48].map(|shift| pairs >> shift & 0xff))
}

/// The seconds of `hh:mm:ss`.
#[inline]
fn parse_clock(text: &[u8; 8]) -> Option<u64> {
    let [hours @ ..24, minutes @ ..60, seconds @ ..60] = parse_pairs(text, b':')? else {
        return None;
    };
    Some((hours * 60 + minutes) * 60 + seconds)
}

/// A style's zone and offset.
fn parse_zone(text: &[u8]) -> Option<(u8, u8)> {
    if let Some(zone) = ZONES.iter().position(|zone| zone.as_bytes() == text) {
        return Some((zone as u8, 0));
    }
    (ZONES.len() as u8..).zip(OFFSETS).find_map(|(zone, (before, between))| {
        let ([sign @ (b'+' | b'-'), hours @ ..], rest) =
            text.strip_prefix(before.as_bytes())?.split_first_chunk::<3>()?
        else {
            return None;
        };
        let minutes = rest.strip_prefix(between.as_bytes())?;
        let (quarter, _) =
            (0..).zip([b"00", b"15", b"30", b"45"]).find(|(_, it)| minutes == *it)?;
        let hours = number(hours).filter(|&hours| hours < 32)? as u8;
        Some((zone, if *sign == b'-' { 0x80 } else { 0 } + hours * 4 + quarter))
    })
}

fn print_zone(style: Style, out: &mut String) {
    if !style.has_offset() {
        return out.push_str(ZONES[style.zone()]);
    }
    let (before, between) = OFFSETS[style.zone() - ZONES.len()];
    let quarters = u64::from(style.offset & 0x7f);
    out.push_str(before);
    out.push(if style.offset < 0x80 { '+' } else { '-' });
    print_digits(quarters / 4, 2, out);
    out.push_str(between);
    print_digits(quarters % 4 * 15, 2, out);
}

/// Three numbers below 100 in two digits each, with a `separator` between them.
#[inline(always)]
fn pairs([first, second, third]: [u64; 3], separator: u8) -> [u8; 8] {
    let numbers = first | second << 24 | third << 48;
    // For such numbers this is a division by ten.
    let tens = (numbers * 103) >> 10 & (0xf | 0xf << 24 | 0xf << 48);
    let zeros = u64::from_le_bytes([b'0', b'0', separator, b'0', b'0', separator, b'0', b'0']);
    (zeros + tens + ((numbers - 10 * tens) << 8)).to_le_bytes()
}
