//! The native layer for axum, and for any other tower stack.

use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use axum_core::extract::FromRequestParts;
use axum_core::response::IntoResponse;
use http::header::{CONTENT_TYPE, COOKIE};
use http::request::Parts;
use http::{HeaderMap, HeaderName, HeaderValue, Request, Response, StatusCode};
use tower_layer::Layer;
use tower_service::Service;

use super::browser::TestBrowser;
use super::cookie::{CookieSettings, SessionCookie};
use super::headers::{explain, finish, impl_headers};
use super::settings::Settings;
use super::shared::{Closing, Session};
use super::slot::{CookieHeaders, PeekedSession, Slot, SlotOwner};
use super::storage::Storage;
use crate::error::{Error, Result};

/// Gives the handlers inside it a [`Session`] to extract.
///
/// ```
/// use axum::{Router, routing::get};
/// use sesspack_store::web::{Session, SessionLayer};
/// use sesspack_store::{Config, Store};
///
/// let app: Router = Router::new()
///     .route("/", get(async |session: Session| session.owner().unwrap_or_default()))
///     .layer(SessionLayer::new(Store::memory(Config::new())?));
/// # Ok::<(), sesspack_store::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SessionLayer(pub(crate) Arc<Settings>);

impl SessionLayer {
    /// A layer with the default [`CookieSettings`], over a `Store` or a `CookieStore`.
    pub fn new(storage: impl Into<Storage>) -> Self {
        Self(Arc::new(Settings::with_default_cookie(storage.into())))
    }

    /// Sets the cookie's name and attributes. It fails if browsers would drop such a cookie.
    pub fn with_cookie(mut self, cookie: CookieSettings) -> Result<Self> {
        Arc::make_mut(&mut self.0).cookie = SessionCookie::new(cookie)?;
        Ok(self)
    }

    /// A visitor of this layer, for the application's tests.
    pub fn test_browser(&self) -> TestBrowser {
        TestBrowser::new(Arc::clone(&self.0))
    }
}

impl<S> Layer<S> for SessionLayer {
    type Service = SessionService<S>;

    fn layer(&self, inner: S) -> SessionService<S> {
        SessionService { inner, settings: Arc::clone(&self.0) }
    }
}

/// The service that [`SessionLayer`] makes.
#[derive(Clone, Debug)]
pub struct SessionService<S> {
    inner: S,
    settings: Arc<Settings>,
}

impl<S, RequestBody, Body> Service<Request<RequestBody>> for SessionService<S>
where
    S: Service<Request<RequestBody>, Response = Response<Body>>,
    Body: From<String> + Send + 'static,
{
    type Response = S::Response;
    type Error = S::Error;
    type Future = ResponseFuture<S::Future, Body>;

    fn poll_ready(&mut self, context: &mut Context<'_>) -> Poll<Result<(), S::Error>> {
        self.inner.poll_ready(context)
    }

    fn call(&mut self, mut request: Request<RequestBody>) -> Self::Future {
        let (slot, owner) = Slot::new(&self.settings);
        request.extensions_mut().insert(slot);
        ResponseFuture { handler: self.inner.call(request), owner, saving: None }
    }
}

pin_project_lite::pin_project! {
    /// The future of a [`SessionService`]. It allocates only if the session must be saved.
    #[must_use]
    pub struct ResponseFuture<F, Body> {
        #[pin]
        handler: F,
        owner: SlotOwner,
        saving: Option<Pin<Box<dyn Future<Output = Response<Body>> + Send>>>,
    }
}

impl<F, Body, E> Future for ResponseFuture<F, Body>
where
    F: Future<Output = Result<Response<Body>, E>>,
    Body: From<String> + Send + 'static,
{
    type Output = F::Output;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<F::Output> {
        let this = self.project();
        if let Some(saving) = this.saving {
            return saving.as_mut().poll(context).map(Ok);
        }
        let mut response = ready!(this.handler.poll(context))?;
        if let Some(session) = this.owner.session().filter(|session| !session.close_if_settled()) {
            let saving = this.saving.insert(Box::pin(save(session.clone(), response)));
            return saving.as_mut().poll(context).map(Ok);
        }
        if this.owner.is_used() {
            finish(response.headers_mut(), Vec::new());
        }
        Poll::Ready(Ok(response))
    }
}

impl<F, Body> std::fmt::Debug for ResponseFuture<F, Body> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ResponseFuture").finish_non_exhaustive()
    }
}

async fn save<Body: From<String>>(session: Session, response: Response<Body>) -> Response<Body> {
    let Closing { cookies, error } = session.close(!response.status().is_server_error()).await;
    let is_told = |error: &Error| status(error) == response.status();
    let mut response =
        error.filter(|error| !is_told(error)).map_or(response, |error| refusal(&error));
    finish(response.headers_mut(), cookies);
    response
}

fn refusal<Body: From<String>>(error: &Error) -> Response<Body> {
    let mut response = Response::new(explain(error).into());
    *response.status_mut() = status(error);
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("text/plain; charset=utf-8"));
    response
}

pub(crate) fn status(error: &Error) -> StatusCode {
    StatusCode::from_u16(error.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
}

pub(crate) fn cookie_headers(headers: &HeaderMap) -> CookieHeaders<&[u8]> {
    headers.get_all(COOKIE).iter().map(HeaderValue::as_bytes).collect()
}

impl_headers!(HeaderMap, HeaderName, HeaderValue);

impl IntoResponse for Error {
    fn into_response(self) -> axum_core::response::Response {
        refusal(&self)
    }
}

impl<S: Sync> FromRequestParts<S> for Session {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        Slot::extract(parts.extensions.get(), &cookie_headers(&parts.headers), true).await
    }
}

impl<S: Sync> FromRequestParts<S> for PeekedSession {
    type Rejection = Error;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self> {
        Slot::extract(parts.extensions.get(), &cookie_headers(&parts.headers), false)
            .await
            .map(Self)
    }
}
