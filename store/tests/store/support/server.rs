//! A server of a test's own, which ends with the test.

use std::net::{TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU16, Ordering};

use redis::{FromRedisValue, RedisResult};

use super::{env, eventually};

pub struct Server {
    pub port: u16,
    pub directory: PathBuf,
    process: Child,
}

/// A free port below the range from which outgoing connections take theirs.
pub fn free_port() -> u16 {
    static TAKEN: AtomicU16 = AtomicU16::new(0);
    let first = 20_000 + (std::process::id() % 120) as u16 * 100;
    let mut ports = std::iter::repeat_with(|| first + TAKEN.fetch_add(1, Ordering::Relaxed));
    ports.find(|&port| TcpListener::bind(("127.0.0.1", port)).is_ok()).unwrap()
}

impl Server {
    pub async fn start(settings: &str) -> Self {
        Self::launch(free_port(), settings, &[]).await
    }

    pub async fn launch(port: u16, settings: &str, flags: &[&str]) -> Self {
        Self::launch_program(&env("SESSPACK_REDIS_SERVER"), port, settings, flags).await
    }

    pub async fn launch_program(program: &str, port: u16, settings: &str, flags: &[&str]) -> Self {
        let common = "bind 127.0.0.1\nsave \"\"\nrepl-diskless-sync-delay 0\nlogfile log";
        let file = format!("port {port}\n{common}\n{settings}\n");
        Self::spawn(Command::new(program).arg("./conf").args(flags), port, &file).await
    }

    /// A MongoDB that is to be a member of the replica set `sessions`.
    pub async fn mongodb_member() -> Self {
        let port = free_port();
        let file = format!(
            "net: {{ bindIp: 127.0.0.1, port: {port}, unixDomainSocket: {{ enabled: false }} }}\n\
             storage: {{ dbPath: ., wiredTiger: {{ engineConfig: {{ cacheSizeGB: 0.25 }} }} }}\n\
             replication: {{ replSetName: sessions, oplogSizeMB: 64 }}\n"
        );
        Self::spawn(Command::new(env("SESSPACK_MONGODB_SERVER")).args(["-f", "conf"]), port, &file)
            .await
    }

    /// Runs `command` in a new directory, whose file `conf` holds `settings`.
    async fn spawn(command: &mut Command, port: u16, settings: &str) -> Self {
        let directory = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("server-{port}"));
        std::fs::remove_dir_all(&directory).ok();
        std::fs::create_dir_all(&directory).unwrap();
        std::fs::write(directory.join("conf"), settings).unwrap();
        let process = command.current_dir(&directory).stdout(Stdio::null()).spawn().unwrap();
        let server = Self { port, directory, process };
        eventually("it listens", async || TcpStream::connect(("127.0.0.1", port)).is_ok()).await;
        server
    }

    pub fn url(&self) -> String {
        format!("redis://127.0.0.1:{}", self.port)
    }

    pub async fn admin(&self) -> Admin {
        Admin::connect(&self.url()).await
    }

    pub fn kill(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }

    pub fn signal(&self, name: &str) {
        let status = Command::new("kill").args([name, &self.process.id().to_string()]).status();
        assert!(status.unwrap().success());
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
        std::fs::remove_dir_all(&self.directory).ok();
    }
}

/// A plain connection, beside the store's.
#[derive(Clone)]
pub struct Admin(redis::aio::MultiplexedConnection);

impl Admin {
    pub async fn connect(url: &str) -> Self {
        let patient = redis::AsyncConnectionConfig::new()
            .set_response_timeout(None)
            .set_connection_timeout(None);
        let client = redis::Client::open(url).unwrap();
        Self(client.get_multiplexed_async_connection_with_config(&patient).await.unwrap())
    }

    pub async fn query<T: FromRedisValue>(&self, command: &redis::Cmd) -> RedisResult<T> {
        command.query_async(&mut self.0.clone()).await
    }

    /// Runs a command whose words are split at spaces.
    pub async fn run<T: FromRedisValue>(&self, line: &str) -> T {
        self.query(&command(line)).await.unwrap_or_else(|error| panic!("{line}: {error}"))
    }

    /// Runs many such commands in one round trip.
    pub async fn run_all<T: FromRedisValue>(&self, lines: impl Iterator<Item = String>) -> T {
        let mut pipeline = redis::pipe();
        for line in lines {
            pipeline.add_command(command(&line));
        }
        pipeline.query_async(&mut self.0.clone()).await.unwrap()
    }

    /// One field of `INFO`.
    pub async fn info(&self, field: &str) -> String {
        let all: String = self.run("INFO everything").await;
        let value = all.lines().find_map(|line| line.strip_prefix(field)?.strip_prefix(':'));
        value.unwrap_or_default().to_owned()
    }

    /// Waits until a replica acknowledges writes.
    pub async fn await_replica(&self) {
        self.run::<()>("PUBLISH ready 1").await;
        eventually("a replica is online", async || self.run::<u32>("WAIT 1 100").await > 0).await;
    }
}

fn command(line: &str) -> redis::Cmd {
    let mut command = redis::Cmd::new();
    command.arg(line.split(' ').collect::<Vec<_>>());
    command
}

pub fn key(id: &sesspack::SessionId) -> Vec<u8> {
    [&b"s:#"[..], sesspack_store::Handle::of(id).as_bytes()].concat()
}
