//! "Times".

use super::values::Decoder;
use super::{Result, require};

#[derive(Clone, Copy)]
pub struct Time {
    style: u8,
    offset: u8,
    ticks: u64,
}

impl Decoder<'_, '_> {
    pub fn time(&mut self, tag: u8) -> Result<String> {
        let time = match tag {
            0xC8 => {
                let style = self.input.byte()?;
                let offset = if style >> 5 >= 5 { self.input.byte()? } else { 0 };
                Time { style, offset, ticks: self.input.varint()? }
            }
            0xC9 => {
                let ticks = self.input.little_endian(5)? as u64 + 1_577_836_800_000;
                Time { style: 0x23, offset: 0, ticks }
            }
            _ => {
                let last = self.last_time.ok_or("no earlier time")?;
                Time { ticks: self.input.zigzag_plus(last.ticks)?, ..last }
            }
        };
        self.last_time = Some(time);
        print(time)
    }
}

fn print(Time { style, offset, ticks }: Time) -> Result<String> {
    if style == 0x0F {
        return date(ticks);
    }
    if style == 0x0E {
        let weekday =
            ["Thu", "Fri", "Sat", "Sun", "Mon", "Tue", "Wed"][(ticks / 86_400 % 7) as usize];
        let date = date(ticks / 86_400)?;
        let months = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec";
        let month = months.split(' ').nth(date[5..7].parse::<usize>().unwrap() - 1).unwrap();
        return Ok(format!(
            "{weekday}, {} {month} {} {} GMT",
            &date[8..],
            &date[..4],
            clock(ticks)
        ));
    }
    let digits = usize::from(style & 0x0F);
    require(digits <= 9, "too many digits")?;
    let ticks_a_second = 10u64.pow(digits as u32);
    let seconds = ticks / ticks_a_second;
    let mut text = date(seconds / 86_400)?;
    text.push(if style & 0x10 == 0 { 'T' } else { ' ' });
    text += &clock(seconds);
    if digits > 0 {
        text += &format!(".{:0digits$}", ticks % ticks_a_second);
    }
    let (sign, quarters) = (if offset < 0x80 { '+' } else { '-' }, offset & 0x7F);
    let offset = format!("{sign}{:02}:{:02}", quarters / 4, quarters % 4 * 15);
    let basic = offset.replace(':', "");
    let zones = ["", "Z", "+00:00", " UTC", " +00:00:00", &offset, &basic, &format!(" {basic}")];
    Ok(text + zones[usize::from(style >> 5)])
}

fn clock(seconds: u64) -> String {
    format!("{:02}:{:02}:{:02}", seconds / 3600 % 24, seconds / 60 % 60, seconds % 60)
}

fn date(mut days: u64) -> Result<String> {
    const DAYS_IN_400_YEARS: u64 = 146_097;
    let first_year = 1970 + days / DAYS_IN_400_YEARS * 400;
    days %= DAYS_IN_400_YEARS;
    for year in first_year..=9999 {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        let months = [31, 28 + u64::from(is_leap), 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];
        for (month, length) in (1..).zip(months) {
            if days < length {
                return Ok(format!("{year}-{month:02}-{:02}", days + 1));
            }
            days -= length;
        }
    }
    Err("after the year 9999")
}
