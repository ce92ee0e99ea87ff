//! The same work on any database: requests from one client and from many, and an operator's bulk work.

use std::cell::Cell;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use sesspack_store::{Config, KeyRing, Store, StoredSession};
use sesspack_store_measure::contenders::{Contender, Population};

use crate::{Result, all_samples};

const SESSIONS: usize = 20_000;
const ROUND: Duration = Duration::from_secs(1);

/// As many as the command writes at once.
const WRITTEN_AT_ONCE: usize = 256;

pub async fn measure(url: &str) -> Result<()> {
    let (store, samples) = (Store::connect(url, Config::new()).await?, all_samples()?);
    if url.starts_with("memory") || store.count().await? > 0 {
        return Err("this needs a database with no sessions, since it ends them all".into());
    }
    println!("| Work | Thousand a second |\n|---|--:|");
    let start = Instant::now();
    let population = Population::new(store.clone(), &samples, SESSIONS).await?;
    print("New sessions, 32 clients", SESSIONS, start);
    for (work, writes) in [("Reads", false), ("Writes", true)] {
        for clients in [1, 64] {
            let (start, turns) = (Instant::now(), Cell::new(0));
            let client = async || -> Result<()> {
                while start.elapsed() < ROUND {
                    let turn = turns.replace(turns.get() + 1);
                    population.request(clients * SESSIONS * 1000 + turn, false, writes).await?;
                }
                Ok(())
            };
            try_join_all((0..clients).map(|_| client())).await?;
            print(&format!("{work}, {clients} at once"), turns.get(), start);
        }
    }
    store.end_all_sessions(|_| {}).await?;

    let source = Store::memory(Config::new())?;
    source.fill(&samples, SESSIONS).await?;
    write_each("Copy in", &source, async |session| store.copy_in(session).await).await?;
    let keys = KeyRing::from_hex([KeyRing::generate_key()?])?;
    let sealing = Store::connect(url, Config::new().with_keys(keys)).await?;
    write_each("Upgrade", &sealing, async |session| sealing.upgrade(session).await).await?;
    let start = Instant::now();
    print("End all of the copies", sealing.end_all_sessions(|_| {}).await? as usize, start);
    Ok(())
}

async fn write_each(
    work: &str,
    source: &Store,
    write: impl AsyncFn(&StoredSession) -> sesspack_store::Result<bool>,
) -> Result<()> {
    let start = Instant::now();
    let scan = stream::try_unfold(source.scan(), async |mut scan| {
        scan.next().await.map(|found| found.map(|found| (found, scan)))
    });
    let writes = scan.map(async |found| write(&found?.session?).await);
    let written: Vec<bool> = writes.buffer_unordered(WRITTEN_AT_ONCE).try_collect().await?;
    assert_eq!(written.iter().filter(|&&was_written| was_written).count(), SESSIONS);
    print(work, SESSIONS, start);
    Ok(())
}

fn print(work: &str, count: usize, start: Instant) {
    println!("| {work} | {:.1} |", count as f64 / start.elapsed().as_secs_f64() / 1000.0);
}
