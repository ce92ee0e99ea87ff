//! Finding what an id stands for, and moving its session in if only a previous store has it.

use bytes::Bytes;
use sesspack::SessionId;

use super::inner::Store;
use super::records::{answered, has_expired};
use crate::backend::{Call, Lease, PreviousSession, PreviousStore, Stored, Version};
use crate::error::{Error, Result};
use crate::record::{Handle, Header, Kind, Record, Tombstone, sealing_key};

#[expect(clippy::large_enum_variant, reason = "the large variant is the usual one")]
pub(super) enum Lookup {
    Live(Loaded),
    Ended(Option<Tombstone>),
}

pub(super) struct Loaded {
    pub(super) stored: Stored,
    pub(super) record: Record,
}

impl Loaded {
    /// A session that is still in a previous store, and has no record of ours.
    pub(super) fn unmoved(previous: PreviousSession) -> Self {
        let PreviousSession { creation, attributes, expires_at } = previous;
        let header = Header { is_imported: true, ..Header::new(creation) };
        let (record, version, lease) = (Bytes::new(), Version::TOMBSTONE, Lease::default());
        let stored = Stored { record, version, expires_at, lease };
        Self { stored, record: Record { header, attributes } }
    }

    pub(super) fn is_unmoved(&self) -> bool {
        self.stored.record.is_empty()
    }
}

impl Store {
    #[inline]
    pub(super) fn decode(&self, key: &Handle, stored: Option<Stored>) -> Result<Lookup> {
        let Some(stored) = stored else { return Ok(Lookup::Ended(None)) };
        match Kind::of(&stored.record)? {
            Kind::Session => {}
            Kind::Tombstone => return Ok(Lookup::Ended(Some(Tombstone::read(&stored.record)?))),
            Kind::UserList => return Ok(Lookup::Ended(None)),
        }
        let config = self.config();
        if config.is_sealed_only && sealing_key(&stored.record).is_none() {
            return Err(Error::malformed("the record is not sealed"));
        }
        let record = Record::read(stored.record.clone(), key, config.keys.as_ref(), &config.codec)?;
        let creation = record.header.creation;
        if creation.lifetime().is_some() && config.timing().is_over(creation) {
            return Ok(Lookup::Ended(None));
        }
        Ok(Lookup::Live(Loaded { stored, record }))
    }

    /// Whether writing the record again would change its key or its dictionary.
    pub(super) fn is_outdated(&self, Loaded { stored, record }: &Loaded) -> bool {
        let config = self.config();
        sealing_key(&stored.record) != config.keys.as_ref().map(|keys| keys.current_id())
            || record.has_old_dictionary(&config.codec)
    }

    /// The session of a server that refuses writes comes back [unmoved](Loaded::is_unmoved).
    pub(super) async fn find(
        &self,
        id: &SessionId,
        key: &Handle,
        call: Call<'_>,
    ) -> Result<Lookup> {
        let stored = self.fetch(key, call).await?;
        if stored.is_some() || !self.has_previous_stores() {
            return self.decode(key, stored);
        }
        Box::pin(self.find_in_previous(id, key, call)).await
    }

    pub(super) async fn find_in_previous(
        &self,
        id: &SessionId,
        key: &Handle,
        call: Call<'_>,
    ) -> Result<Lookup> {
        for previous in self.previous_stores() {
            let session = answered(call, previous.read(id, call)).await?;
            let Some(session) = session.filter(|it| !has_expired(it.expires_at, call)) else {
                continue;
            };
            let unmoved = Loaded::unmoved(session);
            if let Err(error) = self.import(id, &unmoved, call).await {
                self.report("import", &error);
                if self.fetch(key, call).await?.is_none() {
                    return Ok(Lookup::Live(unmoved));
                }
            }
            break;
        }
        // Even if nothing was found: a parallel request may have just moved it.
        self.decode(key, self.fetch(key, call).await?)
    }

    /// The insert is refused if another request moved the session first, or it has ended since and
    /// left a tombstone. The previous copy is stale in every case.
    pub(super) async fn import(
        &self,
        id: &SessionId,
        unmoved: &Loaded,
        call: Call<'_>,
    ) -> Result<()> {
        let key = Handle::of(id);
        let new = self.encode(&key, &unmoved.record, unmoved.stored.expires_at.into())?;
        if self.insert(&key, &new, call).await?.is_some() {
            self.inner.counters.imports.add(1);
        }
        self.forget_previous(id, call).await
    }

    /// Deletes any copy that an interrupted move left behind.
    pub(super) async fn forget_previous(&self, id: &SessionId, call: Call<'_>) -> Result<()> {
        for previous in self.previous_stores() {
            answered(call, previous.delete(id, call)).await?;
        }
        Ok(())
    }

    /// Records in the first release's layout are not sealed, so anyone could have written them.
    pub(super) fn previous_layout(&self) -> Option<&dyn PreviousStore> {
        self.inner.backend.previous_layout().filter(|_| !self.config().is_sealed_only)
    }

    pub(super) fn has_previous_stores(&self) -> bool {
        self.previous_stores().next().is_some()
    }

    fn previous_stores(&self) -> impl Iterator<Item = &dyn PreviousStore> {
        self.previous_layout().into_iter().chain(self.previous.as_deref())
    }
}
