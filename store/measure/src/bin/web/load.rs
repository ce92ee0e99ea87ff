//! Throughput, latency and processor time, at nine reads to one write.
//!
//! Every request reads two of the session's attributes, taking each pair in turn. A write also stores
//! a new number in another.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use tokio::task::JoinSet;

use crate::Result;
use crate::http::Connection;
use crate::server::{Framework, Server, Sessions};
use sesspack_store_measure::{FILES, Sample, samples};

/// The contenders take turns, so that a drift in the machine's speed reaches them all.
const ROUNDS: u32 = 4;

#[derive(Clone, Copy)]
pub struct Load {
    /// For each contender and file.
    pub time: Duration,
    pub connections: usize,
    /// `/` uses the session, and `/unused` does not.
    pub path: &'static str,
}

#[derive(Clone)]
struct Visitor {
    cookie: String,
    routes: Vec<String>,
}

#[derive(Default)]
struct Tally {
    latencies: Vec<Duration>,
    time: Duration,
    cpu: Duration,
}

impl Tally {
    fn figures(mut self) -> [f64; 3] {
        self.latencies.sort();
        let requests = self.latencies.len() as f64;
        let p99 = self.latencies[self.latencies.len() * 99 / 100];
        [
            requests / self.time.as_secs_f64(),
            p99.as_secs_f64() * 1e6,
            self.cpu.as_secs_f64() * 1e6 / requests,
        ]
    }
}

/// Prints each file's figures and their geometric means. The first contender has no layer.
pub async fn compare(framework: Framework, contenders: &[Sessions], load: Load) -> Result<()> {
    let servers: Vec<Server> =
        contenders.iter().map(|&it| Server::start(framework, it)).collect::<Result<_>>()?;
    let mut means = vec![[1.0_f64; 3]; contenders.len()];
    println!(
        "\n| {framework:?}, {} | Sessions | Requests a second | p99, µs | CPU µs a request | Less that with no layer |",
        load.path
    );
    println!("|---|---|--:|--:|--:|--:|");
    for file in FILES {
        let mut samples = samples(file)?;
        // All contenders serve the same sessions, so none that one of them cannot keep.
        for server in &servers {
            // With room for the number that writes add.
            let mut grown = samples.clone();
            grown
                .iter_mut()
                .for_each(|sample| _ = sample.insert("hits".to_owned(), u64::MAX.into()));
            let kept = store_all(server.address, &grown).await;
            samples = samples
                .into_iter()
                .zip(kept)
                .filter_map(|(sample, cookie)| cookie.and(Some(sample)))
                .collect();
        }
        let mut tallies = Vec::new();
        for server in &servers {
            let cookies = store_all(server.address, &samples).await;
            let visitors: Vec<Visitor> = samples
                .iter()
                .zip(cookies)
                .map(|(it, cookie)| visitor(it, cookie, load.path))
                .collect();
            drive(server.address, &visitors, load.connections, load.time / 10).await;
            tallies.push((visitors, Tally::default()));
        }
        for _ in 0..ROUNDS {
            for (server, (visitors, tally)) in servers.iter().zip(&mut tallies) {
                let (cpu, started) = (server.cpu_time()?, Instant::now());
                tally.latencies.extend(
                    drive(server.address, visitors, load.connections, load.time / ROUNDS).await,
                );
                tally.time += started.elapsed();
                tally.cpu += server.cpu_time()? - cpu;
            }
        }
        let figures: Vec<[f64; 3]> =
            tallies.into_iter().map(|(_, tally)| tally.figures()).collect();
        print_rows(file, contenders, &figures);
        for (mean, figure) in means.iter_mut().flatten().zip(figures.into_iter().flatten()) {
            *mean *= figure.powf(1.0 / FILES.len() as f64);
        }
    }
    print_rows("geometric mean", contenders, &means);
    Ok(())
}

fn print_rows(label: &str, contenders: &[Sessions], figures: &[[f64; 3]]) {
    for (sessions, [rate, p99, cpu]) in contenders.iter().zip(figures) {
        println!(
            "| {label} | {sessions:?} | {rate:.0} | {p99:.0} | {cpu:.2} | {:.2} |",
            cpu - figures[0][2]
        );
    }
}

/// Each sample's `Cookie` header, or `None` if the server refuses to keep it.
pub async fn store_all(address: SocketAddr, samples: &[Sample]) -> Vec<Option<String>> {
    let (mut connection, mut cookies) = (Connection::open(address).await, Vec::new());
    for sample in samples {
        let reply = connection
            .send("POST /", "", &serde_json::Value::from(sample.clone()).to_string())
            .await;
        let pairs: Vec<&str> =
            reply.set_cookies.iter().filter_map(|header| header.split(';').next()).collect();
        cookies.push((reply.status == 200).then(|| pairs.join("; ")));
    }
    cookies
}

fn visitor(sample: &Sample, cookie: Option<String>, path: &str) -> Visitor {
    let names: Vec<&String> = sample.keys().collect();
    let route = |first: usize| {
        format!("GET {path}?first={}&second={}", names[first], names[(first + 1) % names.len()])
    };
    Visitor { cookie: cookie.unwrap_or_default(), routes: (0..names.len()).map(route).collect() }
}

/// Keeps every connection busy for `time`, each with visitors of its own.
async fn drive(
    address: SocketAddr,
    visitors: &[Visitor],
    connections: usize,
    time: Duration,
) -> Vec<Duration> {
    let end = Instant::now() + time;
    let shares = (0..connections)
        .map(|first| visitors.iter().skip(first).step_by(connections).cloned().collect());
    let connections: JoinSet<Vec<Duration>> =
        shares.map(|share| browse(address, share, end)).collect();
    connections.join_all().await.concat()
}

async fn browse(address: SocketAddr, visitors: Vec<Visitor>, end: Instant) -> Vec<Duration> {
    let mut connection = Connection::open(address).await;
    let mut latencies = Vec::new();
    for visitor in visitors.iter().cycle() {
        for (request, route) in (0..10).zip(visitor.routes.iter().cycle()) {
            let write =
                (request == 9).then(|| format!("{route}&write=hits&value={}", next_number()));
            let started = Instant::now();
            let reply = connection.send(write.as_ref().unwrap_or(route), &visitor.cookie, "").await;
            latencies.push(started.elapsed());
            assert!(reply.status == 200 && reply.body == "true", "{reply:?}");
        }
        if Instant::now() >= end {
            break;
        }
    }
    latencies
}

/// Never the same twice, so that every write is a real change.
fn next_number() -> u64 {
    static COUNT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
    COUNT.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
}
