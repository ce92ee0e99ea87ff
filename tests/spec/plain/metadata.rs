//! "The creation record". The access record is a bare varint.

use super::cursor::Cursor;
use super::{Creation, Result, require};

pub fn creation(input: &mut Cursor<'_>) -> Result<Creation> {
    require(input.bits(1)? == 0, "a later version")?;
    let (idles_out, has_lifetime) = (input.bits(1)? == 1, input.bits(1)? == 1);
    Ok(Creation {
        millis: input.bits(45)?,
        idle_timeout: idles_out.then(|| seconds(input)).transpose()?,
        lifetime: has_lifetime.then(|| seconds(input)).transpose()?,
    })
}

fn seconds(input: &mut Cursor<'_>) -> Result<u64> {
    let seconds = input.varint()?;
    require(seconds < 1 << 32, "too many seconds").map(|()| seconds)
}
