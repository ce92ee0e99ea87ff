//! The crate reads any bytes as the plain decoder does, and what it reads survives being written.

#![no_main]

include!("../decoders.rs");

use libfuzzer_sys::fuzz_target;
use serde::de::IgnoredAny;
use sesspack::{Category, Value};

fuzz_target!(|input: &[u8]| {
    let Some((choice, value)) = input.split_first() else { return };
    let both = &DECODERS[usize::from(choice % 2)];
    let bytes = both.prefixed(value);
    let verdict = both.value(&bytes);
    let skipped = both.codec.from_slice::<IgnoredAny>(&bytes);
    assert_eq!(verdict.as_ref().err().copied(), skipped.err().map(|error| error.category()));
    if verdict.is_err() {
        return;
    }
    // The encoder may choose forms that are charged more.
    if let Err(error) = both.round_trip(&both.codec.from_slice::<Value>(&bytes).unwrap()) {
        assert_eq!(error.category(), Category::Limit);
    }

    let mut attributes = both.codec.attributes();
    if bytes.len() > value.len() || value[0] != 0xFF {
        attributes.insert_bytes("", &bytes).unwrap();
        let parts = attributes.inspect().unwrap();
        assert_eq!(parts.iter().map(|part| part.range.end).max(), Some(attributes.encoded_len()));
    }
});
