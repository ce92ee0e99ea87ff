//! For how long a change to a very large session holds up Redis, by the server's own slow log.

use sesspack_store::{Config, Store};

use crate::Result;
use crate::large::{Change, LargeSession, commit};
use crate::report::median;
use crate::server::Server;

const ATTRIBUTES: usize = 75_000;
const ROUNDS: usize = 7;
const REWRITE: &str = "redis.call('SET', KEYS[1], redis.call('GET', KEYS[1]))";

pub async fn measure() -> Result<()> {
    let server = Server::start(&["--slowlog-log-slower-than", "0"])?;
    let store = Store::connect(&server.url, Config::new()).await?;
    let mut large = LargeSession::create(&store, ATTRIBUTES).await?;
    let bytes = store.inspect_id(&large.id).await?.ok_or("no session")?.bytes();
    server.run::<()>(redis::cmd("SET").arg("plain").arg(vec![7_u8; bytes]))?;

    let rewrite = async || server.run(redis::cmd("EVAL").arg(REWRITE).arg(1).arg("plain"));
    let baseline = slowest_millis(&server, rewrite).await?;
    println!("| {bytes} bytes | Slowest command, ms | Times the plain script |\n|---|--:|--:|");
    println!("| A script that only reads and rewrites them | {baseline:.2} | 1.00 |");
    for change in Change::all() {
        let request = async || commit(large.edit(&store, change).await?).await;
        let millis = slowest_millis(&server, request).await?;
        println!("| {change:?} | {millis:.2} | {:.2} |", millis / baseline);
    }
    Ok(())
}

/// The median, over several runs of `work`, of the slowest command of each.
async fn slowest_millis(server: &Server, mut work: impl AsyncFnMut() -> Result<()>) -> Result<f64> {
    let mut rounds = Vec::new();
    for _ in 0..ROUNDS {
        server.run::<()>(redis::cmd("SLOWLOG").arg("RESET"))?;
        work().await?;
        let log: Vec<Vec<redis::Value>> = server.run(redis::cmd("SLOWLOG").arg("GET").arg(-1))?;
        let micros = log.iter().filter_map(|entry| match entry.get(2)? {
            redis::Value::Int(micros) => Some(*micros),
            _ => None,
        });
        rounds.push(micros.max().ok_or("the slow log is empty")? as f64 / 1000.0);
    }
    Ok(median(rounds))
}
