//! The Redis back end beside tower-sessions-redis-store, each on one pipelined connection.

use std::cell::Cell;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use sesspack_store::{Config, KeyRing, Store};

use crate::report::{Report, median};
use crate::server::Server;
use crate::{FILES, Result, Sample, samples};
use sesspack_store_measure::contenders::{Contender, Population};

const SESSIONS: usize = 10_000;
const CONCURRENT_REQUESTS: usize = 64;
const ROUNDS: usize = 7;
const ROUND: Duration = Duration::from_millis(100);

const COSTS: [&str; 5] =
    ["thousand a second", "bytes sent", "bytes received", "bytes replicated", "server µs"];

/// What one request costs, in the order of [`COSTS`].
type Cost = [f64; 5];

const WORKLOADS: [&str; 7] = [
    "Read",
    "Read that touches",
    "Read, sealed",
    "Read, the peer",
    "Write",
    "Write, sealed",
    "Write, the peer",
];

pub async fn compare() -> Result<()> {
    let server = Server::start(&[])?;
    // A primary counts its replication stream from its first replica on, even after that has gone.
    let replica = Server::start(&["--replicaof", "127.0.0.1", &server.port.to_string()])?;
    while server.info()?("connected_slaves") == 0.0 {
        std::thread::sleep(Duration::from_millis(20));
    }
    drop(replica);

    let mut report = Report::default();
    for file in FILES {
        compare_on(&samples(file)?, &server, &mut report).await?;
    }
    report.print();
    Ok(())
}

async fn compare_on(samples: &[Sample], server: &Server, report: &mut Report) -> Result<()> {
    let connect = |config: Config| Store::connect(&server.url, config);
    let plain = connect(Config::new()).await?;
    let touching = connect(Config::new().with_touch_interval(Duration::ZERO)).await?;
    let keys = KeyRing::from_hex([KeyRing::generate_key()?])?;
    let sealed = connect(Config::new().with_keys(keys)).await?;
    let peer = server.peer().await?;

    let bytes = bytes_a_session(&plain, samples, server).await?;
    let sealed_bytes = bytes_a_session(&sealed, samples, server).await?;
    let peer_bytes = bytes_a_session(&peer, samples, server).await?;
    report.add("Bytes a session", bytes);
    report.add("Bytes a session, sealed", sealed_bytes);
    report.add("Bytes a session, the peer", peer_bytes);
    report.add("**Sessions per GiB**, times the peer", peer_bytes / bytes);

    let plain = Population::new(plain, samples, SESSIONS).await?;
    let touching = Population::new(touching, samples, SESSIONS).await?;
    let sealed = Population::new(sealed, samples, SESSIONS).await?;
    let peer = Population::new(peer, samples, SESSIONS).await?;
    // The workloads take turns, so that a slow moment of the machine falls on all of them.
    let (mut rounds, turns) = (Vec::<[Cost; WORKLOADS.len()]>::new(), Cell::new(0));
    for _ in 0..ROUNDS {
        rounds.push([
            round(&plain, false, &turns, server).await?,
            round(&touching, false, &turns, server).await?,
            round(&sealed, false, &turns, server).await?,
            round(&peer, false, &turns, server).await?,
            round(&plain, true, &turns, server).await?,
            round(&sealed, true, &turns, server).await?,
            round(&peer, true, &turns, server).await?,
        ]);
    }
    let figure =
        |work: usize, cost: usize| median(rounds.iter().map(|it| it[work][cost]).collect());
    let [read, touch, sealed_read, peer_read, write, sealed_write, peer_write] =
        std::array::from_fn(|work| figure(work, 0));
    report.add("**Reads a second**, times the peer", read / peer_read);
    report.add("The same if every read touches", touch / peer_read);
    report.add("**Writes a second**, times the peer", write / peer_write);
    report.add("Sealed reads a second, % of unsealed", 100.0 * sealed_read / read);
    report.add("Sealed writes a second, % of unsealed", 100.0 * sealed_write / write);
    for (work, workload) in WORKLOADS.into_iter().enumerate() {
        for (cost, name) in COSTS.into_iter().enumerate() {
            report.add(format!("{workload}: {name}"), figure(work, cost));
        }
    }
    Ok(())
}

async fn bytes_a_session(
    store: &impl Contender,
    samples: &[Sample],
    server: &Server,
) -> Result<f64> {
    server.run::<()>(redis::cmd("FLUSHALL").arg("SYNC"))?;
    // The first sessions fill the connection's buffers and the replication backlog.
    store.fill(samples, samples.len()).await?;
    let empty = server.info()?("used_memory");
    store.fill(samples, SESSIONS).await?;
    Ok((server.info()?("used_memory") - empty) / SESSIONS as f64)
}

async fn round<C: Contender>(
    sessions: &Population<'_, C>,
    writes: bool,
    turns: &Cell<usize>,
    server: &Server,
) -> Result<Cost> {
    let (before, first, start) = (server.info()?, turns.get(), Instant::now());
    let client = async || -> Result<()> {
        while start.elapsed() < ROUND {
            sessions.request(turns.replace(turns.get() + 1), false, writes).await?;
        }
        Ok(())
    };
    try_join_all((0..CONCURRENT_REQUESTS).map(|_| client())).await?;
    let (requests, elapsed, after) =
        ((turns.get() - first) as f64, start.elapsed(), server.info()?);
    let each = |field: &str| (after(field) - before(field)) / requests;
    Ok([
        requests / elapsed.as_secs_f64() / 1000.0,
        each("total_net_input_bytes"),
        each("total_net_output_bytes"),
        each("master_repl_offset"),
        (each("used_cpu_sys") + each("used_cpu_user")) * 1e6,
    ])
}
