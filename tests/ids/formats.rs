//! `IdFormat`: a known alphabet and length, with no header.

use std::collections::{HashMap, HashSet};

use proptest::prelude::*;
use sesspack::{Category, ErrorKind, IdFormat};

use crate::{corpus, seeded};

/// Each preset, with its characters and bytes.
pub static PRESETS: [(IdFormat, usize, usize); 16] = [
    (IdFormat::UNDERTOW, 40, 30),
    (IdFormat::TOMCAT, 32, 16),
    (IdFormat::UUID, 36, 16),
    (IdFormat::EXPRESS_SESSION, 32, 24),
    (IdFormat::TOWER_SESSIONS, 22, 16),
    (IdFormat::ACTIX_SESSION, 64, 48),
    (IdFormat::FLASK_SESSION, 43, 32),
    (IdFormat::POEM, 43, 32),
    (IdFormat::DJANGO, 32, 24),
    (IdFormat::LARAVEL, 40, 30),
    (IdFormat::PHP, 32, 16),
    (IdFormat::PHP_5_BIT, 26, 17),
    (IdFormat::PHP_6_BIT, 32, 24),
    (IdFormat::RACK, 64, 32),
    (IdFormat::ASP_NET, 24, 15),
    (IdFormat::GORILLA, 52, 32),
];

fn assert_round_trips(format: &IdFormat, text: &str) {
    let (mut packed, mut out) = ([0; 512], [0; 512]);
    let len = format.pack(text, &mut packed).unwrap();
    assert_eq!(len, format.packed_len());
    assert_eq!(format.unpack(&packed[..len], &mut out).unwrap(), text);
}

#[test]
fn each_framework_s_real_ids_fit_its_preset() {
    let formats = HashMap::from([
        ("undertow", IdFormat::UNDERTOW),
        ("tomcat", IdFormat::TOMCAT),
        ("java-uuid", IdFormat::UUID),
        ("php-4bit-32", IdFormat::PHP),
        ("php-5bit-26", IdFormat::PHP_5_BIT),
        ("php-5bit-32", IdFormat::PHP_5_BIT.with_characters(32).unwrap()),
        ("php-6bit-22", IdFormat::PHP_6_BIT.with_characters(22).unwrap()),
        ("php-6bit-32", IdFormat::PHP_6_BIT),
        ("laravel", IdFormat::LARAVEL),
        ("django", IdFormat::DJANGO),
        ("flask-session", IdFormat::FLASK_SESSION),
        ("rack", IdFormat::RACK),
        ("express-session", IdFormat::EXPRESS_SESSION),
    ]);
    let ids = corpus().filter_map(|(generator, text)| Some((formats.get(generator)?, text)));
    assert_eq!(ids.map(|(format, text)| assert_round_trips(format, text)).count(), 1300);
}

#[test]
fn each_preset_generates_its_own_ids() {
    for (format, characters, bytes) in &PRESETS {
        assert_eq!((format.characters(), format.packed_len()), (*characters, *bytes));
        let ids: HashSet<_> = (0..50).map(|_| format.generate().unwrap()).collect();
        assert_eq!(ids.len(), 50);
        for id in ids {
            assert_round_trips(format, &id.to_string());
        }
    }
}

#[test]
fn debug_output_spells_a_format_s_alphabet() {
    assert!(format!("{:?}", IdFormat::TOMCAT).contains(r#""0123456789ABCDEF""#));
}

#[test]
fn a_generated_uuid_is_of_version_4() {
    let uuids: Vec<String> =
        (0..500).map(|_| IdFormat::UUID.generate().unwrap().to_string()).collect();
    let seen = |at: usize| uuids.iter().map(|text| text.as_bytes()[at]).collect::<HashSet<u8>>();
    assert_eq!(seen(14), HashSet::from(*b"4"));
    assert_eq!(seen(19), HashSet::from(*b"89ab"));
    assert_eq!((seen(15).len(), seen(20).len()), (16, 16));
}

#[test]
fn generated_characters_are_equally_likely() {
    let format = IdFormat::DJANGO.with_characters(360).unwrap();
    let mut counts = [0; 128];
    for _ in 0..1000 {
        format
            .generate()
            .unwrap()
            .to_string()
            .bytes()
            .for_each(|byte| counts[usize::from(byte)] += 1);
    }
    // Eight standard deviations. A remainder of 256 would put four letters 1,250 over.
    assert_eq!(counts.iter().filter(|count| (9_200..10_800).contains(*count)).count(), 36);
}

#[test]
fn a_guessable_id_is_never_generated() {
    let hex = |characters| IdFormat::PHP.with_characters(characters).unwrap().generate();
    assert_eq!(hex(15).unwrap_err().category(), Category::Usage);
    assert!(hex(16).is_ok());
}

#[test]
fn a_stray_cookie_value_means_no_session() {
    for (format, characters, _) in &PRESETS {
        for text in
            ["!", "", &"!".repeat(*characters), &"é".repeat(characters / 2), &"A".repeat(9999)]
        {
            assert_eq!(format.pack(text, &mut [0; 64]).unwrap_err().category(), Category::Corrupt);
        }
    }
}

#[test]
fn a_foreign_character_is_named_by_its_position() {
    for (format, characters, _) in &PRESETS {
        let sound = format.generate().unwrap().to_string();
        for position in 0..*characters {
            let mut text = sound.clone();
            text.replace_range(position..=position, "~");
            assert_eq!(format.pack(&text, &mut [0; 64]).unwrap_err().position(), Some(position));
        }
    }
}

#[test]
fn spare_bits_in_the_last_character_are_refused() {
    let error = IdFormat::TOWER_SESSIONS.pack(&format!("{}B", "A".repeat(21)), &mut [0; 16]);
    assert_eq!(error.unwrap_err().position(), Some(21));
}

#[test]
fn wrong_lengths_of_bytes_and_buffers_are_errors() {
    for &(format, characters, bytes) in &PRESETS {
        let refusal = |packed: usize, out: usize| {
            format.unpack(&vec![0; packed], &mut vec![0; out]).unwrap_err().kind().clone()
        };
        assert_eq!(refusal(bytes - 1, characters), ErrorKind::Truncated);
        assert_eq!(refusal(bytes + 1, characters), ErrorKind::TrailingBytes);
        assert_eq!(
            refusal(bytes, characters - 1),
            ErrorKind::BufferTooSmall { needed: characters }
        );
        let text = format.generate().unwrap().to_string();
        let error = format.pack(&text, &mut vec![0; bytes - 1]).unwrap_err();
        assert_eq!(error.kind(), &ErrorKind::BufferTooSmall { needed: bytes });
    }
}

#[test]
fn a_user_s_format_is_checked() {
    for (alphabet, characters) in
        [("", 9), ("a", 9), ("aba", 9), ("ab.", 9), ("ab;", 9), ("abé", 9), ("ab", 0), ("ab", 513)]
    {
        assert_eq!(IdFormat::new(alphabet, characters).unwrap_err().category(), Category::Usage);
    }
    let format = IdFormat::new("01", 512).unwrap();
    assert_round_trips(&format, &format.generate().unwrap().to_string());
    assert_eq!(IdFormat::new("0123456789abcdef", 32).unwrap(), IdFormat::PHP);
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn bytes_that_unpack_pack_back(preset in 0..PRESETS.len(), bytes: [u8; 48]) {
        let (format, _, len) = &PRESETS[preset];
        if let Ok(text) = format.unpack(&bytes[..*len], &mut [0; 64]) {
            let mut packed = [0; 48];
            format.pack(text, &mut packed).unwrap();
            prop_assert_eq!(&packed[..*len], &bytes[..*len]);
        }
    }
}
