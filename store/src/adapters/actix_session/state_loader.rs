//! Puts a state into a request's `actix_session::Session`.
//!
//! Only actix-session's own middleware can do that and leave the status `Unchanged`, and only for a
//! cookie that it can verify. So that middleware is shown a fixed cookie of its own, and is stopped as
//! soon as it has loaded. The real cookie is the web flow's business.

use std::cell::Cell;
use std::rc::Rc;

use actix_session::config::CookieContentSecurity;
use actix_session::storage::{LoadError, SaveError, SessionKey, SessionStore, UpdateError};
use actix_web::cookie::time::Duration;
use actix_web::cookie::{Cookie, CookieJar, Key};
use actix_web::dev::{Service, ServiceRequest, ServiceResponse, Transform, fn_service};
use actix_web::error::ErrorInternalServerError;
use actix_web::http::header::{COOKIE, HeaderMap, HeaderValue};
use actix_web::{Error, HttpMessage};
use futures_util::FutureExt;
use futures_util::future::LocalBoxFuture;
use serde_json::{Map, Value};

pub(super) type State = Map<String, Value>;

type Loader = dyn Service<
        ServiceRequest,
        Response = ServiceResponse,
        Error = Error,
        Future = LocalBoxFuture<'static, Result<ServiceResponse, Error>>,
    >;

pub(super) struct StateLoader {
    middleware: Box<Loader>,
    cookie: HeaderValue,
    handover: Rc<Handover>,
}

#[derive(Default)]
struct Handover {
    state: Cell<Option<State>>,
    request: Cell<Option<ServiceRequest>>,
}

/// The store that actix-session's middleware sees. It never gets as far as writing.
struct StoreShim(Rc<Handover>);

impl StateLoader {
    pub(super) async fn new() -> Result<Self, ()> {
        let (key, mut jar, handover) =
            (Key::generate(), CookieJar::new(), Rc::<Handover>::default());
        jar.signed_mut(&key).add(Cookie::new("id", "state"));
        let cookie = jar.get("id").ok_or(())?.encoded().to_string().try_into().map_err(drop)?;
        let ours = Rc::clone(&handover);
        let stop = fn_service(move |request| {
            ours.request.set(Some(request));
            std::future::ready(Err::<ServiceResponse, _>(ErrorInternalServerError("")))
        });
        let middleware =
            actix_session::SessionMiddleware::builder(StoreShim(Rc::clone(&handover)), key)
                .cookie_content_security(CookieContentSecurity::Signed)
                .build();
        Ok(Self { middleware: Box::new(middleware.new_transform(stop).await?), cookie, handover })
    }

    pub(super) fn load(&self, mut request: ServiceRequest, state: State) -> ServiceRequest {
        if state.is_empty() {
            return request;
        }
        // actix-web keeps parsed cookies among the extensions, where the real ones must end up on top.
        drop(request.cookies());
        let extensions = std::mem::take(&mut *request.extensions_mut());
        let headers = std::mem::replace(request.headers_mut(), HeaderMap::new());
        request.headers_mut().insert(COOKIE, self.cookie.clone());

        self.handover.state.set(Some(state));
        let _stopped = self.middleware.call(request).now_or_never();
        let mut request =
            self.handover.request.take().expect("the shim answers at once, and never fails");
        *request.headers_mut() = headers;
        request.extensions_mut().extend(extensions);
        request
    }
}

impl SessionStore for StoreShim {
    async fn load(&self, _: &SessionKey) -> Result<Option<State>, LoadError> {
        Ok(self.0.state.take())
    }

    async fn save(&self, _: State, _: &Duration) -> Result<SessionKey, SaveError> {
        Err(SaveError::Other(only_loads()))
    }

    async fn update(
        &self,
        _: SessionKey,
        _: State,
        _: &Duration,
    ) -> Result<SessionKey, UpdateError> {
        Err(UpdateError::Other(only_loads()))
    }

    async fn update_ttl(&self, _: &SessionKey, _: &Duration) -> anyhow::Result<()> {
        Err(only_loads())
    }

    async fn delete(&self, _: &SessionKey) -> anyhow::Result<()> {
        Err(only_loads())
    }
}

fn only_loads() -> anyhow::Error {
    anyhow::anyhow!("this store only loads")
}
