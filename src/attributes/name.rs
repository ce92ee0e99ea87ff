//! Attribute names. Under one dictionary a name has exactly one encoding, so names compare as bytes.

use std::borrow::Cow;

use bytes::BufMut;

use crate::dictionary::Dictionary;
use crate::dictionary::packed_words::MAX_PACKED;
use crate::error::{ErrorKind, Result};
use crate::pack::{Alphabet, BASE64_URL, IDENTIFIER};
use crate::wire::{Cursor, varint};

// The first lead byte of each form. Words with a one-byte code start at zero.
const LONG_WORD: u8 = 0x60;
const FIVE_BIT: u8 = 0x80;
const SIX_BIT: u8 = 0xa0;
const SHORT_RAW: u8 = SIX_BIT + MAX_PACKED as u8;
const LONG_RAW: u8 = 0xff;

const MAX_FIVE_BIT: usize = (SIX_BIT - FIVE_BIT) as usize;
const LONG_RAW_FROM: usize = (LONG_RAW - SHORT_RAW) as usize;

pub(crate) const REPEATED: ErrorKind = ErrorKind::Malformed("a name is repeated");

/// Room for a packed name or for its text.
pub(crate) type Scratch = [u8; MAX_PACKED];
pub(crate) const SCRATCH: Scratch = [0; MAX_PACKED];

/// An encoded name. A long raw name's varint is left out, because `body` implies it.
#[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Name<'a> {
    pub(crate) lead: u8,
    pub(crate) body: &'a [u8],
}

impl<'a> Name<'a> {
    /// The one encoding of `text`.
    #[inline]
    pub(crate) fn new(text: &'a str, dictionary: &Dictionary, scratch: &'a mut Scratch) -> Self {
        let Some(word) = dictionary.find_word(text) else {
            return Self::spelled(text.as_bytes(), scratch);
        };
        match word.checked_sub(LONG_WORD.into()) {
            None => Self { lead: word as u8, body: &[] },
            Some(rest) => {
                scratch[0] = rest as u8;
                Self { lead: LONG_WORD + (rest >> 8) as u8, body: &scratch[..1] }
            }
        }
    }

    fn spelled(text: &'a [u8], scratch: &'a mut Scratch) -> Self {
        let forms = [(FIVE_BIT, MAX_FIVE_BIT, &IDENTIFIER), (SIX_BIT, MAX_PACKED, &BASE64_URL)];
        for (first_lead, longest, alphabet) in forms {
            if (1..=longest).contains(&text.len())
                && let Ok(len) = alphabet.pack(text, scratch)
            {
                return Self { lead: first_lead + (text.len() - 1) as u8, body: &scratch[..len] };
            }
        }
        Self { lead: SHORT_RAW + text.len().min(LONG_RAW_FROM) as u8, body: text }
    }

    /// Reads a name, and refuses any but the one encoding of its text.
    #[inline(always)]
    pub(crate) fn read(input: &mut Cursor<'a>, dictionary: &Dictionary) -> Result<Self> {
        let lead = input.byte()?;
        let len = match lead {
            ..FIVE_BIT => usize::from(lead >= LONG_WORD),
            FIVE_BIT..SIX_BIT => IDENTIFIER.packed_len(usize::from(lead - FIVE_BIT) + 1),
            SIX_BIT..SHORT_RAW => BASE64_URL.packed_len(usize::from(lead - SIX_BIT) + 1),
            SHORT_RAW..LONG_RAW => usize::from(lead - SHORT_RAW),
            LONG_RAW => varint::read_usize(input)?.saturating_add(LONG_RAW_FROM),
        };
        let name = Self { lead, body: input.take(len)? };
        if name.word().is_none_or(|word| dictionary.word_span(word).is_none()) {
            name.check_spelling(dictionary).map_err(|fault| input.malformed(fault))?;
        }
        Ok(name)
    }

    #[inline(never)]
    fn check_spelling(self, dictionary: &Dictionary) -> Result<(), &'static str> {
        let mut scratch = SCRATCH;
        let text = self.raw().or_else(|| self.unpacked(&mut scratch));
        let text = text.ok_or("a name is no word of the dictionary and no valid text")?;
        let may_be_word = self.lead >= SHORT_RAW || dictionary.packed_words().may_hold(self.body);
        let has_earlier_form = may_be_word && dictionary.find_word(text).is_some()
            || match self.lead {
                ..SIX_BIT => false,
                SIX_BIT..SHORT_RAW => fits(text, &IDENTIFIER, MAX_FIVE_BIT),
                SHORT_RAW.. => {
                    fits(text, &IDENTIFIER, MAX_FIVE_BIT) || fits(text, &BASE64_URL, MAX_PACKED)
                }
            };
        if has_earlier_form { Err("a name is in the wrong form") } else { Ok(()) }
    }

    /// Tells any two words apart, and most other names.
    #[inline]
    pub(crate) fn tag(self) -> [u8; 2] {
        [self.lead, self.body.first().copied().unwrap_or(0)]
    }

    /// The number of a word.
    #[inline]
    pub(crate) fn word(self) -> Option<usize> {
        match self.tag() {
            [lead @ ..LONG_WORD, _] => Some(lead.into()),
            [lead @ LONG_WORD..FIVE_BIT, low] => Some(usize::from(
                u16::from_be_bytes([lead - LONG_WORD, low]) + u16::from(LONG_WORD),
            )),
            _ => None,
        }
    }

    /// The text of a name that was made or read under `dictionary`.
    #[inline]
    pub(crate) fn text(self, dictionary: &'a Dictionary) -> Cow<'a, str> {
        match self.word().and_then(|word| dictionary.word(word)).or_else(|| self.raw()) {
            Some(text) => Cow::Borrowed(text),
            None => Cow::Owned(self.unpacked(&mut { SCRATCH }).unwrap_or_default().to_owned()),
        }
    }

    #[inline]
    fn raw(self) -> Option<&'a str> {
        if self.lead < SHORT_RAW { None } else { str::from_utf8(self.body).ok() }
    }

    #[inline]
    fn unpacked(self, scratch: &mut Scratch) -> Option<&str> {
        let (alphabet, last) = match self.lead {
            FIVE_BIT..SIX_BIT => (&IDENTIFIER, self.lead - FIVE_BIT),
            SIX_BIT..SHORT_RAW => (&BASE64_URL, self.lead - SIX_BIT),
            _ => return None,
        };
        alphabet.unpack(self.body, &mut scratch[..=usize::from(last)])
    }

    /// The form's name in an inspection.
    pub(crate) fn form(self) -> &'static str {
        match self.lead {
            ..FIVE_BIT => "name: word",
            FIVE_BIT..SIX_BIT => "name: 5-bit",
            SIX_BIT..SHORT_RAW => "name: 6-bit",
            SHORT_RAW.. => "name: raw",
        }
    }

    #[inline]
    pub(crate) fn encoded_len(self) -> usize {
        1 + self.long_len().map_or(0, varint::len) + self.body.len()
    }

    #[inline(always)]
    pub(crate) fn write(self, out: &mut impl BufMut) {
        out.put_u8(self.lead);
        if let Some(rest) = self.long_len() {
            varint::write(rest, |byte| out.put_u8(byte));
        }
        match *self.body {
            [] => {}
            [byte] => out.put_u8(byte),
            _ => out.put_slice(self.body),
        }
    }

    #[inline]
    fn long_len(self) -> Option<u64> {
        (self.lead == LONG_RAW).then(|| (self.body.len() - LONG_RAW_FROM) as u64)
    }
}

#[inline]
fn fits(text: &str, alphabet: &Alphabet, longest: usize) -> bool {
    (1..=longest).contains(&text.len()) && alphabet.leading_members(text.as_bytes()) == text.len()
}
