//! Reads a string in any of its forms.

use super::item::{Item, Text};
use super::json;
use super::reader::Reader;
use crate::error::{ErrorKind, Result};
use crate::scan::Span;
use crate::text::decimal::Decimal;
use crate::text::time::Time;
use crate::text::{base64, ip, phrases, token};
use crate::value::json::STYLES;
use crate::wire::tags::{self, Form};
use crate::wire::varint;

/// What a thread keeps is enough for a JWT inside JSON.
const MAX_SPARE_TEXTS: usize = 3;
const MAX_SPARE_TEXT: usize = 4096;

impl<'a> Reader<'a> {
    /// The string that follows `tag`. The caller charges for it.
    #[inline(always)]
    pub(super) fn string(&mut self, tag: u8) -> Result<Text> {
        let index = match Form::of(tag) {
            Form::Word => usize::from(tag - tags::WORD),
            Form::FarWord => {
                let index = u16::from_be_bytes([tag - tags::FAR_WORD, self.input.byte()?]);
                tags::NEAR_WORDS + usize::from(index)
            }
            Form::FarthestWord => {
                varint::read_usize(&mut self.input)?.saturating_add(tags::FAR_WORDS)
            }
            Form::Repeat => {
                let back = varint::read_usize(&mut self.input)?;
                let earlier =
                    self.history.strings.iter().nth_back(back).copied().map(Text::in_history);
                return earlier
                    .ok_or_else(|| self.input.malformed("a repeat has no earlier string"));
            }
            _ => {
                let span = self.new_string(tag)?;
                self.history.strings.push(span);
                return Ok(Text::in_history(span));
            }
        };
        let word = self.dictionary.word_span(index).map(Text::in_dictionary);
        word.ok_or_else(|| self.input.malformed("a word is not in the dictionary"))
    }

    /// Appends a string to the history.
    #[inline(never)]
    fn new_string(&mut self, tag: u8) -> Result<Span> {
        let Self { input, history, budget, .. } = self;
        let out = &mut history.text;
        let start = out.len();
        match Form::of(tag) {
            Form::Phrases => {
                phrases::read(tag, input, self.dictionary, budget, &mut history.staging, out)?
            }
            Form::Packed | Form::Token | Form::Uuid => token::read(tag, input, budget, out)?,
            Form::Raw => {
                let bytes = input.take(usize::from(tag - tags::RAW))?;
                self.raw(bytes)?;
            }
            Form::LongRaw => {
                let bytes = tags::read_sized(tag - tags::LONG_RAW, input)?;
                if bytes.len() <= usize::from(tags::RAW_LAST - tags::RAW) {
                    return Err(input.malformed("a length is padded"));
                }
                self.raw(bytes)?;
            }
            Form::DecimalText => Decimal::read(tag - tags::DECIMAL_TEXT, input)?.print(out),
            Form::Time | Form::TimeMillis | Form::TimeDelta => {
                self.time.insert(Time::read(tag, self.time, input)?).print(out)
            }
            Form::Ip => ip::read(tag, input, out)?,
            Form::Jwt | Form::Json | Form::Base64 => return self.embedded(tag),
            Form::Reserved => return Err(input.fault(ErrorKind::UnknownTag(tag))),
            _ => return Err(input.malformed("another value stands for a string")),
        }
        Ok(Span::new(start, self.history.text.len()))
    }

    fn raw(&mut self, bytes: &[u8]) -> Result<()> {
        self.budget.afford(bytes.len())?;
        let text =
            str::from_utf8(bytes).map_err(|_| self.input.malformed("a string is not UTF-8"))?;
        self.history.text.push_str(text);
        Ok(())
    }

    /// The strings inside join the history first, and then the whole.
    #[inline(never)]
    fn embedded(&mut self, tag: u8) -> Result<Span> {
        self.budget.enter()?;
        let mut whole = self.history.spare_texts.pop().unwrap_or_default();
        match Form::of(tag) {
            Form::Jwt => {
                for _ in 0..2 {
                    self.base64(base64::URL, &mut whole)?;
                    whole.push('.');
                }
                let signature = self.charged_string()?;
                whole.push_str(self.text(signature));
            }
            Form::Json => {
                let style = &STYLES[usize::from(tag - tags::JSON)];
                let refuse = |_: Item<'a>, reader: &mut Self, _: &mut String| {
                    Err(reader.input.malformed("a value inside JSON has no JSON form"))
                };
                json::print(self.next()?, self, style, refuse, &mut whole)?;
            }
            _ => self.base64(base64::VARIANTS[usize::from(tag - tags::BASE64)], &mut whole)?,
        }
        self.budget.leave();
        self.budget.afford(whole.len())?;
        let span = Span::append(&whole, &mut self.history.text);
        if whole.capacity() <= MAX_SPARE_TEXT && self.history.spare_texts.len() < MAX_SPARE_TEXTS {
            whole.clear();
            self.history.spare_texts.push(whole);
        }
        Ok(span)
    }

    /// Reads a string, and appends its base64.
    fn base64(&mut self, variant: base64::Variant, out: &mut String) -> Result<()> {
        let inner = self.charged_string()?;
        self.budget.afford(out.len() + variant.encoded_len(inner.span().len()))?;
        variant.print(self.text(inner), out);
        Ok(())
    }
}
