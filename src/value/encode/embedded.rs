//! Writes a JWT, JSON, base64 or a list of bytes as the values inside it. Those values count
//! against the limits too, and where they do not fit the string stays a string.

use super::json::{self, KeepAsText};
use super::recorder::Recorder;
use super::writer::Writer;
use crate::scan::Span;
use crate::text::{base64, jwt};
use crate::value::json::{Styles, may_be_json};
use crate::wire::tags;

/// Fewer printable bytes than this may be numbers by chance, and would gain little.
const CLEARLY_TEXT: usize = 16;

impl Writer<'_> {
    /// Says whether the string was written.
    #[inline(always)]
    pub(super) fn embedded(&mut self, span: Span, depth: u32) -> bool {
        let text = &self.tape.text[span.range()];
        if may_be_json(text) {
            self.inner_values(depth, &|recorder| {
                Ok(tags::JSON + json::parse(span, Styles::ALL, recorder)?.first())
            })
        } else if !base64::may_hold_text(text) {
            false
        } else if let Some(parts) = jwt::split(text) {
            let parts = parts.map(|part| Span::new(part.start, part.end).shifted(span.start()));
            self.inner_values(depth, &|recorder| record_jwt(parts, recorder))
        } else {
            self.inner_values(depth, &|recorder| {
                let (step, inner) =
                    base64::parse(span, &mut recorder.tape.text).ok_or(KeepAsText)?;
                recorder.string_at(inner)?;
                Ok(tags::BASE64 + step)
            })
        }
    }

    /// Bytes that are really text, as password hashes often are, take a string's forms.
    pub(super) fn byte_list(&mut self, span: Span, depth: u32) {
        let record = |recorder: &mut Recorder<'_>| {
            let start = recorder.tape.text.len();
            recorder.tape.text.extend_from_slice(&recorder.tape.bytes[span.range()]);
            recorder.string_at(Span::new(start, start + span.len()))?;
            Ok(tags::TEXT_LIST)
        };
        let is_printable =
            |bytes: &[u8]| bytes.iter().fold(true, |all, it| all & (b' '..=b'~').contains(it));
        let is_text = span.len() >= CLEARLY_TEXT
            && self.tape.bytes[span.range()].chunks(128).all(is_printable);
        if !(is_text && self.inner_values(depth, &record)) {
            tags::write_with_varint(tags::BYTE_LIST, span.len() as u64, &mut self.written.out);
            self.written.out.extend_from_slice(&self.tape.bytes[span.range()]);
        }
    }

    /// Writes the tag that `record` gives and the values that it adds to the tape, unless it fails.
    #[inline(never)]
    fn inner_values(
        &mut self,
        depth: u32,
        record: &dyn Fn(&mut Recorder<'_>) -> Result<u8, KeepAsText>,
    ) -> bool {
        let (mark, budget) = (self.tape.mark(), self.budget.inside_string(depth as usize));
        let mut recorder = Recorder::new(self.tape, self.dictionary, budget);
        let entered = recorder.budget.enter().map_err(KeepAsText::from);
        let Ok(tag) = entered.and_then(|()| record(&mut recorder)) else {
            recorder.rewind(mark);
            return false;
        };
        self.budget.take_charges(recorder.budget);
        self.tape.pad_text();
        self.written.out.push(tag);
        self.values(mark.nodes, self.tape.nodes.len());
        true
    }
}

fn record_jwt(
    [header, payload, signature]: [Span; 3],
    recorder: &mut Recorder<'_>,
) -> Result<u8, KeepAsText> {
    for part in [header, payload] {
        let text = base64::URL.decode(part, &mut recorder.tape.text).ok_or(KeepAsText)?;
        recorder.string_at(text)?;
    }
    recorder.string_at(signature)?;
    Ok(tags::JWT)
}
