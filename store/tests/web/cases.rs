//! Races and expiry, against two processes of each example that share one store.

use std::net::SocketAddr;

use serde_json::json;

use crate::servers::Example;
use crate::visitor::{Visitor, assert_no_cookie, max_age, pause};

on_every_back_end!(axum_server, actix_server);

/// Two servers of one store. An embedded store has only the one.
struct Pair {
    _processes: Vec<Example>,
    first: SocketAddr,
    second: SocketAddr,
}

impl Pair {
    fn start(example: &str, url: &str, idle_timeout: &str) -> Self {
        let count = if url == "memory" { 1 } else { 2 };
        let processes: Vec<Example> = (0..count)
            .map(|_| Example::start(example, &["--store", url, "--idle-timeout", idle_timeout]))
            .collect();
        Self {
            first: processes[0].address,
            second: processes[count - 1].address,
            _processes: processes,
        }
    }

    /// One logged-in visitor at both servers.
    async fn visitor(&self) -> (Visitor, Visitor) {
        let here = Visitor::logged_in(self.first).await;
        let there = here.at(self.second);
        (here, there)
    }
}

async fn axum_server(url: String) {
    let (usual, brief) =
        (Pair::start("axum_server", &url, "1800"), Pair::start("axum_server", &url, "3"));
    tokio::join!(common_cases(&usual, &brief), own_expiry_survives_a_save(&brief));
}

async fn actix_server(url: String) {
    common_cases(
        &Pair::start("actix_server", &url, "1800"),
        &Pair::start("actix_server", &url, "3"),
    )
    .await;
}

/// The cases spend their time waiting, so they run together.
async fn common_cases(usual: &Pair, brief: &Pair) {
    any_name_and_value_come_back(usual).await;
    tokio::join!(
        writes_to_different_attributes_are_both_kept(usual),
        a_slow_read_overwrites_nothing(usual),
        nothing_undoes_a_logout(usual, "GET /session"),
        nothing_undoes_a_logout(usual, "PUT /session/cart"),
        nothing_undoes_a_logout(usual, "POST /rotate"),
        a_rotation_keeps_an_overlapping_write(usual),
        a_rotated_id_is_not_sent_again(usual, "PUT /session/cart", 409),
        a_rotated_id_is_not_sent_again(usual, "POST /rotate", 409),
        a_rotated_id_is_not_sent_again(brief, "GET /session", 200),
        a_slow_logout_ends_a_rotated_session(usual),
        a_token_is_taken_once(usual),
        a_client_cannot_choose_its_id(usual),
        reads_keep_a_session_and_its_cookie_alive(brief),
        idle_sessions_expire(brief),
    );
}

async fn any_name_and_value_come_back(pair: &Pair) {
    let (mut here, mut there) = pair.visitor().await;
    let value = json!({"big": u64::MAX, "list": [1, -2, 0.1, null, "007"], "none": null, "é": {}});
    for name in ["a.b", "%24set", "%00expiry", "%E2%98%83"] {
        here.put(name, &value.to_string()).await;
    }
    here.put("nothing", "null").await;
    let expected = json!({"user": "ada", "a.b": value, "$set": value, "\0expiry": value, "☃": value, "nothing": null});
    assert_eq!(there.session().await, expected);
    assert_eq!(here.send("PUT /session/bad", "{").await.status, 400);
}

async fn writes_to_different_attributes_are_both_kept(pair: &Pair) {
    let (mut here, mut there) = pair.visitor().await;
    here.overlap("PUT /session/a", "1", there.put("b", "2")).await;
    assert_eq!(here.session().await, json!({"user": "ada", "a": 1, "b": 2}));
}

async fn a_slow_read_overwrites_nothing(pair: &Pair) {
    let (mut here, mut there) = pair.visitor().await;
    let slow = here.overlap("GET /session", "", there.put("user", r#""bob""#)).await;
    assert_eq!(slow.body, r#"{"user":"ada"}"#);
    assert_eq!(here.session().await, json!({"user": "bob"}));
}

async fn nothing_undoes_a_logout(pair: &Pair, route: &str) {
    let (mut here, mut there) = pair.visitor().await;
    let logout = async { assert_eq!(max_age(&there.call("DELETE /session").await), Some(0)) };
    assert_no_cookie(&here.overlap(route, "1", logout).await);
    assert_eq!(here.session().await, json!({}), "after {route}");
}

async fn a_rotation_keeps_an_overlapping_write(pair: &Pair) {
    let (mut old, mut there) = pair.visitor().await;
    let rotated = old.overlap("POST /rotate", "", there.put("b", "2")).await;
    there.cookie = rotated.cookie().unwrap().to_owned();
    assert_eq!(there.session().await, json!({"user": "ada", "b": 2}));
    assert_eq!(old.session().await, json!({}));
}

async fn a_rotated_id_is_not_sent_again(pair: &Pair, route: &str, status: u16) {
    let (mut old, mut there) = pair.visitor().await;
    // Past the brief servers' touch interval, so that a read would renew the cookie.
    pause(1100).await;
    let slow = old.overlap(route, "1", there.call("POST /rotate")).await;
    assert_eq!(slow.status, status, "{route}");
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
    let logout = old.overlap("DELETE /session", "", rotation).await;
    assert_eq!((logout.status, max_age(&logout)), (200, Some(0)));
    assert_eq!(there.session().await, json!({}));
}

async fn a_token_is_taken_once(pair: &Pair) {
    let (mut here, mut there) = pair.visitor().await;
    here.put("token", "42").await;
    let winner = async { assert_eq!(there.call("DELETE /session/token").await.body, "42") };
    let loser = here.overlap("DELETE /session/token", "", winner).await;
    assert_eq!((loser.status, loser.body.as_str()), (409, ""));
    assert_eq!(here.session().await, json!({"user": "ada"}));
}

async fn a_client_cannot_choose_its_id(pair: &Pair) {
    let (ended, mut there) = pair.visitor().await;
    there.call("DELETE /session").await;
    for cookie in [
        "id=!",
        "id=",
        "id=AAAAAAAAAAAAAAAAAAAAAA",
        &format!("id={}", "A".repeat(5000)),
        &ended.cookie,
    ] {
        let mut chosen = Visitor { server: pair.first, cookie: cookie.to_owned() };
        let mut given = chosen.clone();
        given.put("a", "1").await;
        assert_eq!(given.session().await, json!({"a": 1}));
        assert_eq!(chosen.session().await, json!({}));
    }
}

async fn reads_keep_a_session_and_its_cookie_alive(pair: &Pair) {
    let (mut here, mut there) = pair.visitor().await;
    for _ in 0..2 {
        for visitor in [&mut here, &mut there] {
            pause(1300).await;
            let reply = visitor.call("GET /session").await;
            assert_eq!(reply.body, r#"{"user":"ada"}"#);
            assert_eq!(max_age(&reply), Some(4));
        }
    }
}

async fn idle_sessions_expire(pair: &Pair) {
    let ((mut one, _), (mut other, _)) = tokio::join!(pair.visitor(), pair.visitor());
    pause(5200).await;
    assert_eq!(one.session().await, json!({}));
    assert_eq!(other.session().await, json!({}));
}

async fn own_expiry_survives_a_save(pair: &Pair) {
    let thirty_days_and_a_touch = Some(30 * 86_400 + 60);
    let (mut here, mut there) = pair.visitor().await;
    assert_eq!(max_age(&here.call("POST /remember").await), thirty_days_and_a_touch);
    assert_eq!(max_age(&there.put("a", "1").await), thirty_days_and_a_touch);
    assert_eq!(max_age(&there.call("POST /rotate").await), thirty_days_and_a_touch);
    pause(5200).await;
    assert_eq!(there.session().await, json!({"user": "ada", "a": 1}));
}
