//! The forms of strings, and "Tokens".

use std::net::{Ipv4Addr, Ipv6Addr};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD, URL_SAFE, URL_SAFE_NO_PAD};

use super::cursor::{BASE32, BASE64, BASE64URL, HEX, UPPER_HEX, width};
use super::values::{Decoder, LENGTH_WIDTHS, earlier};
use super::{Result, json, require};

/// JSON within JSON doubles at each level, so a few bytes can stand for gigabytes.
const MOST_TEXT: usize = 128 << 10;

const BCRYPT: &str = "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const TOKEN_ALPHABETS: [&str; 8] =
    [HEX, UPPER_HEX, BASE32, BASE64URL, BASE64, BCRYPT, BASE64URL, BASE64];

impl Decoder<'_, '_> {
    pub fn string(&mut self) -> Result<String> {
        let tag = self.input.byte()?;
        self.string_after(tag)
    }

    pub fn string_after(&mut self, tag: u8) -> Result<String> {
        let number = u64::from(tag);
        let text = match tag {
            0x18..=0x2F => return self.dictionary.word(number - 0x18),
            0x90..=0x9F => {
                return self.dictionary.word(24 + 256 * (number - 0x90) + self.input.bits(8)?);
            }
            0xA0 => return self.dictionary.word(self.input.varint_plus(4120)?),
            0xBB => return earlier(&self.strings, self.input.varint()?),
            0x60..=0x7F => self.input.utf8(number - 0x60)?,
            0x80..=0x8F => self.phrases()?,
            0xA1..=0xA3 => {
                let length = self.narrowest(&LENGTH_WIDTHS, tag - 0xA1)?;
                require(length >= 32, "a tag holds this length")?;
                self.input.utf8(length as u64)?
            }
            0xC0..=0xC3 => self.decimal(tag - 0xC0)?.1,
            0xC4 | 0xC5 | 0xD6..=0xED => self.token_or_uuid(tag)?,
            0xC6 => Ipv4Addr::from_octets(self.input.bytes(4)?.try_into().unwrap()).to_string(),
            0xC7 => Ipv6Addr::from_octets(self.input.bytes(16)?.try_into().unwrap()).to_string(),
            0xC8..=0xCA => self.time(tag)?,
            0xCB => {
                let header = URL_SAFE_NO_PAD.encode(self.string()?);
                let payload = URL_SAFE_NO_PAD.encode(self.string()?);
                format!("{header}.{payload}.{}", self.string()?)
            }
            0xCC..=0xD1 => json::print(&self.value()?, tag)?,
            0xD2 => URL_SAFE_NO_PAD.encode(self.string()?),
            0xD3 => STANDARD_NO_PAD.encode(self.string()?),
            0xD4 => URL_SAFE.encode(self.string()?),
            0xD5 => STANDARD.encode(self.string()?),
            0xF5..=0xFF => return Err("an unknown tag"),
            _ => return Err("not a string"),
        };
        self.history += &text;
        require(self.history.len() <= MOST_TEXT, "more text than any test needs")?;
        self.strings.push(text.clone());
        Ok(text)
    }

    pub fn token_or_uuid(&mut self, tag: u8) -> Result<String> {
        let (tag, characters, is_trimmed) = match tag {
            0xC4 => return self.input.uuid(HEX),
            0xC5 => return self.input.uuid(UPPER_HEX),
            0xD6..=0xDD => self.input.varint().map(|number| (tag, number / 2, number % 2 == 1))?,
            0xDE..=0xE3 => (0xD6, [16, 24, 32, 40, 64, 128][usize::from(tag - 0xDE)], false),
            0xE4..=0xEC => {
                let characters = [16, 20, 22, 24, 32, 40, 43, 64, 86][usize::from(tag - 0xE4)];
                (0xD9, characters, [22, 43, 86].contains(&characters))
            }
            0xED => (0xDD, 43, true),
            _ => return Err("not a token"),
        };
        let alphabet = TOKEN_ALPHABETS[usize::from(tag - 0xD6)];
        let last_byte_bits = (characters % 8) as usize * width(alphabet) % 8;
        require(!is_trimmed || (1..width(alphabet)).contains(&last_byte_bits), "nothing to trim")?;
        let mut text = self.input.packed(alphabet, characters, is_trimmed)?;
        while tag >= 0xDC && !text.len().is_multiple_of(4) {
            text.push('=');
        }
        Ok(text)
    }
}
