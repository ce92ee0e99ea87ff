//! The examples on a Redis whose records are damaged, or whose connection fails.

use redis::Commands;
use serde_json::json;
use sesspack::{Codec, Creation, Limits, SessionId};
use sesspack_store::web::SessionLayer;
use sesspack_store::{Error, Handle};

use crate::servers::{EXAMPLES, Example};
use crate::support::proxy::{Fault, Proxy, occurrences};
use crate::support::{connect, env, eventually};
use crate::visitor::{Visitor, assert_no_cookie};

/// An example with keys of its own, reached through a proxy that can fail.
struct Rig {
    example: Example,
    proxy: Proxy,
    redis: redis::Connection,
    prefix: String,
}

/// A proxy before the shared Redis, and its URL.
pub async fn redis_proxy() -> (Proxy, String) {
    let port = env("SESSPACK_REDIS_URL").rsplit(':').next().unwrap().parse().unwrap();
    let proxy = Proxy::to(port).await;
    let url = format!("redis://127.0.0.1:{}", proxy.port);
    (proxy, url)
}

impl Rig {
    async fn start(example: &'static str) -> Self {
        let client = redis::Client::open(env("SESSPACK_REDIS_URL")).unwrap();
        let (prefix, (proxy, url)) =
            (format!("{}:", SessionId::generate().unwrap()), redis_proxy().await);
        let example =
            Example::start(example, &["--store", &format!("{url}?prefix={prefix}")]).await;
        Self { example, proxy, redis: client.get_connection().unwrap(), prefix }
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
async fn logging_out_everywhere_fails_if_the_users_list_is_lost() {
    let mut rig = Rig::start("axum_native").await;
    let store = connect(&format!("{}?prefix={}", env("SESSPACK_REDIS_URL"), rig.prefix)).await;
    let mut browser = SessionLayer::new(store.clone()).test_browser();
    browser.log_in("ada").await.unwrap();
    Visitor::new(rig.example.address).call("POST /login/ada").await;
    let sessions = store.sessions_of("ada").await.unwrap();
    let handles: Vec<Handle> = sessions.iter().map(|session| session.handle).collect();
    let is_list = |key: &Vec<u8>| !handles.iter().any(|handle| key.ends_with(handle.as_bytes()));
    let list = rig.keys().into_iter().find(is_list).unwrap();
    let () = rig.redis.del(list).unwrap();

    let ended = browser.visit(async |session| session.end_all_sessions().await).await;
    assert!(matches!(ended, Err(Error::Ended)), "{ended:?}");
    assert_eq!(store.count().await.unwrap(), 1, "its own session has ended");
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
        for (damage, is_in_a_value) in [cut_map, cut_value].into_iter().zip([false, true]) {
            let mut rig = Rig::start(example).await;
            let mut visitor = rig.damaged_session(damage).await;
            // A native layer finds a corrupt value only when a handler reads it.
            if is_in_a_value && example.ends_with("native") {
                assert_eq!(visitor.send("GET /session", "").await.status, 500);
                eventually("the session has ended", async || rig.keys().is_empty()).await;
            }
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
        rig.proxy.take_sent();
        rig.proxy.trap(b"EVAL", Fault::Cut);
        assert_eq!(visitor.send("PUT /session/a", "1").await.status, 503);
        assert_eq!(occurrences(&rig.proxy.take_sent(), b"EVAL"), 1);
        assert!(rig.example.stop().contains("unknown"));
    }
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn an_outage_is_a_503_and_logs_nobody_out() {
    let outage = async |example| {
        let rig = Rig::start(example).await;
        let mut visitor = Visitor::logged_in(rig.example.address).await;
        rig.proxy.set_down(true);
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
        rig.proxy.set_down(false);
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
    rig.proxy.set_down(true);
    // The second handler sees no error, and answers 200.
    let (page, remember) = tokio::join!(visitor.send("GET /", ""), same.send("POST /remember", ""));
    assert_eq!((page.status, remember.status), (200, 503));
}
