//! The two decoders agree on real sessions, on generated values and on damaged bytes.

use std::sync::LazyLock;
use std::time::{Duration, UNIX_EPOCH};

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use sesspack::{Category, Creation, Session, SessionId, Value};

use crate::both::Both;
use crate::corpus::{CORPUS, attributes, sessions, train};
use crate::generate::{config, documents, value};
use crate::golden::with_golden_dictionary;

static BUILT_IN: LazyLock<Both> = LazyLock::new(Both::default);
static TRAINED: LazyLock<Both> = LazyLock::new(with_golden_dictionary);

#[test]
fn on_every_id_in_the_corpus() {
    for line in include_str!("../../corpus/ids.tsv").lines() {
        let (_, text) = line.split_once('\t').unwrap();
        assert_eq!(BUILT_IN.id(text.parse::<SessionId>().unwrap().as_bytes()).unwrap(), text);
    }
}

/// Checks each session's values, its record, and a patch from the session before it.
fn check_sessions(both: &Both, file: &str) {
    let creation = Creation::new(UNIX_EPOCH + Duration::from_secs(1 << 30), None).unwrap();
    let mut stored = both.codec.attributes();
    for session in sessions(file) {
        let (before, next) = (stored.to_bytes(), attributes(&both.codec, &session));
        stored.clear();
        for (name, json) in session {
            both.round_trip(&serde_json::from_value::<Value>(json).unwrap()).unwrap();
            stored.insert(&name, &next.get::<Value>(&name).unwrap().unwrap()).unwrap();
        }
        both.apply(stored.patch().as_bytes(), &before).unwrap();
        stored.mark_saved();
        let record = Session { creation, access: Default::default(), attributes: next };
        both.session(&record.to_bytes()).unwrap();
    }
}

#[test]
fn on_the_corpus_under_the_built_in_dictionary() {
    CORPUS.into_iter().for_each(|file| check_sessions(&BUILT_IN, file));
}

#[test]
fn on_the_corpus_under_trained_dictionaries() {
    for file in CORPUS {
        let mut both = Both::default();
        both.load(&train(&sessions(file)[..12], 16 << 10).dictionary.to_bytes()).unwrap();
        check_sessions(&both, file);
    }
}

#[test]
fn on_every_value_of_one_or_two_bytes() {
    let is_accepted = |bytes: &[u8]| BUILT_IN.value(bytes).is_ok();
    assert_eq!((0..=u8::MAX).filter(|&byte| is_accepted(&[byte])).count(), 57);
    assert_eq!((0..=u16::MAX).filter(|pair| is_accepted(&pair.to_be_bytes())).count(), 5619);
}

#[test]
fn on_a_list_that_is_cut_short_after_text_that_would_fill_memory() {
    let bytes = [&[0x51, 0x7F][..], &[0xCD; 40], &[0x60]].concat();
    assert_eq!(BUILT_IN.value(&bytes), Err(Category::Corrupt));
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn on_generated_values_whole_and_damaged(value in value(), damage in vec(any::<(Index, u8)>(), 8)) {
        for both in [&*BUILT_IN, &*TRAINED] {
            let sound = both.round_trip(&value)?;
            for (at, byte) in &damage {
                let mut bytes = sound.clone();
                *at.get_mut(&mut bytes) = *byte;
                both.value(&bytes).ok();
            }
        }
    }
}

proptest! {
    #![proptest_config(config(250))]

    /// The plain decoder has the rules of the first release, and so stands in for it.
    #[test]
    fn on_all_that_the_encoder_writes_under_any_setting(value in prop_oneof![documents(), value()]) {
        for both in [&*BUILT_IN, &*TRAINED] {
            let expected = both.value(&both.round_trip(&value)?);
            let protected = both.codec.clone().with_guess_protection().to_vec(&value)?;
            prop_assert_eq!(both.value(&protected), expected);
        }
    }
}

proptest! {
    #![proptest_config(config(6))]

    #[test]
    fn on_text_under_a_dictionary_that_was_trained_on_parts_of_it(value in documents(), others in vec(documents(), 3)) {
        let Value::List(parts) = &value else { unreachable!("documents are lists") };
        let mut trainer = sesspack::Trainer::new();
        for other in &others {
            let mut sample = sesspack::Attributes::new();
            sample.insert("shared", &parts[0])?;
            sample.insert("own", other)?;
            trainer.add(&sample)?;
        }
        let mut both = Both::default();
        both.load(&trainer.finish(|_, _| {})?.dictionary.to_bytes()).unwrap();
        let joined = Value::String(serde_json::to_string_pretty(&value)?);
        others.iter().chain([&value, &joined]).try_for_each(|value| both.round_trip(value).map(drop))?;
    }
}
