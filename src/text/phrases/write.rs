//! Chooses the symbols for a string, greedily and in one pass.

use std::ops::Range;

use super::bits::BitWriter;
use super::class::{self, ALPHANUMERIC, DIGIT, HEX, IN_WORD, LOWER, OTHER_SCRIPT, UPPER};
use super::repeats::{Place, Repeat, SeenWords};
use super::{ASTRAL_BITS, BASIC_PLANE_BITS, BLOCK_BITS, DISTANCE_ORDER, FIRST_BLOCK, LENGTH_ORDER};
use crate::dictionary::Dictionary;
use crate::dictionary::code::{Code, Context, symbol};
use crate::dictionary::phrases::{Phrase, Phrases};
use crate::pack::uuid;
use crate::text::token::{self, Token};
use crate::wire::tags;

/// A repeat costs about as much as this many characters.
const REPEAT_COST: usize = 5;
/// Shorter tokens save less than their tag and alignment cost.
const MIN_TOKEN: usize = 16;

/// Watches the encoder's choices. The trainer learns from them, and `()` ignores them.
pub(crate) trait SymbolObserver {
    fn symbol(&mut self, _context: Context, _symbol: u8) {}
    fn phrase(&mut self, _index: usize) {}
    /// A range of `text` was written as one phrase, or as one run of plain characters.
    fn piece(&mut self, _text: &str, _range: Range<usize>) {}
}

impl SymbolObserver for () {}

/// Whether spelling `text` out would cost more than packing it as `token`.
#[inline]
pub(crate) fn looks_random(text: &[u8], token: Token, code: &Code) -> bool {
    let sample = &text[..text.len().min(MIN_TOKEN)];
    code.literal_bits(Context::SPACE, sample)
        > sample.len() * token.bits_a_char() + sample.len() / 4
}

pub(crate) struct Writer<'a, O> {
    phrases: Phrases<'a>,
    code: &'a Code,
    observer: &'a mut O,
    bits: BitWriter<'a>,
    context: Context,
    block: u32,
}

impl<'a, O: SymbolObserver> Writer<'a, O> {
    #[inline]
    pub(crate) fn new(
        dictionary: &'a Dictionary,
        observer: &'a mut O,
        out: &'a mut Vec<u8>,
    ) -> Self {
        let mut bits = BitWriter::new(out);
        bits.put(u32::from(tags::PHRASES >> 4), 4);
        let (phrases, code) = (dictionary.phrases(), dictionary.code());
        Self { phrases, code, observer, bits, context: Context::START, block: FIRST_BLOCK }
    }

    #[inline]
    pub(crate) fn write(mut self, place: Place<'_>, seen: &mut SeenWords) {
        let text = place.span.of(place.buffer);
        let bytes = text.as_bytes();
        let mut at = 0;
        while let Some(rest @ [first, ..]) = bytes.get(at..) {
            let before = bytes[..at].last().map_or(0, |&byte| class::of(byte));
            let starts_word = class::of(*first) & !before & IN_WORD != 0;
            let repeat = if starts_word {
                seen.visit(place, at, class::run(rest, IN_WORD))
            } else {
                Repeat::default()
            };
            let phrase = self.phrases.longest(rest);
            let phrase_len = usize::from(phrase.len);
            let len = if repeat.len > REPEAT_COST.max(phrase_len + 2) {
                self.repeat(repeat)
            } else if before & ALPHANUMERIC == 0
                && let Some(len) = self.token(rest, phrase_len)
            {
                len
            } else if phrase_len > 0 {
                self.observer.piece(text, at..at + phrase_len);
                self.phrase(phrase)
            } else {
                let len = match class::is(*first, OTHER_SCRIPT) {
                    true => self.other_script(&text[at..]),
                    false => self.characters(rest),
                };
                self.observer.piece(text, at..at + len);
                at += len;
                continue;
            };
            at += len;
            self.context = Context::after_segment(bytes[at - 1]);
        }
        self.symbol(symbol::END);
        self.bits.align();
    }

    #[inline]
    fn symbol(&mut self, symbol: u8) {
        self.symbol_and(symbol, 0, 0);
    }

    /// A symbol, and up to 20 bits after it.
    #[inline]
    fn symbol_and(&mut self, symbol: u8, bits: u32, count: u32) {
        self.observer.symbol(self.context, symbol);
        let (code, code_len) = self.code.encode(self.context, symbol);
        self.bits.put(code << count | bits, code_len + count);
    }

    #[inline]
    fn repeat(&mut self, repeat: Repeat) -> usize {
        self.symbol(symbol::REPEAT);
        self.bits.put_number(repeat.distance - 1, DISTANCE_ORDER);
        self.bits.put_number(repeat.len - 1, LENGTH_ORDER);
        repeat.len
    }

    #[inline]
    fn phrase(&mut self, phrase: Phrase) -> usize {
        let (symbol, index, index_bits) = phrase.spelling();
        self.observer.phrase(phrase.index.into());
        self.symbol_and(symbol, index, index_bits);
        phrase.len.into()
    }

    /// Writes the token that `text` starts with, unless a phrase covers much of it.
    #[inline]
    fn token(&mut self, text: &[u8], phrase_len: usize) -> Option<usize> {
        if text.len() < MIN_TOKEN || phrase_len > 4 {
            return None;
        }
        if let Some(uuid) = text.get(..uuid::CHARACTERS).and_then(token::parse_uuid) {
            self.symbol(symbol::TOKEN);
            self.bits.align().extend(uuid);
            return Some(uuid::CHARACTERS);
        }
        // Words have separators, so this rules out nearly all of them at little cost.
        if !text[..8].iter().all(|&byte| class::is(byte, ALPHANUMERIC)) {
            return None;
        }
        let sample = &text[..MIN_TOKEN];
        let start = Token::parse(sample).filter(|&token| looks_random(sample, token, self.code))?;
        let len =
            if start.bits_a_char() == 4 { class::run(text, HEX) } else { Token::extent(text) };
        let token = Token::parse(&text[..len])?;
        self.symbol(symbol::TOKEN);
        token.write(&text[..len], self.bits.align());
        Some(len)
    }

    /// Spells out the ASCII at the start of `text`, up to the next place where a phrase could begin.
    #[inline]
    fn characters(&mut self, text: &[u8]) -> usize {
        let goes_on = match class::of(text[0]) & ALPHANUMERIC {
            UPPER if text.get(1).is_some_and(u8::is_ascii_uppercase) => UPPER,
            UPPER | LOWER => LOWER,
            other => other & DIGIT,
        };
        let mut len = 0;
        loop {
            self.symbol(text[len]);
            self.context = Context::after_literal(text[len]);
            len += 1;
            if !text.get(len).is_some_and(|&next| class::is(next, goes_on)) {
                return len;
            }
        }
    }

    #[inline]
    fn other_script(&mut self, text: &str) -> usize {
        let len = class::run(text.as_bytes(), OTHER_SCRIPT);
        for point in text[..len].chars().map(u32::from) {
            let (symbol, count) = match point {
                _ if point >> BLOCK_BITS == self.block => (symbol::SAME_BLOCK, BLOCK_BITS),
                ..=0xffff => (symbol::BASIC_PLANE, BASIC_PLANE_BITS),
                _ => (symbol::ASTRAL, ASTRAL_BITS),
            };
            self.symbol(symbol);
            self.bits.put(point & ((1 << count) - 1), count);
            self.block = point >> BLOCK_BITS;
            self.context = Context::OTHER_SCRIPT;
        }
        len
    }
}
