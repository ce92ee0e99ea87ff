//! A client that keeps its cookie, as a browser does.

use std::net::SocketAddr;
use std::time::Duration;

use serde_json::Value;

use crate::http::{Connection, Reply};
use crate::timing::step;

#[derive(Clone)]
pub struct Visitor {
    pub server: SocketAddr,
    pub cookie: String,
}

impl Visitor {
    pub fn new(server: SocketAddr) -> Self {
        Self { server, cookie: String::new() }
    }

    /// Has a session in which `user` is `"ada"`.
    pub async fn logged_in(server: SocketAddr) -> Self {
        let mut visitor = Self::new(server);
        visitor.put("user", r#""ada""#).await;
        visitor
    }

    /// The same cookie, sent to another server.
    pub fn at(&self, server: SocketAddr) -> Self {
        Self { server, cookie: self.cookie.clone() }
    }

    pub async fn send(&mut self, route: &str, body: &str) -> Reply {
        let delay = route.split_once("delay_ms=").map_or(0, |(_, delay)| delay.parse().unwrap());
        let exchange =
            async { Connection::open(self.server).await.send(route, &self.cookie, body).await };
        let reply = step(Duration::from_millis(delay), exchange).await;
        if let Some(cookie) = reply.cookie() {
            self.cookie = cookie.to_owned();
        }
        reply
    }

    /// A request that must succeed.
    pub async fn call(&mut self, route: &str) -> Reply {
        succeeded(self.send(route, "").await)
    }

    pub async fn put(&mut self, name: &str, json: &str) -> Reply {
        succeeded(self.send(&format!("PUT /session/{name}"), json).await)
    }

    pub async fn session(&mut self) -> Value {
        serde_json::from_str(&self.call("GET /session").await.body).unwrap()
    }

    /// Sends a slow request with this cookie, and runs `meanwhile` after it has loaded the session.
    pub async fn overlap(&self, route: &str, body: &str, meanwhile: impl Future) -> Reply {
        let (mut slow, route) = (self.clone(), format!("{route}?delay_ms=1500"));
        let meanwhile = async {
            pause(600).await;
            meanwhile.await
        };
        tokio::join!(slow.send(&route, body), meanwhile).0
    }
}

#[track_caller]
fn succeeded(reply: Reply) -> Reply {
    assert_eq!(reply.status, 200, "{reply:?}");
    reply
}

pub async fn pause(milliseconds: u64) {
    let length = Duration::from_millis(milliseconds);
    step(length, tokio::time::sleep(length)).await;
}

/// The Max-Age of the reply's cookie, which must be there.
pub fn max_age(reply: &Reply) -> Option<i64> {
    let cookie = reply.set_cookies.last().expect("the reply sets a cookie");
    cookie
        .split("; ")
        .find_map(|part| part.strip_prefix("Max-Age="))
        .map(|seconds| seconds.parse().unwrap())
}

#[track_caller]
pub fn assert_no_cookie(reply: &Reply) {
    assert!(reply.set_cookies.is_empty(), "{reply:?}");
}
