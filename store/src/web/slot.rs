//! A request's place for its session, which stays empty until a handler asks.

use std::ops::Deref;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::TryFutureExt;
use smallvec::SmallVec;
use tokio::sync::OnceCell;

use super::opening::open;
use super::settings::Settings;
use super::shared::Session;
use crate::error::{Error, Result};

/// A [`Session`] whose extraction does not slide its expiry, for routes that a page polls. Otherwise
/// an open tab would keep its user logged in for ever.
///
/// ```
/// use sesspack_store::web::PeekedSession;
///
/// async fn is_logged_in(session: PeekedSession) -> String {
///     session.owner().is_some().to_string()
/// }
/// ```
#[derive(Clone, Debug)]
pub struct PeekedSession(pub Session);

impl Deref for PeekedSession {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.0
    }
}

/// A request's `Cookie` headers, of which there is usually one.
pub(crate) type CookieHeaders<T> = SmallVec<[T; 1]>;

/// Goes in the request's extensions.
#[derive(Clone)]
pub(crate) struct Slot(Arc<Inner>);

struct Inner {
    settings: Arc<Settings>,
    session: OnceCell<Session>,
    is_used: AtomicBool,
    is_peeked: AtomicBool,
    is_over: AtomicBool,
}

/// The layer's hold on a slot. Dropping it ends the request, however that comes about.
pub(crate) struct SlotOwner(Slot);

impl Slot {
    pub(crate) fn new(settings: &Arc<Settings>) -> (Self, SlotOwner) {
        let (session, is_used, is_peeked, is_over) = Default::default();
        let slot = Self(Arc::new(Inner {
            settings: Arc::clone(settings),
            session,
            is_used,
            is_peeked,
            is_over,
        }));
        (slot.clone(), SlotOwner(slot))
    }

    /// Loads the session once, from the request's `Cookie` headers. That alone is no use of it.
    pub(crate) async fn load(&self, headers: &[&[u8]]) -> Result<&Session> {
        // Boxed, since allocators serve two futures of under 1 KiB faster than one that is larger.
        let load = || Box::pin(open(&self.0.settings, headers)).map_ok(Session::new);
        let session = self.0.session.get_or_try_init(load).await?;
        if self.0.is_over.load(Ordering::SeqCst) {
            session.abandon();
        }
        Ok(session)
    }

    /// What both extractors do.
    pub(super) async fn extract(
        slot: Option<&Self>,
        headers: &[&[u8]],
        slides: bool,
    ) -> Result<Session> {
        let slot = slot.ok_or(Error::Usage("this route is not inside a session layer"))?;
        slot.mark_used();
        slot.0.is_peeked.store(!slides, Ordering::Relaxed);
        let session = slot.load(headers).await?;
        if slides {
            session.touch().await?;
        }
        Ok(session.clone())
    }

    pub(crate) fn session(&self) -> Option<&Session> {
        self.0.session.get()
    }

    /// [`Session::close`], which costs a request that has nothing to store no allocation.
    #[cfg(any(feature = "actix-web", feature = "tower-sessions"))]
    pub(crate) async fn close(&self, saves: bool) -> super::shared::Closing {
        match self.session() {
            Some(session) if !session.close_if_settled() => Box::pin(session.close(saves)).await,
            _ => Default::default(),
        }
    }

    pub(crate) fn mark_used(&self) {
        self.0.is_used.store(true, Ordering::Relaxed);
    }

    /// Whether the response may depend on the session.
    pub(crate) fn is_used(&self) -> bool {
        self.0.is_used.load(Ordering::Relaxed)
    }

    /// Whether the handler asked that the expiry be left alone.
    #[cfg(any(feature = "actix-session", feature = "tower-sessions"))]
    pub(crate) fn is_peeked(&self) -> bool {
        self.0.is_peeked.load(Ordering::Relaxed)
    }
}

impl Deref for SlotOwner {
    type Target = Slot;

    fn deref(&self) -> &Slot {
        &self.0
    }
}

impl Drop for SlotOwner {
    fn drop(&mut self) {
        self.0.0.is_over.store(true, Ordering::SeqCst);
        self.session().inspect(|session| session.abandon());
    }
}
