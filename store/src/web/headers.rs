//! What a response that involves the session must say to caches, and to a visitor whom it failed.

use crate::error::Error;

/// Headers that a CDN obeys in place of `Cache-Control`.
const CDN_CONTROLS: [&str; 2] = ["cdn-cache-control", "surrogate-control"];

/// A framework's response headers. Names are in lower case.
pub(crate) trait Headers {
    fn values(&self, name: &'static str) -> impl Iterator<Item = &[u8]>;
    fn append(&mut self, name: &'static str, value: Value);
    fn remove(&mut self, name: &'static str);
}

pub(crate) enum Value {
    Fixed(&'static str),
    Built(Vec<u8>),
}

/// Implements [`Headers`] for one framework's types, whose methods have the same names.
#[cfg(any(feature = "axum", feature = "actix-web"))]
macro_rules! impl_headers {
    ($map:ty, $name:ty, $value:ty) => {
        impl $crate::web::headers::Headers for $map {
            fn values(&self, name: &'static str) -> impl Iterator<Item = &[u8]> {
                self.get_all(name).into_iter().map(<$value>::as_bytes)
            }

            fn append(&mut self, name: &'static str, value: $crate::web::headers::Value) {
                let value = match value {
                    $crate::web::headers::Value::Fixed(text) => <$value>::from_static(text),
                    $crate::web::headers::Value::Built(bytes) => <$value>::try_from(bytes)
                        .expect("it is built from checked settings and other headers"),
                };
                <$map>::append(self, <$name>::from_static(name), value);
            }

            fn remove(&mut self, name: &'static str) {
                <$map>::remove(self, name);
            }
        }
    };
}
#[cfg(any(feature = "axum", feature = "actix-web"))]
pub(super) use impl_headers;

/// Marks a response as depending on the session, and adds its cookies. One that sets a cookie is
/// kept out of shared caches, which would hand the cookie on.
pub(crate) fn finish(headers: &mut impl Headers, cookies: Vec<String>) {
    if !items(headers, "vary").any(|name| name == b"*" || name.eq_ignore_ascii_case(b"cookie")) {
        headers.append("vary", Value::Fixed("Cookie"));
    }
    if cookies.is_empty() {
        return;
    }
    // `private` with a list of fields still lets the rest be shared, so the whole list goes.
    let mut directives: Vec<&[u8]> = vec![b"private"];
    directives.extend(
        items(headers, "cache-control").filter(|it| !is(it, "private") && !allows_sharing(it)),
    );
    let control = directives.join(&b", "[..]);
    CDN_CONTROLS.into_iter().chain(["cache-control"]).for_each(|name| headers.remove(name));
    headers.append("cache-control", Value::Built(control));
    cookies
        .into_iter()
        .for_each(|cookie| headers.append("set-cookie", Value::Built(cookie.into())));
}

/// Whether the handler has told shared caches that they may keep the response.
#[cfg(any(feature = "actix-session", feature = "tower-sessions"))]
pub(crate) fn is_shared(headers: &impl Headers) -> bool {
    items(headers, "cache-control").any(allows_sharing)
}

/// The text of the response for an error, which is logged if it is the server's fault. Only an error
/// that names no server or type is shown to the visitor.
pub(crate) fn explain(error: &Error) -> String {
    if error.status() >= 500 {
        tracing::error!(%error, status = error.status(), "the request's session failed");
    }
    match error {
        _ if error.is_conflict() => {
            format!("The request overlapped another, and changed nothing: {error}.")
        }
        _ if error.is_outage() => "The session store is unavailable. Try again shortly.".to_owned(),
        Error::TooManySessions(_) | Error::CookieTooLarge { .. } | Error::NeedsServer(_) => {
            format!("The session was not changed: {error}.")
        }
        Error::Usage(mistake) => format!("The application misused its session: {mistake}."),
        _ => "The session could not be read or written.".to_owned(),
    }
}

/// The items of a header that is a list. A comma inside quotes separates nothing.
fn items<'a>(headers: &'a impl Headers, name: &'static str) -> impl Iterator<Item = &'a [u8]> {
    let split = |value: &'a [u8]| {
        let mut is_quoted = false;
        value.split(move |&byte| {
            is_quoted ^= byte == b'"';
            byte == b',' && !is_quoted
        })
    };
    headers.values(name).flat_map(split).map(<[u8]>::trim_ascii).filter(|item| !item.is_empty())
}

fn allows_sharing(directive: &[u8]) -> bool {
    is(directive, "public") || is(directive, "s-maxage")
}

fn is(directive: &[u8], name: &str) -> bool {
    directive
        .split(|&byte| byte == b'=')
        .next()
        .is_some_and(|it| it.eq_ignore_ascii_case(name.as_bytes()))
}
