//! The native middleware for actix-web.

use std::future::{Ready, ready};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Context, Poll};

use actix_web::body::EitherBody;
use actix_web::dev::{Payload, Service, ServiceRequest, ServiceResponse, Transform, forward_ready};
use actix_web::http::StatusCode;
use actix_web::http::header::{COOKIE, ContentType, HeaderMap, HeaderName, HeaderValue};
use actix_web::{FromRequest, HttpMessage, HttpRequest, HttpResponse, ResponseError};
use futures_util::TryFutureExt;
use futures_util::future::LocalBoxFuture;

use super::browser::TestBrowser;
use super::cookie::{CookieSettings, SessionCookie};
use super::headers::{explain, finish, impl_headers};
use super::settings::Settings;
use super::shared::{Closing, Session};
use super::slot::{CookieHeaders, PeekedSession, Slot, SlotOwner};
use super::storage::Storage;
use crate::error::{Error, Result};

/// Gives the handlers inside it a [`Session`] to extract. Make it once, and give each worker a clone.
///
/// ```
/// use actix_web::{App, web};
/// use sesspack_store::web::{Session, SessionMiddleware};
/// use sesspack_store::{Config, Store};
///
/// let sessions = SessionMiddleware::new(Store::memory(Config::new())?);
/// let app = App::new()
///     .route("/", web::get().to(async |session: Session| session.owner().unwrap_or_default()))
///     .wrap(sessions.clone());
/// # Ok::<(), sesspack_store::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct SessionMiddleware(pub(crate) Arc<Settings>);

impl SessionMiddleware {
    /// A middleware with the default [`CookieSettings`], over a `Store` or a `CookieStore`.
    pub fn new(storage: impl Into<Storage>) -> Self {
        Self(Arc::new(Settings::with_default_cookie(storage.into())))
    }

    /// Sets the cookie's name and attributes. It fails if browsers would drop such a cookie.
    pub fn with_cookie(mut self, cookie: CookieSettings) -> Result<Self> {
        Arc::make_mut(&mut self.0).cookie = SessionCookie::new(cookie)?;
        Ok(self)
    }

    /// A visitor of this middleware, for the application's tests.
    pub fn test_browser(&self) -> TestBrowser {
        TestBrowser::new(Arc::clone(&self.0))
    }
}

impl<S, B> Transform<S, ServiceRequest> for SessionMiddleware
where
    S: Service<
            ServiceRequest,
            Response = ServiceResponse<B>,
            Error = actix_web::Error,
            Future: 'static,
        >,
    B: 'static,
{
    type Response = ServiceResponse<EitherBody<B>>;
    type Error = actix_web::Error;
    type Transform = SessionService<S>;
    type InitError = ();
    type Future = Ready<Result<SessionService<S>, ()>>;

    fn new_transform(&self, inner: S) -> Self::Future {
        // A copy for each worker, so that they do not share a reference count.
        ready(Ok(SessionService { inner, settings: Arc::new(Settings::clone(&self.0)) }))
    }
}

/// The service that [`SessionMiddleware`] makes.
#[derive(Debug)]
pub struct SessionService<S> {
    inner: S,
    settings: Arc<Settings>,
}

impl<S, B> Service<ServiceRequest> for SessionService<S>
where
    S: Service<
            ServiceRequest,
            Response = ServiceResponse<B>,
            Error = actix_web::Error,
            Future: 'static,
        >,
    B: 'static,
{
    type Response = ServiceResponse<EitherBody<B>>;
    type Error = actix_web::Error;
    type Future = ResponseFuture<S::Future, B>;

    forward_ready!(inner);

    fn call(&self, request: ServiceRequest) -> Self::Future {
        let (slot, owner) = Slot::new(&self.settings);
        request.extensions_mut().insert(slot);
        ResponseFuture { handler: self.inner.call(request), owner, saving: None }
    }
}

type Answer<B> = actix_web::Result<ServiceResponse<B>>;

pin_project_lite::pin_project! {
    /// The future of a [`SessionService`]. It allocates only if the session must be saved.
    #[must_use]
    pub struct ResponseFuture<F, B> {
        #[pin]
        handler: F,
        owner: SlotOwner,
        saving: Option<LocalBoxFuture<'static, Answer<EitherBody<B>>>>,
    }
}

impl<F: Future<Output = Answer<B>>, B: 'static> Future for ResponseFuture<F, B> {
    type Output = Answer<EitherBody<B>>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Self::Output> {
        let this = self.project();
        if let Some(saving) = this.saving {
            return saving.as_mut().poll(context);
        }
        match task::ready!(this.handler.poll(context)) {
            Ok(mut response) if this.owner.session().is_none_or(Session::close_if_settled) => {
                if this.owner.is_used() {
                    finish(response.headers_mut(), Vec::new());
                }
                Poll::Ready(Ok(response.map_into_left_body()))
            }
            answer => this
                .saving
                .insert(Box::pin(save(this.owner.clone(), answer)))
                .as_mut()
                .poll(context),
        }
    }
}

impl<F, B> std::fmt::Debug for ResponseFuture<F, B> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ResponseFuture").finish_non_exhaustive()
    }
}

async fn save<B>(slot: Slot, answer: Answer<B>) -> Answer<EitherBody<B>> {
    let mut response = match answer {
        Ok(response) => response.map_into_left_body(),
        Err(error) => return Err(Box::pin(close_with_error(&slot, error)).await),
    };
    let Closing { cookies, error } = slot.close(!response.status().is_server_error()).await;
    if let Some(error) = error.filter(|error| error.status_code() != response.status()) {
        response = response.error_response(error).map_into_right_body();
    }
    finish(response.headers_mut(), cookies);
    Ok(response)
}

/// An inner middleware may answer with an error, which becomes a response only outside this one.
pub(crate) async fn close_with_error(slot: &Slot, answer: actix_web::Error) -> actix_web::Error {
    let status = answer.as_response_error().status_code();
    let Closing { cookies, error } = slot.close(!status.is_server_error()).await;
    let mut answer = error.filter(|it| it.status_code() != status).map_or(answer, Into::into);
    if slot.is_used() {
        answer.add_response_mapper(move |mut response| {
            finish(response.headers_mut(), cookies.clone());
            response
        });
    }
    answer
}

impl_headers!(HeaderMap, HeaderName, HeaderValue);

impl ResponseError for Error {
    fn status_code(&self) -> StatusCode {
        StatusCode::from_u16(self.status()).unwrap_or(StatusCode::INTERNAL_SERVER_ERROR)
    }

    fn error_response(&self) -> HttpResponse {
        HttpResponse::build(self.status_code())
            .content_type(ContentType::plaintext())
            .body(explain(self))
    }
}

/// It holds no clone of the request across an `await`, since actix-web panics if it routes a shared one.
fn extract(request: &HttpRequest, slides: bool) -> impl Future<Output = Result<Session>> + use<> {
    let slot = request.extensions().get::<Slot>().cloned();
    let headers: CookieHeaders<_> = request.headers().get_all(COOKIE).cloned().collect();
    async move {
        let headers: CookieHeaders<_> = headers.iter().map(HeaderValue::as_bytes).collect();
        Slot::extract(slot.as_ref(), &headers, slides).await
    }
}

impl FromRequest for Session {
    type Error = Error;
    type Future = LocalBoxFuture<'static, Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        Box::pin(extract(request, true))
    }
}

impl FromRequest for PeekedSession {
    type Error = Error;
    type Future = LocalBoxFuture<'static, Result<Self>>;

    fn from_request(request: &HttpRequest, _: &mut Payload) -> Self::Future {
        Box::pin(extract(request, false).map_ok(Self))
    }
}
