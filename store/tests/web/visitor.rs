//! A client that keeps its cookies, as a browser does.

use std::net::SocketAddr;

use serde_json::Value;
use tokio::sync::Barrier;

use crate::http::{Connection, Reply};
use crate::servers::Example;

#[derive(Clone)]
pub struct Visitor {
    pub server: SocketAddr,
    /// The `Cookie` header.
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
        let reply = Connection::open(self.server).await.send(route, &self.cookie, body).await;
        self.receive(&reply);
        reply
    }

    pub fn receive(&mut self, reply: &Reply) {
        for header in &reply.set_cookies {
            let pair = header.split(';').next().unwrap();
            let name = &pair[..=pair.find('=').unwrap()];
            let others =
                self.cookie.split("; ").filter(|it| !it.is_empty() && !it.starts_with(name));
            let kept = others.chain(Some(pair).filter(|_| !header.contains("Max-Age=0")));
            self.cookie = kept.collect::<Vec<_>>().join("; ");
        }
    }

    /// A request that must succeed.
    pub async fn call(&mut self, route: &str) -> Reply {
        succeeded(self.send(route, "").await)
    }

    pub async fn put(&mut self, name: &str, json: &str) -> Reply {
        succeeded(self.send(&format!("PUT /session/{name}"), json).await)
    }

    pub async fn json(&mut self, route: &str) -> Value {
        serde_json::from_str(&self.call(route).await.body).unwrap()
    }

    pub async fn session(&mut self) -> Value {
        self.json("GET /session").await
    }

    /// Sends a request with this cookie to `example`, and runs `meanwhile` after it has loaded the session.
    pub async fn overlap(
        &self,
        example: &Example,
        route: &str,
        body: &str,
        meanwhile: impl Future,
    ) -> Reply {
        let (mut slow, route) = (self.at(example.address), format!("{route}?hold=it"));
        let meanwhile = async {
            example.expect("holding it").await;
            meanwhile.await;
            example.control("release it").await;
        };
        tokio::join!(slow.send(&route, body), meanwhile).0
    }

    /// Sends a request whose handler calls [`let_another_request_in`], and runs `meanwhile` then.
    pub async fn gated(&mut self, route: &str, gate: &Barrier, meanwhile: impl Future) -> Reply {
        let meanwhile = async {
            gate.wait().await;
            meanwhile.await;
            gate.wait().await;
        };
        tokio::join!(self.send(route, ""), meanwhile).0
    }
}

pub async fn let_another_request_in(gate: &Barrier) {
    gate.wait().await;
    gate.wait().await;
}

#[track_caller]
fn succeeded(reply: Reply) -> Reply {
    assert_eq!(reply.status, 200, "{reply:?}");
    reply
}

/// The Max-Age of the reply's cookie, which must be there.
#[track_caller]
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

/// A JSON string that packs to about `bytes`.
pub fn incompressible(bytes: usize) -> String {
    let mut random = fastrand::Rng::with_seed(0);
    format!("\"{}\"", (0..bytes * 4 / 3).map(|_| random.alphanumeric()).collect::<String>())
}
