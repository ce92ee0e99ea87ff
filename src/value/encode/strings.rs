//! Picks a form for a string: the first special one that fits, or else the smallest spelling.

use super::json;
use super::tape::Recorder;
use super::writer::{Observer, Writer};
use crate::error::Result;
use crate::scan::{Span, hash, same_bytes};
use crate::text::decimal::Decimal;
use crate::text::phrases::{self, Place};
use crate::text::time::Time;
use crate::text::token::{self, Token};
use crate::text::{base64, ip, jwt, randomness};
use crate::value::json::{STYLES, may_be_json};
use crate::wire::tags;

/// A shorter string is tried as phrases even if it looks random, since that costs little.
const CLEARLY_A_TOKEN: usize = 12;
/// Fewer printable bytes than this may be numbers by chance, and would gain little.
const CLEARLY_TEXT: usize = 16;

impl<O: Observer> Writer<'_, O> {
    pub(super) fn string(&mut self, span: Span, depth: u32) {
        let text = span.bytes_of(&self.tape.text);
        if let Some(time) = Time::parse(text) {
            let previous = self.memory.time.replace(time).filter(|_| !self.guess_protection);
            time.write(previous, self.out);
            return self.count_string(span);
        }
        if text.is_empty() {
            self.out.push(tags::RAW);
            return self.count_string(span);
        }
        let key = hash(text);
        if let Some(index) = self.dictionary.find_hashed_word(text, key) {
            self.observer.word(index);
            return write_word(index, self.out);
        }
        let same = |(earlier, _): &(Span, u32)| same_bytes(earlier.bytes_of(&self.tape.text), text);
        if let Some(&(_, number)) = self.memory.strings.find(key, same) {
            let back = self.memory.string_count - 1 - number;
            return tags::write_with_varint(tags::REPEAT, back.into(), self.out);
        }
        self.observer.string(span.of(&self.tape.text));
        let is_typed = self.typed(span);
        let is_embedded = !is_typed && self.embedded(span, depth);
        if !is_typed && !is_embedded {
            self.spelled(span);
        }
        let may_repeat = !self.guess_protection || {
            let text = span.of(&self.tape.text);
            // A signature makes a whole JWT unguessable. Base64 only looks random.
            let signature = text.rsplit_once('.').filter(|_| text.starts_with("eyJ"));
            let token = if is_embedded { signature.map_or("", |it| it.1) } else { text };
            randomness::is_unguessable(token.as_bytes())
        };
        // One character is no longer than a repeat, and a lone string is never repeated.
        if may_repeat && span.len() > 1 && self.tape.nodes.len() > 1 {
            let rehash = |(earlier, _): &(Span, u32)| hash(earlier.bytes_of(&self.tape.text));
            self.memory.strings.insert_unique(key, (span, self.memory.string_count), rehash);
        }
        self.count_string(span);
    }

    /// Keeps step with the reader's history, which gains every string but words and repeats.
    #[inline]
    fn count_string(&mut self, span: Span) {
        self.memory.string_count += 1;
        self.memory.history_len += span.len();
    }

    /// Writes a number, UUID or address, and says whether the string was one.
    #[inline]
    fn typed(&mut self, span: Span) -> bool {
        let text = span.bytes_of(&self.tape.text);
        if !matches!(text[0], b'0'..=b'9' | b'a'..=b'f' | b'A'..=b'F' | b'-') {
            return false;
        }
        if let Some(uuid) = token::parse_uuid(text) {
            self.out.extend(uuid);
        } else if text[0] <= b'9'
            && let Some(decimal) = Decimal::parse(text)
        {
            decimal.write(tags::DECIMAL_TEXT, self.out);
        } else {
            return ip::write(span.of(&self.tape.text), self.out);
        }
        true
    }

    /// Writes a JWT, JSON or base64 as the values inside it, and says whether it did. Those values
    /// count against the limits too, and where they do not fit the string stays a string.
    #[inline]
    fn embedded(&mut self, span: Span, depth: u32) -> bool {
        let text = span.of(&self.tape.text);
        if let Some(parts) = jwt::parse(text) {
            self.inner(tags::JWT, depth, |recorder| {
                parts.iter().try_for_each(|part| recorder.string(part))
            })
        } else if may_be_json(text.as_bytes()) {
            let text = text.to_owned();
            (tags::JSON..).zip(&STYLES).any(|(tag, style)| {
                self.inner(tag, depth, |recorder| json::parse(&text, style, recorder))
            })
        } else if base64::may_hold_text(text.as_bytes())
            && let Some((step, inner)) = base64::parse(text)
        {
            self.inner(tags::BASE64 + step, depth, |recorder| recorder.string(&inner))
        } else {
            false
        }
    }

    /// Bytes that are really text, as password hashes often are, take a string's forms.
    pub(super) fn byte_list(&mut self, span: Span, depth: u32) {
        let bytes = &self.tape.bytes[span.range()];
        if bytes.len() >= CLEARLY_TEXT
            && bytes.iter().all(|byte| (b' '..=b'~').contains(byte))
            && let Ok(text) = String::from_utf8(bytes.to_vec())
            && self.inner(tags::TEXT_LIST, depth, |recorder| recorder.string(&text))
        {
            return;
        }
        tags::write_with_varint(tags::BYTE_LIST, span.len() as u64, self.out);
        self.out.extend_from_slice(&self.tape.bytes[span.range()]);
    }

    /// Writes `tag` and the values that `record` adds to the tape, unless it fails.
    fn inner(
        &mut self,
        tag: u8,
        depth: u32,
        record: impl FnOnce(&mut Recorder<'_>) -> Result<()>,
    ) -> bool {
        let (first, text_len, bytes_len) =
            (self.tape.nodes.len(), self.tape.text.len(), self.tape.bytes.len());
        let mut recorder =
            Recorder { tape: self.tape, budget: self.budget.inside_string(depth as usize) };
        let recorded = recorder.budget.enter().and_then(|()| record(&mut recorder)).is_ok();
        if recorded {
            self.budget.take_charges(recorder.budget);
            self.out.push(tag);
            self.values(first, self.tape.nodes.len());
        } else {
            self.tape.nodes.truncate(first);
            self.tape.text.truncate(text_len);
            self.tape.bytes.truncate(bytes_len);
        }
        recorded
    }

    /// Writes a string as a token, as phrases or raw, whichever is smallest.
    fn spelled(&mut self, span: Span) {
        let text = span.bytes_of(&self.tape.text);
        let token = Token::parse(text);
        if let Some(token) = token
            && text.len() >= CLEARLY_A_TOKEN
            && phrases::looks_random(text, token, self.dictionary.code())
        {
            return token.write(text, self.out);
        }
        let start = self.out.len();
        let place = Place {
            buffer: &self.tape.text,
            span,
            history_start: self.memory.history_len,
            guess_protection: self.guess_protection,
        };
        phrases::Writer::new(self.dictionary, self.observer, self.out)
            .write(place, &mut self.memory.words);
        let written = self.out.len() - start;
        let is_short = text.len() <= usize::from(tags::RAW_LAST - tags::RAW);
        let raw_len = 1 + text.len() + if is_short { 0 } else { tags::length_width(text.len()).1 };
        if let Some(token) = token.filter(|token| token.encoded_len() <= written.min(raw_len - 1)) {
            self.out.truncate(start);
            token.write(text, self.out);
        } else if raw_len <= written {
            self.out.truncate(start);
            if is_short {
                self.out.push(tags::RAW + text.len() as u8);
                self.out.extend_from_slice(text);
            } else {
                tags::write_sized(tags::LONG_RAW, text, self.out);
            }
        }
    }
}

#[inline]
fn write_word(index: usize, out: &mut Vec<u8>) {
    match index {
        ..tags::NEAR_WORDS => out.push(tags::WORD + index as u8),
        tags::NEAR_WORDS..tags::FAR_WORDS => {
            let [high, low] = ((index - tags::NEAR_WORDS) as u16).to_be_bytes();
            out.extend([tags::FAR_WORD + high, low]);
        }
        _ => tags::write_with_varint(tags::FARTHEST_WORD, (index - tags::FAR_WORDS) as u64, out),
    }
}
