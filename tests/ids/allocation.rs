//! Ids and metadata records stay off the heap.

use std::fmt::Write;
use std::time::{Duration, SystemTime};

use sesspack::{Access, Creation, SessionId};

use crate::corpus;
use crate::formats::PRESETS;

fn allocations(work: impl FnOnce()) -> u64 {
    allocation_counter::measure(work).count_total
}

#[test]
fn the_counter_sees_a_long_id() {
    let text = "_".repeat(512);
    assert!(allocations(|| assert!(text.parse::<SessionId>().is_ok())) > 0);
}

#[test]
fn usual_ids_do_not_allocate() {
    let longest = ["f".repeat(128), "_".repeat(86), "_".repeat(64) + ".eu-west-1a-node-17"];
    let mut printed = String::with_capacity(256);
    let count = allocations(|| {
        for text in corpus().map(|(_, text)| text).chain(longest.iter().map(String::as_str)) {
            let id: SessionId = text.parse().unwrap();
            assert_eq!(SessionId::from_bytes(id.as_bytes()).unwrap(), id.clone());
            assert!(id.without_route().as_bytes().len() <= id.as_bytes().len());
            printed.clear();
            write!(printed, "{id}").unwrap();
        }
    });
    assert_eq!(count, 0);
}

#[test]
fn formats_do_not_allocate() {
    let mut text = String::with_capacity(64);
    let count = allocations(|| {
        for (format, _, len) in &PRESETS {
            text.clear();
            write!(text, "{}", format.generate().unwrap()).unwrap();
            let mut packed = [0; 64];
            format.pack(&text, &mut packed).unwrap();
            assert_eq!(format.unpack(&packed[..*len], &mut [0; 64]).unwrap(), text);
        }
    });
    assert_eq!(count, 0);
}

#[test]
fn metadata_records_do_not_allocate() {
    let count = allocations(|| {
        let (now, hour) = (SystemTime::now(), Some(Duration::from_hours(1)));
        let creation = Creation::new(now, hour).unwrap().with_lifetime(hour).unwrap();
        let creation = Creation::from_bytes(&creation.to_bytes()).unwrap();
        let access = Access::from_bytes(&creation.access_at(now).to_bytes()).unwrap();
        assert!(!creation.is_expired(access, now));
    });
    assert_eq!(count, 0);
}
