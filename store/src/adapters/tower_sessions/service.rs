//! The middleware that gives each request its session, and answers with the cookie.

use std::sync::Arc;
use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use http::{Request, Response};
use tower_service::Service;

use super::request_store::{OpenSession, Options};
use crate::adapters::preconditions::Preconditions;
use crate::adapters::timeouts::{slide_after, slide_if_slow};
use crate::web::axum::{cookie_headers, status};
use crate::web::headers::{explain, finish, is_shared};
use crate::web::settings::Settings;
use crate::web::shared::Closing;
use crate::web::slot::Slot;

/// The service that the adapter's `SessionLayer` makes.
#[derive(Clone, Debug)]
pub struct SessionService<S> {
    pub(super) inner: S,
    pub(super) settings: Arc<Settings>,
    pub(super) options: Options,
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
    type Future = BoxFuture<'static, Result<S::Response, S::Error>>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, mut request: Request<RequestBody>) -> Self::Future {
        // The service that was polled is the ready one, so the clone stays behind.
        let unready = self.inner.clone();
        let (mut inner, options) = (std::mem::replace(&mut self.inner, unready), self.options);
        let (slot, owner) = Slot::new(&self.settings);
        Box::pin(async move {
            let headers = cookie_headers(request.headers());
            let failure = owner.load(&headers).await.err();
            drop(headers);
            let preconditions = Preconditions::default();
            let open = OpenSession::new(slot.clone(), failure, options, preconditions.clone());
            request.extensions_mut().insert(open.session.clone());
            request.extensions_mut().insert(open.stored_names());
            request.extensions_mut().insert(preconditions);
            request.extensions_mut().insert(slot);

            // axum-login reads the session on every route, whether or not the handler needs it.
            let mut response = match options.login_attribute {
                None => inner.call(request).await?,
                Some(_) => Box::pin(slide_if_slow(&owner, inner.call(request))).await?,
            };
            if options.login_attribute.is_some() {
                let is_shared = is_shared(response.headers());
                slide_after(&owner, is_shared).await;
            }
            // As in tower-sessions, a handler that failed saves nothing.
            let saves = !response.status().is_server_error();
            let failure = open.close(saves).await;
            let Closing { cookies, error } = owner.close(saves && failure.is_none()).await;
            // A handler that swallowed the error has answered as if there were no session.
            if let Some(error) = failure.or(error) {
                explain(&error);
                if response.status() != status(&error) {
                    response = Response::default();
                    *response.status_mut() = status(&error);
                }
            }
            // With no session, tower-sessions answers a handler's reads without telling its store.
            let has_session =
                owner.session().is_none_or(|session| session.state().flow.saved_header().is_some());
            if owner.is_used() || !cookies.is_empty() || !has_session {
                finish(response.headers_mut(), cookies);
            }
            Ok(response)
        })
    }
}
