//! Chooses the phrases, repeats and tokens of a string, greedily and in one pass.

use fearless_simd::{Level, Simd, dispatch};

use super::class::{self, ALPHANUMERIC, IN_WORD};
use super::repeats::{Place, Repeat, Repeats};
use super::window::{LOOKAHEAD, WINDOW, Window, Words};
use super::words::{self, MIN_WORD};
use crate::dictionary::Dictionary;
use crate::dictionary::code::Code;
use crate::dictionary::phrases::Phrase;
use crate::pack::uuid;
use crate::scan::first_eight;
use crate::text::jwt;
use crate::text::token::{self, Alphabets};

/// The bytes that must follow a string in its buffer, so that it can be loaded in whole blocks.
pub(crate) const PADDING: usize = WINDOW + 8;

/// A repeat costs about as much as this many letters, or this many characters of indentation.
const REPEAT_LETTERS: usize = 5;
const REPEAT_BLANKS: usize = 3;
/// Shorter tokens save less than their tag and alignment cost.
const MIN_TOKEN: usize = LOOKAHEAD;
/// Random text may start with a shorter phrase by chance.
const MIN_TOKEN_PREFIX: usize = 5;
/// A shorter string has no room for a token, and its words gain too little by repeating.
const MIN_CUT_INTO_WORDS: usize = MIN_TOKEN;

/// A part of a string that is not spelled out.
#[derive(Clone, Copy)]
pub(super) struct Segment {
    pub(super) start: u32,
    pub(super) len: u32,
    pub(super) form: Form,
}

#[derive(Clone, Copy)]
pub(super) enum Form {
    Phrase {
        index: u16,
        capitalised: bool,
    },
    Repeat {
        distance: u32,
    },
    /// It is so many of the next bytes of `Segments::tokens`.
    Token {
        packed_len: u32,
    },
}

/// The segments of one string, in order.
#[derive(Default)]
pub(crate) struct Segments {
    pub(super) list: Vec<Segment>,
    pub(super) tokens: Vec<u8>,
}

impl Segments {
    /// With no `repeats`, the choice depends on nothing but the string's text.
    #[inline(always)]
    pub(crate) fn choose(
        &mut self,
        place: Place<'_>,
        repeats: Option<&mut Repeats>,
        dictionary: &Dictionary,
    ) {
        self.list.clear();
        self.tokens.clear();
        let Self { list, tokens } = self;
        let finder = &mut WordFinder {
            place,
            repeats,
            dictionary,
            tokens,
            word_start: 0,
            word_end: 0,
            cut: usize::MAX,
        };
        dispatch!(Level::new(), simd => choose(simd, finder, list));
    }

    /// Chooses to take a whole string from earlier text.
    pub(crate) fn choose_repeat(&mut self, repeat: Repeat) {
        self.list.clear();
        self.list.push(Segment::repeat(0, repeat));
    }
}

impl Segment {
    fn repeat(at: usize, Repeat { distance, len, lead }: Repeat) -> Self {
        Self {
            start: (at - lead) as u32,
            len: (lead + len) as u32,
            form: Form::Repeat { distance: distance as u32 },
        }
    }
}

#[inline(always)]
fn choose<S: Simd>(simd: S, finder: &mut WordFinder<'_>, list: &mut Vec<Segment>) {
    let Place { buffer, span, .. } = finder.place;
    let phrases = finder.dictionary.phrases();
    let in_json = words::looks_like_json(&buffer[span.range()]);
    let mut start = 0;
    while start < span.len() {
        let (padded, left) = (&buffer[span.start() + start..], span.len() - start);
        let bytes: &[u8; PADDING] = padded.first_chunk().expect("padding follows every string");
        let window = Window::new(simd, bytes.first_chunk().expect("it is longer"), left);
        let pieces = window.piece_starts(phrases.has_other_scripts());
        let words =
            if span.len() < MIN_CUT_INTO_WORDS { Words::default() } else { window.words(in_json) };
        let trusted = if left <= WINDOW { left } else { WINDOW - LOOKAHEAD };
        let mut offset = 0;
        while offset < trusted.min(WINDOW) {
            let head = first_eight(&bytes[offset..]);
            let Phrase { index, len, capitalised } = phrases.longest(head, padded, offset..left);
            if words.starts >> offset & 1 != 0 || start + offset == finder.cut {
                let segment = finder.segment_at(start + offset, words.run(offset), len.into());
                if let Some(segment) = segment {
                    offset = (segment.start + segment.len) as usize - start;
                    push_over(segment, list);
                    continue;
                }
            }
            if len == 0 {
                offset += 1 + (pieces >> offset >> 1).trailing_zeros() as usize;
                continue;
            }
            let form = Form::Phrase { index, capitalised };
            list.push(Segment { start: (start + offset) as u32, len: len.into(), form });
            offset += usize::from(len);
            if usize::from(len) >= MIN_TOKEN_PREFIX && words.may_start_token(offset) {
                finder.cut = start + offset;
            }
        }
        start += offset;
    }
}

/// Adds a segment that may reach back over phrases, which it replaces, or into another segment.
#[inline(always)]
fn push_over(mut segment: Segment, list: &mut Vec<Segment>) {
    while list
        .pop_if(|last| last.start >= segment.start && matches!(last.form, Form::Phrase { .. }))
        .is_some()
    {}
    let overlap =
        list.last().map_or(0, |last| (last.start + last.len).saturating_sub(segment.start));
    (segment.start, segment.len) = (segment.start + overlap, segment.len - overlap);
    list.push(segment);
}

/// Looks for repeats and tokens, at the few places where one could begin.
struct WordFinder<'a> {
    place: Place<'a>,
    repeats: Option<&'a mut Repeats>,
    dictionary: &'a Dictionary,
    tokens: &'a mut Vec<u8>,
    word_start: usize,
    /// Where the last word or repeat ended.
    word_end: usize,
    /// The end of a segment that a token may follow, though the masks show no start there.
    cut: usize,
}

impl WordFinder<'_> {
    /// A repeat or a token at `at`, if one is better than the phrase of `phrase_len` bytes there.
    /// At least `run` bytes from there are in a word.
    #[inline(never)]
    fn segment_at(&mut self, at: usize, run: usize, phrase_len: usize) -> Option<Segment> {
        let text = &self.place.buffer[self.place.span.range()];
        let before = text.get(at.wrapping_sub(1)).map_or(0, |&byte| class::of(byte));
        if at >= self.word_end {
            let repeat = match class::is(text[at], IN_WORD) {
                true if before & IN_WORD == 0 => self.repeated_word(text, at, run),
                // A window may begin inside a character.
                true if matches!(text[at], 0x80..0xc0) => return None,
                true => self.repeated_rest_of_word(text, at),
                false => self.repeated_line_start(text, at),
            };
            if repeat.len >= phrase_len && repeat.lead + repeat.len > phrase_len + 2 {
                self.word_end = self.word_end.max(at + repeat.len);
                return Some(Segment::repeat(at, repeat));
            }
        }
        if at + MIN_TOKEN > self.word_end
            || phrase_len >= MIN_TOKEN_PREFIX
            || before & ALPHANUMERIC != 0 && at != self.cut
        {
            return None;
        }
        self.token(text, at)
    }

    #[inline(always)]
    fn repeated_word(&mut self, text: &[u8], at: usize, run: usize) -> Repeat {
        let run = match text.get(at + run) {
            Some(&next) if class::is(next, IN_WORD) => run + class::run(&text[at + run..], IN_WORD),
            _ => run,
        };
        let len = words::word_len(&text[at..], run);
        (self.word_start, self.word_end) = (at, at + len);
        let Some(repeats) = self.repeats.as_mut().filter(|_| (MIN_WORD..text.len()).contains(&len))
        else {
            return Repeat::default();
        };
        let repeat = repeats.visit(&self.place, at, len);
        if repeat.lead + repeat.len > REPEAT_LETTERS { repeat } else { Repeat::default() }
    }

    /// A phrase may have ended inside a word. The rest repeats only if the whole word does.
    #[inline(never)]
    fn repeated_rest_of_word(&mut self, text: &[u8], at: usize) -> Repeat {
        let passed = text[..at].iter().rev().take_while(|&&it| class::is(it, IN_WORD)).count();
        let repeat = self.repeated_word(text, at - passed, passed);
        let len = repeat.len.saturating_sub(passed);
        if len > REPEAT_LETTERS { Repeat { len, lead: 0, ..repeat } } else { Repeat::default() }
    }

    /// The UUID or the random text at `at`, packed or as a repeat.
    #[inline(never)]
    fn token(&mut self, text: &[u8], at: usize) -> Option<Segment> {
        let word = &text[at..self.word_end];
        let uuid = word.get(..uuid::CHARACTERS).and_then(token::parse_uuid);
        if let Some(repeat) = self.repeated_part(text, at, uuid.is_some()) {
            return Some(Segment::repeat(at, repeat));
        }
        let packed_start = self.tokens.len();
        let len = match uuid {
            Some(packed) => {
                self.tokens.extend_from_slice(&packed);
                uuid::CHARACTERS
            }
            None => pack_random(word, self.dictionary.code(), self.tokens)?,
        };
        let form = Form::Token { packed_len: (self.tokens.len() - packed_start) as u32 };
        Some(Segment { start: at as u32, len: len as u32, form })
    }

    /// The repeat of a UUID, or of the start of a JWT, inside a word that did not repeat whole.
    #[inline(always)]
    fn repeated_part(&mut self, text: &[u8], at: usize, is_uuid: bool) -> Option<Repeat> {
        let repeats = self.repeats.as_mut()?;
        if is_uuid {
            let is_part = self.word_end - self.word_start > uuid::CHARACTERS;
            return (is_part && words::uuid_may_repeat(text, at))
                .then(|| repeats.visit_uuid(&self.place, at, self.word_end))?;
        }
        let starts_value = at == self.word_start || text[at - 1] == b'=';
        let header_len = starts_value.then(|| jwt::header_len(&text[at..]))??;
        let repeat = repeats.visit_jwt(&self.place, at, header_len)?;
        self.cut = at + repeat.len;
        Some(repeat)
    }

    /// The repeat of a line break with its indentation, and with its key if that repeats too.
    #[inline(never)]
    fn repeated_line_start(&mut self, text: &[u8], at: usize) -> Repeat {
        let (Some(repeats), Some((indented, keyed))) =
            (&mut self.repeats, words::line_start_lens(&text[at..]))
        else {
            return Repeat::default();
        };
        let mut repeat = Repeat::default();
        if keyed > indented && keyed < text.len() {
            repeat = repeats.visit(&self.place, at, keyed);
        }
        if repeat.len == 0 && (REPEAT_BLANKS + 1..text.len()).contains(&indented) {
            repeat = repeats.visit(&self.place, at, indented);
        }
        repeat
    }
}

/// Packs the random text that `word` starts with, and gives its length.
fn pack_random(word: &[u8], code: &Code, out: &mut Vec<u8>) -> Option<usize> {
    // Words have separators, so this rules out nearly all of them at little cost.
    if !word[..8].iter().all(|&byte| class::is(byte, ALPHANUMERIC))
        && !token::starts_as_base64(word)
    {
        return None;
    }
    let alphabets = Alphabets::of_start(word);
    if !alphabets.look_random(word, code) {
        return None;
    }
    let (alphabets, len) = alphabets.extent(word);
    alphabets.write(&word[..len], out).then_some(len)
}
