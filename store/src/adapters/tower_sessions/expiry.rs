//! tower-sessions' expiry modes, and a session's own mode kept with the session.

use sesspack::Attributes;
use time::{Duration, OffsetDateTime};
use tower_sessions_core::session::Expiry;

use crate::adapters::timeouts::{default_timeout, unsigned};
use crate::config::Config;
use crate::error::Result;
use crate::record::Record;
use crate::web::lifespan::Lifespan;

/// How long tower-sessions keeps a session whose cookie ends with the browser.
const BROWSER_SESSION_TIMEOUT: Duration = Duration::weeks(2);

/// Holds `(mode, nanoseconds)` in a session whose expiry is not the layer's.
const OWN_EXPIRY: &str = "\0expiry";
const ON_SESSION_END: u8 = 0;
const ON_INACTIVITY: u8 = 1;
const AT_DATE_TIME: u8 = 2;

pub(super) fn lifespan(expiry: Option<Expiry>, config: &Config) -> Lifespan {
    match expiry {
        None | Some(Expiry::OnSessionEnd) => {
            Lifespan::Idle(default_timeout(config, unsigned(BROWSER_SESSION_TIMEOUT)))
        }
        Some(Expiry::OnInactivity(timeout)) => Lifespan::Idle(unsigned(timeout)),
        Some(Expiry::AtDateTime(end)) => {
            Lifespan::Until(end.max(OffsetDateTime::UNIX_EPOCH).into())
        }
    }
}

pub(super) fn outlasts_browser(expiry: Option<Expiry>) -> bool {
    !matches!(expiry, None | Some(Expiry::OnSessionEnd))
}

pub(super) fn own_lifespan(attributes: &Attributes, config: &Config) -> Option<(Lifespan, bool)> {
    read(attributes).map(|own| (lifespan(Some(own), config), outlasts_browser(Some(own))))
}

/// The date that tower-sessions would put in a record saved at `now`.
pub(super) fn date(expiry: Option<Expiry>, now: OffsetDateTime) -> OffsetDateTime {
    match expiry {
        None | Some(Expiry::OnSessionEnd) => now + BROWSER_SESSION_TIMEOUT,
        Some(Expiry::OnInactivity(timeout)) => now.saturating_add(timeout),
        Some(Expiry::AtDateTime(end)) => end,
    }
}

/// The session's own expiry, if it has one.
pub(super) fn read(attributes: &Attributes) -> Option<Expiry> {
    match attributes.get::<(u8, i128)>(OWN_EXPIRY).ok()?? {
        (ON_SESSION_END, _) => Some(Expiry::OnSessionEnd),
        (ON_INACTIVITY, nanoseconds) => {
            let seconds = i64::try_from(nanoseconds / 1_000_000_000).ok()?;
            Some(Expiry::OnInactivity(Duration::new(seconds, (nanoseconds % 1_000_000_000) as i32)))
        }
        (AT_DATE_TIME, nanoseconds) => {
            OffsetDateTime::from_unix_timestamp_nanos(nanoseconds).ok().map(Expiry::AtDateTime)
        }
        _ => None,
    }
}

/// Keeps `expiry` with the session, unless it is the layer's `default`.
pub(super) fn write(
    record: &mut Record,
    expiry: Option<Expiry>,
    default: Option<Expiry>,
) -> Result<()> {
    record.header.is_remembered = expiry != default && outlasts_browser(expiry);
    if expiry == default {
        record.attributes.remove(OWN_EXPIRY);
        return Ok(());
    }
    let stored: (u8, i128) = match expiry {
        None | Some(Expiry::OnSessionEnd) => (ON_SESSION_END, 0),
        Some(Expiry::OnInactivity(timeout)) => (ON_INACTIVITY, timeout.whole_nanoseconds()),
        Some(Expiry::AtDateTime(end)) => (AT_DATE_TIME, end.unix_timestamp_nanos()),
    };
    Ok(record.attributes.insert(OWN_EXPIRY, &stored)?)
}
