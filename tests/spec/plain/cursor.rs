//! Bits, bytes, varints and packed text.

use super::{Result, require};

pub const HEX: &str = "0123456789abcdef";
pub const UPPER_HEX: &str = "0123456789ABCDEF";
pub const BASE32: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
pub const BASE64: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
pub const BASE64URL: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

pub struct Cursor<'a> {
    input: &'a [u8],
    bits_read: usize,
}

/// Reads one thing that must fill `input`.
pub fn whole<'a, T>(input: &'a [u8], read: impl FnOnce(&mut Cursor<'a>) -> Result<T>) -> Result<T> {
    let mut cursor = Cursor { input, bits_read: 0 };
    let thing = read(&mut cursor)?;
    require(cursor.bits_read == input.len() * 8, "bytes follow the end")?;
    Ok(thing)
}

pub fn width(alphabet: &str) -> usize {
    (4..=7).find(|bits| alphabet.len() <= 1 << bits).unwrap()
}

impl<'a> Cursor<'a> {
    pub fn bits(&mut self, count: usize) -> Result<u64> {
        let mut number = 0;
        for _ in 0..count {
            let byte = self.input.get(self.bits_read / 8).ok_or("cut short")?;
            number = number * 2 + u64::from(byte >> (7 - self.bits_read % 8) & 1);
            self.bits_read += 1;
        }
        Ok(number)
    }

    pub fn back_up(&mut self, bits: usize) {
        self.bits_read -= bits;
    }

    pub fn zeros_to_end_of_byte(&mut self) -> Result<()> {
        let spare = self.bits_read.next_multiple_of(8) - self.bits_read;
        require(self.bits(spare)? == 0, "a fill bit is set")
    }

    pub fn rest(&self) -> &'a [u8] {
        &self.input[self.bits_read / 8..]
    }

    pub fn bytes(&mut self, count: u64) -> Result<&'a [u8]> {
        require(count <= self.rest().len() as u64, "cut short")?;
        let bytes = &self.rest()[..count as usize];
        self.bits_read += bytes.len() * 8;
        Ok(bytes)
    }

    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.bytes(1)?[0])
    }

    pub fn utf8(&mut self, count: u64) -> Result<String> {
        String::from_utf8(self.bytes(count)?.to_vec()).or(Err("not UTF-8"))
    }

    pub fn little_endian(&mut self, count: u64) -> Result<u128> {
        Ok(self.bytes(count)?.iter().rev().fold(0, |sum, &byte| sum << 8 | u128::from(byte)))
    }

    pub fn varint(&mut self) -> Result<u64> {
        let mut number = 0u128;
        for place in 0..10 {
            let byte = self.byte()?;
            number |= u128::from(byte & 0x7F) << (7 * place);
            if byte < 0x80 {
                require(byte != 0 || place == 0, "a padded varint")?;
                return number.try_into().or(Err("over 64 bits"));
            }
        }
        Err("over 64 bits")
    }

    pub fn varint_plus(&mut self, base: u64) -> Result<u64> {
        self.varint()?.checked_add(base).ok_or("over 64 bits")
    }

    /// `base` plus a zigzag varint.
    pub fn zigzag_plus(&mut self, base: u64) -> Result<u64> {
        let coded = i128::from(self.varint()?);
        let step = if coded % 2 == 0 { coded / 2 } else { -(coded + 1) / 2 };
        (i128::from(base) + step).try_into().or(Err("a step leaves the range"))
    }

    /// Packed text. If `trimmed`, its last byte is zero and left out.
    pub fn packed(&mut self, alphabet: &str, characters: u64, trimmed: bool) -> Result<String> {
        let bits = characters.checked_mul(width(alphabet) as u64).ok_or("cut short")?;
        let mut bytes = self.bytes(bits.div_ceil(8) - u64::from(trimmed))?.to_vec();
        bytes.extend(trimmed.then_some(0));
        whole(&bytes, |codes| {
            let mut text = String::new();
            for _ in 0..characters {
                let code = codes.bits(width(alphabet))? as usize;
                text.push(char::from(*alphabet.as_bytes().get(code).ok_or("no such character")?));
            }
            codes.zeros_to_end_of_byte().map(|()| text)
        })
    }

    pub fn uuid(&mut self, alphabet: &str) -> Result<String> {
        let groups = [8, 4, 4, 4, 12].map(|digits| self.packed(alphabet, digits, false));
        Ok(groups.into_iter().collect::<Result<Vec<String>>>()?.join("-"))
    }

    /// `count` of a thing, with nothing reserved in advance.
    pub fn many<T>(&mut self, count: u64, read: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..count).map(|_| read(self)).collect()
    }
}

pub fn is_in(alphabet: &str, text: &str) -> bool {
    text.chars().all(|character| alphabet.contains(character))
}
