//! The middleware: it hands the handler a state, and stores what the handler did to it.

use std::fmt;
use std::hash::BuildHasher;
use std::rc::Rc;
use std::sync::Arc;

use actix_session::{Session, SessionExt, SessionStatus};
use actix_web::dev::{Service, ServiceRequest, ServiceResponse, Transform, forward_ready};
use actix_web::error::InternalError;
use actix_web::http::header::{COOKIE, HeaderValue};
use actix_web::{HttpMessage, HttpResponse, ResponseError};
use foldhash::quality::RandomState;
use futures_util::future::LocalBoxFuture;

use super::previous::Start;
use super::state_loader::{State, StateLoader};
use crate::adapters::entries::{Baseline, hand_out};
use crate::adapters::preconditions::Preconditions;
use crate::adapters::previous::attach;
use crate::adapters::timeouts::{slide_after, slide_if_slow};
use crate::error::{Error, Result};
use crate::web::actix::close_with_error;
use crate::web::headers::{explain, finish, is_shared};
use crate::web::settings::Settings;
use crate::web::shared::Closing;
use crate::web::slot::{CookieHeaders, Slot};
use crate::web::{self, TestBrowser};

/// Takes the place of actix-session's `SessionMiddleware`. Handlers keep `actix_session::Session`.
///
/// ```
/// use actix_web::{App, cookie::Key};
/// use sesspack_store::{Config, Store, actix::SessionMiddleware};
///
/// let store = Store::memory(Config::new())?;
/// let app = App::new().wrap(SessionMiddleware::new(store, Key::generate()));
/// # Ok::<(), sesspack_store::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct SessionMiddleware {
    pub(super) settings: Arc<Settings>,
    pub(super) previous: Option<Start>,
}

impl SessionMiddleware {
    /// A visitor of this middleware, for the application's tests.
    pub fn test_browser(&self) -> TestBrowser {
        TestBrowser::new(Arc::clone(&self.settings))
    }
}

impl<S, B> Transform<S, ServiceRequest> for SessionMiddleware
where
    S: Service<ServiceRequest, Response = ServiceResponse<B>, Error = actix_web::Error> + 'static,
    B: 'static,
{
    type Response = ServiceResponse<B>;
    type Error = actix_web::Error;
    type Transform = SessionService<S>;
    type InitError = ();
    type Future = LocalBoxFuture<'static, Result<SessionService<S>, ()>>;

    fn new_transform(&self, handler: S) -> Self::Future {
        let (mut settings, previous) = (Settings::clone(&self.settings), self.previous.clone());
        Box::pin(async move {
            if let Some(start) = previous {
                settings.storage =
                    attach(settings.storage, start(settings.lifespan)).map_err(drop)?;
            }
            let (loader, hasher) = (StateLoader::new().await?, RandomState::default());
            Ok(SessionService {
                worker: Rc::new(Worker { settings: settings.into(), loader, hasher }),
                handler: Rc::new(handler),
            })
        })
    }
}

/// The service that [`SessionMiddleware`] makes.
pub struct SessionService<S> {
    handler: Rc<S>,
    worker: Rc<Worker>,
}

struct Worker {
    settings: Arc<Settings>,
    loader: StateLoader,
    hasher: RandomState,
}

impl<S, B> Service<ServiceRequest> for SessionService<S>
where
    S: Service<ServiceRequest, Response = ServiceResponse<B>, Error = actix_web::Error> + 'static,
    B: 'static,
{
    type Response = ServiceResponse<B>;
    type Error = actix_web::Error;
    type Future = LocalBoxFuture<'static, actix_web::Result<ServiceResponse<B>>>;

    forward_ready!(handler);

    fn call(&self, request: ServiceRequest) -> Self::Future {
        let (handler, worker) = (Rc::clone(&self.handler), Rc::clone(&self.worker));
        Box::pin(async move {
            let (slot, owner) = Slot::new(&worker.settings);
            let (session, state, baseline) =
                open(&owner, &request).await.map_err(|it| refusal(it, Vec::new()))?;
            // `Session::update` changes the state and not the status, so only a hash shows its write.
            let hash = worker.hasher.hash_one(&state);
            let request = worker.loader.load(request, state);
            let (theirs, preconditions) = (request.get_session(), Preconditions::default());
            request.extensions_mut().insert(preconditions.clone());
            request.extensions_mut().insert(slot);

            let mut response = match slide_if_slow(&owner, handler.call(request)).await {
                Ok(response) => response,
                Err(error) => return Err(Box::pin(close_with_error(&owner, error)).await),
            };
            let is_changed = theirs.status() != SessionStatus::Unchanged
                || worker.hasher.hash_one(&*theirs.entries()) != hash;
            if theirs.status() != SessionStatus::Purged {
                slide_after(&owner, !is_changed && is_shared(response.headers())).await;
            }
            let mut failure = None;
            if is_changed {
                failure = Box::pin(save(session, &theirs, baseline, &preconditions)).await.err();
            }
            let Closing { cookies, error } = owner.close(failure.is_none()).await;
            if let Some(error) = failure.or(error) {
                return Err(refusal(error, cookies));
            }
            // actix-session does not show whether a handler read its state, so every response may depend on it.
            finish(response.headers_mut(), cookies);
            Ok(response)
        })
    }
}

async fn open<'a>(
    slot: &'a Slot,
    request: &ServiceRequest,
) -> Result<(&'a web::Session, State, Baseline)> {
    let headers: CookieHeaders<_> =
        request.headers().get_all(COOKIE).map(HeaderValue::as_bytes).collect();
    let session = slot.load(&headers).await?;
    let empty = || (State::new(), Baseline(session.state().flow.record().attributes.clone()));
    let (state, baseline) = hand_out(session).await?.unwrap_or_else(empty);
    Ok((session, state, baseline))
}

async fn save(
    session: &web::Session,
    theirs: &Session,
    mut baseline: Baseline,
    preconditions: &Preconditions,
) -> Result<()> {
    let mut flow = session.turn().await;
    if theirs.status() == SessionStatus::Purged {
        return flow.log_out().await;
    }
    let changes = baseline.stage(&*theirs.entries(), &mut flow.record_mut().attributes)?;
    if theirs.status() == SessionStatus::Renewed {
        changes.rotate(&mut flow)?;
    }
    preconditions.save(&mut flow).await
}

/// An error whose response has the failure's status. It has a body only where the visitor can act on the cause.
fn refusal(error: Error, cookies: Vec<String>) -> actix_web::Error {
    let explanation = explain(&error);
    let mut response = match error {
        Error::CookieTooLarge { .. } | Error::TooManySessions(_) => {
            HttpResponse::build(error.status_code()).body(explanation)
        }
        _ => HttpResponse::new(error.status_code()),
    };
    finish(response.headers_mut(), cookies);
    InternalError::from_response(error, response).into()
}

impl fmt::Debug for SessionMiddleware {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionMiddleware")
            .field("settings", &self.settings)
            .finish_non_exhaustive()
    }
}

impl<S> fmt::Debug for SessionService<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionService").finish_non_exhaustive()
    }
}
