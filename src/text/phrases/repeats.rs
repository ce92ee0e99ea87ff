//! Finds earlier strings and words to repeat.

use super::words::{shared_gap, whole_units};
use crate::scan::{Seen, Span, common_prefix, hash, same_bytes};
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
        let Place { buffer, span, history_start } = *place;
        let target = &buffer[span.start() + at..span.end()];
        let unit = &target[..len];
        if self.guess_protection && !is_unguessable(unit) {
            return Repeat::default();
        }
        let here = Earlier {
            text: Span::new(span.start() + at, span.start() + at + len),
            string: span,
            history_start: (history_start + at) as u32,
            number: None,
        };
        let same = |earlier: &Earlier| same_bytes(&buffer[earlier.text.range()], unit);
        let entry = match self.seen.find(hash(unit), same) {
            Ok(index) => &mut self.seen[index],
            Err(vacancy) => {
                self.seen.add(vacancy, here);
                return Repeat::default();
            }
        };
        let earlier = std::mem::replace(entry, Earlier { number: entry.number, ..here });
        let distance = (here.history_start - earlier.history_start) as usize;
        // A repeat may not overlap its source, as the starts of blank lines could.
        if distance < len {
            return Repeat::default();
        }
        if self.guess_protection {
            return Repeat { distance, len, lead: 0 };
        }
        let source = &buffer[earlier.text.start()..earlier.string.end()];
        let shared = len + common_prefix(&source[len..source.len().min(distance)], &target[len..]);
        let len = whole_units(source, target, len, shared);
        let lead = shared_gap(
            &buffer[earlier.string.start()..earlier.text.start()],
            &buffer[span.start()..here.text.start()],
        );
        Repeat { distance, len, lead: if lead + len <= distance { lead } else { 0 } }
    }
}
