//! The alphabets that only ids use.

use crate::pack::Alphabet;

/// PHP's at 5 bits a character.
pub(super) static BASE32_HEX: Alphabet = Alphabet::new(b"0123456789abcdefghijklmnopqrstuv");
pub(super) static ASP_NET: Alphabet = Alphabet::new(b"abcdefghijklmnopqrstuvwxyz012345");
/// PHP's at 6 bits a character.
pub(super) static PHP: Alphabet =
    Alphabet::new(b"0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ,-");
pub(super) static LOWER_ALPHANUMERIC: Alphabet =
    Alphabet::new(b"abcdefghijklmnopqrstuvwxyz0123456789");
pub(super) static ALPHANUMERIC: Alphabet =
    Alphabet::new(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789");
/// Everything that an id may hold: RFC 6265's cookie characters, and the comma.
pub(super) static COOKIE: Alphabet = Alphabet::new(
    b"!#$%&'()*+,-./0123456789:<=>?@ABCDEFGHIJKLMNOPQRSTUVWXYZ[]^_`abcdefghijklmnopqrstuvwxyz{|}~",
);
