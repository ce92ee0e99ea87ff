//! The two decoders agree on ids: on each preset's bytes, and on the choice of a header.

use proptest::prelude::*;
use proptest::sample::Index;
use sesspack::{IdFormat, SessionId};

use crate::generate::config;
use crate::plain;

static PRESETS: [(&str, IdFormat); 16] = [
    ("UNDERTOW", IdFormat::UNDERTOW),
    ("EXPRESS_SESSION", IdFormat::EXPRESS_SESSION),
    ("TOWER_SESSIONS", IdFormat::TOWER_SESSIONS),
    ("FLASK_SESSION", IdFormat::FLASK_SESSION),
    ("POEM", IdFormat::POEM),
    ("ACTIX_SESSION", IdFormat::ACTIX_SESSION),
    ("LARAVEL", IdFormat::LARAVEL),
    ("DJANGO", IdFormat::DJANGO),
    ("TOMCAT", IdFormat::TOMCAT),
    ("UUID", IdFormat::UUID),
    ("PHP", IdFormat::PHP),
    ("PHP_5_BIT", IdFormat::PHP_5_BIT),
    ("PHP_6_BIT", IdFormat::PHP_6_BIT),
    ("RACK", IdFormat::RACK),
    ("ASP_NET", IdFormat::ASP_NET),
    ("GORILLA", IdFormat::GORILLA),
];

/// What both decoders read. What they accept must pack to the same bytes.
fn read(preset: &str, format: &IdFormat, bytes: &[u8]) -> Option<String> {
    let text = plain::whole(bytes, |input| plain::ids::preset_id(preset, input)).ok();
    assert_eq!(format.unpack(bytes, &mut [0; 64]).ok(), text.as_deref(), "{preset} {bytes:02x?}");
    let mut packed = [0; 64];
    let len = format.pack(text.as_ref()?, &mut packed).unwrap();
    assert_eq!(&packed[..len], bytes, "{preset}");
    text
}

#[test]
fn the_presets_have_the_lengths_on_the_page() {
    let page = include_str!("../../docs/format.md");
    let rows = page.lines().skip_while(|line| !line.starts_with("| Preset |")).skip(2);
    let mut listed = Vec::new();
    for row in rows.take_while(|line| line.starts_with('|')) {
        let cells: Vec<&str> = row.split('|').map(str::trim).collect();
        let lengths: (usize, usize) = (cells[3].parse().unwrap(), cells[4].parse().unwrap());
        listed.extend(cells[1].split(", ").map(|name| (name.trim_matches('`'), lengths)));
    }
    let lengths = |format: &IdFormat| (format.characters(), format.packed_len());
    assert_eq!(listed, PRESETS.each_ref().map(|(name, format)| (*name, lengths(format))));
}

#[test]
fn on_every_first_and_last_byte_of_each_preset() {
    for (preset, format) in &PRESETS {
        let len = format.packed_len();
        let accepted = [0, len - 1].map(|place| {
            let is_accepted = |&byte: &u8| {
                let mut bytes = vec![0; len];
                bytes[place] = byte;
                read(preset, format, &bytes).is_some()
            };
            (0..=u8::MAX).filter(is_accepted).count()
        });
        assert!(accepted.iter().all(|&count| count >= 4), "{preset} {accepted:?}");
        for wrong in [0, len - 1, len + 1] {
            assert_eq!(read(preset, format, &vec![0; wrong]), None, "{preset}");
        }
    }
}

/// The plain decoder refuses an id under any header but the best.
fn assert_has_its_header(text: &str) {
    let id: SessionId = text.parse().unwrap();
    assert_eq!(plain::whole(id.as_bytes(), plain::id).as_deref(), Ok(text));
    assert_eq!(SessionId::from_bytes(id.as_bytes()).unwrap().to_string(), text);
}

#[test]
fn on_every_length_with_one_character_of_another_alphabet() {
    for len in (1..=131).chain([511, 512]) {
        for usual in ["0", "a", "A", "z"] {
            for odd in ["F", "v", "Z", "_", ",", "+", "!", "."] {
                for place in [0, len / 2, len - 1] {
                    let mut text = usual.repeat(len);
                    text.replace_range(place..=place, odd);
                    assert_has_its_header(&text);
                }
            }
        }
    }
}

proptest! {
    #![proptest_config(config(300))]

    #[test]
    fn on_generated_ids_whole_and_damaged(place: Index, byte: u8) {
        for (preset, format) in &PRESETS {
            let text = format.generate()?.to_string();
            assert_has_its_header(&text);
            let mut bytes = vec![0; format.packed_len()];
            format.pack(&text, &mut bytes)?;
            prop_assert_eq!(read(preset, format, &bytes), Some(text));
            *place.get_mut(&mut bytes) = byte;
            read(preset, format, &bytes);
        }
    }

    #[test]
    fn on_the_same_bytes_under_every_header(codes in prop::collection::vec(prop_oneof![Just(0), any::<u8>()], 0..50)) {
        for header in 0..=u8::MAX {
            let bytes = [&[header], &codes[..]].concat();
            let text = SessionId::from_bytes(&bytes).ok().map(|id| id.to_string());
            prop_assert_eq!(text, plain::whole(&bytes, plain::id).ok());
        }
    }
}
