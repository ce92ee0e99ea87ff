//! Ids whose alphabet and length are known, and so need no header.

use super::alphabets::{ALPHANUMERIC, ASP_NET, BASE32_HEX, COOKIE, LOWER_ALPHANUMERIC, PHP};
use super::layout::Layout;
use super::{SessionId, Text, invalid, zeroed};
use crate::error::{Error, ErrorKind, Result};
use crate::limits::Limits;
use crate::pack::{Alphabet, BASE32_UPPER, BASE64_URL, HEX_LOWER, HEX_UPPER};
use crate::wire::Cursor;

/// The fewest random bits in a generated id, as OWASP advises.
const MIN_RANDOM_BITS: usize = 64;

/// One framework's ids: a fixed alphabet and length, packed with no header and no allocation.
///
/// A format takes an id without its route. For routes, or ids of several kinds, use [`SessionId`].
///
/// ```
/// use sesspack::IdFormat;
///
/// let text = "qN3x_0Lw7ZbT-e5KpYc2HjVd9sRgUa4MfXo1iB8E";
/// let (mut packed, mut out) = ([0; 30], [0; 40]);
/// assert_eq!(IdFormat::UNDERTOW.pack(text, &mut packed)?, 30);
/// assert_eq!(IdFormat::UNDERTOW.unpack(&packed, &mut out)?, text);
///
/// let crockford = IdFormat::new("0123456789ABCDEFGHJKMNPQRSTVWXYZ", 26)?;
/// assert_eq!(crockford.packed_len(), 17);
/// # Ok::<(), sesspack::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IdFormat {
    alphabet: Alphabet,
    layout: Layout,
}

impl IdFormat {
    /// Undertow and WildFly: 40 characters of base64url, in 30 bytes.
    pub const UNDERTOW: Self = Self::of(&BASE64_URL, Layout::Plain(40));
    /// Tomcat: 32 upper-case hex digits, in 16 bytes.
    pub const TOMCAT: Self = Self::of(&HEX_UPPER, Layout::Plain(32));
    /// Spring Session, ASP.NET Core and axum_session: a lower-case UUID, in 16 bytes.
    pub const UUID: Self = Self::of(&HEX_LOWER, Layout::Uuid);
    /// express-session: 32 characters of base64url, in 24 bytes.
    pub const EXPRESS_SESSION: Self = Self::of(&BASE64_URL, Layout::Plain(32));
    /// tower-sessions: 16 bytes as 22 characters of base64url.
    pub const TOWER_SESSIONS: Self = Self::of(&BASE64_URL, Layout::Bytes(16));
    /// actix-session: 64 letters and digits, in 48 bytes.
    pub const ACTIX_SESSION: Self = Self::of(&ALPHANUMERIC, Layout::Plain(64));
    /// Flask-Session: 32 bytes as 43 characters of base64url.
    pub const FLASK_SESSION: Self = Self::of(&BASE64_URL, Layout::Bytes(32));
    /// poem, whose ids are like Flask-Session's.
    pub const POEM: Self = Self::FLASK_SESSION;
    /// Django: 32 lower-case letters and digits, in 24 bytes.
    pub const DJANGO: Self = Self::of(&LOWER_ALPHANUMERIC, Layout::Plain(32));
    /// Laravel: 40 letters and digits, in 30 bytes.
    pub const LARAVEL: Self = Self::of(&ALPHANUMERIC, Layout::Plain(40));
    /// PHP's default: 32 lower-case hex digits, in 16 bytes.
    pub const PHP: Self = Self::of(&HEX_LOWER, Layout::Plain(32));
    /// PHP at 5 bits a character: 26 of `0-9a-v`, in 17 bytes.
    pub const PHP_5_BIT: Self = Self::of(&BASE32_HEX, Layout::Plain(26));
    /// PHP at 6 bits a character: 32 of `0-9a-zA-Z,-`, in 24 bytes.
    pub const PHP_6_BIT: Self = Self::of(&PHP, Layout::Plain(32));
    /// Rack: 64 lower-case hex digits, in 32 bytes.
    pub const RACK: Self = Self::of(&HEX_LOWER, Layout::Plain(64));
    /// ASP.NET on the .NET Framework: 24 of `a-z0-5`, in 15 bytes.
    pub const ASP_NET: Self = Self::of(&ASP_NET, Layout::Plain(24));
    /// gorilla/sessions: 32 bytes as 52 characters of base32.
    pub const GORILLA: Self = Self::of(&BASE32_UPPER, Layout::Bytes(32));

    const fn of(alphabet: &Alphabet, layout: Layout) -> Self {
        Self { alphabet: *alphabet, layout }
    }

    /// Ids of 1 to 512 `characters` from `alphabet`, whose order gives their codes.
    ///
    /// The alphabet is two or more distinct cookie characters, without the dot that starts a route.
    pub fn new(alphabet: &str, characters: usize) -> Result<Self> {
        let usable = |symbol: u8| symbol != b'.' && COOKIE.code(symbol).is_some();
        let alphabet = Alphabet::checked(alphabet.as_bytes())
            .filter(|_| alphabet.len() >= 2 && alphabet.bytes().all(usable))
            .ok_or(ErrorKind::InvalidArgument(
                "an id alphabet is two or more distinct cookie characters, without the dot",
            ))?;
        Self { alphabet, layout: Layout::Plain(0) }.with_characters(characters)
    }

    /// Ids of this format's alphabet, and of 1 to 512 `characters`.
    ///
    /// ```
    /// let php = sesspack::IdFormat::PHP_6_BIT.with_characters(48)?;
    /// assert_eq!(php.packed_len(), 36);
    /// # Ok::<(), sesspack::Error>(())
    /// ```
    pub fn with_characters(&self, characters: usize) -> Result<Self> {
        if !(1..=Limits::DEFAULT.id_characters).contains(&characters) {
            return Err(ErrorKind::InvalidArgument("an id format has 1 to 512 characters").into());
        }
        Ok(Self::of(&self.alphabet, Layout::Plain(characters)))
    }

    /// The length of an id's text.
    #[inline]
    pub const fn characters(&self) -> usize {
        self.layout.characters(&self.alphabet)
    }

    /// The length of a packed id.
    #[inline]
    pub const fn packed_len(&self) -> usize {
        self.layout.packed_len(&self.alphabet)
    }

    /// Packs `text` at the start of `out`, and gives [`packed_len`](Self::packed_len).
    ///
    /// Text of another format is [`ErrorKind::InvalidId`], which a store can treat as no session.
    #[inline(always)]
    pub fn pack(&self, text: &str, out: &mut [u8]) -> Result<usize> {
        if text.len() != self.characters() {
            return Err(self.wrong_length(text));
        }
        let out = first(out, self.packed_len())?;
        match self.layout.pack(&self.alphabet, text.as_bytes(), out) {
            Ok(()) => Ok(out.len()),
            Err(position) => Err(invalid("a character does not fit the format", position)),
        }
    }

    /// Unpacks an id at the start of `out`. Refuses bytes that [`pack`](Self::pack) never writes.
    #[inline(always)]
    pub fn unpack<'o>(&self, packed: &[u8], out: &'o mut [u8]) -> Result<&'o str> {
        let mut input = Cursor::new(packed);
        let packed = input.take(self.packed_len())?;
        input.finish()?;
        let out = first(out, self.characters())?;
        self.layout.unpack(&self.alphabet, packed, out).ok_or_else(super::not_characters)
    }

    /// A new id from the system's random source, with every id of the format equally likely. A UUID
    /// is of version 4.
    ///
    /// Fails for a format too short to hold 64 random bits.
    pub fn generate(&self) -> Result<SessionId> {
        let mut text: Text = zeroed(self.characters());
        if let Layout::Plain(_) = self.layout {
            fill_with_symbols(self.alphabet.symbols(), &mut text)?;
        } else {
            let mut packed: Text = zeroed(self.packed_len());
            fill_with_bytes(&mut packed)?;
            if self.layout == Layout::Uuid {
                packed[6] = 0x40 + packed[6] % 0x10;
                packed[8] = 0x80 + packed[8] % 0x40;
            }
            self.unpack(&packed, &mut text)?;
        }
        SessionId::encode(&text)
    }

    #[cold]
    fn wrong_length(&self, text: &str) -> Error {
        let fitting = text.bytes().take(self.characters()).take_while(u8::is_ascii).count();
        invalid("its length does not fit the format", fitting)
    }
}

#[inline]
fn first(buffer: &mut [u8], needed: usize) -> Result<&mut [u8]> {
    buffer.get_mut(..needed).ok_or_else(|| ErrorKind::BufferTooSmall { needed }.into())
}

fn fill_with_bytes(out: &mut [u8]) -> Result<()> {
    getrandom::fill(out).map_err(|cause| Error::from(ErrorKind::NoRandomness).with_detail(cause))
}

/// Draws that fall outside `symbols` are thrown away, since a remainder would favour the first ones.
fn fill_with_symbols(symbols: &[u8], out: &mut [u8]) -> Result<()> {
    if (out.len() as f64) * (symbols.len() as f64).log2() < MIN_RANDOM_BITS as f64 {
        return Err(ErrorKind::InvalidArgument("ids of this format would be easy to guess").into());
    }
    let range = symbols.len().next_power_of_two();
    let mut unfilled = out.iter_mut();
    while unfilled.len() > 0 {
        let mut draws = [0; 64];
        fill_with_bytes(&mut draws)?;
        let drawn = draws.iter().filter_map(|&draw| symbols.get(usize::from(draw) % range));
        drawn.zip(&mut unfilled).for_each(|(symbol, place)| *place = *symbol);
    }
    Ok(())
}
