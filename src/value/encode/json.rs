//! Records JSON text that is on the tape, and finds the styles that print it exactly so.
//!
//! One pass tries all styles: each space and each escape, present or absent, rules some out.

use super::recorder::Recorder;
use super::tape::Node;
use crate::error::Error;
use crate::scan::Span;
use crate::text::decimal::Decimal;
use crate::value::json::{LETTERS, Styles};

/// The text is JSON in none of the styles, or its values pass a limit.
pub(super) struct KeepAsText;

impl From<Error> for KeepAsText {
    fn from(_: Error) -> Self {
        Self
    }
}

/// Gives those of `styles` that fit, of which there is at least one.
pub(super) fn parse(
    text: Span,
    styles: Styles,
    recorder: &mut Recorder<'_>,
) -> Result<Styles, KeepAsText> {
    let mut parser = Parser { at: text.start(), end: text.end(), styles };
    parser.value(recorder)?;
    if parser.at == parser.end && !parser.styles.is_empty() {
        Ok(parser.styles)
    } else {
        Err(KeepAsText)
    }
}

struct Parser {
    at: usize,
    end: usize,
    styles: Styles,
}

impl Parser {
    #[inline(always)]
    fn rest<'t>(&self, recorder: &'t Recorder<'_>) -> &'t [u8] {
        &recorder.tape.text[self.at..self.end]
    }

    #[inline(always)]
    fn eat(&mut self, token: &[u8], recorder: &Recorder<'_>) -> bool {
        let found = self.rest(recorder).starts_with(token);
        self.at += if found { token.len() } else { 0 };
        found
    }

    #[inline(always)]
    fn punctuation(&mut self, mark: u8, recorder: &Recorder<'_>) -> Result<(), KeepAsText> {
        let &[found, next, ..] = self.rest(recorder) else { return Err(KeepAsText) };
        self.at += 1 + usize::from(next == b' ');
        self.styles &= Styles::with_spaces(next == b' ');
        if found == mark && !self.styles.is_empty() { Ok(()) } else { Err(KeepAsText) }
    }

    fn value(&mut self, recorder: &mut Recorder<'_>) -> Result<(), KeepAsText> {
        match *self.rest(recorder).first().ok_or(KeepAsText)? {
            b'"' => self.string(recorder),
            b'n' if self.eat(b"null", recorder) => Ok(recorder.push(Node::Null)?),
            b't' if self.eat(b"true", recorder) => Ok(recorder.push(Node::Bool(true))?),
            b'f' if self.eat(b"false", recorder) => Ok(recorder.push(Node::Bool(false))?),
            b'[' => {
                let mut list = recorder.open_list()?;
                self.items(b']', recorder, |parser, recorder| {
                    recorder.element(&mut list, |recorder| parser.value(recorder))
                })?;
                Ok(recorder.close_list(list)?)
            }
            b'{' => {
                let map = recorder.open_map()?;
                self.items(b'}', recorder, |parser, recorder| {
                    recorder.key(|recorder| parser.string(recorder))?;
                    parser.punctuation(b':', recorder)?;
                    parser.value(recorder)
                })?;
                recorder.close_map(map);
                Ok(())
            }
            _ => self.number(recorder),
        }
    }

    /// Reads from an opening bracket to `close`.
    #[inline(always)]
    fn items<'a>(
        &mut self,
        close: u8,
        recorder: &mut Recorder<'a>,
        mut item: impl FnMut(&mut Self, &mut Recorder<'a>) -> Result<(), KeepAsText>,
    ) -> Result<(), KeepAsText> {
        self.at += 1;
        if self.eat(&[close], recorder) {
            return Ok(());
        }
        loop {
            item(self, recorder)?;
            if self.eat(&[close], recorder) {
                return Ok(());
            }
            self.punctuation(b',', recorder)?;
        }
    }

    fn number(&mut self, recorder: &mut Recorder<'_>) -> Result<(), KeepAsText> {
        let (number, len) = Decimal::parse_start(self.rest(recorder)).ok_or(KeepAsText)?;
        self.at += len;
        Ok(match number {
            Decimal { digits, scale: 0, negative } => recorder
                .integer(digits.checked_sub(negative.into()).ok_or(KeepAsText)?.into(), negative),
            Decimal { digits, scale, negative } => {
                recorder.push(Node::Decimal { digits, scale, negative })
            }
        }?)
    }

    /// A string with no escapes is recorded where it stands.
    #[inline(always)]
    fn string(&mut self, recorder: &mut Recorder<'_>) -> Result<(), KeepAsText> {
        let [b'"', rest @ ..] = self.rest(recorder) else { return Err(KeepAsText) };
        let (len, mut styles) = Styles::plain_run(rest);
        let mut text = Span::new(self.at + 1, self.at + 1 + len);
        self.at = text.end();
        if rest.get(len) != Some(&b'"') {
            text = self.unescape(text, &mut styles, recorder)?;
        }
        self.at += 1;
        self.styles &= styles.for_string(|| &recorder.tape.text[text.range()]);
        Ok(recorder.string_at(text)?)
    }

    /// Copies the `plain` start of a string to the tape's end, and then its rest without escapes.
    #[inline(never)]
    fn unescape(
        &mut self,
        mut plain: Span,
        styles: &mut Styles,
        recorder: &mut Recorder<'_>,
    ) -> Result<Span, KeepAsText> {
        let start = recorder.tape.text.len();
        loop {
            recorder.tape.text.extend_from_within(plain.range());
            let rest = self.rest(recorder);
            if rest.starts_with(b"\"") {
                return Ok(Span::new(start, recorder.tape.text.len()));
            }
            let (character, escape_len, escaping) = escape(rest).ok_or(KeepAsText)?;
            let (len, keeping) = Styles::plain_run(&rest[escape_len..]);
            *styles &= escaping;
            *styles &= keeping;
            plain = Span::new(self.at + escape_len, self.at + escape_len + len);
            self.at = plain.end();
            recorder.tape.text.extend_from_slice(character.encode_utf8(&mut [0; 4]).as_bytes());
        }
    }
}

/// The character that `text` starts by escaping, the escape's length, and the styles that write it.
fn escape(text: &[u8]) -> Option<(char, usize, Styles)> {
    let &[b'\\', letter, ..] = text else { return None };
    if let Some(index) = LETTERS.iter().position(|&known| known == letter) {
        let (byte, styles) = Styles::with_lettered_escape(index);
        return Some((byte.into(), 2, styles));
    }
    let first = code_unit(text)?;
    let second =
        if (0xd800..0xdc00).contains(&first) { Some(code_unit(&text[6..])?) } else { None };
    let character = char::decode_utf16([first].into_iter().chain(second)).next()?.ok()?;
    let escapes = &text[..6 * character.len_utf16()];
    Some((character, escapes.len(), Styles::with_hex_escape(character, escapes)))
}

fn code_unit(text: &[u8]) -> Option<u16> {
    let digits = text.strip_prefix(b"\\u")?.first_chunk::<4>()?;
    digits.iter().try_fold(0, |unit, &it| Some(unit * 16 + char::from(it).to_digit(16)? as u16))
}
