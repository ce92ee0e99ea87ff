//! Finds earlier strings and words to repeat.

use super::words::{MIN_WORD, joined_ids_len, looks_like_json, shared_gap, whole_units};
use crate::pack::{BASE64_URL, uuid};
use crate::scan::{Seen, Span, common_prefix, hash, same_bytes};
use crate::text::jwt;
use crate::text::randomness::is_unguessable;

/// Where a string is: in the encoder's buffer, and in the history that the decoder will build.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub(crate) buffer: &'a [u8],
    pub(crate) span: Span,
    pub(crate) history_start: usize,
}

/// The latest place of a string or a word.
#[derive(Clone, Copy)]
pub(crate) struct Earlier {
    pub(crate) text: Span,
    /// The string that holds it.
    string: Span,
    pub(crate) history_start: u32,
    /// Its number in the decoder's string table, if it has been a whole string.
    pub(crate) number: Option<u32>,
}

impl Earlier {
    #[inline]
    pub(crate) fn whole_string(text: Span, history_start: usize, number: u32) -> Self {
        Self { text, string: text, history_start: history_start as u32, number: Some(number) }
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Repeat {
    pub(crate) distance: usize,
    /// Zero when nothing repeats.
    pub(crate) len: usize,
    /// The delimiters and short words before it that repeat too.
    pub(crate) lead: usize,
}

/// The strings and the words of one attribute. One table has both, so either can repeat the other.
#[derive(Default)]
pub(crate) struct Repeats {
    pub(crate) seen: Seen<Earlier>,
    /// Only what is too random to guess may repeat.
    pub(crate) guess_protection: bool,
}

impl Repeats {
    /// Notes the unit of `len` bytes at offset `at` of a string, and gives the longest run of
    /// whole units from there that also followed it last time.
    #[inline(always)]
    pub(super) fn visit(&mut self, place: &Place<'_>, at: usize, len: usize) -> Repeat {
        let Some((earlier, distance)) = self.swap(place, at, len) else { return Repeat::default() };
        if self.guess_protection {
            return Repeat { distance, len, lead: 0 };
        }
        let (string, earlier_string) =
            (&place.buffer[place.span.range()], &place.buffer[earlier.string.range()]);
        let (before, target) = string.split_at(at);
        let (before_source, source) =
            earlier_string.split_at(earlier.text.start() - earlier.string.start());
        let shared = len + common_prefix(&source[len..source.len().min(distance)], &target[len..]);
        let in_json = looks_like_json(string) && looks_like_json(earlier_string);
        // Most words of a sentence repeat alone.
        let len = match shared <= len + MIN_WORD && shared < target.len() && !in_json {
            true => len,
            false => whole_units(source, target, len, shared, in_json),
        };
        let lead = shared_gap(before_source, before);
        Repeat { distance, len, lead: if lead + len <= distance { lead } else { 0 } }
    }

    /// Notes a UUID inside a word that ends at `word_end`, first with what is joined to it and then alone.
    pub(super) fn visit_uuid(
        &mut self,
        place: &Place<'_>,
        at: usize,
        word_end: usize,
    ) -> Option<Repeat> {
        let joined = joined_ids_len(&place.buffer[place.span.range()][at..word_end]);
        let longer = (joined > uuid::CHARACTERS && !self.guess_protection).then_some(joined);
        longer.into_iter().chain([uuid::CHARACTERS]).find_map(|len| {
            self.swap(place, at, len).map(|(_, distance)| Repeat { distance, len, lead: 0 })
        })
    }

    /// Notes a JWT's header of `len` bytes, and gives its repeat with the claims that came again.
    pub(super) fn visit_jwt(&mut self, place: &Place<'_>, at: usize, len: usize) -> Option<Repeat> {
        let (earlier, distance) = self.swap(place, at, len)?;
        let source = &place.buffer[earlier.text.end()..earlier.string.end()];
        let payload = &place.buffer[place.span.range()][at + len..];
        let payload = &payload[..BASE64_URL.leading_members(payload).min(distance - len)];
        let claims = jwt::whole_claims_len(&payload[..common_prefix(source, payload)]);
        Some(Repeat { distance, len: len + claims, lead: 0 })
    }

    /// Makes this the unit's latest place, and gives the one before it and how far back that is.
    #[inline(always)]
    fn swap(&mut self, place: &Place<'_>, at: usize, len: usize) -> Option<(Earlier, usize)> {
        let Place { buffer, span, history_start } = *place;
        let text = Span::new(span.start() + at, span.start() + at + len);
        let unit = &buffer[text.range()];
        if self.guess_protection && !is_unguessable(unit) {
            return None;
        }
        let history_start = (history_start + at) as u32;
        let here = Earlier { text, string: span, history_start, number: None };
        let found = self.seen.find(
            hash(unit),
            #[inline(always)]
            |earlier| same_bytes(&buffer[earlier.text.range()], unit),
        );
        let entry = match found {
            Ok(index) => &mut self.seen[index],
            Err(vacancy) => {
                self.seen.add(vacancy, here);
                return None;
            }
        };
        let earlier = std::mem::replace(entry, Earlier { number: entry.number, ..here });
        let distance = (history_start - earlier.history_start) as usize;
        // A repeat may not overlap its source, as the starts of blank lines could.
        (distance >= len).then_some((earlier, distance))
    }
}
