//! A user's sessions: listing them, ending them, and the limit on their number.

use std::collections::HashMap;
use std::time::{SystemTime, UNIX_EPOCH};

use futures_util::future::join_all;
use serde::{Serialize, Serializer};

use super::ending::Target;
use super::inner::Store;
use super::records::{BATCH, BATCHED_BYTES};
use super::user_lists::devices;
use crate::backend::{Call, Stored};
use crate::config::{MAX_SESSIONS_PER_USER, WhenFull};
use crate::error::{Error, Result};
use crate::events::EventKind;
use crate::record::timing::Timing;
use crate::record::{Handle, Header, Kind, Listed};

const ENDED_AT_ONCE: usize = 64;

/// A revocation goes round until it finds nothing left to end, and gives up after this many rounds.
const MAX_ROUNDS: usize = 32;

/// One session in a listing. It shows no id and no attribute.
///
/// It serializes with its times in seconds since 1970, ready for a page of devices.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct SessionInfo {
    /// The name by which it can be ended.
    pub handle: Handle,
    /// Whether it is the session that asked for the listing.
    pub current: bool,
    /// What the application called it, such as a device's name.
    pub label: Option<String>,
    /// When it began, or when its user last logged in to it.
    #[serde(serialize_with = "seconds")]
    pub created_at: SystemTime,
    /// When it was last used, to within the touch interval.
    #[serde(serialize_with = "seconds")]
    pub last_used_at: SystemTime,
    /// When it ends unless it is used again. `None` is never.
    #[serde(serialize_with = "optional_seconds")]
    pub expires_at: Option<SystemTime>,
}

impl SessionInfo {
    pub(super) fn new(
        handle: Handle,
        header: &Header,
        expires_at: Option<SystemTime>,
        timing: Timing,
    ) -> Self {
        Self {
            handle,
            current: false,
            label: header.owner.as_ref().map(|it| it.label.clone()).filter(|it| !it.is_empty()),
            created_at: header.creation.created_at(),
            last_used_at: timing.last_use(header, expires_at),
            expires_at,
        }
    }
}

impl Store {
    /// The sessions that `owner` has logged in to, the most recently used first.
    ///
    /// ```
    /// use sesspack_store::{Config, Store};
    ///
    /// # #[tokio::main(flavor = "current_thread")]
    /// # async fn main() -> sesspack_store::Result<()> {
    /// let store = Store::memory(Config::new())?;
    /// let mut session = store.new_session()?;
    /// session.log_in("ada")?;
    /// let _created = session.commit().await?;
    ///
    /// assert_eq!(store.sessions_of("ada").await?.len(), 1);
    /// assert_eq!(store.end_sessions_of("ada").await?, 1);
    /// # Ok(())
    /// # }
    /// ```
    pub async fn sessions_of(&self, owner: &str) -> Result<Vec<SessionInfo>> {
        let call = self.call();
        let mut sessions = self.observe("list", call, self.describe_all(owner, call).await)?;
        sessions.reverse();
        sessions.sort_by_key(|session| std::cmp::Reverse(session.last_used_at));
        Ok(sessions)
    }

    /// Ends one of `owner`'s sessions, and answers whether there was one. Another user's handle
    /// ends nothing, so it is safe to pass one that a visitor sent.
    pub async fn end_session_of(&self, owner: &str, handle: Handle) -> Result<bool> {
        let call = self.call();
        let is_theirs = |target: &mut Target| match &target.owner {
            Ok(name) => Ok(name.as_deref() == Some(owner)),
            Err(_) => std::mem::replace(&mut target.owner, Ok(None)).map(|_| false),
        };
        let ended = self.revoke_if(handle, EventKind::Revoked, is_theirs, call).await;
        if let Ok(true) = ended {
            self.unlist(owner, &[handle], call).await;
        }
        self.observe("revoke", call, ended)
    }

    /// Ends all of `owner`'s sessions, and answers how many there were. When it returns, none has
    /// escaped by getting a new id at the same moment.
    pub async fn end_sessions_of(&self, owner: &str) -> Result<usize> {
        self.observe("revoke", self.call(), self.end_all(owner, None).await)
    }

    /// Like [`end_sessions_of`](Self::end_sessions_of), but it spares one.
    pub async fn end_other_sessions_of(&self, owner: &str, spared: Handle) -> Result<usize> {
        self.observe("revoke", self.call(), self.end_all(owner, Some(spared)).await)
    }

    async fn end_all(&self, owner: &str, spared: Option<Handle>) -> Result<usize> {
        let mut total = 0;
        for _ in 0..MAX_ROUNDS {
            let (list, _) = self.read_list(owner, self.call()).await?;
            // The others may be as unlisted as this one, and success would hide that.
            if spared.is_some_and(|spared| !list.contains(&spared)) {
                return Err(Error::Ended);
            }
            let others = list.entries.iter().map(|it| it.handle).filter(|&it| Some(it) != spared);
            match self
                .end_each(owner, &others.collect::<Vec<_>>(), spared, EventKind::Revoked)
                .await?
            {
                0 => return Ok(total),
                ended => total += ended,
            }
        }
        Err(Error::Busy("the user kept getting new sessions"))
    }

    /// A fault on one server does not spare the sessions on the others.
    async fn end_each(
        &self,
        owner: &str,
        handles: &[Handle],
        spared: Option<Handle>,
        kind: EventKind,
    ) -> Result<usize> {
        // The list vouches for a record that cannot be read.
        let should_end = |target: &mut Target| {
            let is_theirs = target.owner.as_ref().map_or(true, |it| it.as_deref() == Some(owner));
            Ok(is_theirs && Some(target.handle) != spared)
        };
        let (mut ended, mut failure) = (Vec::new(), Ok(()));
        for batch in handles.chunks(ENDED_AT_ONCE) {
            let call = self.call();
            let results =
                join_all(batch.iter().map(|&it| self.revoke_if(it, kind, should_end, call)));
            for (&handle, result) in batch.iter().zip(results.await) {
                match result {
                    Ok(was_live) => ended.extend(was_live.then_some(handle)),
                    Err(error) => failure = Err(error),
                }
            }
        }
        if !ended.is_empty() {
            self.unlist(owner, &ended, self.call()).await;
        }
        failure.map(|()| ended.len())
    }

    /// After a login, ends the sessions that its user has too many of. A failure is only logged, since
    /// the login has happened and the next one tries again.
    pub(super) async fn enforce_limit(&self, owner: &str, login: Handle, listed: usize) {
        let (most, kept) = match self.config().sessions_per_user {
            Some((most, WhenFull::EndLeastRecentlyUsed)) => (most, most),
            _ => (MAX_SESSIONS_PER_USER, MAX_SESSIONS_PER_USER / 10 * 9),
        };
        if listed <= most {
            return;
        }
        let evicted = async {
            let mut sessions = self.describe_all(owner, self.call()).await?;
            let surplus = if sessions.len() > most { sessions.len() - kept } else { 0 };
            // Overlapping logins must agree on an order, and may be listed in another than their
            // clocks give. So none counts as older than a login that was listed before it.
            let mut latest_login = UNIX_EPOCH;
            for session in &mut sessions {
                latest_login = latest_login.max(session.created_at);
                session.last_used_at = session.last_used_at.max(latest_login);
            }
            // This login and any later ones stay last, even if another session was used meanwhile.
            let older = sessions.iter().position(|it| it.handle == login).unwrap_or(sessions.len());
            sessions[..older].sort_by_key(|session| session.last_used_at);
            let handles: Vec<Handle> = sessions[..surplus].iter().map(|it| it.handle).collect();
            self.end_each(owner, &handles, None, EventKind::Evicted).await
        };
        if let Err(error) = Box::pin(evicted).await {
            self.report("evict", &error);
        }
    }

    /// In the order in which they were listed.
    async fn describe_all(&self, owner: &str, call: Call<'_>) -> Result<Vec<SessionInfo>> {
        let (list, _) = self.read_list(owner, call).await?;
        let (mut live, mut infos) = (Vec::<Listed>::new(), HashMap::new());
        for batch in list.entries.chunks(BATCH) {
            let keys: Vec<Handle> = batch.iter().map(|entry| entry.handle).collect();
            for (entry, found) in
                batch.iter().zip(self.fetch_many(&keys, BATCHED_BYTES, call).await?)
            {
                if let Some(stored) = self.whole(&entry.handle, found, call).await?
                    && let Some(info) = describe(entry.handle, stored, owner, call)?
                {
                    infos.insert(entry.handle, info);
                    live.push(*entry);
                }
            }
        }
        Ok(devices(&live).filter_map(|entry| infos.remove(&entry.handle)).collect())
    }
}

fn describe(
    handle: Handle,
    stored: Stored,
    owner: &str,
    call: Call<'_>,
) -> Result<Option<SessionInfo>> {
    if matches!(Kind::of(&stored.record), Ok(Kind::Tombstone)) {
        return Ok(None);
    }
    let (header, _) = match Header::read(stored.record, &handle, call.config.keys.as_ref()) {
        Err(error) if error.is_corrupt() => return Ok(None),
        header => header?,
    };
    let info = SessionInfo::new(handle, &header, stored.expires_at, call.config.timing());
    Ok((header.owner_name() == Some(owner)).then_some(info))
}

fn seconds<S: Serializer>(time: &SystemTime, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_u64(time.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs())
}

fn optional_seconds<S: Serializer>(
    time: &Option<SystemTime>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    match time {
        Some(time) => seconds(time, serializer),
        None => serializer.serialize_none(),
    }
}
