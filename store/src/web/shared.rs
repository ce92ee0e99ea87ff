//! How the clones of one request's session share its flow.

use std::fmt;
use std::ops::{Deref, DerefMut};
use std::sync::{Arc, Mutex, MutexGuard};

use super::flow::{Flow, TOO_LATE};
use crate::error::{Error, Result};
use crate::task::lock;

/// The visitor's session, for a handler to extract on axum or actix-web.
///
/// Extracting it loads the session, so a route that does not ask for it costs the store nothing.
/// Reads decode only the attribute that they name. Writes are stored when the handler has answered,
/// all or none, unless it answered with a 5xx. Overlapping requests keep each other's attributes.
///
/// ```
/// use sesspack_store::{Result, web::{Key, Session}};
///
/// const VISITS: Key<u64> = Key::new("visits");
///
/// async fn greet(session: Session) -> Result<String> {
///     let visits = session.update(VISITS, |visits| *visits += 1).await?;
///     Ok(format!("Visit {visits} by {}", session.owner().as_deref().unwrap_or("a stranger")))
/// }
/// ```
///
/// Clones are the same session, and may go to other tasks. Once the response has left,
/// [`update`](Self::update), [`take`](Self::take) and [`log_out`](Self::log_out) still work, and
/// every other change is an error.
#[derive(Clone)]
pub struct Session(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    /// Held by the one call that may be talking to the store.
    turn: tokio::sync::Mutex<()>,
}

type Edit = Box<dyn FnOnce(&mut Flow) -> Result<()> + Send>;

pub(crate) struct State {
    pub(crate) flow: Flow,
    /// The edits made during a [`Turn`], which are made again on its result.
    meanwhile: Option<Vec<Edit>>,
    /// Why one of those could not be made again.
    lost_edit: Option<Error>,
    /// The handler has answered, so nothing would store an edit.
    is_closing: bool,
}

/// The right to talk to the store. It works on a copy of the flow, so that clones can go on reading
/// and writing meanwhile, and puts the copy back when it is dropped.
pub(crate) struct Turn<'a> {
    session: &'a Session,
    flow: Flow,
    _turn: tokio::sync::MutexGuard<'a, ()>,
}

/// What a response must carry.
#[derive(Default)]
pub(crate) struct Closing {
    pub(crate) cookies: Vec<String>,
    /// Why the changes were not stored. The handler's response must give way to it.
    pub(crate) error: Option<Error>,
}

impl Session {
    pub(super) fn new(flow: Flow) -> Self {
        let state = State { flow, meanwhile: None, lost_edit: None, is_closing: false };
        Self(Arc::new(Shared { state: state.into(), turn: Default::default() }))
    }

    pub(crate) fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0.state)
    }

    /// Makes a change that needs no store. `again` gives the same change in a form that can wait.
    pub(super) fn edit_as<R, F: FnOnce(&mut Flow) -> Result<()> + Send + 'static>(
        &self,
        now: impl FnOnce(&mut Flow) -> Result<R>,
        again: impl FnOnce(&Flow) -> Result<F>,
    ) -> Result<R> {
        let state = &mut *self.state();
        if state.is_closing {
            return Err(TOO_LATE);
        }
        let answer = now(&mut state.flow)?;
        if let Some(edits) = &mut state.meanwhile {
            edits.push(Box::new(again(&state.flow)?));
        }
        Ok(answer)
    }

    pub(super) fn edit<R>(
        &self,
        edit: impl Fn(&mut Flow) -> Result<R> + Clone + Send + 'static,
    ) -> Result<R> {
        self.edit_as(edit.clone(), |_| Ok(move |flow: &mut Flow| edit(flow).map(drop)))
    }

    pub(crate) async fn turn(&self) -> Turn<'_> {
        let turn = self.0.turn.lock().await;
        let mut state = self.state();
        state.meanwhile = Some(Vec::new());
        Turn { session: self, flow: state.flow.clone(), _turn: turn }
    }

    /// Slides the expiry if that is due.
    pub(crate) async fn touch(&self) -> Result<()> {
        if !self.state().flow.is_touch_due() {
            return Ok(());
        }
        Box::pin(async { self.turn().await.touch().await }).await
    }

    /// Takes no more edits. Answers `true` if that is all that the response needs.
    pub(crate) fn close_if_settled(&self) -> bool {
        let mut state = self.state();
        state.is_closing = true;
        let is_settled =
            state.meanwhile.is_none() && state.lost_edit.is_none() && state.flow.is_settled();
        state.flow.is_closed |= is_settled;
        is_settled
    }

    /// Stores the changes if `saves`, and decides on the cookies.
    pub(crate) async fn close(&self, saves: bool) -> Closing {
        if self.close_if_settled() {
            return Closing::default();
        }
        let mut flow = self.turn().await;
        let mut error = self.state().lost_edit.take();
        if saves && error.is_none() {
            error = flow.save().await.err();
        }
        if !saves || error.is_some() {
            // What is left to save is at most a touch.
            if flow.discard_changes().is_ok() {
                let _renewed = flow.save().await;
            }
        }
        let cookies = flow.cookies().await;
        flow.is_closed = true;
        Closing { cookies, error }
    }

    /// For a request that was cancelled, whose changes end with it.
    pub(super) fn abandon(&self) {
        let state = &mut *self.state();
        if !state.flow.is_closed {
            let abandon = |flow: &mut Flow| {
                flow.is_closed = true;
                flow.discard_changes()
            };
            state.is_closing = true;
            state.meanwhile.iter_mut().for_each(|edits| edits.push(Box::new(abandon)));
            state.lost_edit = abandon(&mut state.flow).err();
        }
    }
}

impl Deref for Turn<'_> {
    type Target = Flow;

    fn deref(&self) -> &Flow {
        &self.flow
    }
}

impl DerefMut for Turn<'_> {
    fn deref_mut(&mut self) -> &mut Flow {
        &mut self.flow
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        let state = &mut *self.session.state();
        std::mem::swap(&mut state.flow, &mut self.flow);
        for edit in state.meanwhile.take().unwrap_or_default() {
            if let Err(error) = edit(&mut state.flow) {
                state.lost_edit = Some(error);
            }
        }
    }
}

impl fmt::Debug for Session {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Session").finish_non_exhaustive()
    }
}
