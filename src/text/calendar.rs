//! The Gregorian calendar from 1970 on.
//!
//! Both conversions count years from March, which puts the leap day last.

/// Days from 0000-03-01 to 1970-01-01.
const EPOCH_DAYS: u64 = 719_468;

/// `None` for a day that does not exist, or lies before 1970.
pub(super) fn days_since_epoch(year: u64, month: u64, day: u64) -> Option<u64> {
    if year < 1970 || !(1..=12).contains(&month) || day == 0 {
        return None;
    }
    let (years, months) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let leap_days = years / 4 - years / 100 + years / 400;
    let days = years * 365 + leap_days + (153 * months + 2) / 5 + day - 1 - EPOCH_DAYS;
    (day <= 28 || date_of(days) == (year, month, day)).then_some(days)
}

/// The year, the month and the day.
pub(super) fn date_of(days: u64) -> (u64, u64, u64) {
    let quarter_days = 4 * (days + EPOCH_DAYS) + 3;
    let (century, in_century) = (quarter_days / 146_097, (quarter_days % 146_097) | 3);
    let (years, day_of_year) = (century * 100 + in_century / 1461, in_century % 1461 / 4);
    let months = (5 * day_of_year + 2) / 153;
    let day = day_of_year - (153 * months + 2) / 5 + 1;
    if months < 10 { (years, months + 3, day) } else { (years + 1, months - 9, day) }
}
