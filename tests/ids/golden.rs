//! The bytes of version 1. A change that fails here would orphan stored sessions.

use std::collections::HashSet;
use std::mem::discriminant;
use std::time::{Duration, UNIX_EPOCH};

use sesspack::ErrorKind::{self, TrailingBytes, Truncated, UnknownVersion};
use sesspack::{Access, Creation, Error, IdFormat, SessionId};

use crate::from_hex;

const MALFORMED: ErrorKind = ErrorKind::Malformed("for any reason");

fn assert_refused<T>(read: fn(&[u8]) -> Result<T, Error>, cases: &[(&str, ErrorKind)]) {
    for (hex, kind) in cases {
        let error = read(&from_hex(hex)).err().unwrap_or_else(|| panic!("{hex} was accepted"));
        assert_eq!(discriminant(error.kind()), discriminant(kind), "{hex}: {error}");
    }
}

#[test]
fn every_id_header_keeps_its_meaning() {
    let mut headers = HashSet::new();
    for line in include_str!("golden.tsv").lines() {
        let (text, hex) = line.split_once('\t').unwrap();
        let bytes = from_hex(hex);
        assert_eq!(text.parse::<SessionId>().unwrap().as_bytes(), bytes, "{text}");
        assert_eq!(SessionId::from_bytes(&bytes).unwrap().to_string(), text);
        headers.insert(bytes[0] & 0x7f);
    }
    assert_eq!(headers.len(), 128);
}

#[test]
fn id_bytes_that_no_encoder_writes_are_refused() {
    assert_refused(
        SessionId::from_bytes,
        &[
            ("", Truncated),
            ("27 00", Truncated),
            ("a6 68", Truncated),
            ("00 ffffffffffffffffff01", Truncated),
            ("27 0000 00", TrailingBytes),
            ("27 0001", MALFORMED),
            ("00 00", MALFORMED),
            ("00 8200 f0", MALFORMED),
            ("25 02 0000", MALFORMED),
            ("27 7f40", MALFORMED),
            ("77 01 fe", MALFORMED),
            ("77 03 7a31f0", MALFORMED),
            ("a6 68 0000", MALFORMED),
        ],
    );
}

#[test]
fn every_preset_keeps_its_codes() {
    let base64 = ("Az09", "033d3d");
    for (format, (text, hex)) in [
        (IdFormat::UNDERTOW, ("Az-_", "033fbf")),
        (IdFormat::EXPRESS_SESSION, ("Az-_", "033fbf")),
        (IdFormat::ACTIX_SESSION, base64),
        (IdFormat::LARAVEL, base64),
        (IdFormat::DJANGO, ("az09", "0196a3")),
        (IdFormat::PHP_6_BIT, ("0a,Z", "00afbd")),
        (IdFormat::TOMCAT, ("09AF", "09af")),
        (IdFormat::PHP, ("09af", "09af")),
        (IdFormat::RACK, ("09af", "09af")),
        (IdFormat::ASP_NET, ("az05az05", "0675f0675f")),
    ] {
        let times = format.characters() / text.len();
        assert_packs(&format, &text.repeat(times), &hex.repeat(times));
    }
    let sixteen = "000102030405060708090a0b0c0d0eff";
    assert_packs(&IdFormat::UUID, "00010203-0405-0607-0809-0a0b0c0d0eff", sixteen);
    assert_packs(&IdFormat::TOWER_SESSIONS, "AAECAwQFBgcICQoLDA0O_w", sixteen);
    assert_packs(&IdFormat::PHP_5_BIT, "000g40o40k30e209185go38evv", &format!("{sixteen}c0"));
    let twice = &sixteen.repeat(2);
    assert_packs(&IdFormat::FLASK_SESSION, "AAECAwQFBgcICQoLDA0O_wABAgMEBQYHCAkKCwwNDv8", twice);
    assert_packs(&IdFormat::GORILLA, "AAAQEAYEAUDAOCAJBIFQYDIO74AACAQDAQCQMBYIBEFAWDANB37Q", twice);
}

fn assert_packs(format: &IdFormat, text: &str, hex: &str) {
    let mut packed = [0; 64];
    let len = format.pack(text, &mut packed).unwrap();
    assert_eq!(packed[..len], from_hex(hex), "{text}");
}

#[test]
fn metadata_records_keep_their_bytes() {
    let now = UNIX_EPOCH + Duration::from_millis(1_800_000_000_123);
    let span = |seconds: Option<u64>| seconds.map(Duration::from_secs);
    for (idle, lifetime, hex) in [
        (None, None, "01a3185c507b"),
        (Some(1800), None, "41a3185c507b 880e"),
        (None, Some(86_400), "21a3185c507b 80a305"),
        (Some(0), Some(u32::MAX.into()), "61a3185c507b 00 ffffffff0f"),
    ] {
        let creation =
            Creation::new(now, span(idle)).unwrap().with_lifetime(span(lifetime)).unwrap();
        assert_eq!(*creation.to_bytes(), from_hex(hex));
        assert_eq!(Creation::from_bytes(&from_hex(hex)), Ok(creation));
    }
    let creation = Creation::new(now, None).unwrap();
    for (age, hex) in [(0, "00"), (127, "7f"), (128, "8001"), (86_400, "80a305")] {
        let access = creation.access_at(now + Duration::from_secs(age));
        assert_eq!(*access.to_bytes(), from_hex(hex));
        assert_eq!(Access::from_bytes(&from_hex(hex)), Ok(access));
    }
}

#[test]
fn metadata_bytes_that_no_encoder_writes_are_refused() {
    assert_refused(
        Creation::from_bytes,
        &[
            ("01a3185c50", Truncated),
            ("41a3185c507b", Truncated),
            ("01a3185c507b 00", TrailingBytes),
            ("41a3185c507b 8000", MALFORMED),
            ("41a3185c507b 8080808010", MALFORMED),
            ("80", UnknownVersion(2)),
        ],
    );
    assert_refused(
        Access::from_bytes,
        &[
            ("", Truncated),
            ("80", Truncated),
            ("00 00", TrailingBytes),
            ("8000", MALFORMED),
            ("ffffffffffffffffff02", MALFORMED),
        ],
    );
}
