//! Both examples on a Redis whose records are damaged, or whose connection fails.

use std::net::SocketAddr;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use redis::Commands;
use serde_json::json;
use sesspack::{Codec, Creation, Limits, SessionId};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::servers::{EXAMPLES, Example, redis_url};
use crate::visitor::{Visitor, assert_no_cookie, pause};

/// An example with keys of its own, reached through a link that can fail.
struct Rig {
    example: Example,
    link: Arc<Link>,
    redis: redis::Connection,
    prefix: String,
}

#[derive(Default)]
struct Link {
    is_down: AtomicBool,
    /// Large requests seen. Each is delivered, and its connection then cut.
    large_requests: AtomicUsize,
}

const LARGE: usize = 8000;

impl Rig {
    async fn start(example: &'static str) -> Self {
        let client = redis::Client::open(redis_url()).unwrap();
        let link = Arc::new(Link::default());
        let address = Arc::clone(&link).open(client.get_connection_info().addr().to_string()).await;
        let prefix = format!("{}:", SessionId::generate().unwrap());
        let url = format!("redis://{address}?prefix={prefix}");
        let example =
            tokio::task::spawn_blocking(move || Example::start(example, &["--store", &url]))
                .await
                .unwrap();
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
        let (creation, map) = record.split_at(Creation::from_prefix(&record).unwrap().1);
        let () = self.redis.set_ex(key, [creation, &damage(map)].concat(), 60).unwrap();
        visitor
    }
}

impl Link {
    async fn open(self: Arc<Self>, redis: String) -> SocketAddr {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let address = listener.local_addr().unwrap();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(
                    Arc::clone(&self).carry(client, TcpStream::connect(&redis).await.unwrap()),
                );
            }
        });
        address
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

/// A JSON list that packs to more than `bytes`.
fn incompressible(bytes: usize) -> serde_json::Value {
    (0..bytes / 15).map(|_| SessionId::generate().unwrap().to_string()).collect()
}

#[test]
#[ignore = "needs Redis"]
fn a_logout_leaves_no_key() {
    crate::timing::run(async || {
        for example in EXAMPLES {
            let mut rig = Rig::start(example).await;
            let mut visitor = Visitor::logged_in(rig.example.address).await;
            let slow = visitor.clone();
            tokio::join!(
                slow.overlap("GET /session", "", async {}),
                slow.overlap("PUT /session/a", "1", async {}),
                slow.overlap("POST /rotate", "", visitor.call("DELETE /session")),
            );
            assert_eq!(rig.keys().len(), 0, "{example}");
        }
    });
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
        for damage in [cut_map, cut_value] {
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
        let reply = visitor.send("PUT /session/big", &incompressible(2 * LARGE).to_string()).await;
        assert_eq!(reply.status, 503);
        pause(300).await;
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
        rig.link.is_down.store(true, SeqCst);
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
        rig.link.is_down.store(false, SeqCst);
        assert_eq!(visitor.session().await, json!({"user": "ada"}));
    };
    tokio::join!(outage(EXAMPLES[0]), outage(EXAMPLES[1]), only_routes_with_a_session_fail());
}

async fn only_routes_with_a_session_fail() {
    let rig = Rig::start("axum_server").await;
    let mut visitor = Visitor::logged_in(rig.example.address).await;
    let mut same = visitor.clone();
    rig.link.is_down.store(true, SeqCst);
    // The second handler sees no error, and answers 200.
    let (page, remember) = tokio::join!(visitor.send("GET /", ""), same.send("POST /remember", ""));
    assert_eq!((page.status, remember.status), (200, 503));
}
