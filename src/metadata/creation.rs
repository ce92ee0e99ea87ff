//! The creation record, which is laid out as follows.
//!
//! | Part | Meaning |
//! |---|---|
//! | byte 0, bit `0x80` | zero; set by a later version |
//! | byte 0, bit `0x40` | an idle timeout follows |
//! | byte 0, bit `0x20` | a lifetime follows |
//! | the other 45 bits of bytes 0 to 5 | milliseconds since 1970, big-endian |
//! | varint, if flagged | the idle timeout in seconds, below 2^32 |
//! | varint, if flagged | the lifetime in seconds, below 2^32 |

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use bytes::BufMut;

use super::{Access, MetadataBytes, seconds_rounded_up};
use crate::error::{ErrorKind, Result};
use crate::wire::{self, Cursor, varint};

const LATER_VERSION: u8 = 0x80;
const HAS_IDLE_TIMEOUT: u8 = 0x40;
const HAS_LIFETIME: u8 = 0x20;
const MAX_MILLIS: u64 = (1 << 45) - 1;

/// Six bytes of flags and time, and two varints of 32 bits.
pub(super) const MAX_LEN: usize = 6 + 5 + 5;

/// When a session began, and how long it may idle and live. It is 8 bytes with a 30-minute timeout.
///
/// The creation time rounds up to a millisecond and every other time to a second, so a session
/// never ends early.
///
/// ```
/// use std::time::{Duration, SystemTime};
/// use sesspack::Creation;
///
/// let minutes = Duration::from_mins;
/// let now = SystemTime::now();
/// let creation = Creation::new(now, Some(minutes(30)))?;
/// assert_eq!(creation.to_bytes().len(), 8);
///
/// let access = creation.access_at(now + minutes(20));
/// assert!(!creation.is_expired(access, now + minutes(49)));
/// assert!(creation.is_expired(access, now + minutes(51)));
/// # Ok::<(), sesspack::Error>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Creation {
    unix_millis: u64,
    idle_seconds: Option<u32>,
    lifetime_seconds: Option<u32>,
}

impl Creation {
    /// A session that began at `now`. With no idle timeout it never idles out.
    ///
    /// Fails for a time outside the years 1970 to 3084, or a timeout over 136 years.
    #[inline]
    pub fn new(now: SystemTime, idle_timeout: Option<Duration>) -> Result<Self> {
        let unix_millis = now
            .duration_since(UNIX_EPOCH)
            .ok()
            .and_then(|since| {
                let millis = since.subsec_nanos().div_ceil(1_000_000);
                since.as_secs().checked_mul(1000)?.checked_add(u64::from(millis))
            })
            .filter(|&millis| millis <= MAX_MILLIS)
            .ok_or(ErrorKind::InvalidArgument("a creation time must be from 1970 to 3084"))?;
        Self { unix_millis, idle_seconds: None, lifetime_seconds: None }
            .with_idle_timeout(idle_timeout)
    }

    /// The same session with another idle timeout. Its access records stay valid.
    #[inline]
    pub fn with_idle_timeout(self, idle_timeout: Option<Duration>) -> Result<Self> {
        Ok(Self { idle_seconds: idle_timeout.map(to_seconds).transpose()?, ..self })
    }

    /// The same session, ending this long after its creation however busy it is.
    #[inline]
    pub fn with_lifetime(self, lifetime: Option<Duration>) -> Result<Self> {
        Ok(Self { lifetime_seconds: lifetime.map(to_seconds).transpose()?, ..self })
    }

    /// When the session began.
    #[inline]
    pub fn created_at(&self) -> SystemTime {
        UNIX_EPOCH + Duration::from_millis(self.unix_millis)
    }

    /// How long the session may go unused. `None` is for ever.
    #[inline]
    pub fn idle_timeout(&self) -> Option<Duration> {
        self.idle_seconds.map(|seconds| Duration::from_secs(seconds.into()))
    }

    /// How long the session may live. `None` is for ever.
    #[inline]
    pub fn lifetime(&self) -> Option<Duration> {
        self.lifetime_seconds.map(|seconds| Duration::from_secs(seconds.into()))
    }

    /// The record of a request at `now`. A clock that reads before creation counts as creation.
    #[inline]
    pub fn access_at(&self, now: SystemTime) -> Access {
        let age = now.duration_since(self.created_at()).unwrap_or_default();
        Access { seconds: seconds_rounded_up(age) }
    }

    /// The time that `access` stands for, or `None` if it is past what `SystemTime` holds.
    #[inline]
    pub fn accessed_at(&self, access: Access) -> Option<SystemTime> {
        self.created_at().checked_add(Duration::from_secs(access.seconds))
    }

    /// The session's last moment, unless it is used again. `None` if no clock will reach it.
    #[inline]
    pub fn expires_at(&self, access: Access) -> Option<SystemTime> {
        let idle = self.idle_timeout().and_then(|idle| self.accessed_at(access)?.checked_add(idle));
        let absolute = self.lifetime().map(|lifetime| self.created_at() + lifetime);
        idle.into_iter().chain(absolute).min()
    }

    /// Whether `now` is past [`expires_at`](Self::expires_at).
    #[inline]
    pub fn is_expired(&self, access: Access, now: SystemTime) -> bool {
        self.expires_at(access).is_some_and(|deadline| now > deadline)
    }

    /// Encodes the record.
    #[inline]
    pub fn to_bytes(&self) -> MetadataBytes {
        let [_, _, mut fixed @ ..] = self.unix_millis.to_be_bytes();
        fixed[0] += self.idle_seconds.map_or(0, |_| HAS_IDLE_TIMEOUT);
        fixed[0] += self.lifetime_seconds.map_or(0, |_| HAS_LIFETIME);
        let mut out = MetadataBytes::EMPTY;
        fixed.into_iter().for_each(|byte| out.push(byte));
        for seconds in [self.idle_seconds, self.lifetime_seconds].into_iter().flatten() {
            varint::write(seconds.into(), |byte| out.push(byte));
        }
        out
    }

    /// Appends the record to `out`, or fails without writing if there is no room.
    #[inline]
    pub fn write_to(&self, out: &mut impl BufMut) -> Result<()> {
        wire::put(&self.to_bytes(), out)
    }

    /// Decodes exactly one record.
    #[inline]
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        let mut input = Cursor::new(bytes);
        let creation = Self::read(&mut input)?;
        input.finish().map(|()| creation)
    }

    /// Decodes the record at the start of `bytes`, and gives its length too.
    #[inline]
    pub fn from_prefix(bytes: &[u8]) -> Result<(Self, usize)> {
        let mut input = Cursor::new(bytes);
        Ok((Self::read(&mut input)?, input.position()))
    }

    #[inline]
    fn read(input: &mut Cursor<'_>) -> Result<Self> {
        let first = input.byte()?;
        if first & LATER_VERSION != 0 {
            return Err(input.fault(ErrorKind::UnknownVersion(2)));
        }
        let [a, b, c, d, e] = input.array()?;
        let mut flagged = |flag: u8| (first & flag != 0).then(|| read_seconds(input)).transpose();
        Ok(Self {
            unix_millis: u64::from_be_bytes([0, 0, first, a, b, c, d, e]) & MAX_MILLIS,
            idle_seconds: flagged(HAS_IDLE_TIMEOUT)?,
            lifetime_seconds: flagged(HAS_LIFETIME)?,
        })
    }
}

#[inline]
fn to_seconds(duration: Duration) -> Result<u32> {
    u32::try_from(seconds_rounded_up(duration)).map_err(|_| {
        ErrorKind::InvalidArgument("a timeout or lifetime is over 136 years: `None` means never")
            .into()
    })
}

#[inline]
fn read_seconds(input: &mut Cursor<'_>) -> Result<u32> {
    u32::try_from(varint::read(input)?)
        .map_err(|_| input.malformed("a timeout or lifetime is over 32 bits"))
}
