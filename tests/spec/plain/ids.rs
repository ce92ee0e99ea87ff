//! "Session ids".

use std::sync::LazyLock;

use super::cursor::{BASE32, BASE64, BASE64URL, Cursor, HEX, UPPER_HEX, is_in, width};
use super::{Result, require};

const BASE32HEX: &str = "0123456789abcdefghijklmnopqrstuv";
const ASP_NET: &str = "abcdefghijklmnopqrstuvwxyz012345";
const PHP: &str = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ,-";
const COOKIE: &str =
    "!#$%&'()*+,-./0123456789:<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[]^_`abcdefghijklmnopqrstuvwxyz{|}~";

#[derive(Clone, Copy)]
enum Header {
    AnyLength(&'static str),
    OneLength(&'static str, usize),
    Trimmed(usize),
    Uuid(&'static str),
    Rack,
}

static HEADERS: LazyLock<Vec<Header>> = LazyLock::new(|| {
    let rows: [(&str, Vec<usize>); 9] = [
        (HEX, vec![16, 20, 24, 26, 32, 40, 48, 56, 64, 96, 128]),
        (UPPER_HEX, vec![16, 24, 32, 40, 48, 64, 128]),
        (BASE32HEX, vec![22, 26, 32, 40, 48, 52, 64]),
        (ASP_NET, vec![24, 26, 32]),
        (BASE32, vec![16, 26, 32, 52]),
        (BASE64URL, (1..=64).chain([86, 96, 128]).collect()),
        (PHP, vec![22, 26, 27, 32, 40, 43, 48, 64, 128]),
        (BASE64, vec![32, 40, 64]),
        (COOKIE, vec![24, 44, 88]),
    ];
    let mut headers = Vec::new();
    for (alphabet, lengths) in rows {
        headers.push(Header::AnyLength(alphabet));
        headers.extend(lengths.into_iter().map(|length| Header::OneLength(alphabet, length)));
    }
    headers.extend([Header::Trimmed(22), Header::Trimmed(43)]);
    headers.extend([Header::Uuid(HEX), Header::Uuid(UPPER_HEX), Header::Rack]);
    headers
});

impl Header {
    fn read(self, input: &mut Cursor<'_>) -> Result<String> {
        match self {
            Self::AnyLength(alphabet) => {
                let length = input.varint()?;
                input.packed(alphabet, length, false)
            }
            Self::OneLength(alphabet, length) => input.packed(alphabet, length as u64, false),
            Self::Trimmed(length) => input.packed(BASE64URL, length as u64, true),
            Self::Uuid(alphabet) => input.uuid(alphabet),
            Self::Rack => Ok(format!("2::{}", input.packed(HEX, 64, false)?)),
        }
    }

    /// The bytes that follow this header, if it can give back `text`.
    fn size(self, text: &str) -> Option<usize> {
        let packed =
            |alphabet| is_in(alphabet, text).then(|| (text.len() * width(alphabet)).div_ceil(8));
        match self {
            Self::AnyLength(alphabet) => {
                Some(packed(alphabet)? + text.len().ilog2() as usize / 7 + 1)
            }
            Self::OneLength(alphabet, length) if length == text.len() => packed(alphabet),
            Self::Trimmed(length) if length == text.len() => {
                let last_code = BASE64URL.find(text.chars().last()?)?;
                let is_last_byte_zero = last_code.is_multiple_of(1 << (length * 6 % 8));
                packed(BASE64URL).filter(|_| is_last_byte_zero).map(|size| size - 1)
            }
            Self::Uuid(alphabet) => {
                let is_grouped = text.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
                (is_grouped && is_in(alphabet, &text.replace('-', ""))).then_some(16)
            }
            Self::Rack => {
                let digits = text.strip_prefix("2::")?;
                (digits.len() == 64 && is_in(HEX, digits)).then_some(32)
            }
            _ => None,
        }
    }
}

/// The text, and whether a route follows.
fn segment(input: &mut Cursor<'_>) -> Result<(String, bool)> {
    let (has_route, header) = (input.bits(1)? == 1, input.bits(7)? as usize);
    let text = HEADERS[header].read(input)?;
    require(!text.is_empty(), "an empty segment")?;
    let (_, best) = (0..128).filter_map(|at| Some((HEADERS[at].size(&text)?, at))).min().unwrap();
    require(header == best, "another header is shorter or lower")?;
    Ok((text, has_route))
}

pub fn id(input: &mut Cursor<'_>) -> Result<String> {
    let (mut text, has_route) = segment(input)?;
    let parting = has_route.then_some(text.len());
    if has_route {
        let (route, has_another) = segment(input)?;
        require(!has_another, "a second route")?;
        text = format!("{text}.{route}");
    }
    let first_inner_dot = (1..text.len() - 1).find(|&at| text.as_bytes()[at] == b'.');
    require(first_inner_dot == parting, "parted at the wrong dot")?;
    Ok(text)
}

/// "Ids of a known format", by the name of the preset.
pub fn preset_id(preset: &str, input: &mut Cursor<'_>) -> Result<String> {
    let letters_and_digits = &BASE64[..62];
    match preset {
        "UNDERTOW" => input.packed(BASE64URL, 40, false),
        "EXPRESS_SESSION" => input.packed(BASE64URL, 32, false),
        "TOWER_SESSIONS" => input.packed(BASE64URL, 22, true),
        "FLASK_SESSION" | "POEM" => input.packed(BASE64URL, 43, true),
        "ACTIX_SESSION" => input.packed(letters_and_digits, 64, false),
        "LARAVEL" => input.packed(letters_and_digits, 40, false),
        "DJANGO" => input.packed(&letters_and_digits[26..], 32, false),
        "TOMCAT" => input.packed(UPPER_HEX, 32, false),
        "UUID" => input.uuid(HEX),
        "PHP" => input.packed(HEX, 32, false),
        "PHP_5_BIT" => input.packed(BASE32HEX, 26, false),
        "PHP_6_BIT" => input.packed(PHP, 32, false),
        "RACK" => input.packed(HEX, 64, false),
        "ASP_NET" => input.packed(ASP_NET, 24, false),
        "GORILLA" => input.packed(BASE32, 52, true),
        _ => panic!("the page has no preset {preset}"),
    }
}
