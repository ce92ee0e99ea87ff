//! An id of any alphabet and length, with or without a route.

use std::cmp::Ordering;
use std::hint::black_box;

use super::alphabets::COOKIE;
use super::header::ROUTED;
use super::ranking::candidates;
use super::segment::{self, Segment};
use super::{IdFormat, Packed, Text, invalid, zeroed};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::{Limit, Limits};
use crate::wire::Cursor;

/// A session id, held packed. It picks its own alphabet, and names it in one header byte.
///
/// The text is 1 to 512 of the characters that RFC 6265 allows in a cookie value, and the comma.
/// Each text has one encoding and each encoding one text. Ids of usual lengths never allocate.
///
/// An id is a secret. `Debug` hides it, and comparing two ids takes the same time wherever they
/// differ. Ids sort by their bytes, not by their text. serde writes the text, or the bytes in a
/// binary format.
///
/// ```
/// use sesspack::SessionId;
///
/// let id: SessionId = "5D41402ABC4B2A76B9719D911017C592.node1".parse()?;
/// assert_eq!(id.route().as_deref(), Some("node1"));
///
/// let key = id.without_route();
/// assert_eq!(key.as_bytes().len(), 17);
/// assert_eq!(SessionId::from_bytes(key.as_bytes())?.to_string(), "5D41402ABC4B2A76B9719D911017C592");
/// # Ok::<(), sesspack::Error>(())
/// ```
#[derive(Clone)]
pub struct SessionId {
    /// The key's segment, then the route's if the first header says so.
    bytes: Packed,
}

impl SessionId {
    /// A new id of 128 bits from the system's random source: 22 characters, or 17 bytes.
    ///
    /// [`IdFormat::generate`] makes ids of other formats.
    pub fn generate() -> Result<Self> {
        IdFormat::TOWER_SESSIONS.generate()
    }

    /// Reads what [`as_bytes`](Self::as_bytes) gave, and refuses all other bytes.
    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        Self::from_bytes_within(bytes, &Limits::DEFAULT)
    }

    /// The packed id, route included.
    #[inline]
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The node name that servlet containers append: what follows the first dot inside the text.
    pub fn route(&self) -> Option<String> {
        let route = Parts::read(&self.bytes).expect(SOUND).route?;
        Some(route.unpack(&mut vec![0; route.characters()]).expect(SOUND).to_owned())
    }

    /// The id up to its route. Use it as the store key, since the route changes on failover.
    #[must_use]
    pub fn without_route(&self) -> Self {
        let mut input = Cursor::new(&self.bytes);
        Segment::read(&mut input).expect(SOUND);
        let mut bytes = Packed::from_slice(&self.bytes[..input.position()]);
        bytes[0] &= !ROUTED;
        Self { bytes }
    }

    #[inline]
    pub(crate) fn parse_within(text: &str, limits: &Limits) -> Result<Self> {
        limits.check(Limit::IdCharacters, text.len())?;
        Self::encode(text.as_bytes())
    }

    pub(crate) fn from_bytes_within(bytes: &[u8], limits: &Limits) -> Result<Self> {
        let parts = Parts::read(bytes)?;
        limits.check(Limit::IdCharacters, parts.characters())?;
        // Copied before the checks, since moving bytes that were only just written stalls.
        let id = Self { bytes: Packed::from_slice(bytes) };
        let mut text: Text = zeroed(parts.characters());
        parts.unpack(&mut text)?;
        if !parts.is_plainly_canonical(&text) {
            check_by_encoding(&text, bytes)?;
        }
        Ok(id)
    }

    #[inline]
    pub(super) fn encode(text: &[u8]) -> Result<Self> {
        let mut bytes = Packed::from_buf([0; _]);
        let len = write(text, &mut bytes).ok_or_else(|| refusal(text))?;
        bytes.truncate(len);
        Ok(Self { bytes })
    }

    /// Lends the text without allocating.
    pub(super) fn with_text<R>(&self, use_text: impl FnOnce(&str) -> R) -> R {
        let parts = Parts::read(&self.bytes).expect(SOUND);
        let mut text: Text = zeroed(parts.characters());
        use_text(parts.unpack(&mut text).expect(SOUND))
    }
}

/// Writes an id at the start of `out`, and gives its length.
fn write(text: &[u8], out: &mut Packed) -> Option<usize> {
    if text.is_empty() {
        return None;
    }
    for header in candidates(text) {
        if let Some(dot) = header.route_dot(text) {
            let key_len = segment::write(&text[..dot], out, 0)?;
            out[0] |= ROUTED;
            return segment::write(&text[dot + 1..], out, key_len);
        }
        if let Some(len) = segment::write_under(header, text, out, 0) {
            return Some(len);
        }
    }
    None
}

#[cold]
fn refusal(text: &[u8]) -> Error {
    match text {
        [] => invalid("it is empty", 0),
        _ => invalid("a character is not allowed in a cookie", COOKIE.leading_members(text)),
    }
}

/// Encoding again is the one check that cannot disagree with the encoder.
fn check_by_encoding(text: &[u8], bytes: &[u8]) -> Result<()> {
    match SessionId::encode(text) {
        Ok(id) if compare(&id.bytes, bytes).is_eq() => Ok(()),
        _ => Err(Error::from(ErrorKind::Malformed("an id is not in its one encoding")).at_byte(0)),
    }
}

const SOUND: &str = "a SessionId holds only bytes that its encoder wrote";

struct Parts<'a> {
    key: Segment<'a>,
    route: Option<Segment<'a>>,
}

impl<'a> Parts<'a> {
    #[inline(always)]
    fn read(bytes: &'a [u8]) -> Result<Self> {
        let mut input = Cursor::new(bytes);
        let routed = input.peek()? & ROUTED != 0;
        let key = Segment::read(&mut input)?;
        let route = if routed { Some(Segment::read(&mut input)?) } else { None };
        input.finish().map(|()| Self { key, route })
    }

    #[inline(always)]
    fn characters(&self) -> usize {
        let route = self.route.as_ref().map_or(0, |route| route.characters().saturating_add(1));
        self.key.characters().saturating_add(route)
    }

    /// Whether these are sure to be the bytes that `text` encodes to, as those of most ids are.
    #[inline(always)]
    fn is_plainly_canonical(&self, text: &[u8]) -> bool {
        self.route.is_none() && !text.is_empty() && self.key.is_first_choice(text)
    }

    /// `out` has room for exactly the id's characters.
    #[inline(always)]
    fn unpack<'t>(&self, out: &'t mut [u8]) -> Result<&'t str> {
        let Some(route) = &self.route else { return self.key.unpack(out) };
        let dot = self.key.characters();
        self.key.unpack(&mut out[..dot])?;
        out[dot] = b'.';
        route.unpack(&mut out[dot + 1..])?;
        Ok(str::from_utf8(out).expect("both parts are text"))
    }
}

/// The order of `[u8]`, in a time that depends on the lengths alone: it subtracts one side from the
/// other as long numbers, so that no step branches on a byte.
#[inline]
pub(super) fn compare(left: &[u8], right: &[u8]) -> Ordering {
    let common = left.len().min(right.len());
    let (left_words, left_rest) = left[..common].as_chunks();
    let (right_words, right_rest) = right[..common].as_chunks();
    let gather = |rest: &[u8]| rest.iter().fold(0, |word, &byte| word << 8 | u64::from(byte));

    let (mut differences, mut borrow) = (0, false);
    let mut subtract = |left: u64, right: u64| {
        // Hidden from the optimiser, which could otherwise stop at the first difference.
        differences = black_box(differences | (left ^ right));
        borrow = left.borrowing_sub(right, borrow).1;
    };
    subtract(left.len() as u64, right.len() as u64);
    subtract(gather(left_rest), gather(right_rest));
    for (&left, &right) in left_words.iter().zip(right_words).rev() {
        subtract(u64::from_be_bytes(left), u64::from_be_bytes(right));
    }
    (i8::from(differences != 0) - 2 * i8::from(borrow)).cmp(&0)
}
