//! Records JSON text on a tape, if it is written exactly in a given style.

use super::tape::{Node, Recorder};
use crate::error::{ErrorKind, Result};
use crate::text::decimal::Decimal;
use crate::value::json::{LETTERS, Style};

pub(super) fn parse(text: &str, style: &Style, recorder: &mut Recorder<'_>) -> Result<()> {
    let mut parser = Parser { rest: text, style };
    parser.value(recorder)?;
    exact(parser.rest.is_empty().then_some(()))
}

fn exact<T>(found: Option<T>) -> Result<T> {
    found.ok_or_else(|| ErrorKind::Malformed("not JSON in this style").into())
}

struct Parser<'a> {
    rest: &'a str,
    style: &'a Style,
}

impl Parser<'_> {
    #[inline]
    fn eat(&mut self, token: &str) -> bool {
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    #[inline]
    fn expect(&mut self, token: &str) -> Result<()> {
        exact(self.eat(token).then_some(()))
    }

    #[inline]
    fn punctuation(&mut self, mark: &str) -> Result<()> {
        self.expect(mark)?;
        if self.style.spaced { self.expect(" ") } else { Ok(()) }
    }

    fn value(&mut self, recorder: &mut Recorder<'_>) -> Result<()> {
        match exact(self.rest.bytes().next())? {
            b'"' => self.string(recorder),
            b'n' => self.expect("null").and_then(|()| recorder.push(Node::Null)),
            b't' => self.expect("true").and_then(|()| recorder.push(Node::Bool(true))),
            b'f' => self.expect("false").and_then(|()| recorder.push(Node::Bool(false))),
            b'[' => {
                let mut list = recorder.open_list()?;
                self.items("]", |parser| {
                    recorder.element(&mut list, |recorder| parser.value(recorder))
                })?;
                recorder.close_list(list)
            }
            b'{' => {
                let mut map = recorder.open_map()?;
                self.items("}", |parser| {
                    recorder.count(&mut map)?;
                    parser.string(recorder)?;
                    parser.punctuation(":")?;
                    parser.value(recorder)
                })?;
                recorder.close_map(map);
                Ok(())
            }
            _ => self.number(recorder),
        }
    }

    /// Reads from an opening bracket to `close`.
    #[inline]
    fn items(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.rest = &self.rest[1..];
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if self.eat(close) {
                return Ok(());
            }
            self.punctuation(",")?;
        }
    }

    fn number(&mut self, recorder: &mut Recorder<'_>) -> Result<()> {
        let in_number = |byte: &u8| matches!(byte, b'0'..=b'9' | b'-' | b'.');
        let (number, rest) = self.rest.split_at(self.rest.bytes().take_while(in_number).count());
        self.rest = rest;
        match exact(Decimal::parse(number.as_bytes()))? {
            Decimal { digits, scale: 0, negative } => {
                recorder.integer(exact(digits.checked_sub(negative.into()))?.into(), negative)
            }
            decimal => recorder.decimal(decimal),
        }
    }

    fn string(&mut self, recorder: &mut Recorder<'_>) -> Result<()> {
        self.expect("\"")?;
        let style = self.style.of_string(self.rest);
        let start = recorder.tape.text.len();
        loop {
            let plain = style.plain_len(self.rest);
            recorder.tape.text.push_str(&self.rest[..plain]);
            self.rest = &self.rest[plain..];
            if self.eat("\"") {
                return recorder.string_since(start);
            }
            self.expect("\\")?;
            recorder.tape.text.push(exact(self.escape(style))?);
        }
    }

    /// Reads what follows a backslash, if the printer would have written that character so.
    fn escape(&mut self, style: &Style) -> Option<char> {
        let letter = self.rest.bytes().next()?;
        if let Some(index) = LETTERS.iter().position(|&known| known == letter) {
            self.rest = &self.rest[1..];
            let byte = *style.lettered.get(index)?;
            return style.escapes(byte).then_some(byte.into());
        }
        let first = self.code_unit("u", style)?;
        let second = if (0xd800..0xdc00).contains(&first) {
            Some(self.code_unit("\\u", style)?)
        } else {
            None
        };
        let character = char::decode_utf16([first].into_iter().chain(second)).next()?.ok()?;
        let lead = character.encode_utf8(&mut [0; 4]).as_bytes()[0];
        (style.escapes(lead) && !style.lettered.contains(&lead)).then_some(character)
    }

    fn code_unit(&mut self, prefix: &str, style: &Style) -> Option<u16> {
        let (digits, rest) = self.rest.strip_prefix(prefix)?.split_at_checked(4)?;
        self.rest = rest;
        digits.bytes().try_fold(0, |unit, digit| {
            Some(unit * 16 + style.hex_digits.iter().position(|&it| it == digit)? as u16)
        })
    }
}
