//! The middleware: actix-session's own, for the cookie and the `Session`, between two thin services.

use std::fmt;
use std::pin::Pin;
use std::rc::Rc;

use actix_session::SessionExt;
use actix_web::body::MessageBody;
use actix_web::cookie::Key;
use actix_web::dev::{Service, ServiceRequest, ServiceResponse, Transform, forward_ready};
use actix_web::error::InternalError;
use actix_web::http::header::{HeaderMap, HeaderValue, SET_COOKIE};
use actix_web::{Error, HttpMessage, HttpResponse};

use super::SessionMiddlewareBuilder;
use super::exchange::{Courier, EXCHANGE, Exchange, Fingerprint, Settings};
use crate::web::failure::Failure;
use crate::{Preconditions, Store};

type LocalFuture<T, E> = Pin<Box<dyn Future<Output = Result<T, E>>>>;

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
    pub(super) cookies: actix_session::SessionMiddleware<Courier>,
    pub(super) settings: Rc<Settings>,
}

impl SessionMiddleware {
    /// A middleware with actix-session's cookie: `id`, encrypted with `key`, HttpOnly, Secure and
    /// SameSite=Lax, which ends with the browser. A session may idle for a day, unless an idle
    /// timeout was set on the store.
    pub fn new(store: Store, key: Key) -> Self {
        Self::builder(store, key).build()
    }

    /// Starts from the same defaults, to change some.
    pub fn builder(store: Store, key: Key) -> SessionMiddlewareBuilder {
        SessionMiddlewareBuilder::new(store, key)
    }
}

impl<S, B> Transform<S, ServiceRequest> for SessionMiddleware
where
    S: Service<ServiceRequest, Response = ServiceResponse<B>, Error = Error> + 'static,
    B: MessageBody + 'static,
{
    type Response = ServiceResponse<B>;
    type Error = Error;
    type Transform = Outer<B>;
    type InitError = ();
    type Future = LocalFuture<Outer<B>, ()>;

    fn new_transform(&self, service: S) -> Self::Future {
        let cookies = self.cookies.new_transform(Inner(Rc::new(service)));
        let settings = Rc::clone(&self.settings);
        Box::pin(async move { Ok(Outer { cookies: Box::new(cookies.await?), settings }) })
    }
}

type BoxedService<B> = Box<
    dyn Service<
            ServiceRequest,
            Response = ServiceResponse<B>,
            Error = Error,
            Future = LocalFuture<ServiceResponse<B>, Error>,
        >,
>;

/// Starts the request's exchange, and takes back a cookie that must not be sent.
pub struct Outer<B> {
    cookies: BoxedService<B>,
    settings: Rc<Settings>,
}

impl<B: 'static> Service<ServiceRequest> for Outer<B> {
    type Response = ServiceResponse<B>;
    type Error = Error;
    type Future = LocalFuture<ServiceResponse<B>, Error>;

    forward_ready!(cookies);

    fn call(&self, request: ServiceRequest) -> Self::Future {
        let preconditions = Preconditions::default();
        request.extensions_mut().insert(preconditions.clone());
        let exchange = Rc::new(Exchange::new(Rc::clone(&self.settings), preconditions));
        let response = EXCHANGE.scope(Rc::clone(&exchange), self.cookies.call(request));
        Box::pin(async move {
            let mut response = response.await?;
            if exchange.has_stray_cookie() {
                remove_last_cookie(response.headers_mut());
            }
            Ok(response)
        })
    }
}

/// Runs the handler, then stores its changes while the session's status can still be read.
struct Inner<S>(Rc<S>);

impl<S, B> Service<ServiceRequest> for Inner<S>
where
    S: Service<ServiceRequest, Response = ServiceResponse<B>, Error = Error> + 'static,
{
    type Response = ServiceResponse<B>;
    type Error = Error;
    type Future = LocalFuture<ServiceResponse<B>, Error>;

    fn poll_ready(
        &self,
        context: &mut std::task::Context<'_>,
    ) -> std::task::Poll<Result<(), Error>> {
        self.0.poll_ready(context)
    }

    fn call(&self, request: ServiceRequest) -> Self::Future {
        let handler = Rc::clone(&self.0);
        Box::pin(async move {
            let exchange = EXCHANGE.get();
            exchange.check_load().map_err(refusal)?;
            let session = request.get_session();
            let before = Fingerprint::of(&session);
            let response = handler.call(request).await?;
            exchange.settle(&session, &before).await.map_err(refusal)?;
            Ok(response)
        })
    }
}

/// An error whose response has the failure's status, and does not tell its cause.
fn refusal(failure: Failure) -> Error {
    let response = HttpResponse::new(failure.report());
    InternalError::from_response(failure, response).into()
}

fn remove_last_cookie(headers: &mut HeaderMap) {
    let mut cookies: Vec<HeaderValue> = headers.remove(SET_COOKIE).collect();
    cookies.pop();
    for cookie in cookies {
        headers.append(SET_COOKIE, cookie);
    }
}

impl fmt::Debug for SessionMiddleware {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SessionMiddleware").field("ttl", &self.settings.ttl).finish_non_exhaustive()
    }
}

impl<B> fmt::Debug for Outer<B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Outer").finish_non_exhaustive()
    }
}
