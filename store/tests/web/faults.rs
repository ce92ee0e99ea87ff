//! The examples on a Redis whose records are damaged, or whose connection fails.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use redis::Commands;
use serde_json::json;
use sesspack::{Codec, Creation, Limits, SessionId};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::servers::{EXAMPLES, Example, env};
use crate::visitor::{Visitor, assert_no_cookie, incompressible};

/// An example with keys of its own, reached through a link that can fail.
struct Rig {
    example: Example,
    link: Arc<Link>,
    redis: redis::Connection,
    prefix: String,
}

#[derive(Default)]
pub struct Link {
    port: std::sync::OnceLock<u16>,
    is_down: AtomicBool,
    /// Large requests seen. Each is delivered, and its connection then cut.
    large_requests: AtomicUsize,
}

const LARGE: usize = 8000;

impl Rig {
    async fn start(example: &'static str) -> Self {
        let (client, link) =
            (redis::Client::open(env("SESSPACK_REDIS_URL")).unwrap(), Link::open().await);
        let prefix = format!("{}:", SessionId::generate().unwrap());
        let example =
            Example::start(example, &["--store", &format!("{}?prefix={prefix}", link.url())]).await;
        Self { example, link, redis: client.get_connection().unwrap(), prefix }
    }

    fn keys(&mut self) -> Vec<Vec<u8>> {
        self.redis.keys(format!("{}*", self.prefix)).unwrap()
    }

    /// The one stored record.
    fn record(&mut self) -> Vec<u8> {
        let [key] = &self.keys()[..] else { panic!("there is one session") };
        self.redis.get(key).unwrap()
    }

    /// Logs in, then replaces the stored attribute map with what `damage` makes of it.
    async fn damaged_session(&mut self, damage: impl FnOnce(&[u8]) -> Vec<u8>) -> Visitor {
        let visitor = Visitor::logged_in(self.example.address).await;
        let (record, key) = (self.record(), self.keys().remove(0));
        // The version and the record's first byte come before the creation record.
        let (header, map) = record.split_at(9 + Creation::from_prefix(&record[9..]).unwrap().1);
        let () = self.redis.set_ex(key, [header, &damage(map)].concat(), 60).unwrap();
        visitor
    }
}

impl Link {
    pub async fn open() -> Arc<Self> {
        let (link, listener) =
            (Arc::<Self>::default(), TcpListener::bind("127.0.0.1:0").await.unwrap());
        link.port.set(listener.local_addr().unwrap().port()).unwrap();
        let (carrier, redis) =
            (Arc::clone(&link), env("SESSPACK_REDIS_URL").replace("redis://", ""));
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(
                    Arc::clone(&carrier).carry(client, TcpStream::connect(&redis).await.unwrap()),
                );
            }
        });
        link
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port.get().unwrap())
    }

    pub fn set_down(&self, is_down: bool) {
        self.is_down.store(is_down, SeqCst);
    }

    async fn carry(
        self: Arc<Self>,
        mut client: TcpStream,
        mut redis: TcpStream,
    ) -> std::io::Result<()> {
        let (mut request, mut reply) = (vec![0; 1 << 16], vec![0; 1 << 16]);
        loop {
            tokio::select! {
                read = client.read(&mut request) => {
                    let length = read?;
                    if length == 0 || self.is_down.load(SeqCst) {
                        return Ok(());
                    }
                    redis.write_all(&request[..length]).await?;
                    if length > LARGE {
                        self.large_requests.fetch_add(1, SeqCst);
                        return Ok(());
                    }
                }
                read = redis.read(&mut reply) => match read? {
                    0 => return Ok(()),
                    length => client.write_all(&reply[..length]).await?,
                }
            }
        }
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_logout_leaves_no_key() {
    for example in EXAMPLES {
        let mut rig = Rig::start(example).await;
        for (route, body) in [("GET /session", ""), ("PUT /session/a", "1"), ("POST /rotate", "")] {
            let mut visitor = Visitor::new(rig.example.address);
            visitor.call("POST /login/ada").await;
            visitor
                .clone()
                .overlap(&rig.example, route, body, visitor.call("DELETE /session"))
                .await;
            assert_eq!(rig.keys().len(), 0, "{example} {route}");
        }
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_corrupt_record_gives_a_fresh_session() {
    let cut_map = |map: &[u8]| map[..map.len() - 1].to_vec();
    let cut_value = |_: &[u8]| {
        let mut attributes = sesspack::Attributes::new();
        attributes.insert("user", &["a", "b"]).unwrap();
        let mut map = attributes.to_bytes().to_vec();
        // Shorten the frame too, so that only the value is at fault.
        let frame = map.len() - attributes.get_bytes("user").unwrap().len() - 1;
        map[frame] -= 1;
        map.pop();
        map
    };
    for example in EXAMPLES {
        // A native layer finds a corrupt value only when a handler reads it, which fails that request.
        for damage in
            [cut_map, cut_value].into_iter().take(if example.ends_with("native") { 1 } else { 2 })
        {
            let mut rig = Rig::start(example).await;
            let mut visitor = rig.damaged_session(damage).await;
            assert_eq!(visitor.session().await, json!({}));
            visitor.put("a", "1").await;
            assert_eq!(visitor.session().await, json!({"a": 1}));
            assert!(rig.example.stop().contains("corrupt"));
        }
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_record_that_may_be_sound_is_an_error_and_is_left_alone() {
    let newer_version = |map: &[u8]| [&[map[0] ^ 0xC0], &map[1..]].concat();
    let other_dictionary = |map: &[u8]| [&[map[0] | 0x20, 1, 2, 3, 4], &map[1..]].concat();
    let too_large = |_: &[u8]| {
        let mut attributes = Codec::new()
            .with_limits(Limits { encoded_bytes: 16 << 20, ..Limits::default() })
            .attributes();
        attributes.insert("big", &sesspack::Value::Bytes(vec![0xE7; 9 << 20])).unwrap();
        attributes.to_bytes().to_vec()
    };
    for example in EXAMPLES {
        type Damage = fn(&[u8]) -> Vec<u8>;
        let damages: [(Damage, &str); 3] =
            [(newer_version, "version"), (other_dictionary, "dictionary"), (too_large, "limit")];
        for (damage, cause) in damages {
            let mut rig = Rig::start(example).await;
            let mut visitor = rig.damaged_session(damage).await;
            let before = rig.record();
            let reply = visitor.send("PUT /session/a", "1").await;
            assert!(reply.status >= 500, "{reply:?}");
            assert_no_cookie(&reply);
            assert!(rig.record() == before);
            assert!(rig.example.stop().contains(cause), "{example} names the {cause}");
        }
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_write_whose_answer_is_lost_is_not_sent_again() {
    for example in EXAMPLES {
        let rig = Rig::start(example).await;
        let mut visitor = Visitor::logged_in(rig.example.address).await;
        let reply = visitor.send("PUT /session/big", &incompressible(2 * LARGE)).await;
        assert_eq!(reply.status, 503);
        assert_eq!(rig.link.large_requests.load(SeqCst), 1);
        assert!(rig.example.stop().contains("unknown"));
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn an_outage_is_a_503_and_logs_nobody_out() {
    let outage = async |example| {
        let rig = Rig::start(example).await;
        let mut visitor = Visitor::logged_in(rig.example.address).await;
        rig.link.set_down(true);
        let refused = async |route| {
            let reply = visitor.clone().send(route, "1").await;
            assert_eq!(reply.status, 503, "{example} {route}");
            assert_no_cookie(&reply);
        };
        tokio::join!(
            refused("GET /session"),
            refused("PUT /session/a"),
            refused("POST /rotate"),
            refused("DELETE /session")
        );
        rig.link.set_down(false);
        assert_eq!(visitor.session().await, json!({"user": "ada"}));
    };
    tokio::join!(
        futures_util::future::join_all(EXAMPLES.map(outage)),
        only_routes_with_a_session_fail()
    );
}

async fn only_routes_with_a_session_fail() {
    let rig = Rig::start("axum_server").await;
    let mut visitor = Visitor::logged_in(rig.example.address).await;
    let mut same = visitor.clone();
    rig.link.set_down(true);
    // The second handler sees no error, and answers 200.
    let (page, remember) = tokio::join!(visitor.send("GET /", ""), same.send("POST /remember", ""));
    assert_eq!((page.status, remember.status), (200, 503));
}
