//! The examples' page in headless Chromium, driven over WebDriver.

use std::io::{BufRead, BufReader};
use std::net::{SocketAddr, TcpListener};
use std::os::unix::fs::MetadataExt;
use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::http::Connection;
use crate::servers::{EXAMPLES, Example, KEY, Process};
use crate::visitor::{Visitor, incompressible};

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
            tokio::time::sleep(std::time::Duration::from_millis(50)).await;
        }
        panic!("the page never showed {text:?}");
    }
}

impl Browser {
    async fn open(&self, address: SocketAddr) {
        self.post("/url", json!({"url": format!("http://{address}/")})).await;
    }

    async fn log_in(&self) {
        self.act_on("#name", "value", json!({"text": "<i>ada</i>"})).await;
        self.click("#login button").await;
        self.wait_for_text("Logged in as <i>ada</i>").await;
    }

    async fn log_out(&self) {
        self.click("#logout").await;
        self.wait_for_text("As JSON: 2 bytes").await;
        assert_eq!(self.cookie_count().await, 0);
    }

    async fn cookie_count(&self) -> usize {
        self.send("GET", "/cookie", "").await.as_array().unwrap().len()
    }

    /// Sets an attribute from the page, and gives the status.
    async fn put(&self, name: &str, json: &str) -> Value {
        let request = json!({"method": "PUT", "body": json});
        self.evaluate(&format!("fetch('/session/{name}', {request}).then(it => it.status)")).await
    }
}

/// A real nginx in front of `upstream`, with its defaults apart from `settings`.
async fn nginx(upstream: SocketAddr, settings: &str) -> (Process, SocketAddr, tempfile::TempDir) {
    let (directory, address) = (
        tempfile::tempdir().unwrap(),
        TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap(),
    );
    let paths = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        .map(|kind| format!("{kind}_temp_path .;"))
        .concat();
    let file = format!(
        "daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {paths} \
         server {{ listen {address}; location / {{ proxy_pass http://{upstream}; {settings} }} }} }}"
    );
    std::fs::write(directory.path().join("conf"), file).unwrap();
    let mut command = Command::new("nginx");
    command.args(["-e", "stderr", "-c", "conf", "-p"]).arg(directory.path());
    let mut process = Process(command.spawn().expect("nginx is on PATH"));
    let is_listening = async || {
        assert!(process.0.try_wait().unwrap().is_none(), "nginx did not start");
        tokio::net::TcpStream::connect(address).await.is_ok()
    };
    crate::support::eventually("nginx listens", is_listening).await;
    (process, address, directory)
}

#[tokio::test]
#[ignore = "needs Chromium and chromedriver"]
async fn the_page_logs_in_fills_a_cart_from_two_tabs_and_logs_out() {
    let browser = Browser::start().await;
    let first_tab = browser.send("GET", "/window", "").await;
    let second_tab = browser.post("/window/new", json!({"type": "tab"})).await["handle"].take();
    for name in EXAMPLES {
        let example = Example::start(name, &[]).await;
        browser.open(example.address).await;
        browser.click("#products button").await;
        browser.log_in().await;

        browser.post("/window", json!({"handle": second_tab})).await;
        browser.open(example.address).await;
        browser.click("#products button:last-child").await;
        browser.wait_for_text("1 × Mug").await;
        browser.post("/window", json!({"handle": first_tab})).await;
        browser.click("#products button").await;
        browser.wait_for_text("2 × Coffee\n1 × Mug").await;

        let share = browser.evaluate("document.getElementById('packed-bar').value").await;
        assert!((0.1..0.8).contains(&share.as_f64().unwrap()), "{share}");
        assert_eq!(browser.evaluate("document.cookie").await, "");
        browser.log_out().await;
    }
    browser.send("DELETE", "", "").await;
}

#[tokio::test]
#[ignore = "needs Chromium, chromedriver and nginx"]
async fn a_cart_grows_past_one_cookie_behind_nginx() {
    let browser = Browser::start().await;
    for name in EXAMPLES {
        let example = Example::start(name, &["--store", "cookie", "--key", KEY]).await;
        let (_nginx, address, _files) = nginx(example.address, "proxy_buffer_size 8k;").await;
        browser.open(address).await;
        browser.log_in().await;
        assert_eq!(browser.put("cart", &incompressible(4700)).await, 200);
        assert_eq!(browser.put("more", &incompressible(900)).await, 500);
        browser.click("#products button").await;
        browser.wait_for_text("1 × Coffee").await;
        assert_eq!(browser.cookie_count().await, 2);
        browser.log_out().await;
    }
    browser.send("DELETE", "", "").await;
}

#[tokio::test]
#[ignore = "needs nginx"]
async fn the_default_limit_passes_through_nginx_as_it_comes() {
    let example =
        Example::start("axum_native", &["--store", "cookie?max_bytes=3500", "--key", KEY]).await;
    let (_nginx, address, _files) = nginx(example.address, "").await;
    let (mut visitor, mut statuses) = (Visitor::new(address), Vec::new());
    for bytes in (2400..2700).step_by(5) {
        statuses.push(visitor.send("PUT /session/cart", &incompressible(bytes)).await.status);
    }
    statuses.dedup();
    assert_eq!(statuses, [200, 500], "ours is the only refusal");
}
