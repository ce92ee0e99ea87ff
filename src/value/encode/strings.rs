//! Picks a form for a string: the first special one that fits, or else the smallest spelling.

use super::writer::{Writer, Written};
use crate::scan::{Span, Vacancy, hash, same_bytes};
use crate::text::decimal::Decimal;
use crate::text::ip;
use crate::text::phrases::{Earlier, Place, Repeat};
use crate::text::randomness::is_unguessable;
use crate::text::time::Time;
use crate::text::token::{self, Alphabets};
use crate::wire::tags;

/// A shorter string is tried as phrases even if it looks random, since that costs little.
const CLEARLY_A_TOKEN: usize = 12;
/// A shorter string costs less to spell than to point at in earlier text.
const WORTH_POINTING_AT: usize = 6;

/// A string's entry among the earlier ones, or the place for it.
type Found = Result<usize, Vacancy>;

impl Writer<'_> {
    #[inline(never)]
    pub(super) fn string(&mut self, span: Span, depth: u32) {
        let text = &self.tape.text[span.range()];
        let written = &mut *self.written;
        if text.is_empty() {
            written.out.push(tags::RAW);
            return self.count_string(span);
        }
        if let Some(time) = Time::parse(text) {
            let previous = written.time.replace(time).filter(|_| !written.repeats.guess_protection);
            time.write(previous, &mut written.out);
            return self.count_string(span);
        }
        // One character is no longer than a repeat, and a lone string is never repeated.
        let may_repeat = text.len() > 1 && self.tape.nodes.len() > 1;
        let may_be_word = text.len() <= self.dictionary.longest_word();
        let hash = if may_repeat || may_be_word { hash(text) } else { 0 };
        if may_be_word && let Some(index) = self.dictionary.find_hashed_word(text, hash) {
            return self.word(index);
        }
        if !may_repeat {
            self.new_string(span, depth);
            return self.count_string(span);
        }
        let found = self.find_earlier(span, hash);
        if self.repeated_string(&found) {
            return;
        }
        let size_before = self.written.repeats.seen.size();
        if !self.repeated_word(span, &found) {
            self.new_string(span, depth);
        }
        if self.written.repeats.guess_protection && !is_unguessable(&self.tape.text[span.range()]) {
            return self.count_string(span);
        }
        // Adding its words to the table may have filled the vacancy that was found for it.
        let is_stale = self.written.repeats.seen.size() != size_before;
        let found = if is_stale { self.find_earlier(span, hash) } else { found };
        self.remember(span, found);
    }

    #[inline(always)]
    pub(super) fn word(&mut self, index: usize) {
        if let Some(observer) = &mut self.observer {
            observer.word(index);
        }
        write_word(index, &mut self.written.out);
    }

    #[inline(always)]
    pub(super) fn find_earlier(&self, span: Span, hash: u64) -> Found {
        let text = |span: Span| &self.tape.text[span.range()];
        self.written.repeats.seen.find(hash, |earlier| same_bytes(text(earlier.text), text(span)))
    }

    /// Refers to a string that was written before, and says whether there was one.
    #[inline(always)]
    pub(super) fn repeated_string(&mut self, found: &Found) -> bool {
        let written = &mut *self.written;
        let &Ok(index) = found else { return false };
        let Some(number) = written.repeats.seen[index].number else { return false };
        tags::write_with_varint(
            tags::REPEAT,
            (written.strings - 1 - number).into(),
            &mut written.out,
        );
        true
    }

    /// Points at a string that was a word of an earlier one, and says whether it did.
    #[inline(always)]
    fn repeated_word(&mut self, span: Span, found: &Found) -> bool {
        let &Ok(index) = found else { return false };
        let written = &mut *self.written;
        let text = &self.tape.text[span.range()];
        if text.len() < WORTH_POINTING_AT {
            return false;
        }
        let distance = written.history_len - written.repeats.seen[index].history_start as usize;
        written.segments.choose_repeat(Repeat { distance, len: text.len(), lead: 0 });
        self.phrases(span);
        true
    }

    /// Counts a string that was just written, and keeps it for later ones to repeat.
    #[inline(always)]
    pub(super) fn remember(&mut self, span: Span, found: Found) {
        let written = &mut *self.written;
        let entry = Earlier::whole_string(span, written.history_len, written.strings);
        match found {
            Ok(index) => written.repeats.seen[index] = entry,
            Err(vacancy) => _ = written.repeats.seen.add(vacancy, entry),
        }
        self.count_string(span);
    }

    /// Keeps step with the reader's history, which gains every string but words and repeats.
    #[inline(always)]
    pub(super) fn count_string(&mut self, span: Span) {
        self.written.strings += 1;
        self.written.history_len += span.len();
    }

    #[inline(always)]
    pub(super) fn report_string(&mut self, span: Span) {
        if let Some(observer) = &mut self.observer {
            observer.string(str::from_utf8(&self.tape.text[span.range()]).unwrap_or_default());
        }
    }

    /// Writes a string that is no word and no repeat.
    #[inline(always)]
    fn new_string(&mut self, span: Span, depth: u32) {
        self.report_string(span);
        if !write_typed(&self.tape.text[span.range()], &mut self.written.out)
            && !self.embedded(span, depth)
        {
            self.spelled(span, true);
        }
    }

    /// Writes a string as a token, as phrases or raw, whichever is smallest.
    #[inline(always)]
    pub(super) fn spelled(&mut self, span: Span, may_repeat_words: bool) {
        let text = &self.tape.text[span.range()];
        let mut alphabets = Alphabets::of_start(text);
        if text.len() >= CLEARLY_A_TOKEN
            && alphabets.look_random(text, self.dictionary.code())
            && !token::may_hold_uuid(&self.tape.text[span.start()..], text.len())
        {
            if let Some(observer) = &mut self.observer {
                observer.token(text, 0..text.len());
            }
            if !self.dictionary.has_token_prefix(text) {
                if alphabets.write(text, &mut self.written.out) {
                    return;
                }
                alphabets = Alphabets::NONE;
            }
        }
        let Written { out, segments, repeats, history_len, .. } = &mut *self.written;
        let place = Place { buffer: &self.tape.text, span, history_start: *history_len };
        segments.choose(place, may_repeat_words.then_some(repeats), self.dictionary);
        // A token stores no `=` padding, so `least_len` is no bound for text that ends in one.
        let (start, least) =
            (out.len(), if text.ends_with(b"=") { 0 } else { alphabets.least_len(text.len()) });
        self.phrases(span);
        if self.written.out.len() - start >= least {
            shorten(&self.tape.text[span.range()], alphabets, start, &mut self.written.out);
        }
    }

    /// Writes the segments that were chosen for a string.
    #[inline(always)]
    fn phrases(&mut self, span: Span) {
        let Written { out, segments, .. } = &mut *self.written;
        let (text, code) = (&self.tape.text[span.range()], self.dictionary.code());
        match &mut self.observer {
            None => segments.write(text, code, &mut (), out),
            Some(observer) => segments.write(text, code, *observer, out),
        }
    }
}

/// Replaces the phrases of `text`, from `start` on, with a token or raw text that is no longer.
#[inline(never)]
fn shorten(text: &[u8], alphabets: Alphabets, start: usize, out: &mut Vec<u8>) {
    let (end, raw_len) = (out.len(), raw_len(text));
    if alphabets.write(text, out) && out.len() - end <= (end - start).min(raw_len - 1) {
        out.drain(start..end);
    } else if raw_len <= end - start {
        out.truncate(start);
        write_raw(text, out);
    } else {
        out.truncate(end);
    }
}

/// Writes a number, UUID or address, and says whether the string was one.
#[inline(always)]
fn write_typed(text: &[u8], out: &mut Vec<u8>) -> bool {
    if let Some(uuid) = token::parse_uuid(text) {
        out.extend_from_slice(&uuid);
    } else if let Some(decimal) = Decimal::parse(text) {
        decimal.write(tags::DECIMAL_TEXT, out);
    } else {
        return ip::write(text, out);
    }
    true
}

const MAX_SHORT_RAW: usize = (tags::RAW_LAST - tags::RAW) as usize;

#[inline]
fn raw_len(text: &[u8]) -> usize {
    1 + text.len() + if text.len() <= MAX_SHORT_RAW { 0 } else { tags::length_width(text.len()).1 }
}

fn write_raw(text: &[u8], out: &mut Vec<u8>) {
    if text.len() > MAX_SHORT_RAW {
        return tags::write_sized(tags::LONG_RAW, text, out);
    }
    out.push(tags::RAW + text.len() as u8);
    out.extend_from_slice(text);
}

#[inline(always)]
pub(super) fn write_word(index: usize, out: &mut Vec<u8>) {
    match index {
        ..tags::NEAR_WORDS => out.push(tags::WORD + index as u8),
        tags::NEAR_WORDS..tags::FAR_WORDS => {
            let [high, low] = ((index - tags::NEAR_WORDS) as u16).to_be_bytes();
            out.extend_from_slice(&[tags::FAR_WORD + high, low]);
        }
        _ => tags::write_with_varint(tags::FARTHEST_WORD, (index - tags::FAR_WORDS) as u64, out),
    }
}
