//! The middleware that gives each request its session, and answers with the cookie.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use http::{Request, Response};
use sesspack::SessionId;
use tower_cookies::Cookies;
use tower_service::Service;
use tower_sessions_core::session::{Expiry, Id};

use super::cookie::SessionCookie;
use super::expiry;
use super::previous::PreviousStore;
use super::request_store::OpenSession;
use crate::Preconditions;
use crate::web::source::Source;
use crate::web::visit::{CookieAction, Visit};

/// The service that [`SessionLayer`](super::SessionLayer) makes.
#[derive(Clone)]
pub struct SessionService<S> {
    pub(super) inner: S,
    pub(super) settings: Arc<Settings>,
}

pub(super) struct Settings {
    pub(super) source: Source<PreviousStore>,
    pub(super) cookie: SessionCookie,
    pub(super) expiry: Option<Expiry>,
}

impl Settings {
    fn read_id(&self, cookies: &Cookies) -> Option<(Id, SessionId)> {
        let cookie = self.cookie.read(cookies)?;
        Some((cookie.value().parse().ok()?, cookie.value().parse().ok()?))
    }

    fn max_age(&self, expiry: Option<Expiry>) -> Option<time::Duration> {
        let outlives_browser = !matches!(expiry, None | Some(Expiry::OnSessionEnd));
        let config = self.source.store().config();
        outlives_browser.then(|| expiry::lifespan(expiry, config).cookie_age(config))
    }

    async fn finish<B: Default>(
        &self,
        open: OpenSession,
        cookies: Cookies,
        mut response: Response<B>,
    ) -> Response<B> {
        // As in tower-sessions, a handler that failed saves nothing.
        let handler_failed = response.status().is_server_error();
        let action = match open.close(!handler_failed).await {
            Ok(action) => action,
            Err(failure) => {
                let status = failure.report();
                // A handler that swallowed the error has answered as if there were no session.
                if !handler_failed {
                    response = Response::default();
                    *response.status_mut() = status;
                }
                open.cookie_action_after_failure().await
            }
        };
        match action {
            CookieAction::Keep => {}
            CookieAction::Remove => self.cookie.remove(&cookies),
            CookieAction::Send => {
                if let Some((id, expiry)) = open.stored().await {
                    self.cookie.send(&cookies, id, self.max_age(expiry));
                }
            }
        }
        response
    }
}

impl<S, RequestBody, ResponseBody> Service<Request<RequestBody>> for SessionService<S>
where
    S: Service<Request<RequestBody>, Response = Response<ResponseBody>> + Clone + Send + 'static,
    S::Future: Send,
    RequestBody: Send + 'static,
    ResponseBody: Default + Send,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = Pin<Box<dyn Future<Output = Result<S::Response, S::Error>> + Send>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, mut request: Request<RequestBody>) -> Self::Future {
        // The service that was polled is the ready one, so the clone stays behind.
        let unready = self.clone();
        let Self { mut inner, settings } = std::mem::replace(self, unready);
        Box::pin(async move {
            let cookies = request.extensions().get::<Cookies>().cloned().unwrap_or_default();
            let preconditions = Preconditions::default();
            let visit = Visit::new(settings.source.clone(), preconditions.clone());
            let open = OpenSession::open(visit, settings.read_id(&cookies), settings.expiry).await;
            request.extensions_mut().insert(open.session.clone());
            request.extensions_mut().insert(open.stored_names());
            request.extensions_mut().insert(preconditions);
            let response = inner.call(request).await?;
            Ok(settings.finish(open, cookies, response).await)
        })
    }
}

impl<S> fmt::Debug for SessionService<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionService").finish_non_exhaustive()
    }
}
