//! An id of any alphabet and length, with or without a route.

use std::cmp::Ordering;
use std::hint::black_box;

use super::header::ROUTED;
use super::segment::{self, Segment};
use super::{IdFormat, Packed, Text, invalid};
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
        let (_, route) = self.segments();
        Some(route?.unpack(&mut Text::new()).expect(SOUND).to_owned())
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
        let (key, route) = split(bytes)?;
        let route_characters = route.as_ref().map_or(0, |route| 1 + route.characters());
        limits.check(Limit::IdCharacters, key.characters().saturating_add(route_characters))?;
        let mut text = Text::new();
        join(&key, route.as_ref(), &mut text)?;
        // Encoding again is the one check that cannot disagree with the encoder.
        Self::encode(&text).ok().filter(|id| compare(&id.bytes, bytes).is_eq()).ok_or_else(|| {
            Error::from(ErrorKind::Malformed("an id is not in its one encoding")).at_byte(0)
        })
    }

    pub(super) fn encode(text: &[u8]) -> Result<Self> {
        let inside = match text {
            [] => return Err(invalid("it is empty", 0)),
            [_] => &[],
            [_, inside @ .., _] => inside,
        };
        let mut bytes = Packed::new();
        let written = match memchr::memchr(b'.', inside) {
            None => segment::write(text, &mut bytes),
            Some(dot) => segment::write(&text[..=dot], &mut bytes).and_then(|()| {
                bytes[0] += ROUTED;
                segment::write(&text[dot + 2..], &mut bytes)
            }),
        };
        written.map(|()| Self { bytes }).ok_or_else(|| segment::foreign_character(text))
    }

    /// Lends the text without allocating.
    pub(super) fn with_text<R>(&self, use_text: impl FnOnce(&str) -> R) -> R {
        let (key, route) = self.segments();
        use_text(join(&key, route.as_ref(), &mut Text::new()).expect(SOUND))
    }

    fn segments(&self) -> (Segment<'_>, Option<Segment<'_>>) {
        split(&self.bytes).expect(SOUND)
    }
}

const SOUND: &str = "a SessionId holds only bytes that its encoder wrote";

/// Finds the key and the route.
#[inline]
fn split(bytes: &[u8]) -> Result<(Segment<'_>, Option<Segment<'_>>)> {
    let mut input = Cursor::new(bytes);
    let routed = input.peek()? & ROUTED != 0;
    let key = Segment::read(&mut input)?;
    let route = routed.then(|| Segment::read(&mut input)).transpose()?;
    input.finish().map(|()| (key, route))
}

#[inline]
fn join<'t>(key: &Segment<'_>, route: Option<&Segment<'_>>, text: &'t mut Text) -> Result<&'t str> {
    let Some(route) = route else { return key.unpack(text) };
    key.unpack(text)?;
    text.push(b'.');
    text.extend_from_slice(route.unpack(&mut Text::new())?.as_bytes());
    Ok(str::from_utf8(text).expect("both parts are text"))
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
