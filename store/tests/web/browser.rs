//! The examples' page in headless Chromium, driven over WebDriver.

use std::io::{BufRead, BufReader};
use std::net::SocketAddr;
use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::http::Connection;
use crate::servers::{EXAMPLES, Example, Process};
use crate::visitor::pause;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
    --disable-component-update --disable-sync --remote-debugging-pipe";

/// Chromium talks to its driver through a pipe, and so ends with it.
struct Browser {
    _driver: Process,
    address: SocketAddr,
    session: String,
}

impl Browser {
    async fn start() -> Self {
        let driver = Command::new("chromedriver").arg("--port=0").stdout(Stdio::piped()).spawn();
        let mut driver = Process(driver.expect("chromedriver is on PATH"));
        let mut lines =
            BufReader::new(driver.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
        let port = lines.find_map(|line| {
            line.split_once("successfully on port ")?.1.trim_end_matches('.').parse().ok()
        });
        let address = SocketAddr::from(([127, 0, 0, 1], port.unwrap()));
        let mut flags: Vec<&str> = FLAGS.split_whitespace().collect();
        // Chromium's sandbox refuses to start as root.
        if std::fs::metadata("/proc/self").is_ok_and(|process| process.uid() == 0) {
            flags.push("--no-sandbox");
        }
        let mut browser = Self { _driver: driver, address, session: String::new() };
        let opened = browser
            .post(
                "",
                json!({"capabilities": {"alwaysMatch": {"goog:chromeOptions": {"args": flags}}}}),
            )
            .await;
        browser.session = format!("/{}", opened["sessionId"].as_str().unwrap());
        browser
    }

    async fn send(&self, method: &str, path: &str, body: &str) -> Value {
        let route = format!("{method} /session{}{path}", self.session);
        let reply = Connection::open(self.address).await.send(&route, "", body).await;
        assert_eq!(reply.status, 200, "{reply:?}");
        reply.body.parse::<Value>().unwrap()["value"].take()
    }

    async fn post(&self, path: &str, body: Value) -> Value {
        self.send("POST", path, &body.to_string()).await
    }

    async fn act_on(&self, selector: &str, action: &str, body: Value) {
        let found =
            self.post("/element", json!({"using": "css selector", "value": selector})).await;
        let element = found.as_object().unwrap().values().next().unwrap().as_str().unwrap();
        self.post(&format!("/element/{element}/{action}"), body).await;
    }

    async fn click(&self, selector: &str) {
        self.act_on(selector, "click", json!({})).await;
    }

    async fn evaluate(&self, expression: &str) -> Value {
        self.post("/execute/sync", json!({"script": format!("return {expression}"), "args": []}))
            .await
    }

    async fn wait_for_text(&self, text: &str) {
        for _ in 0..200 {
            if self.evaluate("document.body.innerText").await.as_str().unwrap().contains(text) {
                return;
            }
            pause(50).await;
        }
        panic!("the page never showed {text:?}");
    }
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn the_page_logs_in_fills_a_cart_and_logs_out() {
    let browser = Browser::start().await;
    for name in EXAMPLES {
        let example = Example::start(name, &[]);
        browser.post("/url", json!({"url": format!("http://{}/", example.address)})).await;
        browser.click("#products button").await;
        browser.act_on("#name", "value", json!({"text": "<i>ada</i>"})).await;
        browser.click("#login button").await;
        browser.click("#products button").await;
        browser.wait_for_text("2 × Coffee").await;

        browser.post("/refresh", json!({})).await;
        browser.wait_for_text("Logged in as <i>ada</i>").await;
        browser.wait_for_text("2 × Coffee").await;
        let share = browser.evaluate("document.getElementById('packed-bar').value").await;
        assert!((0.1..0.8).contains(&share.as_f64().unwrap()), "{share}");
        assert_eq!(browser.evaluate("document.cookie").await, "");

        browser.click("#logout").await;
        browser.wait_for_text("As JSON: 2 bytes").await;
    }
    browser.send("DELETE", "", "").await;
}
