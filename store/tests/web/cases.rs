//! Races, logins and expiry on all four layers, against two processes of each example that share one store.

use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::task::JoinSet;

use crate::http::{Connection, Reply};
use crate::servers::{EXAMPLES, Example, PATIENCE};
use crate::visitor::{Visitor, assert_no_cookie, max_age};

on_every_back_end!(axum_native, actix_native, axum_server, actix_server, layers_share_sessions);

const LIFETIME_HOURS: u64 = 12;

/// Two servers of one store. An embedded store has only the one.
struct Pair {
    name: &'static str,
    servers: Vec<Example>,
}

impl Pair {
    async fn start(name: &'static str, url: &str) -> Self {
        let (lifetime, mut servers) = ((LIFETIME_HOURS * 3600).to_string(), Vec::new());
        for _ in 0..if url == "memory" { 1 } else { 2 } {
            servers.push(Example::start(name, &["--store", url, "--lifetime", &lifetime]).await);
        }
        Self { name, servers }
    }

    fn is_native(&self) -> bool {
        self.name.ends_with("native")
    }

    fn newcomer(&self) -> Visitor {
        Visitor::new(self.servers[0].address)
    }

    fn elsewhere(&self, visitor: &Visitor) -> Visitor {
        visitor.at(self.servers[self.servers.len() - 1].address)
    }

    /// One visitor with a session, at both servers.
    async fn visitor(&self) -> (Visitor, Visitor) {
        let here = Visitor::logged_in(self.servers[0].address).await;
        let there = self.elsewhere(&here);
        (here, there)
    }

    async fn overlap(&self, visitor: &Visitor, route: &str, meanwhile: impl Future) -> Reply {
        let body = if route.starts_with("PUT") { "1" } else { "" };
        visitor.overlap(&self.servers[0], route, body, meanwhile).await
    }

    async fn wait(&self, seconds: u64) {
        for server in &self.servers {
            server.control(&format!("advance {seconds}")).await;
        }
    }
}

/// A user whom no other test has, and whose name must stay text.
fn log_in_route() -> String {
    format!("POST /login/ada%20%7B1%7D*'{}", fastrand::u64(..))
}

async fn axum_native(url: String) {
    all_cases(Pair::start("axum_native", &url).await).await;
}

async fn actix_native(url: String) {
    all_cases(Pair::start("actix_native", &url).await).await;
}

async fn axum_server(url: String) {
    all_cases(Pair::start("axum_server", &url).await).await;
}

async fn actix_server(url: String) {
    all_cases(Pair::start("actix_server", &url).await).await;
}

async fn all_cases(pair: Pair) {
    let pair = &pair;
    any_name_and_value_come_back(pair).await;
    writes_to_different_attributes_are_both_kept(pair).await;
    a_slow_read_overwrites_nothing(pair).await;
    for route in ["GET /session", "PUT /session/cart", "POST /rotate", &log_in_route()] {
        nothing_undoes_a_logout(pair, route).await;
    }
    a_rotation_keeps_an_overlapping_write(pair).await;
    for (route, status) in
        [("PUT /session/cart", 409), ("POST /rotate", 409), ("GET /session", 200)]
    {
        a_rotated_id_is_not_sent_again(pair, route, status).await;
    }
    a_slow_logout_ends_a_rotated_session(pair).await;
    a_token_is_taken_once(pair).await;
    a_client_cannot_choose_its_id(pair).await;
    a_login_survives_late_writes(pair).await;
    a_login_survives_background_writes(pair).await;
    doubled_logins_both_work(pair).await;
    a_shared_response_has_no_cookie(pair).await;
    the_live_one_of_several_cookies_wins(pair).await;
    increments_all_count(pair).await;
    devices_are_listed_and_ended(pair).await;
    a_stream_closes_with_its_session(pair).await;
    reads_keep_a_session_and_its_cookie_alive(pair).await;
    a_login_starts_the_lifetime_again(pair).await;
    a_cookie_ends_with_its_session(pair).await;
}

async fn any_name_and_value_come_back(pair: &Pair) {
    let (mut here, mut there) = pair.visitor().await;
    let value = json!({"big": u64::MAX, "list": [1, -2, 0.1, null, "007"], "none": null, "é": {}});
    for name in ["a.b", "%24set", "%00expiry", "%00f1", "%E2%98%83"] {
        here.put(name, &value.to_string()).await;
    }
    here.put("nothing", "null").await;
    let expected = json!({"user": "ada", "a.b": value, "$set": value, "\0expiry": value, "\0f1": value, "☃": value, "nothing": null});
    assert_eq!(there.session().await, expected);
    assert_eq!(here.send("PUT /session/bad", "{").await.status, 400);
}

async fn writes_to_different_attributes_are_both_kept(pair: &Pair) {
    let (mut here, mut there) = pair.visitor().await;
    pair.overlap(&here, "PUT /session/a", there.put("b", "2")).await;
    assert_eq!(here.session().await, json!({"user": "ada", "a": 1, "b": 2}));
}

async fn a_slow_read_overwrites_nothing(pair: &Pair) {
    let (mut here, mut there) = pair.visitor().await;
    let slow = pair.overlap(&here, "GET /session", there.put("user", r#""bob""#)).await;
    assert_eq!(slow.body, r#"{"user":"ada"}"#);
    assert_eq!(here.session().await, json!({"user": "bob"}));
}

async fn nothing_undoes_a_logout(pair: &Pair, route: &str) {
    let (mut here, mut there) = pair.visitor().await;
    let logout = async { assert_eq!(max_age(&there.call("DELETE /session").await), Some(0)) };
    assert_no_cookie(&pair.overlap(&here, route, logout).await);
    assert_eq!(here.session().await, json!({}), "after {route}");
}

async fn a_rotation_keeps_an_overlapping_write(pair: &Pair) {
    let (mut old, mut there) = pair.visitor().await;
    let rotated = pair.overlap(&old, "POST /rotate", there.put("b", "2")).await;
    there.receive(&rotated);
    assert_eq!(there.session().await, json!({"user": "ada", "b": 2}));
    assert_eq!(old.session().await, json!({}));
}

async fn a_rotated_id_is_not_sent_again(pair: &Pair, route: &str, status: u16) {
    let (mut old, mut there) = pair.visitor().await;
    // Past the touch interval, so that a read would renew the cookie.
    pair.wait(120).await;
    let slow = pair.overlap(&old, route, there.call("POST /rotate")).await;
    assert_eq!(slow.status, status, "{route}");
    assert_eq!(slow.body.contains("overlapped"), status == 409 && pair.is_native());
    assert_no_cookie(&slow);
    assert_eq!(there.session().await, json!({"user": "ada"}));
    let late = old.call("GET /session").await;
    assert_eq!(late.body, "{}");
    // A removal would hit the new cookie, which has the same name.
    assert_no_cookie(&late);
}

async fn a_slow_logout_ends_a_rotated_session(pair: &Pair) {
    let (old, mut there) = pair.visitor().await;
    let rotation = async {
        there.call("POST /rotate").await;
        // A request that starts after the rotation has no hold on the session.
        old.clone().call("DELETE /session").await;
        assert_eq!(there.session().await, json!({"user": "ada"}));
    };
    let logout = pair.overlap(&old, "DELETE /session", rotation).await;
    assert_eq!((logout.status, max_age(&logout)), (200, Some(0)));
    assert_eq!(there.session().await, json!({}));
}

async fn a_token_is_taken_once(pair: &Pair) {
    let (mut here, mut there) = pair.visitor().await;
    here.put("token", "42").await;
    let winner = async { assert_eq!(there.call("DELETE /session/token").await.body, "42") };
    let loser = pair.overlap(&here, "DELETE /session/token", winner).await;
    assert_eq!(loser.status, if pair.is_native() { 404 } else { 409 });
    assert!(!loser.body.contains("42"));
    assert_eq!(here.session().await, json!({"user": "ada"}));
}

async fn a_client_cannot_choose_its_id(pair: &Pair) {
    let (ended, mut there) = pair.visitor().await;
    there.call("DELETE /session").await;
    let long = format!("id={}", "A".repeat(5000));
    for cookie in ["id=!", "id=", "id=AAAAAAAAAAAAAAAAAAAAAA", "id=1.AAAA", &long, &ended.cookie] {
        let mut chosen = Visitor { cookie: cookie.to_owned(), ..pair.newcomer() };
        let mut given = chosen.clone();
        given.put("a", "1").await;
        assert_eq!(given.session().await, json!({"a": 1}));
        assert_eq!(chosen.session().await, json!({}));
    }
}

async fn a_login_survives_late_writes(pair: &Pair) {
    let (live, _) = pair.visitor().await;
    let (expired, mut logout) = pair.visitor().await;
    logout.call("DELETE /session").await;
    for old in [live, expired] {
        let mut browser = pair.elsewhere(&old);
        browser.call(&log_in_route()).await;
        let late = old.clone().send("PUT /session/csrf", "1").await;
        assert_eq!((late.status, late.set_cookies.len()), (409, 0));
        assert_eq!(old.clone().session().await, json!({}));

        // A browser that never got the answer can log in again at once, and soon do anything.
        let mut retry = old.clone();
        retry.call(&log_in_route()).await;
        assert!(retry.session().await["user"].is_string() && retry.cookie != browser.cookie);
        pair.wait(10).await;
        assert!(old.clone().put("csrf", "1").await.cookie().is_some());
    }
}

async fn a_login_survives_background_writes(pair: &Pair) {
    for round in 0..60 {
        let (mut browser, there) = pair.visitor().await;
        let (mut requests, route) = (JoinSet::new(), format!("POST /login/{}", fastrand::u64(..)));
        for place in 0..4 {
            let (mut tab, route) =
                (if place % 2 == 0 { browser.clone() } else { there.clone() }, route.clone());
            match place == round % 4 {
                true => requests.spawn(async move { tab.call(&route).await }),
                false => requests
                    .spawn(async move { tab.send(&format!("PUT /session/{place}"), "1").await }),
            };
        }
        while let Some(reply) = requests.join_next().await {
            browser.receive(&reply.unwrap());
        }
        assert_eq!(browser.session().await["user"], route["POST /login/".len()..]);
    }
}

async fn doubled_logins_both_work(pair: &Pair) {
    let ((mut slow, mut quick), route) = (pair.visitor().await, log_in_route());
    slow.put("cart", "1").await;
    let reply = pair.overlap(&slow, &route, quick.call(&route)).await;
    slow.receive(&reply);
    assert!(reply.status == 200 && slow.cookie != quick.cookie);
    assert_eq!(slow.session().await, quick.session().await);
    assert_eq!(slow.session().await["cart"], 1);
}

async fn a_shared_response_has_no_cookie(pair: &Pair) {
    let (mut here, mut there) = pair.visitor().await;
    pair.wait(120).await;
    let logo = here.call("GET /logo.svg").await;
    assert_eq!((logo.set_cookies.len(), logo.cache_control.as_str()), (0, "public, max-age=3600"));
    assert_eq!(logo.vary.is_empty(), pair.name != "actix_server");

    let renewal = there.call("GET /session").await;
    assert_eq!(max_age(&renewal), Some(1860), "the image did not use up the touch");
    assert_eq!((renewal.cache_control.as_str(), renewal.vary.as_str()), ("private", "Cookie"));
    for mut reader in [here, pair.newcomer()] {
        let read = reader.call("GET /session").await;
        assert_eq!((read.set_cookies.len(), read.vary.as_str()), (0, "Cookie"));
    }
}

async fn the_live_one_of_several_cookies_wins(pair: &Pair) {
    let ((live, _), (dead, mut logout)) = (pair.visitor().await, pair.visitor().await);
    logout.call("DELETE /session").await;
    let (live, dead) = (live.cookie.as_bytes(), dead.cookie.as_bytes());
    let (found, none) = (r#"{"user":"ada"}"#, "{}");
    let headers: [(&[&[u8]], &str); 5] = [
        (&[live, dead], found),
        (&[dead, b"id=!", live], found),
        (&[b"bare", b"=", b"name=\xff\xfe", b"json={\"a\":\"b c\"}", b"%=%zz", b"", live], found),
        (&[b"xid=1", b"id.2=2", dead], none),
        (&[dead, dead, dead, dead, live], none),
    ];
    for (cookies, expected) in headers {
        let mut connection = Connection::open(pair.servers[0].address).await;
        assert_eq!(
            connection.send("GET /session", cookies.join(&b"; "[..]), "").await.body,
            expected
        );
    }
}

async fn increments_all_count(pair: &Pair) {
    let (mut here, there) = pair.visitor().await;
    let ten_times = async |mut tab: Visitor| {
        for _ in 0..10 {
            tab.call("POST /count").await;
        }
    };
    let tabs = [&here, &there].repeat(10).into_iter().cloned();
    tabs.map(ten_times).collect::<JoinSet<()>>().join_all().await;
    assert_eq!(here.session().await["count"], 200);
}

async fn devices_are_listed_and_ended(pair: &Pair) {
    let (route, mut stranger) = (log_in_route(), pair.newcomer());
    let mut devices = [pair.newcomer(), pair.elsewhere(&stranger), pair.newcomer()];
    assert_eq!(stranger.json("GET /devices").await, json!([]));
    stranger.call(&log_in_route()).await;
    for device in &mut devices {
        device.call(&route).await;
    }
    let [laptop, phone, tablet] = &mut devices;
    let listing = phone.json("GET /devices").await;
    let current: Vec<&Value> =
        listing.as_array().unwrap().iter().filter(|it| it["current"] == true).collect();
    assert_eq!((listing.as_array().unwrap().len(), current.len()), (3, 1));
    assert!(!listing.to_string().contains(&phone.cookie["id=".len()..]));

    let handle = current[0]["handle"].as_str().unwrap();
    assert_eq!(
        Visitor { cookie: format!("id={handle}"), ..pair.newcomer() }.session().await,
        json!({})
    );
    assert_eq!(stranger.send(&format!("DELETE /devices/{handle}"), "").await.status, 404);
    phone.call("POST /rotate").await;
    laptop.call(&format!("DELETE /devices/{handle}")).await;
    assert_eq!(phone.session().await, json!({}), "a new id is no escape");

    assert_eq!(laptop.json("DELETE /devices").await, 1);
    assert_eq!(tablet.session().await, json!({}));
    assert!(
        laptop.session().await["user"].is_string() && stranger.session().await["user"].is_string()
    );
}

async fn a_stream_closes_with_its_session(pair: &Pair) {
    let (here, mut there) = pair.visitor().await;
    let mut stream = tokio::net::TcpStream::connect(here.server).await.unwrap();
    let request =
        format!("GET /events HTTP/1.1\r\nhost: localhost\r\ncookie: {}\r\n\r\n", here.cookie);
    stream.write_all(request.as_bytes()).await.unwrap();
    let mut read_until = async |text: &str| {
        let mut received = Vec::new();
        while !String::from_utf8_lossy(&received).contains(text) {
            let read = tokio::time::timeout(PATIENCE, stream.read_buf(&mut received)).await;
            assert_ne!(read.expect(text).unwrap(), 0);
        }
        String::from_utf8(received).unwrap()
    };
    assert!(!read_until("data: open").await.contains("ended"));
    there.call("DELETE /session").await;
    read_until("data: ended").await;
}

async fn reads_keep_a_session_and_its_cookie_alive(pair: &Pair) {
    let ((mut here, mut there), (mut idle, _)) = (pair.visitor().await, pair.visitor().await);
    for visitor in [&mut here, &mut there] {
        pair.wait(1700).await;
        let reply = visitor.call("GET /session").await;
        assert_eq!((reply.body.as_str(), max_age(&reply)), (r#"{"user":"ada"}"#, Some(1860)));
    }
    assert_eq!(idle.session().await, json!({}));
}

async fn a_login_starts_the_lifetime_again(pair: &Pair) {
    let ((mut user, _), (mut anonymous, _)) = (pair.visitor().await, pair.visitor().await);
    for half_hour in 1..=2 * LIFETIME_HOURS + 1 {
        pair.wait(1799).await;
        anonymous.call("GET /session").await;
        user.call(&if half_hour == 20 { log_in_route() } else { "GET /session".to_owned() }).await;
    }
    assert_eq!(anonymous.session().await, json!({}));
    assert!(user.session().await["user"].is_string());
}

async fn a_cookie_ends_with_its_session(pair: &Pair) {
    let (mut here, mut there) = pair.visitor().await;
    // tower-sessions' own expiry is capped by the store's lifetime, and `remember` replaces that.
    let seconds =
        if pair.name == "axum_server" { LIFETIME_HOURS as i64 * 3600 } else { 30 * 86_400 + 60 };
    let is_right =
        |reply: &Reply| max_age(reply).is_some_and(|age| (seconds - 30..=seconds).contains(&age));
    assert!(is_right(&here.call("POST /remember").await));
    assert_no_cookie(&there.put("a", "1").await);
    assert!(is_right(&there.call("POST /rotate").await));
    pair.wait(11 * 3600).await;
    assert_eq!(there.session().await, json!({"user": "ada", "a": 1}));
}

async fn layers_share_sessions(url: String) {
    // Each process has an embedded store of its own, so there the cookie carries the session.
    let url = if url == "memory" { "cookie" } else { &url };
    let (mut visitor, mut expected) = (None::<Visitor>, serde_json::Map::new());
    for name in EXAMPLES.iter().cycle().take(5) {
        let example = Example::start(name, &["--store", url, "--key", crate::servers::KEY]).await;
        let mut here = visitor.map_or(Visitor::new(example.address), |it| it.at(example.address));
        assert_eq!(here.session().await, Value::from(expected.clone()), "{name}");
        here.put(name, r#"{"a":[1.5]}"#).await;
        here.call("POST /rotate").await;
        expected.insert((*name).to_owned(), json!({"a": [1.5]}));
        visitor = Some(here);
    }
}
