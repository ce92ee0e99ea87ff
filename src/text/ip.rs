//! IP addresses in their canonical text: dotted decimal, and RFC 5952.

use std::fmt::Write;
use std::net::{Ipv4Addr, Ipv6Addr};

use super::decimal::print_digits;
use crate::error::Result;
use crate::wire::{Cursor, tags};

/// Writes `text` if it is an address, and says whether it was.
#[inline(always)]
pub(crate) fn write(text: &[u8], out: &mut Vec<u8>) -> bool {
    let may_be_address = match text {
        [b'0'..=b'9' | b'a'..=b'f', _, _, _, b':', ..] => true,
        &[b'0'..=b'9', a, b, c, ..] => [a, b, c].contains(&b'.'),
        _ => false,
    };
    may_be_address && str::from_utf8(text).is_ok_and(|text| write_address(text, out))
}

fn write_address(text: &str, out: &mut Vec<u8>) -> bool {
    // The parser refuses leading zeros, so what it accepts prints the same.
    if (7..16).contains(&text.len())
        && let Ok(address) = text.parse::<Ipv4Addr>()
    {
        out.push(tags::IPV4);
        out.extend(address.octets());
        return true;
    }
    // A shorter address is smaller as text.
    if (20..40).contains(&text.len())
        && let Ok(address) = text.parse::<Ipv6Addr>()
        && address.to_string() == text
    {
        out.push(tags::IPV6);
        out.extend(address.octets());
        return true;
    }
    false
}

pub(crate) fn read(tag: u8, input: &mut Cursor<'_>, out: &mut String) -> Result<()> {
    if tag == tags::IPV6 {
        write!(out, "{}", Ipv6Addr::from(input.array::<16>()?)).expect("a String takes any text");
        return Ok(());
    }
    for octet in input.array::<4>()? {
        print_digits(octet.into(), 1, out);
        out.push('.');
    }
    out.pop();
    Ok(())
}
