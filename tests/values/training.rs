//! What the trainer promises, and dictionary files.

use serde_json::json;
use sesspack::{Category, Codec, Dictionary, DictionaryId, Trainer};

use crate::corpus::{CORPUS, Session, attributes, sessions, train, trainer};

const KIB: usize = 1 << 10;

fn size(sessions: &[Session], dictionary: &Dictionary) -> usize {
    let codec = Codec::new().with_dictionary(dictionary.clone());
    sessions.iter().map(|session| attributes(&codec, session).encoded_len()).sum()
}

fn samples(count: usize, sample: impl Fn(usize) -> serde_json::Value) -> Vec<Session> {
    (0..count).map(|number| serde_json::from_value(sample(number)).unwrap()).collect()
}

fn listing(dictionary: &Dictionary) -> String {
    dictionary.words().map(String::from).chain(dictionary.shapes()).collect::<Vec<_>>().join("\n")
}

#[test]
fn the_same_samples_give_the_same_file() {
    let samples = &sessions("symfony")[..15];
    let file = train(samples, 4 * KIB).dictionary.to_bytes();
    assert_eq!(train(samples, 4 * KIB).dictionary.to_bytes(), file);
    assert_ne!(train(&samples[..8], 4 * KIB).dictionary.to_bytes(), file);
}

#[test]
fn the_file_stays_within_its_size_and_more_room_helps() {
    let line =
        |number: usize| format!("{:x}", (number as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let samples = samples(
        4,
        |_| json!({ "lines": (0..60).map(|at| json!({ line(at): line(at + 100) })).collect::<Vec<_>>() }),
    );
    let sizes = [KIB, KIB + 300, 2 * KIB, 256 * KIB].map(|max_bytes| {
        let dictionary = train(&samples, max_bytes).dictionary;
        assert!(dictionary.to_bytes().len() <= max_bytes);
        size(&samples, &dictionary)
    });
    assert!(sizes.is_sorted_by(|more, less| more > less), "{sizes:?}");
}

#[test]
fn nothing_that_fewer_than_three_samples_share_is_kept() {
    let everywhere = |word: &str| {
        json!({
            word: [word, word, word, format!("see {word} and {word} there, {word}.")],
            "object": [{ word: 1 }, { word: 1 }, { word: 1 }],
            "constants": [{ "zone": word }, { "zone": word }, { "zone": word }],
            "embedded": json!({ "claim": word }).to_string(),
        })
    };
    let words = ["qzxjv", "qzxjv", "wkpfh", "wkpfh", "wkpfh", "ybgmd"];
    let kept = listing(&train(&samples(6, |at| everywhere(words[at])), 16 * KIB).dictionary);
    assert!(kept.contains("wkpfh"), "{kept}");
    for piece in ["qzx", "zxj", "xjv", "ybg", "bgm", "gmd"] {
        assert!(!kept.contains(piece), "{kept}");
    }
}

#[test]
fn a_number_is_kept_only_if_three_samples_share_it() {
    let pins = [7_654_321, 7_654_321, 1_234_567, 1_234_567, 1_234_567];
    let samples = samples(5, |at| json!({ "cards": vec![json!({ "pin": pins[at] }); 4] }));
    let kept = listing(&train(&samples, KIB).dictionary);
    assert!(kept.contains("1234567") && !kept.contains("7654321"), "{kept}");
}

#[test]
fn a_bad_size_or_too_few_samples_is_a_usage_error() {
    let samples = samples(3, |_| json!({}));
    let bad_sizes = [0, KIB - 1, 256 * KIB + 1, usize::MAX];
    let bad_sizes = bad_sizes.map(|max_bytes| trainer(&samples).with_max_bytes(max_bytes));
    for trainer in bad_sizes.into_iter().chain([Trainer::default(), trainer(&samples[..2])]) {
        assert_eq!(trainer.finish(|_, _| {}).unwrap_err().category(), Category::Usage);
    }
    assert_eq!(listing(&train(&samples, KIB).dictionary), "");
}

#[test]
fn progress_counts_up_to_its_total() {
    let mut steps = Vec::new();
    let trainer = trainer(&samples(11, |number| json!({ "n": number })));
    let training = trainer.finish(|done, total| steps.push((done, total))).unwrap();
    assert!(steps.len() > 1 && (1..).zip(&steps).all(|(done, step)| *step == (done, steps.len())));
    assert_eq!((training.samples, training.held_out), (11, 3));
}

#[test]
fn training_gains_on_sessions_that_it_did_not_see() {
    for file in CORPUS {
        let sessions = sessions(file);
        let (seen, unseen) = (&sessions[..25], &sessions[150..]);
        let training = train(seen, 16 * KIB);
        assert!(training.held_out_trained_bytes < training.held_out_built_in_bytes, "{file}");
        let (trained, built_in) =
            (size(unseen, &training.dictionary), size(unseen, Dictionary::built_in()));
        assert!(trained * 100 < built_in * 95, "{file}: {trained} against {built_in}");
    }
}

#[test]
fn a_sentence_that_samples_share_becomes_one_phrase() {
    let sentence = "Quokkas hop; wombats dig <b>burrows</b>, très vite! Ticket #";
    let samples = samples(8, |number| json!({ "note": format!("{sentence}{number}") }));
    let dictionary = train(&samples, 4 * KIB).dictionary;
    assert!(dictionary.words().any(|word| word == sentence), "{}", listing(&dictionary));
}

#[test]
fn a_common_value_gets_a_shape_and_the_others_still_have_one() {
    let zone = |number: usize| if number < 20 { "west".to_owned() } else { format!("z{number}") };
    let samples = samples(24, |at| json!({ "o": { "zone": zone(at), "serial": at, "on": true } }));
    let shapes: Vec<String> = train(&samples, 4 * KIB).dictionary.shapes().collect();
    assert_eq!(
        shapes,
        [r#"{"zone": "west", "serial", "on": true}"#, r#"{"zone", "serial", "on": true}"#]
    );
}

#[test]
fn a_file_opens_whole_and_any_damage_is_an_error() {
    let dictionary = train(&sessions("express")[..10], KIB).dictionary;
    let file = dictionary.to_bytes();
    let opened = Dictionary::from_bytes(&file).unwrap();
    assert_eq!((&opened, opened.id()), (&dictionary, dictionary.id()));
    assert_eq!(listing(&opened), listing(&dictionary));
    assert!(opened != *Dictionary::built_in() && opened.id() != DictionaryId::BUILT_IN);
    for at in 0..file.len() {
        assert!(Dictionary::from_bytes(&file[..at]).is_err());
        let mut damaged = file.clone();
        damaged[at] ^= 1 << (at % 8);
        assert!(Dictionary::from_bytes(&damaged).is_err());
    }
    assert!(Dictionary::from_bytes(&[&file[..], b"\n"].concat()).is_err());
    let too_long = [file, vec![0; 1 << 20]].concat();
    assert_eq!(Dictionary::from_bytes(&too_long).unwrap_err().category(), Category::Limit);
}
