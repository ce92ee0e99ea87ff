//! The Redis back end beside tower-sessions-redis-store, each on one pipelined connection.

use std::cell::Cell;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use sesspack_store::{Config, Store};
use tower_sessions_redis_store::RedisStore;
use tower_sessions_redis_store::fred::prelude::{self as fred, ClientLike};

use crate::contenders::{Contender, Population, Tower};
use crate::report::{Report, median};
use crate::{FILES, Result, Sample, samples};

const SESSIONS: usize = 10_000;
const CONCURRENT_REQUESTS: usize = 64;
const ROUND: Duration = Duration::from_millis(250);

struct Server {
    process: Child,
    url: String,
    port: u16,
}

/// What one request costs.
#[derive(Clone, Copy)]
struct Cost {
    per_second: f64,
    sent: f64,
    received: f64,
    replicated: f64,
    server_micros: f64,
}

struct Figures {
    bytes: f64,
    read: Cost,
    write: Cost,
}

pub async fn compare() -> Result<()> {
    let server = Server::start(&[])?;
    // A primary counts its replication stream from its first replica on, even after that has gone.
    let replica = Server::start(&["--replicaof", "127.0.0.1", &server.port.to_string()])?;
    while server.info()?("connected_slaves") == 0.0 {
        std::thread::sleep(Duration::from_millis(20));
    }
    drop(replica);

    let ours = Store::connect(&server.url, Config::new()).await?;
    let touching = Store::connect(&server.url, Config::new().with_touch_interval(Duration::ZERO));
    let touching = touching.await?;
    let client = fred::Builder::from_config(fred::Config::from_url(&server.url)?)
        .with_connection_config(|config| config.tcp.nodelay = Some(true))
        .build()?;
    client.init().await?;

    let mut report = Report::default();
    for file in FILES {
        let samples = samples(file)?;
        let ours = measure(ours.clone(), &samples, &server).await?;
        let touching = measure(touching.clone(), &samples, &server).await?;
        let peer = measure(Tower(RedisStore::new(client.clone())), &samples, &server).await?;

        report.add("**Sessions per GiB**, times the peer", peer.bytes / ours.bytes);
        report.add("Bytes a session: sesspack", ours.bytes);
        report.add("Bytes a session: peer", peer.bytes);
        report
            .add("**Reads a second**, times the peer", ours.read.per_second / peer.read.per_second);
        report
            .add("The same if every read touches", touching.read.per_second / peer.read.per_second);
        for (name, cost) in [
            ("Read: sesspack", ours.read),
            ("Read that touches: sesspack", touching.read),
            ("Read: peer", peer.read),
            ("Read and write: sesspack", ours.write),
            ("Read and write: peer", peer.write),
        ] {
            report.add(format!("{name}, thousand a second"), cost.per_second / 1000.0);
            report.add(format!("{name}, bytes sent"), cost.sent);
            report.add(format!("{name}, bytes received"), cost.received);
            report.add(format!("{name}, bytes replicated"), cost.replicated);
            report.add(format!("{name}, server µs"), cost.server_micros);
        }
    }
    report.print();
    Ok(())
}

async fn measure(store: impl Contender, samples: &[Sample], server: &Server) -> Result<Figures> {
    server.run::<()>(redis::cmd("FLUSHALL").arg("SYNC"))?;
    // The first sessions fill the connection's buffers and the replication backlog.
    store.fill(samples, samples.len()).await?;
    let empty = server.info()?("used_memory");
    let population = Population::new(store, samples, SESSIONS).await?;
    let bytes = (server.info()?("used_memory") - empty) / SESSIONS as f64;
    let read = cost(&population, false, server).await?;
    Ok(Figures { bytes, read, write: cost(&population, true, server).await? })
}

async fn cost<C: Contender>(
    sessions: &Population<'_, C>,
    writes: bool,
    server: &Server,
) -> Result<Cost> {
    let (before, turns, mut rates) = (server.info()?, Cell::new(0), Vec::new());
    for _ in 0..5 {
        let (start, first) = (Instant::now(), turns.get());
        let client = async || -> Result<()> {
            while start.elapsed() < ROUND {
                sessions.request(turns.replace(turns.get() + 1), false, writes).await?;
            }
            Ok(())
        };
        try_join_all((0..CONCURRENT_REQUESTS).map(|_| client())).await?;
        rates.push((turns.get() - first) as f64 / start.elapsed().as_secs_f64());
    }
    let after = server.info()?;
    let each = |field: &str| (after(field) - before(field)) / turns.get() as f64;
    Ok(Cost {
        per_second: median(rates),
        sent: each("total_net_input_bytes"),
        received: each("total_net_output_bytes"),
        replicated: each("master_repl_offset"),
        server_micros: (each("used_cpu_sys") + each("used_cpu_user")) * 1e6,
    })
}

impl Server {
    fn start(flags: &[&str]) -> Result<Self> {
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

    fn run<T: redis::FromRedisValue>(&self, command: &redis::Cmd) -> Result<T> {
        Ok(command.query(&mut redis::Client::open(&*self.url)?)?)
    }

    /// The server's counters at this moment, by name.
    fn info(&self) -> Result<impl Fn(&str) -> f64 + use<>> {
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
