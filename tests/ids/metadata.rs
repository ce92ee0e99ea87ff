//! The creation and access records.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use proptest::prelude::*;
use sesspack::{Access, Category, Creation, ErrorKind};

use crate::seeded;

const HALF_HOUR: Option<Duration> = Some(Duration::from_mins(30));
const INSTANT: Duration = Duration::from_micros(1);

fn start() -> SystemTime {
    UNIX_EPOCH + seconds(1_800_000_000)
}

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}

/// The last whole second that this platform's clock can hold.
fn end_of_time() -> SystemTime {
    (0..64).rev().fold(UNIX_EPOCH, |time, bit| time.checked_add(seconds(1 << bit)).unwrap_or(time))
}

fn creations() -> impl Strategy<Value = Creation> {
    let span =
        || prop::option::of((any::<u32>(), 0..32u32).prop_map(|(n, by)| seconds((n >> by).into())));
    (0..1u64 << 45, span(), span()).prop_map(|(millis, idle, lifetime)| {
        let now = UNIX_EPOCH + Duration::from_millis(millis);
        Creation::new(now, idle).unwrap().with_lifetime(lifetime).unwrap()
    })
}

#[test]
fn an_access_half_a_second_after_creation_is_later() {
    let now = start() + Duration::from_micros(123_456);
    let creation = Creation::new(now, HALF_HOUR).unwrap();
    assert_eq!(creation.access_at(now), Access::default());
    assert!(creation.access_at(now + Duration::from_millis(500)) > creation.access_at(now));
}

#[test]
fn an_access_record_grows_from_one_byte_to_four_over_eight_years() {
    let creation = Creation::new(start(), None).unwrap();
    let len = |age: u64| creation.access_at(start() + seconds(age)).to_bytes().len();
    for bytes in 1..=4 {
        assert_eq!((len((1 << (7 * bytes)) - 1), len(1 << (7 * bytes))), (bytes, bytes + 1));
    }
}

#[test]
fn an_encoded_record_passes_for_its_bytes() {
    let bytes = Access::from_bytes(&[0xac, 0x02]).unwrap().to_bytes();
    assert_eq!((bytes.as_ref(), format!("{bytes:?}")), (&[0xac, 0x02][..], "[172, 2]".into()));
}

#[test]
fn a_session_lives_to_its_deadline_and_no_longer() {
    let creation = Creation::new(start(), HALF_HOUR).unwrap();
    let access = creation.access_at(start() + seconds(100));
    let deadline = start() + seconds(1900);
    assert_eq!(creation.expires_at(access), Some(deadline));
    assert!(!creation.is_expired(access, deadline));
    assert!(creation.is_expired(access, deadline + INSTANT));
}

#[test]
fn with_no_idle_timeout_a_session_never_expires() {
    let creation = Creation::from_bytes(&Creation::new(start(), None).unwrap().to_bytes()).unwrap();
    assert_eq!(creation.expires_at(Access::default()), None);
    assert!(!creation.is_expired(Access::default(), end_of_time()));
}

#[test]
fn a_zero_timeout_is_not_never() {
    let bytes = Creation::new(start(), Some(Duration::ZERO)).unwrap().to_bytes();
    assert!(Creation::from_bytes(&bytes).unwrap().is_expired(Access::default(), start() + INSTANT));
}

#[test]
fn the_lifetime_caps_the_deadline() {
    for (idle, age, deadline) in [(HALF_HOUR, 0, 1800), (HALF_HOUR, 3000, 3600), (None, 0, 3600)] {
        let creation =
            Creation::new(start(), idle).unwrap().with_lifetime(Some(seconds(3600))).unwrap();
        let access = creation.access_at(start() + seconds(age));
        assert_eq!(creation.expires_at(access), Some(start() + seconds(deadline)));
    }
}

#[test]
fn a_changed_timeout_keeps_the_rest() {
    let before =
        Creation::new(start(), HALF_HOUR).unwrap().with_lifetime(Some(seconds(9000))).unwrap();
    let after = before.with_idle_timeout(Some(Duration::from_millis(7001))).unwrap();
    assert_eq!(after.idle_timeout(), Some(seconds(8)));
    assert_eq!((after.created_at(), after.lifetime()), (start(), Some(seconds(9000))));
}

#[test]
fn a_clock_before_creation_or_at_the_end_of_time_does_not_wrap() {
    let creation = Creation::new(start(), HALF_HOUR).unwrap();
    for early in [start() - INSTANT, UNIX_EPOCH - seconds(1)] {
        assert_eq!(creation.access_at(early), Access::default());
        assert!(!creation.is_expired(Access::default(), early));
    }
    assert!(creation.is_expired(Access::default(), end_of_time()));
    let beyond = Access::from_bytes(&crate::from_hex("ffffffffffffffffff01")).unwrap();
    for access in [creation.access_at(end_of_time()), beyond] {
        assert!(!creation.is_expired(access, end_of_time()));
        let mortal = creation.with_lifetime(HALF_HOUR).unwrap();
        assert_eq!(mortal.expires_at(access), Some(start() + seconds(1800)));
    }
}

#[test]
fn a_time_that_the_record_cannot_hold_is_an_error() {
    let last = UNIX_EPOCH + Duration::from_millis((1 << 45) - 1);
    let longest = seconds(u32::MAX.into());
    let creation = Creation::new(last, Some(longest)).unwrap();
    for result in [
        Creation::new(UNIX_EPOCH - INSTANT, None),
        Creation::new(last + INSTANT, None),
        Creation::new(end_of_time(), None),
        Creation::new(start(), Some(Duration::MAX)),
        creation.with_idle_timeout(Some(longest + INSTANT)),
        creation.with_lifetime(Some(longest + INSTANT)),
    ] {
        assert_eq!(result.unwrap_err().category(), Category::Usage);
    }
}

#[test]
fn a_full_buffer_is_an_error_and_stays_unwritten() {
    let mut buffer = [0; 7];
    let error = Creation::new(start(), HALF_HOUR).unwrap().write_to(&mut &mut buffer[..]);
    assert_eq!(error.unwrap_err().kind(), &ErrorKind::BufferTooSmall { needed: 8 });
    assert_eq!(buffer, [0; 7]);
    assert!(Access::default().write_to(&mut &mut buffer[..0]).is_err());
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn records_round_trip_alone_and_in_a_row(creation in creations(), age: u32, shift in 0..32u32) {
        let access = creation.access_at(creation.created_at() + seconds((age >> shift).into()));
        let mut row = Vec::new();
        creation.write_to(&mut row).unwrap();
        let middle = row.len();
        access.write_to(&mut row).unwrap();
        let end = row.len();
        row.push(0);

        prop_assert_eq!(Creation::from_bytes(&creation.to_bytes()), Ok(creation));
        prop_assert_eq!(Access::from_bytes(&access.to_bytes()), Ok(access));
        prop_assert_eq!(Creation::from_prefix(&row), Ok((creation, middle)));
        prop_assert_eq!(Access::from_prefix(&row[middle..]), Ok((access, end - middle)));
        for len in 0..=row.len() {
            prop_assert_eq!(Creation::from_bytes(&row[..len]).is_ok(), len == middle);
            prop_assert_eq!(Access::from_bytes(&row[middle..len.max(middle)]).is_ok(), len == end);
        }
    }

    #[test]
    fn accepted_bytes_are_the_one_encoding(bytes: [u8; 16]) {
        if let Ok((creation, len)) = Creation::from_prefix(&bytes) {
            prop_assert_eq!(&*creation.to_bytes(), &bytes[..len]);
        }
        if let Ok((access, len)) = Access::from_prefix(&bytes) {
            prop_assert_eq!(&*access.to_bytes(), &bytes[..len]);
        }
    }

    #[test]
    fn a_deadline_is_never_early_and_under_two_seconds_late(nanos in prop::array::uniform3(0..1u64 << 50)) {
        let [born, age, idle] = nanos.map(Duration::from_nanos);
        let creation = Creation::new(start() + born, Some(idle)).unwrap();
        let used = start() + born + age;
        let deadline = creation.expires_at(creation.access_at(used)).unwrap();
        prop_assert!((used + idle..used + idle + seconds(2)).contains(&deadline));
    }

    #[test]
    fn merging_keeps_the_later_access(creation in creations(), first: u32, second: u32) {
        let at = |age: u32| creation.access_at(creation.created_at() + seconds(age.into()));
        prop_assert_eq!(at(first).merge(at(second)), at(first.max(second)));
    }
}
