//! One request's view of a session that is kept in its cookie.

use bytes::Bytes;

use super::cookie::sealed::Unsealed;
use super::settings::Settings;
use super::storage::CookieStore;
use crate::error::Result;
use crate::record::{Header, Record};

#[derive(Clone)]
pub(super) struct InCookie {
    pub(super) record: Record,
    /// What the browser has, or is about to be given. The map stays encoded, since few requests need it.
    saved: Option<(Header, Bytes)>,
    pub(super) is_edited: bool,
    /// The expiry is due to slide, or the key or the dictionary is an old one.
    pub(super) is_touch_due: bool,
    /// The cookie is to be sealed again even if nothing has changed.
    pub(super) needs_renewal: bool,
    /// The `Set-Cookie` headers of the last save.
    pub(super) sealed: Vec<String>,
}

impl InCookie {
    pub(super) fn new(record: Record) -> Self {
        let (saved, sealed) = Default::default();
        Self { record, saved, is_edited: false, is_touch_due: false, needs_renewal: false, sealed }
    }

    pub(super) fn received(unsealed: Unsealed, store: &CookieStore) -> Self {
        let Unsealed { record, expires_at, has_old_key, .. } = unsealed;
        let is_touch_due = has_old_key
            || record.has_old_dictionary(&store.config.codec)
            || store.config.timing().later_expiry(record.header.creation, expires_at).is_some();
        Self { saved: Some(snapshot(&record)), is_touch_due, ..Self::new(record) }
    }

    pub(super) fn saved_header(&self) -> Option<&Header> {
        self.saved.as_ref().map(|(header, _)| header)
    }

    /// Seals the session if that is needed. After an error the browser keeps what it has.
    pub(super) fn save(&mut self, settings: &Settings, store: &CookieStore) -> Result<()> {
        if self.is_edited {
            settings.apply_lifespan(&mut self.record)?;
        }
        let Record { header, attributes } = &self.record;
        let is_needed = match &self.saved {
            Some((saved, _)) => {
                self.needs_renewal || saved != header || !attributes.patch().is_empty()
            }
            None => header.owner.is_some() || !attributes.is_empty(),
        };
        if is_needed {
            let max_age = settings.max_age(&self.record);
            self.sealed = settings.cookie.seal(
                &self.record,
                max_age,
                store.max_bytes,
                &store.keys,
                &store.config,
            )?;
            self.record.attributes.mark_saved();
            self.saved = Some(snapshot(&self.record));
        }
        (self.is_edited, self.needs_renewal) = (false, false);
        Ok(())
    }

    pub(super) fn discard_changes(&mut self, store: &CookieStore) -> Result<()> {
        self.record = match self.saved.clone() {
            Some((header, map)) => {
                Record { header, attributes: store.config.codec.attributes_from_bytes(map)? }
            }
            None => store.config.new_record()?,
        };
        self.is_edited = false;
        Ok(())
    }
}

fn snapshot(record: &Record) -> (Header, Bytes) {
    (record.header.clone(), record.attributes.to_bytes())
}
