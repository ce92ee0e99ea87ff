//! A whole session in cookies.
//!
//! The sealed bytes are an expiry and then a record, in base64url. The first cookie's value starts
//! with the number of parts and a dot, and the other parts are named `NAME.2` and so on. One seal
//! covers them all, so parts of two responses never open together.

use std::time::{SystemTime, UNIX_EPOCH};

use base64_simd::URL_SAFE_NO_PAD;
use bytes::{Buf, Bytes};

use super::settings::SessionCookie;
use crate::config::Config;
use crate::error::{Error, Result};
use crate::record::{Fields, Handle, KeyRing, Record, put_time};

/// The most that every browser keeps of one cookie, with its name and attributes.
pub(crate) const COOKIE_BYTES: usize = 4096;
pub(crate) const MAX_PARTS: usize = 4;

pub(crate) struct Unsealed {
    pub(crate) record: Record,
    pub(crate) expires_at: Option<SystemTime>,
    pub(crate) has_old_key: bool,
    /// A secret that only this cookie has, however its text is split or escaped.
    pub(crate) fingerprint: Option<[u8; 16]>,
}

impl SessionCookie {
    /// The `Set-Cookie` headers that hold the session, which may have `limit` bytes in all.
    pub(crate) fn seal(
        &self,
        record: &Record,
        max_age: Option<u64>,
        limit: usize,
        keys: &KeyRing,
        config: &Config,
    ) -> Result<Vec<String>> {
        let mut sealed = Vec::with_capacity(record.likely_len());
        keys.seal(self.name.as_bytes(), &mut sealed, |out| {
            put_time(config.timing().expiry(record.header.creation).unwrap_or(UNIX_EPOCH), out);
            record.write_plain(&config.codec, out)
        })?;
        let text = URL_SAFE_NO_PAD.encode_to_string(sealed);
        // The first part has two bytes more in its value, and the others in their names.
        let overhead = self.set(&self.name, "1.", max_age).len();
        let room = COOKIE_BYTES - overhead;
        let count = text.len().div_ceil(room);
        let bytes = text.len() + count * overhead;
        if bytes > limit {
            return Err(Error::CookieTooLarge { bytes, limit });
        }
        let part = |index: usize| &text[index * room..text.len().min((index + 1) * room)];
        let first = self.set(&self.name, &format!("{count}.{}", part(0)), max_age);
        let rest = (1..count).map(|index| self.set(&self.part_name(index), part(index), max_age));
        Ok(std::iter::once(first).chain(rest).collect())
    }

    /// `None` unless `value` starts a session that one of the keys sealed under this name, and that
    /// has not expired. One that needs a dictionary or a later release is an error.
    pub(crate) fn unseal(
        &self,
        value: &str,
        headers: &[&[u8]],
        config: &Config,
    ) -> Result<Option<Unsealed>> {
        let Some((keys, sealed)) = config.keys.as_ref().zip(self.join(value, headers)) else {
            return Ok(None);
        };
        let Some((plain, key)) = keys.open(None, self.name.as_bytes(), &sealed) else {
            return Ok(None);
        };
        let mut plain = Bytes::from(plain);
        let mut fields = Fields(&plain);
        let expires_at = Some(fields.time()?).filter(|&time| time != UNIX_EPOCH);
        if expires_at.is_some_and(|time| time <= config.clock.now()) {
            return Ok(None);
        }
        plain.advance(plain.len() - fields.0.len());
        // A record that is not sealed itself has no use for a key.
        let record = Record::read(plain, &Handle::from_bytes([0; 16]), None, &config.codec)?;
        let (has_old_key, tag) = (key != keys.current_id(), sealed.last_chunk().copied());
        Ok(Some(Unsealed { record, expires_at, has_old_key, fingerprint: tag }))
    }

    /// How many parts to remove or replace, counting the first.
    pub(crate) fn parts_received(&self, headers: &[&[u8]]) -> usize {
        let has_neighbours =
            headers.len() > 1 || headers.iter().any(|header| header.contains(&b';'));
        let is_there =
            |&index: &usize| Self::values(headers, &self.part_name(index)).next().is_some();
        (1..MAX_PARTS).rev().filter(|_| has_neighbours).find(is_there).map_or(1, |index| index + 1)
    }

    pub(crate) fn part_name(&self, index: usize) -> String {
        if index == 0 { self.name.to_string() } else { format!("{}.{}", self.name, index + 1) }
    }

    fn join(&self, value: &str, headers: &[&[u8]]) -> Option<Vec<u8>> {
        let &[digit, b'.', ..] = value.as_bytes() else { return None };
        let count = Some(usize::from(digit.wrapping_sub(b'0')))
            .filter(|it| (1..=MAX_PARTS).contains(it))?;
        let mut text = value.as_bytes()[2..].to_vec();
        for index in 1..count {
            text.extend(Self::values(headers, &self.part_name(index)).next()?.as_bytes());
        }
        if text.len() > MAX_PARTS * COOKIE_BYTES {
            return None;
        }
        let len = URL_SAFE_NO_PAD.decode_inplace(&mut text).ok()?.len();
        text.truncate(len);
        Some(text)
    }
}
