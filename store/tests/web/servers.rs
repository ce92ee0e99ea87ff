//! The servers under test: the examples as processes, and small applications within this one.

use std::io::{BufRead, BufReader, Read};
use std::net::{SocketAddr, TcpListener};
use std::process::{Child, Command, Stdio};

use actix_web::dev::HttpServiceFactory;
use actix_web::{App, HttpServer};
use sesspack_store::{Config, Store};

pub const EXAMPLES: [&str; 2] = ["axum_server", "actix_server"];

pub fn redis_url() -> String {
    std::env::var("SESSPACK_REDIS_URL").expect("`scripts/servers env` sets SESSPACK_REDIS_URL")
}

pub fn mongodb_url() -> String {
    std::env::var("SESSPACK_MONGODB_URL").expect("`scripts/servers env` sets SESSPACK_MONGODB_URL")
}

pub async fn store(url: &str) -> Store {
    Store::connect(url, Config::new()).await.unwrap()
}

/// A child process that ends with the test.
pub struct Process(pub Child);

impl Drop for Process {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

/// A running example.
pub struct Example {
    process: Process,
    pub address: SocketAddr,
}

impl Example {
    pub fn start(name: &str, flags: &[&str]) -> Self {
        let program = std::env::current_exe()
            .unwrap()
            .parent()
            .unwrap()
            .with_file_name("examples")
            .join(name);
        let mut command = Command::new(program);
        command
            .args(["--listen", "127.0.0.1:0"])
            .args(flags)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut process = Process(
            command.spawn().expect("`cargo build -p sesspack-store --examples` builds the example"),
        );
        let mut line = String::new();
        BufReader::new(process.0.stdout.take().unwrap()).read_line(&mut line).unwrap();
        match line.trim().strip_prefix("listening on http://") {
            Some(address) => Self { process, address: address.parse().unwrap() },
            None => panic!("{name} did not start: {}", log_of(process)),
        }
    }

    /// Stops the server, and gives what it logged.
    pub fn stop(self) -> String {
        log_of(self.process)
    }
}

fn log_of(mut process: Process) -> String {
    let mut stderr = process.0.stderr.take().unwrap();
    drop(process);
    let mut log = String::new();
    stderr.read_to_string(&mut log).unwrap();
    log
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
