//! The crate opens the dictionary files that the plain decoder opens, and any that opens works.

#![no_main]

include!("../decoders.rs");

use libfuzzer_sys::fuzz_target;
use serde::de::IgnoredAny;
use sesspack::{Category, Value};

fuzz_target!(|input: &[u8]| {
    let mut both = both::Both::frugal();
    both::Both::default().load(input).ok();

    // The hash is made to fit, or no mutation would get past it.
    let Some((probe, body)) = input.split_first_chunk::<16>() else { return };
    let is_slow = both
        .codec
        .from_slice::<IgnoredAny>(body)
        .is_err_and(|error| error.category() == Category::Limit);
    if is_slow || both.load(&both::dictionary_file(body)).is_err() {
        return;
    }
    for end in 1..=probe.len() {
        both.value(&both.prefixed(&probe[..end])).ok();
    }

    let words: Vec<&str> = both.codec.dictionary().words().take(8).collect();
    let texts =
        [words.concat(), words.join(" ").to_uppercase(), String::from_utf8_lossy(probe).into()];
    let texts = texts.into_iter().chain(words.iter().map(|&word| word.into()));
    let fields = texts.map(|text| (Value::String(text.clone()), Value::String(text + "é.")));
    if let Err(error) = both.round_trip(&Value::Map(fields.collect())) {
        assert_eq!(error.category(), Category::Limit);
    }
});
