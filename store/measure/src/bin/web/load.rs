//! Throughput, latency and Redis traffic, at nine reads to one write.
//!
//! A read fetches one of the session's attributes, and a write stores a new number in another.

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use serde_json::Value;
use tokio::task::JoinSet;

use crate::Result;
use crate::http::Connection;
use crate::server::{Framework, Server, Sessions};

const FILES: [&str; 6] = ["django", "express", "flask-oidc", "laravel", "shop", "symfony"];
/// The contenders take turns, so that a drift in the machine's speed reaches them all.
const ROUNDS: u32 = 4;

#[derive(Clone)]
struct Visitor {
    cookie: String,
    read_route: String,
}

#[derive(Default)]
struct Tally {
    latencies: Vec<Duration>,
    time: Duration,
    sent: u64,
    replicated: u64,
}

const COLUMNS: &str = "Bytes sent | Bytes replicated | Requests a second | p99, µs";

impl Tally {
    fn figures(mut self) -> [f64; 4] {
        self.latencies.sort();
        let requests = self.latencies.len() as f64;
        let p99 = self.latencies[self.latencies.len() * 99 / 100];
        [
            self.sent as f64 / requests,
            self.replicated as f64 / requests,
            requests / self.time.as_secs_f64(),
            p99.as_secs_f64() * 1e6,
        ]
    }
}

pub async fn compare(
    framework: Framework,
    url: &str,
    time: Duration,
    connections: usize,
) -> Result<()> {
    let mut redis = redis::Client::open(url)?.get_connection()?;
    let servers: Vec<Server> = Sessions::ALL
        .into_iter()
        .map(|sessions| Server::start(framework, sessions))
        .collect::<Result<_>>()?;
    let mut means = [[1.0_f64; 4]; Sessions::ALL.len()];
    println!("\n| {} | Store | {COLUMNS} |\n|---|---|--:|--:|--:|--:|", framework.name());
    for file in FILES {
        let mut contenders = Vec::new();
        for server in &servers {
            let visitors = log_in(server.address, file).await?;
            drive(server.address, &visitors, connections, time / 10).await;
            contenders.push((server.address, visitors, Tally::default()));
        }
        for _ in 0..ROUNDS {
            for (address, visitors, tally) in &mut contenders {
                let (before, started) = (traffic(&mut redis)?, Instant::now());
                tally.latencies.extend(drive(*address, visitors, connections, time / ROUNDS).await);
                tally.time += started.elapsed();
                let after = traffic(&mut redis)?;
                tally.sent += after.0 - before.0;
                tally.replicated += after.1 - before.1;
            }
        }
        for (((_, _, tally), sessions), mean) in
            contenders.into_iter().zip(Sessions::ALL).zip(&mut means)
        {
            let figures = tally.figures();
            print_row(file, sessions, figures);
            for (mean, figure) in mean.iter_mut().zip(figures) {
                *mean *= figure.powf(1.0 / FILES.len() as f64);
            }
        }
    }
    print_summary(framework, means);
    Ok(())
}

fn print_row(label: &str, sessions: Sessions, [sent, replicated, rate, p99]: [f64; 4]) {
    println!(
        "| {label} | {} | {sent:.0} | {replicated:.1} | {rate:.0} | {p99:.0} |",
        sessions.name()
    );
}

fn print_summary(framework: Framework, means: [[f64; 4]; Sessions::ALL.len()]) {
    for (sessions, mean) in Sessions::ALL.into_iter().zip(means) {
        print_row("geometric mean", sessions, mean);
    }
    let [peer, ours, ..] = means;
    let rate_target = match framework {
        Framework::Axum => 2.0,
        Framework::Actix => 1.5,
    };
    println!();
    for (measure, ratio, target) in [
        ("fewer bytes sent", peer[0] / ours[0], 4.0),
        ("fewer bytes replicated", peer[1] / ours[1], 10.0),
        ("the requests a second", ours[2] / peer[2], rate_target),
        ("lower p99 latency", peer[3] / ours[3], 1.0),
    ] {
        println!(
            "{ratio:.2}x {measure} (target {target}x: {})",
            if ratio >= target { "met" } else { "missed" }
        );
    }
}

/// The bytes that Redis has received, and that it has passed to its replica.
fn traffic(redis: &mut redis::Connection) -> Result<(u64, u64)> {
    let info: redis::InfoDict = redis::cmd("INFO").arg(&["stats", "replication"]).query(redis)?;
    let counter = |name: &str| info.get::<u64>(name).ok_or("Redis does not report a counter");
    if counter("connected_slaves")? == 0 {
        return Err("Redis needs a replica".into());
    }
    Ok((counter("total_net_input_bytes")?, counter("master_repl_offset")?))
}

/// Stores each of a file's sessions through the server.
async fn log_in(address: SocketAddr, file: &str) -> Result<Vec<Visitor>> {
    let text = std::fs::read_to_string(format!(
        "{}/../../corpus/{file}.jsonl",
        env!("CARGO_MANIFEST_DIR")
    ))?;
    let mut connection = Connection::open(address).await;
    let mut visitors = Vec::new();
    for line in text.lines() {
        let attributes = &line.parse::<Value>()?["attributes"];
        let Some(name) = attributes.as_object().and_then(|entries| entries.keys().next()) else {
            continue;
        };
        let reply = connection.send("POST /", "", &attributes.to_string()).await;
        visitors.push(Visitor {
            cookie: reply.cookie().ok_or("no cookie")?.to_owned(),
            read_route: format!("GET /?name={name}"),
        });
    }
    Ok(visitors)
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
        for request in 0..10 {
            let started = Instant::now();
            let (reply, expected) = match request {
                9 => {
                    (connection.send("PUT /?name=hits", &visitor.cookie, &next_number()).await, "")
                }
                _ => (connection.send(&visitor.read_route, &visitor.cookie, "").await, "true"),
            };
            latencies.push(started.elapsed());
            assert!(reply.status == 200 && reply.body == expected, "{reply:?}");
        }
        if Instant::now() >= end {
            break;
        }
    }
    latencies
}

/// Never the same twice, so that every write is a real change.
fn next_number() -> String {
    static COUNT: std::sync::atomic::AtomicU64 = std::sync::atomic::AtomicU64::new(0);
    COUNT.fetch_add(1, std::sync::atomic::Ordering::Relaxed).to_string()
}
