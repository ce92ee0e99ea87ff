//! Attribute names. Under one dictionary a name has exactly one encoding, so names compare as bytes.

use std::borrow::Cow;

use bytes::BufMut;

use crate::dictionary::Dictionary;
use crate::error::Result;
use crate::pack::{Alphabet, BASE64_URL};
use crate::varint;
use crate::wire::Cursor;

// The first lead byte of each form. Words with a one-byte code start at zero.
const LONG_WORD: u8 = 0x60;
const FIVE_BIT: u8 = 0x80;
const SIX_BIT: u8 = 0xa0;
const SHORT_RAW: u8 = 0xe0;
const LONG_RAW: u8 = 0xff;

const MAX_FIVE_BIT: usize = (SIX_BIT - FIVE_BIT) as usize;
const MAX_SIX_BIT: usize = (SHORT_RAW - SIX_BIT) as usize;
const LONG_RAW_FROM: usize = (LONG_RAW - SHORT_RAW) as usize;

static IDENTIFIER: Alphabet = Alphabet::new(b"abcdefghijklmnopqrstuvwxyz_-.:/ ");

/// Room for a packed name or for its text.
pub(super) type Scratch = [u8; MAX_SIX_BIT];
pub(super) const SCRATCH: Scratch = [0; MAX_SIX_BIT];

/// An encoded name. A long raw name's varint is left out, because `body` implies it.
#[derive(Clone, Copy, Eq, PartialOrd, Ord)]
pub(super) struct Name<'a> {
    pub(super) lead: u8,
    pub(super) body: &'a [u8],
}

impl<'a> Name<'a> {
    /// The one encoding of `text`.
    #[inline]
    pub(super) fn new(text: &'a str, dictionary: &Dictionary, scratch: &'a mut Scratch) -> Self {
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
        let forms = [(FIVE_BIT, MAX_FIVE_BIT, &IDENTIFIER), (SIX_BIT, MAX_SIX_BIT, &BASE64_URL)];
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
    #[inline]
    pub(super) fn read(input: &mut Cursor<'a>, dictionary: &Dictionary) -> Result<Self> {
        let name = Self::read_unchecked(input)?;
        let mut scratch = SCRATCH;
        let Some(text) = name.text_in(dictionary, &mut scratch) else {
            return Err(input.malformed("a name is no word of the dictionary and no valid text"));
        };
        let is_first_form = match name.lead {
            ..FIVE_BIT => true,
            FIVE_BIT..SIX_BIT => dictionary.find_word(text).is_none(),
            _ => Name::new(text, dictionary, &mut { SCRATCH }).lead == name.lead,
        };
        if is_first_form { Ok(name) } else { Err(input.malformed("a name is in the wrong form")) }
    }

    /// Reads a name from bytes that [`Name::read`] has passed.
    #[inline]
    pub(super) fn read_unchecked(input: &mut Cursor<'a>) -> Result<Self> {
        let lead = input.byte()?;
        let len = match lead {
            ..LONG_WORD => 0,
            LONG_WORD..FIVE_BIT => 1,
            FIVE_BIT..SIX_BIT => IDENTIFIER.packed_len(usize::from(lead - FIVE_BIT) + 1),
            SIX_BIT..SHORT_RAW => BASE64_URL.packed_len(usize::from(lead - SIX_BIT) + 1),
            SHORT_RAW..LONG_RAW => usize::from(lead - SHORT_RAW),
            LONG_RAW => varint::read_usize(input)?.saturating_add(LONG_RAW_FROM),
        };
        Ok(Self { lead, body: input.take(len)? })
    }

    /// The text of a name that was made or read under `dictionary`.
    pub(super) fn text(self, dictionary: &'a Dictionary) -> Cow<'a, str> {
        match self.lent_text(dictionary) {
            Some(text) => Cow::Borrowed(text),
            None => Cow::Owned(self.unpacked(&mut { SCRATCH }).unwrap_or_default().to_owned()),
        }
    }

    #[inline]
    fn text_in(self, dictionary: &'a Dictionary, scratch: &'a mut Scratch) -> Option<&'a str> {
        self.lent_text(dictionary).or_else(|| self.unpacked(scratch))
    }

    #[inline]
    fn lent_text(self, dictionary: &'a Dictionary) -> Option<&'a str> {
        match (self.lead, self.body) {
            (..LONG_WORD, _) => dictionary.word(self.lead.into()),
            (LONG_WORD..FIVE_BIT, &[low]) => {
                let rest = u16::from_be_bytes([self.lead - LONG_WORD, low]);
                dictionary.word(usize::from(LONG_WORD) + usize::from(rest))
            }
            (SHORT_RAW.., raw) => str::from_utf8(raw).ok(),
            _ => None,
        }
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
    pub(super) fn form(self) -> &'static str {
        match self.lead {
            ..FIVE_BIT => "name: word",
            FIVE_BIT..SIX_BIT => "name: 5-bit",
            SIX_BIT..SHORT_RAW => "name: 6-bit",
            SHORT_RAW.. => "name: raw",
        }
    }

    #[inline]
    pub(super) fn encoded_len(self) -> usize {
        1 + self.long_len().map_or(0, varint::len) + self.body.len()
    }

    #[inline]
    pub(super) fn write(self, out: &mut impl BufMut) {
        out.put_u8(self.lead);
        if let Some(rest) = self.long_len() {
            varint::write(rest, |byte| out.put_u8(byte));
        }
        out.put_slice(self.body);
    }

    #[inline]
    fn long_len(self) -> Option<u64> {
        (self.lead == LONG_RAW).then(|| (self.body.len() - LONG_RAW_FROM) as u64)
    }
}

impl PartialEq for Name<'_> {
    /// The last byte settles most pairs, and all words, without a call to `memcmp`.
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.lead == other.lead
            && self.body.last() == other.body.last()
            && (self.lead < FIVE_BIT || self.body == other.body)
    }
}

impl std::hash::Hash for Name<'_> {
    #[inline]
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        (self.lead, self.body).hash(state);
    }
}
