//! A record has one encoding, and its times agree with plain arithmetic on wide integers.

#![no_main]

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use libfuzzer_sys::fuzz_target;
use sesspack::{Access, Creation};

fuzz_target!(|bytes: &[u8]| {
    let Ok((creation, len)) = Creation::from_prefix(bytes) else { return };
    let (record, rest) = bytes.split_at(len);
    assert_eq!(&*creation.to_bytes(), record);
    assert_eq!(Creation::from_bytes(bytes).ok(), rest.is_empty().then_some(creation));
    let rebuilt = Creation::new(creation.created_at(), creation.idle_timeout()).unwrap();
    assert_eq!(rebuilt.with_lifetime(creation.lifetime()), Ok(creation));

    let Ok((access, len)) = Access::from_prefix(rest) else { return };
    let (record, rest) = rest.split_at(len);
    assert_eq!(&*access.to_bytes(), record);

    let Some(&clock) = rest.first_chunk() else { return };
    let clock = u64::from_le_bytes(clock);
    let since_1970 = Duration::new(clock, clock as u32 % 1_000_000_000);
    let Some(now) = UNIX_EPOCH.checked_add(since_1970) else { return };
    let age = record.iter().rev().fold(0, |age, &byte| age << 7 | u128::from(byte & 0x7f));
    let born = nanos(creation.created_at());
    let idle = creation.idle_timeout().map(|idle| born + age * 1_000_000_000 + idle.as_nanos());
    let absolute = creation.lifetime().map(|lifetime| born + lifetime.as_nanos());
    let over = idle.into_iter().chain(absolute).any(|deadline| nanos(now) > deadline);
    assert_eq!(creation.is_expired(access, now), over);

    let just_used = creation.is_expired(creation.access_at(now), now);
    assert_eq!(just_used, absolute.is_some_and(|deadline| nanos(now) > deadline));
});

fn nanos(time: SystemTime) -> u128 {
    time.duration_since(UNIX_EPOCH).unwrap().as_nanos()
}
