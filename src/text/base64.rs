//! Text that was wrapped in base64, as JSON and URLs often are. The text inside packs better.

use crate::pack::{Alphabet, BASE64, BASE64_URL};
use crate::scan::Span;

/// Shorter text would gain little, and random tokens decode to it by chance.
const MIN_CHARS: usize = 16;

/// One way of writing base64.
#[derive(Clone, Copy)]
pub(crate) struct Variant {
    alphabet: &'static Alphabet,
    /// `=` fills the text to a multiple of four characters.
    padded: bool,
}

pub(crate) static URL: Variant = Variant { alphabet: &BASE64_URL, padded: false };

/// One for each `BASE64` tag.
pub(crate) static VARIANTS: [Variant; 4] = [
    URL,
    Variant { alphabet: &BASE64, padded: false },
    Variant { alphabet: &BASE64_URL, padded: true },
    Variant { alphabet: &BASE64, padded: true },
];

/// Whether `text` starts as the base64 of ASCII does. Few other strings do.
#[inline(always)]
pub(crate) fn may_hold_text(text: &[u8]) -> bool {
    // The code of each character in either alphabet, or all ones.
    static CODES: [u8; 256] =
        byte_table!(|byte| match (BASE64.code(byte), BASE64_URL.code(byte)) {
            (Some(code), _) | (_, Some(code)) => code,
            _ => u8::MAX,
        });
    // Where the top bits of three bytes lie in the codes of their four characters.
    const TOP_BITS: [u8; 4] = [0x20, 0x08, 0x02, 0];
    let Some(start) = text.first_chunk::<MIN_CHARS>() else { return false };
    let top_bit = |at: usize| CODES[usize::from(start[at])] & TOP_BITS[at % 4];
    [0, 4, 8].into_iter().all(|at| top_bit(at) | top_bit(at + 1) | top_bit(at + 2) == 0)
}

/// The first variant in which the text at `span` is the base64 of something readable, and the place
/// where that was appended to `buffer`.
pub(crate) fn parse(span: Span, buffer: &mut Vec<u8>) -> Option<(u8, Span)> {
    let is_readable = |byte: &u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
    let mut variants = (0..).zip(VARIANTS);
    let found = variants.find_map(|(step, it)| Some((step, it.decode(span, buffer)?)));
    found.filter(|(_, inner)| buffer[inner.range()].iter().all(is_readable))
}

impl Variant {
    /// Appends the text that [`Self::print`] would turn into exactly what `buffer` has at `span`.
    pub(crate) fn decode(self, span: Span, buffer: &mut Vec<u8>) -> Option<Span> {
        let padding =
            buffer[span.range()].iter().rev().take_while(|&&byte| self.padded && byte == b'=');
        let digits = span.len() - padding.count();
        let len = digits - digits.div_ceil(4);
        if self.encoded_len(len) != span.len() {
            return None;
        }
        let start = buffer.len();
        buffer.resize(start + len, 0);
        let (earlier, text) = buffer.split_at_mut(start);
        let packed = self.alphabet.pack_exact(&earlier[span.start()..][..digits], text);
        if packed.is_ok() && (text.is_ascii() || str::from_utf8(text).is_ok()) {
            return Some(Span::new(start, start + len));
        }
        buffer.truncate(start);
        None
    }

    /// The characters that `len` bytes take.
    pub(crate) fn encoded_len(self, len: usize) -> usize {
        digit_count(len).next_multiple_of(if self.padded { 4 } else { 1 })
    }

    pub(crate) fn print(self, text: &str, out: &mut String) {
        let digits = digit_count(text.len());
        let printed = self.alphabet.unpack_onto(text.as_bytes(), digits, out);
        debug_assert!(printed, "any bytes have a base64 form");
        (digits..self.encoded_len(text.len())).for_each(|_| out.push('='));
    }
}

fn digit_count(len: usize) -> usize {
    len + len.div_ceil(3)
}
