//! A Redis server that one measurement has to itself.

use std::process::{Child, Command, Stdio};
use std::time::Duration;

use tower_sessions_redis_store::RedisStore;
use tower_sessions_redis_store::fred::prelude::{self as fred, ClientLike};

use crate::Result;
use sesspack_store_measure::contenders::Tower;

pub struct Server {
    process: Child,
    pub url: String,
    pub port: u16,
}

impl Server {
    pub fn start(flags: &[&str]) -> Result<Self> {
        let program = std::env::var("SESSPACK_REDIS_SERVER")
            .map_err(|_| "SESSPACK_REDIS_SERVER is not set: eval \"$(scripts/servers env)\"")?;
        let port = std::net::TcpListener::bind("127.0.0.1:0")?.local_addr()?.port();
        let process = Command::new(program)
            .args(["--bind", "127.0.0.1", "--port", &port.to_string(), "--save", ""])
            .args(["--repl-backlog-size", "16kb", "--repl-diskless-load", "swapdb"])
            .args(flags)
            .stdout(Stdio::null())
            .spawn()?;
        let server = Self { process, url: format!("redis://127.0.0.1:{port}"), port };
        for _ in 0..500 {
            if server.info().is_ok() {
                return Ok(server);
            }
            std::thread::sleep(Duration::from_millis(20));
        }
        Err("Redis did not start".into())
    }

    pub fn run<T: redis::FromRedisValue>(&self, command: &redis::Cmd) -> Result<T> {
        Ok(command.query(&mut redis::Client::open(&*self.url)?)?)
    }

    /// tower-sessions' store, on one pipelined connection.
    pub async fn peer(&self) -> Result<Tower<RedisStore<fred::Client>>> {
        let client = fred::Builder::from_config(fred::Config::from_url(&self.url)?)
            .with_connection_config(|config| config.tcp.nodelay = Some(true))
            .build()?;
        client.init().await?;
        Ok(Tower(RedisStore::new(client)))
    }

    /// The server's counters at this moment, by name.
    pub fn info(&self) -> Result<impl Fn(&str) -> f64 + use<>> {
        let info: redis::InfoDict = self.run(&redis::cmd("INFO"))?;
        Ok(move |field: &str| info.get(field).expect("INFO has the field"))
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.kill().ok();
        self.process.wait().ok();
    }
}
