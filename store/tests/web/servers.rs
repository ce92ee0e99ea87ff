//! The servers under test: the examples as processes, and small applications within this one.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use actix_web::dev::HttpServiceFactory;
use actix_web::{App, HttpServer};
use sesspack_store::{Clock, Config, Store};
use tokio::sync::{Mutex, mpsc};
use tokio::time::timeout;

pub const EXAMPLES: [&str; 4] = ["axum_native", "actix_native", "axum_server", "actix_server"];

pub const KEY: &str = "000102030405060708090a0b0c0d0e0f101112131415161718191a1b1c1d1e1f";

/// After this long, a test that is waiting fails.
pub const PATIENCE: Duration = Duration::from_mins(1);

pub async fn store(url: &str) -> Store {
    store_and_clock(url).await.0
}

pub async fn store_and_clock(url: &str) -> (Store, Clock) {
    let clock = Clock::new();
    (Store::connect(url, Config::new().with_clock(clock.clone())).await.unwrap(), clock)
}

/// A child process that ends with the test.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A running example, whose requests can be held and whose clock can be moved.
pub struct Example {
    process: Process,
    lines: Mutex<mpsc::UnboundedReceiver<String>>,
    log: std::thread::JoinHandle<String>,
    pub address: SocketAddr,
}

impl Example {
    pub async fn start(name: &str, flags: &[&str]) -> Self {
        Self::try_start(name, flags)
            .await
            .unwrap_or_else(|log| panic!("{name} did not start: {log}"))
    }

    /// Gives the log if the example does not start.
    pub async fn try_start(name: &str, flags: &[&str]) -> Result<Self, String> {
        let program = std::env::current_exe()
            .unwrap()
            .parent()
            .unwrap()
            .with_file_name("examples")
            .join(name);
        let mut command = Command::new(program);
        command.args(["--listen", "127.0.0.1:0", "--controls"]).args(flags);
        let child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn();
        let mut process =
            Process(child.expect("`cargo build -p sesspack-store --examples` builds the example"));
        let (output, mut errors) =
            (process.0.stdout.take().unwrap(), process.0.stderr.take().unwrap());
        let (sender, mut lines) = mpsc::unbounded_channel();
        std::thread::spawn(move || {
            BufReader::new(output).lines().try_for_each(|line| sender.send(line.unwrap()))
        });
        let log = std::thread::spawn(move || {
            let mut log = String::new();
            errors.read_to_string(&mut log).unwrap();
            log
        });
        match lines
            .recv()
            .await
            .as_deref()
            .and_then(|line| line.strip_prefix("listening on http://"))
        {
            Some(address) => {
                Ok(Self { process, address: address.parse().unwrap(), lines: lines.into(), log })
            }
            None => Err(log.join().unwrap()),
        }
    }

    pub async fn expect(&self, line: &str) {
        let next = timeout(PATIENCE, async { self.lines.lock().await.recv().await }).await;
        assert_eq!(next.expect("the example prints a line").as_deref(), Some(line));
    }

    /// Gives a control, and waits until it has been carried out.
    pub async fn control(&self, line: &str) {
        writeln!(self.process.0.stdin.as_ref().unwrap(), "{line}").unwrap();
        self.expect(line).await;
    }

    /// Stops the server, and gives what it logged.
    pub fn stop(self) -> String {
        drop(self.process);
        self.log.join().unwrap()
    }
}

pub async fn serve_axum(app: axum::Router) -> SocketAddr {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(axum::serve(listener, app).into_future());
    address
}

pub fn serve_actix<S: HttpServiceFactory + 'static>(
    routes: impl Fn() -> S + Clone + Send + 'static,
) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    let server = HttpServer::new(move || App::new().service(routes())).workers(1).disable_signals();
    tokio::spawn(server.listen(listener).unwrap().run());
    address
}
