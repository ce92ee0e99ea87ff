//! What holds for every value.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use serde::de::IgnoredAny;
use sesspack::{Category, Value, from_slice, to_vec};

use crate::generate::{config, documents, string, value};
use crate::{CORPUS, round_trip, sessions};

#[test]
fn every_corpus_attribute_round_trips() {
    for session in CORPUS.into_iter().flat_map(sessions) {
        for value in session.values() {
            let back: serde_json::Value = from_slice(&round_trip(value)).unwrap();
            assert_eq!(back.to_string(), value.to_string(), "the order of keys is kept");
        }
    }
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn a_string_comes_back_exactly(text in string()) {
        round_trip(&text);
    }

    #[test]
    fn a_value_comes_back_and_encodes_the_same_again(value in value()) {
        let bytes = round_trip(&value);
        prop_assert_eq!(to_vec(&from_slice::<Value>(&bytes)?)?, bytes.clone());
        from_slice::<IgnoredAny>(&bytes)?;
    }
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn a_cut_or_an_added_byte_is_an_error(value in value(), cuts in vec(any::<Index>(), 8), extra: u8) {
        let mut bytes = to_vec(&value)?;
        for cut in cuts.iter().map(|cut| cut.index(bytes.len())).chain([bytes.len() - 1]) {
            prop_assert_eq!(from_slice::<Value>(&bytes[..cut]).unwrap_err().category(), Category::Corrupt);
        }
        bytes.push(extra);
        prop_assert_eq!(from_slice::<Value>(&bytes).unwrap_err().category(), Category::Corrupt);
    }

    #[test]
    fn damaged_bytes_are_refused_or_are_some_value(value in value(), flips in vec(any::<(Index, u8)>(), 20)) {
        let sound = to_vec(&value)?;
        for (at, byte) in flips {
            let mut bytes = sound.clone();
            *at.get_mut(&mut bytes) = byte;
            let read = from_slice::<Value>(&bytes);
            prop_assert_eq!(read.is_ok(), from_slice::<IgnoredAny>(&bytes).is_ok());
            read.iter().for_each(|value| drop(round_trip(value)));
        }
    }
}

proptest! {
    #![proptest_config(config(100))]

    #[test]
    fn the_bytes_do_not_depend_on_what_the_thread_encoded_before(values in vec(prop_oneof![value(), documents()], 1..5)) {
        for value in values.iter().chain(&values) {
            let on_new_thread = std::thread::scope(|scope| scope.spawn(|| to_vec(value)).join().unwrap());
            prop_assert_eq!(to_vec(value), on_new_thread);
        }
    }
}

#[test]
fn one_thread_can_take_turns_with_two_dictionaries() {
    let [express, shop] = ["express", "shop"].map(sessions);
    let trained = |samples| {
        sesspack::Codec::new().with_dictionary(crate::corpus::train(samples, 4096).dictionary)
    };
    let codecs = [trained(&express[..10]), sesspack::Codec::new(), trained(&shop[..4])];
    for (session, codec) in shop.iter().take(12).zip(codecs.iter().cycle()) {
        let read: crate::corpus::Session =
            codec.from_slice(&codec.to_vec(session).unwrap()).unwrap();
        assert_eq!(&read, session);
    }
}
