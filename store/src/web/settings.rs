//! What all of one layer's requests share.

use sesspack::{Attributes, IdFormat};

use super::cookie::{CookieSettings, SessionCookie};
use super::lifespan::Lifespan;
use super::storage::Storage;
use crate::config::Config;
use crate::error::Result;
use crate::record::Record;
use crate::record::timing::{LONGEST_COOKIE, end_of_life};

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub(crate) storage: Storage,
    pub(crate) cookie: SessionCookie,
    /// An adapter's default, which replaces the store's in each session that it writes.
    pub(crate) lifespan: Option<Lifespan>,
    /// Reads a lifespan that an adapter keeps in a session, and whether its cookie outlasts the browser.
    pub(crate) own_lifespan: fn(&Attributes, &Config) -> Option<(Lifespan, bool)>,
    /// The form of new ids, if an adapter cannot use the store's.
    pub(crate) id_format: Option<IdFormat>,
}

impl Settings {
    pub(crate) fn new(storage: Storage, cookie: CookieSettings) -> Result<Self> {
        let cookie = SessionCookie::new(cookie)?;
        Ok(Self { storage, cookie, lifespan: None, own_lifespan: |_, _| None, id_format: None })
    }

    #[cfg(any(feature = "axum", feature = "actix-web"))]
    pub(super) fn with_default_cookie(storage: Storage) -> Self {
        Self::new(storage, CookieSettings::new()).expect("browsers accept the default cookie")
    }

    pub(crate) fn config(&self) -> &Config {
        self.storage.config()
    }

    /// Gives a record that is about to be written the lifespan that an adapter has for it.
    pub(super) fn apply_lifespan(&self, record: &mut Record) -> Result<()> {
        let own =
            (self.own_lifespan)(&record.attributes, self.config()).map(|(lifespan, _)| lifespan);
        match own.or(self.lifespan.filter(|_| !record.header.is_remembered)) {
            Some(lifespan) => lifespan.apply_to(&mut record.header, self.config()),
            None => Ok(()),
        }
    }

    /// The seconds for which a cookie sent now should last, or `None` until the browser closes. Reads
    /// renew it only when they touch the session, so it has the same slack as the stored expiry.
    pub(super) fn max_age(&self, record: &Record) -> Option<u64> {
        let is_persistent = match (self.own_lifespan)(&record.attributes, self.config()) {
            Some((_, is_persistent)) => is_persistent,
            None => self.cookie.settings.is_persistent || record.header.is_remembered,
        };
        let (timing, creation) = (self.config().timing(), record.header.creation);
        let expiry = timing.expiry(creation);
        let left =
            expiry.map_or(LONGEST_COOKIE, |end| end.duration_since(timing.now).unwrap_or_default());
        // A lifetime is rounded up when it is set, so its rest is not rounded up again.
        let seconds = match expiry == end_of_life(creation) {
            true => left.as_secs_f64().round(),
            false => left.as_secs_f64().ceil(),
        };
        is_persistent.then_some(seconds as u64)
    }
}
