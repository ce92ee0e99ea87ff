//! Random text in a small alphabet, packed at 4 to 6 bits a character: secrets, hashes and UUIDs.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, u8x64};

use crate::dictionary::code::{Code, Context};
use crate::error::Result;
use crate::limits::budget::Budget;
use crate::pack::{Alphabet, BASE32_UPPER, BASE64, BASE64_URL, HEX_LOWER, HEX_UPPER, uuid};
use crate::scan::first_eight;
use crate::wire::{Cursor, extend_with_zeros, tags, varint};

/// What bcrypt and crypt(3) write.
static CRYPT: Alphabet =
    Alphabet::new(b"./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789");

/// One for each `PACKED` tag, narrowest first.
static KINDS: [&Alphabet; 8] =
    [&HEX_LOWER, &HEX_UPPER, &BASE32_UPPER, &BASE64_URL, &BASE64, &CRYPT, &BASE64_URL, &BASE64];
const HEX: u8 = 0;
const URL: u8 = 3;
const STANDARD: u8 = 4;
/// From here on, `=` pads the text to a multiple of four characters.
const URL_PADDED: u8 = 6;
const STANDARD_PADDED: u8 = 7;

/// For each byte, a bit for each unpadded kind that has it.
static MEMBERSHIP: [u8; 256] = byte_table!(|byte| {
    let (mut kinds, mut kind) = (0, 0);
    while kind < URL_PADDED {
        kinds |= (KINDS[kind as usize].code(byte).is_some() as u8) << kind;
        kind += 1;
    }
    kinds
});

/// One for each `TOKEN` tag: the usual spellings of 64 to 512 random bits, whose length is free.
const USUAL: [Token; 16] = [
    Token::of(HEX, 16, false),
    Token::of(HEX, 24, false),
    Token::of(HEX, 32, false),
    Token::of(HEX, 40, false),
    Token::of(HEX, 64, false),
    Token::of(HEX, 128, false),
    Token::of(URL, 16, false),
    Token::of(URL, 20, false),
    Token::of(URL, 22, true),
    Token::of(URL, 24, false),
    Token::of(URL, 32, false),
    Token::of(URL, 40, false),
    Token::of(URL, 43, true),
    Token::of(URL, 64, false),
    Token::of(URL, 86, true),
    Token::of(STANDARD_PADDED, 43, true),
];

/// For each kind and number of characters, the index of its entry in `USUAL`, or one past them all.
static USUAL_INDEXES: [[u8; 256]; KINDS.len()] = {
    let (mut indexes, mut index) = ([[u8::MAX; _]; _], 0);
    while index < USUAL.len() {
        indexes[USUAL[index].kind as usize][USUAL[index].chars] = index as u8;
        index += 1;
    }
    indexes
};

/// This many characters at the start of a text decide whether it is tried as a token.
const SAMPLE: usize = 16;

/// The unpadded kinds that some text may be of, as a bit for each.
#[derive(Clone, Copy)]
pub(crate) struct Alphabets(u8);

impl Alphabets {
    pub(crate) const NONE: Self = Self(0);
    const HEX: u8 = 0b11 << HEX;
    /// Those of under six bits.
    const NARROW: u8 = (1 << URL) - 1;

    /// Those that have the first characters of `text`. Packing checks the rest, with vectors.
    #[inline(always)]
    pub(crate) fn of_start(text: &[u8]) -> Self {
        let narrow = |kinds: u8, &byte: &u8| kinds & MEMBERSHIP[usize::from(byte)];
        let text = without_padding(text);
        Self(match text.first_chunk::<SAMPLE>() {
            Some(sample) => sample.iter().fold(u8::MAX, narrow),
            None if text.is_empty() => 0,
            None => text.iter().fold(u8::MAX, narrow),
        })
    }

    /// Whether spelling out `text`, which starts in these, would cost more than packing it.
    #[inline(always)]
    pub(crate) fn look_random(self, text: &[u8], code: &Code) -> bool {
        if self.0 == 0 || self.0 & Self::HEX != 0 {
            return self.0 != 0;
        }
        // Words seldom change between capitals, small letters and digits, and base64 mostly does.
        match text.first_chunk::<SAMPLE>().map(count_changes_of_case) {
            Some(..=2) if self.0 & Self::NARROW == 0 => false,
            Some(8..) => true,
            _ => self.cost_less_than_spelling(&text[..text.len().min(SAMPLE)], code),
        }
    }

    #[inline(never)]
    fn cost_less_than_spelling(self, sample: &[u8], code: &Code) -> bool {
        let packed_bits = sample.len() * self.narrowest().bits() + sample.len() / 4;
        code.literal_bits(Context::Space, sample) > packed_bits
    }

    /// How much of the start of `text` lies in one of these, and which hold that much. Hex is not
    /// given up for a wider alphabet.
    pub(crate) fn extent(self, text: &[u8]) -> (Self, usize) {
        let mut kinds = if self.0 & Self::HEX != 0 { self.0 & Self::HEX } else { self.0 };
        let mut narrow = |bytes: &[u8]| {
            let left = bytes.iter().fold(kinds, |left, &byte| left & MEMBERSHIP[usize::from(byte)]);
            kinds = if left == 0 { kinds } else { left };
            left != 0
        };
        let start =
            8 * text.as_chunks::<8>().0.iter().take_while(|chunk| narrow(&chunk[..])).count();
        let len = start + text[start..].iter().take_while(|&&byte| narrow(&[byte])).count();
        (Self(kinds), len)
    }

    /// Text of `len` bytes takes at least this many, as a token in one of these or raw.
    #[inline(always)]
    pub(crate) fn least_len(self, len: usize) -> usize {
        match self.0 {
            0 => 1 + len,
            kinds if kinds & Self::HEX != 0 => 1 + len / 2,
            kinds if kinds & Self::NARROW != 0 => 1 + len * 5 / 8,
            // A short token has a byte for its length.
            _ if len < SAMPLE => (2 + len * 3 / 4).min(1 + len),
            _ => len * 3 / 4 - 1,
        }
    }

    #[inline]
    fn narrowest(self) -> &'static Alphabet {
        KINDS[self.0.trailing_zeros() as usize % KINDS.len()]
    }

    /// Writes `text` in the narrowest of these that holds all of it, and says whether one does.
    pub(crate) fn write(self, text: &[u8], out: &mut Vec<u8>) -> bool {
        let (digits, start) = (without_padding(text), out.len());
        let is_padded = digits.len() < text.len();
        let mut kinds = match is_padded {
            false => self.0,
            true if text.len().is_multiple_of(4) => self.0 & (1 << URL | 1 << STANDARD),
            true => 0,
        };
        while kinds != 0 {
            let kind = match is_padded {
                false => kinds.trailing_zeros() as u8,
                true if kinds & 1 << STANDARD != 0 => STANDARD_PADDED,
                true => URL_PADDED,
            };
            let Err(misfit) = Token::write(kind, digits, out) else { return true };
            kinds &= MEMBERSHIP[usize::from(digits[misfit])];
            out.truncate(start);
        }
        false
    }
}

#[inline(always)]
fn without_padding(text: &[u8]) -> &[u8] {
    match text {
        [digits @ .., b'=', b'='] | [digits @ .., b'='] => digits,
        _ => text,
    }
}

/// Whether `text` starts by changing between capitals, small letters and digits as no words do.
#[inline(always)]
pub(crate) fn starts_as_base64(text: &[u8]) -> bool {
    text.first_chunk().is_some_and(|sample| count_changes_of_case(sample) > SAMPLE / 2 + 1)
}

#[inline(always)]
fn count_changes_of_case(sample: &[u8; SAMPLE]) -> usize {
    const ONES: u64 = u64::MAX / 0xff;
    let changes = |at: usize| {
        let differing = first_eight(&sample[at..]) ^ first_eight(&sample[at + 1..]);
        (differing >> 5 | differing >> 6) & ONES
    };
    // The halves share one pair, which the shift drops.
    ((changes(0) + (changes(7) >> 8)).wrapping_mul(ONES) >> 56) as usize
}

/// How a string packs.
#[derive(Clone, Copy)]
struct Token {
    kind: u8,
    /// Without padding.
    chars: usize,
    /// The last, partial byte is zero and left out, as it is when the text encodes whole bytes.
    trimmed: bool,
}

impl Token {
    const fn of(kind: u8, chars: usize, trimmed: bool) -> Self {
        Self { kind, chars, trimmed }
    }

    #[inline]
    fn alphabet(self) -> &'static Alphabet {
        KINDS[usize::from(self.kind)]
    }

    #[inline]
    fn bits_a_char(self) -> usize {
        self.alphabet().bits()
    }

    #[inline]
    fn bits(self) -> u64 {
        self.chars as u64 * self.bits_a_char() as u64
    }

    /// Whether a last, partial byte holds only a part of the last character.
    #[inline]
    fn can_trim(self) -> bool {
        (1..self.bits_a_char() as u64).contains(&(self.bits() % 8))
    }

    #[inline]
    fn payload_len(self) -> usize {
        self.bits().div_ceil(8) as usize - usize::from(self.trimmed)
    }

    /// Packs `digits`, of which there is at least one, or gives the place of one that `kind` lacks.
    #[inline(always)]
    fn write(kind: u8, digits: &[u8], out: &mut Vec<u8>) -> Result<(), usize> {
        let whole = Self::of(kind, digits.len(), false);
        let last = whole.alphabet().code(digits[digits.len() - 1]).ok_or(digits.len() - 1)?;
        let trimmed = whole.can_trim() && u64::from(last.trailing_zeros()) >= whole.bits() % 8;
        let index = USUAL_INDEXES[usize::from(kind)].get(digits.len()).copied().unwrap_or(u8::MAX);
        if USUAL.get(usize::from(index)).is_some_and(|usual| usual.trimmed == trimmed) {
            out.push(tags::TOKEN + index);
        } else {
            let head = (digits.len() as u64) << 1 | u64::from(trimmed);
            tags::write_with_varint(tags::PACKED + kind, head, out);
        }
        let (start, len) = (out.len(), whole.payload_len());
        extend_with_zeros(len, out);
        whole.alphabet().pack_exact(digits, &mut out[start..])?;
        out.truncate(start + len - usize::from(trimmed));
        Ok(())
    }
}

/// The tag and the bytes of a UUID in one case, with its hyphens.
#[inline(always)]
pub(crate) fn parse_uuid(text: &[u8]) -> Option<[u8; 17]> {
    pack_uuid(text.try_into().ok()?)
}

fn pack_uuid(text: &[u8; uuid::CHARACTERS]) -> Option<[u8; 17]> {
    // Of the characters in a UUID, only capitals lack this bit.
    const SMALL: u64 = u64::from_le_bytes([0x20; 8]);
    let is_lower = [0, 8, 16, 24, 28].iter().all(|&at| first_eight(&text[at..]) & SMALL == SMALL);
    let tag = if is_lower { tags::UUID_LOWER } else { tags::UUID_UPPER };
    let mut encoded = [tag; 17];
    uuid::pack(uuid_alphabet(tag), text, &mut encoded[1..]).ok().map(|()| encoded)
}

/// Whether the first 64 of the `len` bytes that start `padded` have hyphens spaced as in a UUID.
#[inline(always)]
pub(crate) fn may_hold_uuid(padded: &[u8], len: usize) -> bool {
    let Some(start) = padded.get(..64).filter(|_| len > uuid::CHARACTERS) else { return false };
    let hyphens = dispatch!(Level::baseline(), simd => u8x64::from_slice(simd, start).simd_eq(b'-').to_bitmask());
    let hyphens = hyphens & u64::MAX >> start.len().saturating_sub(len);
    hyphens & hyphens >> 5 & hyphens >> 10 & hyphens >> 15 != 0
}

fn uuid_alphabet(tag: u8) -> &'static Alphabet {
    if tag == tags::UUID_LOWER { &HEX_LOWER } else { &HEX_UPPER }
}

/// Appends the token or UUID that follows `tag`.
#[inline]
pub(crate) fn read(
    tag: u8,
    input: &mut Cursor<'_>,
    budget: &Budget,
    out: &mut String,
) -> Result<()> {
    let token = match tag {
        tags::TOKEN..=tags::TOKEN_LAST => USUAL[usize::from(tag - tags::TOKEN)],
        tags::PACKED..=tags::PACKED_LAST => read_head(tag - tags::PACKED, input)?,
        tags::UUID_LOWER | tags::UUID_UPPER => return read_uuid(tag, input, out),
        _ => return Err(input.malformed("a token has the tag of another form")),
    };
    let payload = input.take(token.payload_len())?;
    budget.afford(token.chars)?;
    if !token.alphabet().unpack_onto(payload, token.chars, out) {
        return Err(input.malformed("padding bits are not zero"));
    }
    if token.kind >= URL_PADDED {
        (0..token.chars.wrapping_neg() % 4).for_each(|_| out.push('='));
    }
    Ok(())
}

fn read_head(kind: u8, input: &mut Cursor<'_>) -> Result<Token> {
    let head = varint::read_usize(input)?;
    let token = Token::of(kind, head >> 1, head & 1 == 1);
    // No character takes under four bits, and this keeps the arithmetic in range.
    if token.chars / 4 > input.rest().len() {
        return Err(input.truncated());
    }
    if token.trimmed && !token.can_trim() {
        return Err(input.malformed("a token has no partial byte to trim"));
    }
    Ok(token)
}

fn read_uuid(tag: u8, input: &mut Cursor<'_>, out: &mut String) -> Result<()> {
    let packed = input.take(uuid::BYTES)?;
    out.push_str(uuid::unpack(uuid_alphabet(tag), packed, &mut [0; _]).unwrap_or_default());
    Ok(())
}
