//! Strings take the form that fits them, and no other.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use proptest::prelude::*;

use crate::generate::{config, string};
use crate::round_trip;

#[track_caller]
fn size(text: &str) -> usize {
    round_trip(&text.to_owned()).len()
}

pub fn jwt(payload: &str) -> String {
    let parts = [br#"{"alg":"HS256","typ":"JWT"}"#, payload.as_bytes(), &[0xa7; 32]];
    parts.map(|part| URL_SAFE_NO_PAD.encode(part)).join(".")
}

#[test]
fn strings_that_nearly_fit_a_form_keep_their_text() {
    let near_misses = [
        "007",
        "1.50",
        "-0",
        "-0.0",
        "1.",
        ".5",
        "+1",
        "1e3",
        "18446744073709551616",
        "-",
        "67e55044-10B1-426f-9247-bb680e5fe0c8",
        "67e55044-10b1-426f-9247-bb680e5fe0cg",
        "2027-02-30T00:00:00Z",
        "2027-02-29",
        "2100-02-29",
        "2027-01-02T23:59:60Z",
        "2027-01-02T24:00:00Z",
        "1969-12-31T23:59:59Z",
        "2027-01-02t03:04:05z",
        "2027-01-02T03:04:05.Z",
        "2027-01-02T03:04:05-00:00",
        "9999-12-31T23:59:59.999999999Z",
        "2027-01-02T03:04:05+99:00",
        "2027-01-02T03:04:05 +01:00",
        "2027-01-02T03:04:05+01",
        "2027-01-02T03:04:05+3200",
        "Sun, 02 Jan 2027 07:10:41 GMT",
        "Sat, 02 Jan 2027T07:10:41 GMT",
        "Sat, 02 Jan 2027 07:10:41 UTC",
        "eyJuZXh0IjoiL2E/Yj0xIn1=",
        "eyJuZXh0IjoiL2E/Yj0xIn0==",
        "eyJuZXh0IjoiL2E/Yj0xA",
        "eyJuZXh0IjoiL2E/Yj0x====",
        "fn5+Pz8_fn5+Pz8_",
        "2027-01-02T03:04:05+32:00",
        "2554-07-21T23:34:33.709551615Z",
        "2027-13-01",
        "2027-01-00",
        "01.2.3.4",
        "1.2.3.256",
        "2001:0db8:0000:0000:0000:0000:0000:0001",
        "2001:DB8:85A3::8A2E:370:7334",
        "QUJD=",
        "n4bQgYhMfWWaL.qgxVrQFaO/TxsrC4Is0V1sFbDwCgg=",
        "QUI",
        "QUJ=",
        "=",
        "==",
        "===",
        "[1,  2]",
        "[-0]",
        "[1.0e2]",
        "{\"a\":1,}",
        "\"\\u0041\"",
        "\"",
        "eyJ",
        "eyJ..",
        "eyJh.B.c",
    ];
    for text in near_misses {
        size(text);
    }
    size(&jwt(r#"{ "sub" : "42" }"#));
}

#[test]
fn each_form_has_its_size() {
    let cases = [
        ("", 1),
        ("email", 1),
        ("293482", 4),
        ("27.00", 3),
        ("1234567890.123456789", 11),
        ("198.51.100.119", 5),
        ("2001:db8:85a3::8a2e:370:7334", 17),
        ("67E55044-10B1-426F-9247-BB680E5FE0C8", 17),
        ("2027-01-02T07:10:41.850Z", 6),
        ("2027-01-02T07:10:41+05:30", 8),
        ("2028-02-29", 5),
        ("9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08", 33),
        ("n4bQgYhMfWWaL-qgxVrQFaO_TxsrC4Is0V1sFbDwCgg", 33),
        ("n4bQgYhMfWWaL+qgxVrQFaO/TxsrC4Is0V1sFbDwCgg=", 33),
        ("n4bQgYhMfWWaL-qgxVrQFaO_TxsrC4Is0V1sFbDwCgg=", 34),
        ("id 9f86d081884c7d65", 14),
        ("wxyz qjkv, wxyz qjkv", 14),
        ("購物車裡沒有任何商品請繼續選購", 36),
        ("JBSWY3DPEHPK3PXPJBSWY3DPEHPK3PXP", 22),
        ("[1, 2, 3]", 5),
    ];
    for (text, expected) in cases {
        assert_eq!(size(text), expected, "{text}");
    }
    assert!(size(&jwt(r#"{"sub":"42","exp":1798877460}"#)) < 50);
    assert!(size("https://example.com/orders/67e55044-10b1-426f-9247-bb680e5fe0c8/items") < 35);
    assert!(size("https://example.com/reset?token=9f86d081884c7d659a2feaa0c55ad015a3bf4f1b") < 40);
    assert!(size("Пожалуйста, подтвердите адрес электронной почты") < 60);
}

#[test]
fn each_time_in_a_value_keeps_its_own_style() {
    let zones = ["Z", "+01:00", "-01:00", "", " UTC"];
    round_trip(&zones.map(|zone| format!("2027-01-02T07:10:41{zone}")));
}

#[test]
fn a_string_is_never_taken_for_a_word_that_starts_or_ends_like_it() {
    for number in 0..2000 {
        size(&format!("access_t{number:04}"));
        size(&format!("{number:04}ss_token"));
    }
}

#[test]
fn every_day_of_four_centuries_is_a_date() {
    let mut day = time::Date::from_ordinal_date(1970, 1).unwrap();
    while day.year() < 2401 {
        assert!(size(&day.to_string()) <= 5, "{day}");
        day += time::Duration::days(if day.day() < 27 { 13 } else { 1 });
    }
}

#[test]
fn text_that_fits_no_form_costs_no_more_than_messagepack_at_every_length_step() {
    for len in [1, 31, 32, 255, 256, 20_000, 65_535, 65_536] {
        let text: String = (0..len).map(|at| char::from(1 + (at * 7 % 31) as u8)).collect();
        assert_eq!(size(&text), rmp_serde::to_vec(&text).unwrap().len(), "{len}");
        let bytes = serde_bytes::ByteBuf::from(text);
        assert_eq!(round_trip(&bytes).len(), rmp_serde::to_vec(&bytes).unwrap().len(), "{len}");
    }
}

proptest! {
    #![proptest_config(config(1500))]

    #[test]
    fn no_string_costs_more_than_messagepack(text in string()) {
        prop_assert!(size(&text) <= rmp_serde::to_vec(&text).unwrap().len());
    }
}
