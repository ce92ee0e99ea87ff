//! Random text in a small alphabet, packed at 4 to 6 bits a character: secrets, hashes and UUIDs.

use crate::error::Result;
use crate::limits::budget::Budget;
use crate::pack::{Alphabet, BASE32_UPPER, BASE64, BASE64_URL, HEX_LOWER, HEX_UPPER, uuid};
use crate::wire::{Cursor, tags, varint};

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

/// How a string packs.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Token {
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

    /// The narrowest packing of the whole of `text`.
    #[inline]
    pub(crate) fn parse(text: &[u8]) -> Option<Self> {
        let unpadded = text.strip_suffix(b"==").or_else(|| text.strip_suffix(b"=")).unwrap_or(text);
        let narrow = |kinds: u8, bytes: &[u8]| {
            bytes.iter().fold(kinds, |kinds, &byte| kinds & MEMBERSHIP[usize::from(byte)])
        };
        let (chunks, rest) = unpadded.as_chunks::<8>();
        let kinds = chunks.iter().try_fold(narrow(u8::MAX, rest), |kinds, chunk| {
            (kinds != 0).then(|| narrow(kinds, chunk))
        });
        let kinds = kinds.filter(|&kinds| kinds != 0)?;
        let kind = match unpadded.len() == text.len() {
            true => kinds.trailing_zeros() as u8,
            false if !text.len().is_multiple_of(4) => return None,
            false if kinds & 1 << STANDARD != 0 => STANDARD_PADDED,
            false if kinds & 1 << URL != 0 => URL_PADDED,
            false => return None,
        };
        let token = Self::of(kind, unpadded.len(), false);
        let last = token.alphabet().code(*unpadded.last()?)?;
        let spare = token.bits() % 8;
        Some(Self { trimmed: token.can_trim() && last & ((1 << spare) - 1) == 0, ..token })
    }

    /// How much of the start of `text` lies in one alphabet.
    pub(crate) fn extent(text: &[u8]) -> usize {
        let mut kinds = u8::MAX;
        let in_one = |&&byte: &&u8| {
            kinds &= MEMBERSHIP[usize::from(byte)];
            kinds != 0
        };
        text.iter().take_while(in_one).count()
    }

    #[inline]
    fn alphabet(self) -> &'static Alphabet {
        KINDS[usize::from(self.kind)]
    }

    #[inline]
    pub(crate) fn bits_a_char(self) -> usize {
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

    #[inline]
    fn usual(self) -> Option<usize> {
        USUAL.iter().position(|&usual| usual == self)
    }

    fn head(self) -> u64 {
        (self.chars as u64) << 1 | u64::from(self.trimmed)
    }

    pub(crate) fn encoded_len(self) -> usize {
        1 + self.usual().map_or(varint::len(self.head()), |_| 0) + self.payload_len()
    }

    /// `text` is what [`Self::parse`] was given.
    #[inline]
    pub(crate) fn write(self, text: &[u8], out: &mut Vec<u8>) {
        match self.usual() {
            Some(index) => out.push(tags::TOKEN + index as u8),
            None => tags::write_with_varint(tags::PACKED + self.kind, self.head(), out),
        }
        let start = out.len();
        out.resize(start + self.alphabet().packed_len(self.chars), 0);
        let packed = self.alphabet().pack(&text[..self.chars], &mut out[start..]);
        debug_assert!(packed.is_ok(), "`parse` checked the alphabet");
        out.truncate(start + self.payload_len());
    }
}

/// The tag and the bytes of a UUID in one case, with its hyphens.
#[inline]
pub(crate) fn parse_uuid(text: &[u8]) -> Option<[u8; 17]> {
    let text = text.try_into().ok()?;
    [tags::UUID_LOWER, tags::UUID_UPPER].into_iter().find_map(|tag| {
        let mut encoded = [tag; 17];
        uuid::pack(uuid_alphabet(tag), text, &mut encoded[1..]).ok().map(|()| encoded)
    })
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
