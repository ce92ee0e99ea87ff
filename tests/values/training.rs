//! What the trainer promises, and dictionary files.

use serde_json::json;
use sesspack::{Attributes, Category, Codec, Dictionary, DictionaryId, Trainer};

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

/// A worse dictionary still works, so only the size shows it. Each ceiling has 1% to spare.
#[test]
fn training_gains_on_sessions_that_it_did_not_see() {
    let totals = CORPUS.map(|file| {
        let sessions = sessions(file);
        let training = train(&sessions[..25], 16 * KIB);
        assert!(training.held_out_trained_bytes < training.held_out_built_in_bytes, "{file}");
        size(&sessions[150..], &training.dictionary)
    });
    let ceilings = [5_550, 3_300, 23_750, 4_750, 41_200, 8_650];
    assert!(ceilings.iter().zip(totals).all(|(&most, total)| most >= total), "{totals:?}");
}

#[test]
fn no_part_of_a_date_or_a_time_is_kept() {
    let samples = samples(4, |at| {
        json!({
            "urls": [format!("/quokkas/2031/07/{at}.html"), "/wombats?on=20310719"],
            "texts": ["numbat at 19/07/2031T08:45:59", "i:1942217159;bilby", "dingo 2031"],
            "object": { "seconds": 1_942_217_159, "nanos": 1_942_217_159_000_000_000u64 },
            "other": { "day": "2031-07-19", "tenant": 9_876_543_210u64 },
        })
    });
    let kept = listing(&train(&samples, 4 * KIB).dictionary);
    for lasting in ["/quokkas/", "/wombats?on=", "numbat at ", ";bilby", "dingo 2031", "9876543210"]
    {
        assert!(kept.contains(lasting), "{lasting} in {kept}");
    }
    for passing in ["31/", "/20", "07", "19", "45"] {
        assert!(!kept.contains(passing), "{passing} in {kept}");
    }
}

#[test]
fn names_get_the_one_byte_codes_ahead_of_busier_strings() {
    let word = |number: usize| format!("zq{}", char::from(b'a' + number as u8)).repeat(2);
    let strings: Vec<String> = (0..120).map(|number| format!("zqz{number}")).collect();
    let samples = samples(3, |_| {
        let texts = ["busy", "busier"].map(|name| (name.to_owned(), json!(strings)));
        texts.into_iter().chain((0..9).map(|number| (word(number), json!(0)))).collect()
    });
    let codec = Codec::new().with_dictionary(train(&samples, 16 * KIB).dictionary);
    let parts = attributes(&codec, &samples[0]).inspect().unwrap();
    let names = parts.iter().filter(|part| part.form.starts_with("name"));
    assert_eq!(names.map(|part| part.range.len()).collect::<Vec<_>>(), [1; 11]);
}

#[test]
fn a_value_gets_a_one_byte_code_ahead_of_as_busy_names() {
    let samples = samples(3, |_| {
        let names = (0..120).map(|number| (format!("zqa{number}"), json!(0)));
        names.chain([("id".to_owned(), json!("zqz"))]).collect()
    });
    let codec = Codec::new().with_dictionary(train(&samples, 16 * KIB).dictionary);
    assert_eq!(attributes(&codec, &samples[0]).get_bytes("id").unwrap().len(), 1);
}

#[test]
fn an_object_of_up_to_64_keys_gets_a_shape() {
    for (keys, shapes) in [(64, 1), (65, 0)] {
        let object: Session = (0..keys).map(|key| (format!("k{key}"), json!(0.5))).collect();
        let dictionary = train(&samples(3, |_| json!({ "o": object })), 4 * KIB).dictionary;
        assert_eq!(dictionary.shapes().count(), shapes);
    }
}

#[test]
fn a_dictionary_fills_up_at_4096_words_and_1024_shapes() {
    let numbers: Vec<String> = (10_000..14_100).map(|number| number.to_string()).collect();
    let objects: Vec<_> = numbers[..1030].iter().map(|key| json!({ key: 0.5 })).collect();
    let trained = |list: serde_json::Value| {
        train(&samples(3, |_| json!({ "list": list })), 256 * KIB).dictionary
    };
    assert_eq!(trained(json!(numbers)).words().count(), 4096);
    assert_eq!(trained(json!(objects)).shapes().count(), 1024);
}

#[test]
fn the_draw_is_even_and_stops_at_4000_samples_or_2_mib() {
    let draw = |count: usize, value: &[u8]| {
        let mut trainer = Trainer::new();
        for number in 0..count {
            let mut sample = Attributes::new();
            let name = if number < count - count / 8 { "zqearly" } else { "zqlate" };
            sample.insert(name, serde_bytes::Bytes::new(value)).unwrap();
            trainer.add(&sample).unwrap();
        }
        let training = trainer.finish(|_, _| {}).unwrap();
        assert_eq!(listing(&training.dictionary), "zqearly\nzqlate");
        (training.samples, training.held_out)
    };
    assert_eq!(draw(6000, &[]), (6000, 4000 / 5));
    assert_eq!(draw(100, &[0; 51 * KIB]), (100, 40 / 5));
}

#[test]
fn an_attribute_that_takes_a_sample_past_64_kib_is_passed_over() {
    let large = vec![200; 40 * KIB];
    let samples = samples(3, |_| json!({ "zqfirst": large, "zqsecond": large, "zqthird": 1 }));
    assert_eq!(listing(&train(&samples, KIB).dictionary), "zqfirst\nzqthird");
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
    let zone = |number: usize| match number {
        ..40 => "west".to_owned(),
        40..44 => "rare".to_owned(),
        _ => format!("z{number}"),
    };
    let samples = samples(50, |at| json!({ "o": { "zone": zone(at), "serial": at, "on": true } }));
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

#[test]
fn the_report_counts_attributes_too_large_to_learn_from() {
    let mut trainer = Trainer::new();
    for visitor in 0..5_u8 {
        let mut sample = sesspack::Attributes::new();
        sample.insert("upload", &vec![visitor; 100_000]).unwrap();
        trainer.add(&sample).unwrap();
    }
    let training = trainer.finish(|_, _| {}).unwrap();
    for bytes in [training.held_out_built_in_bytes, training.held_out_trained_bytes] {
        assert!((100_000..100_020).contains(&bytes), "{bytes}");
    }
}

#[test]
fn an_object_with_a_date_for_a_key_gives_no_shape() {
    let mut trainer = Trainer::new();
    for visitor in 0..20 {
        let mut sample = sesspack::Attributes::new();
        sample.insert("daily", &json!({"2027-01-02": visitor, "zork": visitor})).unwrap();
        sample.insert("usual", &json!({"quux": visitor, "zork": visitor})).unwrap();
        trainer.add(&sample).unwrap();
    }
    let dictionary = trainer.finish(|_, _| {}).unwrap().dictionary;
    assert!(dictionary.shapes().eq([r#"{"quux", "zork"}"#]));
}

#[test]
fn the_sessions_of_one_owner_count_once() {
    let kept = |owners: usize| {
        let mut trainer = sesspack::Trainer::new();
        for number in 0..60 {
            let mut session = sesspack::Attributes::new();
            session.insert("site", "https://quokka.example/").unwrap();
            if number % 5 == 0 {
                session.insert("user", &json!({"email": "zaphod@heartofgold.example"})).unwrap();
                trainer.add_for_owner(&format!("user {}", number / 5 % owners), &session).unwrap();
            } else {
                trainer.add(&session).unwrap();
            }
        }
        let dictionary = trainer.finish(|_, _| {}).unwrap().dictionary;
        assert!(dictionary.words().any(|word| word.contains("quokka")));
        let mut texts = dictionary.words().map(str::to_owned).chain(dictionary.shapes());
        texts.any(|text| text.contains("zaphod") || text.contains("heartofgold"))
    };
    assert_eq!([1, 2, 3].map(kept), [false, false, true]);
}
