//! Text that was wrapped in base64, as JSON and URLs often are. The text inside packs better.

use crate::pack::{Alphabet, BASE64, BASE64_URL};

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
#[inline]
pub(crate) fn may_hold_text(text: &[u8]) -> bool {
    // The code of each character in either alphabet, or all ones.
    static CODES: [u8; 256] =
        byte_table!(|byte| match (BASE64.code(byte), BASE64_URL.code(byte)) {
            (Some(code), _) | (_, Some(code)) => code,
            _ => u8::MAX,
        });
    // Where the top bits of three bytes lie in the codes of their four characters.
    const TOP_BITS: [u8; 4] = [0x20, 0x08, 0x02, 0];
    text.first_chunk::<MIN_CHARS>().is_some_and(|start| {
        let top_bit = |at: usize| CODES[usize::from(start[at])] & TOP_BITS[at % 4];
        (0..12).fold(0, |bits, at| bits | top_bit(at)) == 0
    })
}

/// The first variant in which `text` is the base64 of something readable, and that.
pub(crate) fn parse(text: &str) -> Option<(u8, String)> {
    let is_readable = |byte: u8| !byte.is_ascii_control() || byte.is_ascii_whitespace();
    let found = (0..).zip(VARIANTS).find_map(|(step, it)| Some((step, it.decode(text)?)));
    found.filter(|(_, inner)| inner.bytes().all(is_readable))
}

impl Variant {
    /// The text that [`Self::print`] would turn into exactly `encoded`.
    pub(crate) fn decode(self, encoded: &str) -> Option<String> {
        let digits = if self.padded { encoded.trim_end_matches('=') } else { encoded };
        let len = digits.len() - digits.len().div_ceil(4);
        if self.encoded_len(len) != encoded.len() {
            return None;
        }
        let mut bytes = vec![0; len];
        self.alphabet.pack_exact(digits.as_bytes(), &mut bytes).ok()?;
        String::from_utf8(bytes).ok()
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
