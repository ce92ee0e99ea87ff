//! Writes a string's symbols: its chosen segments, and the characters between them.

use std::ops::Range;

use super::bits::BitWriter;
use super::choose::{Form, Segments};
use super::{ASTRAL_BITS, BASIC_PLANE_BITS, BLOCK_BITS, DISTANCE_ORDER, FIRST_BLOCK, LENGTH_ORDER};
use crate::dictionary::code::{Code, Context, phrase_symbol, symbol};
use crate::wire::tags;

/// Watches the encoder's choices, for the trainer to learn from.
pub(crate) trait SymbolObserver {
    fn symbol(&mut self, _context: Context, _symbol: u8) {}
    fn phrase(&mut self, _index: usize) {}
    /// A range of `text` was written as one phrase, repeat or token.
    fn segment(&mut self, _text: &[u8], _range: Range<usize>) {}
    /// A range of `text` is about to be packed as a token.
    fn token(&mut self, _text: &[u8], _range: Range<usize>) {}
    /// A range of `text` was spelled out.
    fn characters(&mut self, _text: &[u8], _range: Range<usize>) {}
}

/// Nobody is watching.
impl SymbolObserver for () {}

impl Segments {
    /// Writes the `text` that these were chosen for.
    #[inline(never)]
    pub(crate) fn write(
        &self,
        text: &[u8],
        code: &Code,
        observer: &mut (impl SymbolObserver + ?Sized),
        out: &mut Vec<u8>,
    ) {
        let bits = BitWriter::new(out);
        let mut writer =
            Writer { code, observer, bits, context: Context::Start, block: FIRST_BLOCK };
        writer.bits.put(u32::from(tags::PHRASES >> 4), 4);
        let (mut at, mut tokens) = (0, &self.tokens[..]);
        let mut segments = self.list.iter();
        loop {
            let segment = segments.next();
            let start = segment.map_or(text.len(), |segment| segment.start as usize);
            writer.observer.characters(text, at..start);
            writer.characters(&text[at..start]);
            let Some(segment) = segment else { break };
            at = start + segment.len as usize;
            if let Form::Token { .. } = segment.form {
                writer.observer.token(text, start..at);
            }
            writer.observer.segment(text, start..at);
            match segment.form {
                Form::Phrase { index, capitalised } => {
                    let (symbol, bits, count) = phrase_symbol(index, capitalised);
                    writer.observer.phrase(index.into());
                    writer.symbol_and(symbol, bits, count);
                }
                Form::Repeat { distance } => {
                    writer.symbol(symbol::REPEAT);
                    writer.bits.put_number(distance - 1, DISTANCE_ORDER);
                    writer.bits.put_number(segment.len - 1, LENGTH_ORDER);
                }
                Form::Token { packed_len } => {
                    let packed;
                    (packed, tokens) = tokens.split_at(packed_len as usize);
                    writer.symbol(symbol::TOKEN);
                    writer.bits.align().extend_from_slice(packed);
                }
            }
            writer.context = Context::after_segment(text[at - 1]);
        }
        writer.symbol(symbol::END);
        writer.bits.align();
    }
}

struct Writer<'a, O: ?Sized> {
    code: &'a Code,
    observer: &'a mut O,
    bits: BitWriter<'a>,
    context: Context,
    block: u32,
}

impl<O: SymbolObserver + ?Sized> Writer<'_, O> {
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
    fn characters(&mut self, mut text: &[u8]) {
        loop {
            while let [byte @ ..0x80, ref rest @ ..] = *text {
                self.symbol(byte);
                self.context = Context::after_literal(byte);
                text = rest;
            }
            if text.is_empty() {
                return;
            }
            let (point, width) = first_character(text);
            self.other_script(point);
            text = &text[width..];
        }
    }

    #[inline(always)]
    fn other_script(&mut self, point: u32) {
        match point {
            _ if point >> BLOCK_BITS == self.block => {
                self.symbol_and(symbol::SAME_BLOCK, point % (1 << BLOCK_BITS), BLOCK_BITS);
            }
            ..=0xffff => self.symbol_and(symbol::BASIC_PLANE, point, BASIC_PLANE_BITS),
            _ => {
                self.symbol(symbol::ASTRAL);
                self.bits.put(point, ASTRAL_BITS);
            }
        }
        (self.block, self.context) = (point >> BLOCK_BITS, Context::OtherScript);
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
