//! Chooses the symbols for a string, greedily and in one pass.

use std::ops::Range;

use super::bits::BitWriter;
use super::class::{self, ALPHANUMERIC, ENDS_LINE, IN_WORD, LINE_BREAK};
use super::repeats::{Place, Repeat, Repeats};
use super::words::{self, MIN_WORD};
use super::{ASTRAL_BITS, BASIC_PLANE_BITS, BLOCK_BITS, DISTANCE_ORDER, FIRST_BLOCK, LENGTH_ORDER};
use crate::dictionary::Dictionary;
use crate::dictionary::code::{Code, Context, symbol};
use crate::dictionary::phrases::Phrase;
use crate::pack::uuid;
use crate::scan::first_eight;
use crate::text::token::{self, Alphabets};
use crate::wire::tags;

/// A repeat costs about as much as this many letters, or this many characters of indentation.
const REPEAT_LETTERS: usize = 5;
const REPEAT_BLANKS: usize = 3;
/// Shorter tokens save less than their tag and alignment cost.
const MIN_TOKEN: usize = 16;
/// A shorter string has no room for a token, and its words gain too little by repeating.
const MIN_CUT_INTO_WORDS: usize = MIN_TOKEN;

/// Watches the encoder's choices, for the trainer to learn from.
pub(crate) trait SymbolObserver {
    fn symbol(&mut self, _context: Context, _symbol: u8) {}
    fn phrase(&mut self, _index: usize) {}
    /// A range of `text` was written as one phrase, token or run of plain characters.
    fn piece(&mut self, _text: &[u8], _range: Range<usize>) {}
}

/// Nobody is watching.
impl SymbolObserver for () {}

/// Writes a string. With no `repeats`, the bytes depend on nothing but its text.
#[inline(never)]
pub(crate) fn write(
    place: &Place<'_>,
    repeats: Option<&mut Repeats>,
    dictionary: &Dictionary,
    observer: &mut (impl SymbolObserver + ?Sized),
    out: &mut Vec<u8>,
) {
    Writer::new(dictionary, observer, out).string(place, repeats);
}

/// Writes a string that stands whole in earlier text.
#[inline(never)]
pub(crate) fn write_repeat(
    repeat: Repeat,
    last_byte: u8,
    dictionary: &Dictionary,
    observer: &mut (impl SymbolObserver + ?Sized),
    out: &mut Vec<u8>,
) {
    let mut writer = Writer::new(dictionary, observer, out);
    writer.repeat(repeat);
    writer.context = Context::after_segment(last_byte);
    writer.end();
}

struct Writer<'a, O: ?Sized> {
    dictionary: &'a Dictionary,
    code: &'a Code,
    observer: &'a mut O,
    bits: BitWriter<'a>,
    context: Context,
}

impl<'a, O: SymbolObserver + ?Sized> Writer<'a, O> {
    #[inline(always)]
    fn new(dictionary: &'a Dictionary, observer: &'a mut O, out: &'a mut Vec<u8>) -> Self {
        let mut bits = BitWriter::new(out);
        bits.put(u32::from(tags::PHRASES >> 4), 4);
        Self { dictionary, code: dictionary.code(), observer, bits, context: Context::START }
    }

    #[inline(always)]
    fn string(mut self, place: &Place<'_>, mut repeats: Option<&mut Repeats>) {
        let text = &place.buffer[place.span.range()];
        // What follows the string lets eight bytes be loaded anywhere in it.
        let padded = &place.buffer[place.span.start()..];
        let phrases = self.dictionary.phrases();
        let mut word_end = if text.len() < MIN_CUT_INTO_WORDS { text.len() } else { 0 };
        let (mut at, mut block) = (0, FIRST_BLOCK);
        while at < text.len() {
            let rest = &text[at..];
            let head = first_eight(&padded[at..]);
            let phrase = phrases.longest(head, rest);
            let phrase_len = usize::from(phrase.len);
            let mut repeat = Repeat::default();
            if at >= word_end {
                let class = class::of(head as u8);
                if class & IN_WORD != 0 {
                    let is_whole = at == 0 || !class::is(text[at - 1], IN_WORD);
                    let len = words::word_len(rest, is_whole);
                    // A phrase may have ended inside a word, whose rest is no unit.
                    if (MIN_WORD..text.len()).contains(&len)
                        && (is_whole || at == word_end || words::is_uuid_at(text, at))
                        && let Some(repeats) = &mut repeats
                    {
                        repeat = repeats.visit(place, at, len);
                        repeat.len *= usize::from(repeat.len > REPEAT_LETTERS);
                    }
                    word_end = at + len;
                } else if class & (ENDS_LINE | LINE_BREAK) != 0
                    && head.to_le_bytes()[..4].contains(&b'\n')
                    && let Some(repeats) = &mut repeats
                {
                    repeat = repeated_line_start(repeats, place, at);
                }
            }
            let len = if repeat.len > phrase_len + 2 {
                self.repeat(repeat);
                word_end = word_end.max(at + repeat.len);
                repeat.len
            } else if at + MIN_TOKEN <= word_end
                && phrase_len <= 4
                && (at == 0 || !class::is(text[at - 1], ALPHANUMERIC))
                && let Some(token) = leading_token(&text[at..word_end], self.code)
            {
                self.symbol(symbol::TOKEN);
                let len = token.write(rest, self.bits.align());
                self.observer.piece(text, at..at + len);
                len
            } else if phrase_len > 0 {
                self.observer.piece(text, at..at + phrase_len);
                self.phrase(phrase);
                phrase_len
            } else {
                let len = match (head as u8).is_ascii() {
                    true => self.characters(rest),
                    false => self.other_script(rest, &mut block),
                };
                self.observer.piece(text, at..at + len);
                at += len;
                continue;
            };
            at += len;
            self.context = Context::after_segment(text[at - 1]);
        }
        self.end();
    }

    #[inline(always)]
    fn end(mut self) {
        self.symbol(symbol::END);
        self.bits.align();
    }

    #[inline(always)]
    fn symbol(&mut self, symbol: u8) {
        self.symbol_and(symbol, 0, 0);
    }

    /// A symbol, and up to 20 bits after it.
    #[inline(always)]
    fn symbol_and(&mut self, symbol: u8, bits: u32, count: u32) {
        self.observer.symbol(self.context, symbol);
        let code = self.code.encode(self.context, symbol);
        self.bits.put(code.bits() << count | bits, code.len() + count);
    }

    #[inline(always)]
    fn repeat(&mut self, repeat: Repeat) {
        self.symbol(symbol::REPEAT);
        self.bits.put_number(repeat.distance - 1, DISTANCE_ORDER);
        self.bits.put_number(repeat.len - 1, LENGTH_ORDER);
    }

    #[inline(always)]
    fn phrase(&mut self, phrase: Phrase) {
        let (symbol, index, index_bits) = phrase.spelling();
        self.observer.phrase(phrase.index.into());
        self.symbol_and(symbol, index, index_bits);
    }

    /// Spells out the ASCII at the start of `text`, up to the next place where a phrase could begin.
    #[inline(always)]
    fn characters(&mut self, text: &[u8]) -> usize {
        let mut code = self.code.encode(self.context, text[0]);
        let mut len = 0;
        loop {
            self.observer.symbol(self.context, text[len]);
            self.bits.put(code.bits(), code.len());
            self.context = Context::after_literal(text[len]);
            len += 1;
            let Some(&next) = text.get(len) else { return len };
            code = self.code.encode(self.context, next);
            if !code.goes_on() {
                return len;
            }
        }
    }

    /// Spells out a word in an alphabet such as Cyrillic, or one character of a script such as
    /// Chinese, in which a phrase could begin anywhere.
    #[inline(always)]
    fn other_script(&mut self, text: &[u8], block: &mut u32) -> usize {
        let mut len = 0;
        loop {
            let (point, width) = first_character(&text[len..]);
            match point {
                _ if point >> BLOCK_BITS == *block => {
                    self.symbol_and(symbol::SAME_BLOCK, point % (1 << BLOCK_BITS), BLOCK_BITS);
                }
                ..=0xffff => self.symbol_and(symbol::BASIC_PLANE, point, BASIC_PLANE_BITS),
                _ => {
                    self.symbol(symbol::ASTRAL);
                    self.bits.put(point, ASTRAL_BITS);
                }
            }
            *block = point >> BLOCK_BITS;
            self.context = Context::OTHER_SCRIPT;
            len += width;
            if width > 2 || text.get(len).is_none_or(u8::is_ascii) {
                return len;
            }
        }
    }
}

/// The code point and the width of the character beyond ASCII that starts the UTF-8 `text`.
#[inline(always)]
fn first_character(text: &[u8]) -> (u32, usize) {
    let join = |high: u32, byte: u8| high << 6 | u32::from(byte & 0x3f);
    match *text {
        [lead @ ..0xe0, a, ..] => (join(u32::from(lead & 0x1f), a), 2),
        [lead @ ..0xf0, a, b, ..] => (join(join(u32::from(lead & 0x0f), a), b), 3),
        _ => (text[1..4].iter().copied().fold(u32::from(text[0] & 0x07), join), 4),
    }
}

/// The repeat of the line break at `at` with its indentation, and with its key if that repeats too.
#[inline(never)]
fn repeated_line_start(repeats: &mut Repeats, place: &Place<'_>, at: usize) -> Repeat {
    let text = &place.buffer[place.span.range()];
    let Some((indented, keyed)) = words::line_start_lens(&text[at..]) else {
        return Repeat::default();
    };
    let mut repeat = Repeat::default();
    if keyed > indented && keyed < text.len() {
        repeat = repeats.visit(place, at, keyed);
    }
    if repeat.len == 0 && (REPEAT_BLANKS + 1..text.len()).contains(&indented) {
        repeat = repeats.visit(place, at, indented);
    }
    repeat
}

/// Random text at the start of a word.
enum LeadingToken {
    Uuid([u8; 1 + uuid::BYTES]),
    Packed(Alphabets, usize),
}

#[inline(never)]
fn leading_token(word: &[u8], code: &Code) -> Option<LeadingToken> {
    if let Some(uuid) = word.get(..uuid::CHARACTERS).and_then(token::parse_uuid) {
        return Some(LeadingToken::Uuid(uuid));
    }
    // Words have separators, so this rules out nearly all of them at little cost.
    if !word[..8].iter().all(|&byte| class::is(byte, ALPHANUMERIC)) {
        return None;
    }
    let alphabets = Alphabets::of_start(word);
    if !alphabets.look_random(word, code) {
        return None;
    }
    let (alphabets, len) = alphabets.extent(word);
    Some(LeadingToken::Packed(alphabets, len))
}

impl LeadingToken {
    /// Gives the number of characters.
    #[inline(never)]
    fn write(self, text: &[u8], out: &mut Vec<u8>) -> usize {
        match self {
            Self::Uuid(uuid) => {
                out.extend_from_slice(&uuid);
                uuid::CHARACTERS
            }
            Self::Packed(alphabets, len) => {
                let packed = alphabets.write(&text[..len], out);
                debug_assert!(packed, "`extent` checked the alphabet");
                len
            }
        }
    }
}
