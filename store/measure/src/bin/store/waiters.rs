//! What it costs to keep many streams open, each waiting for its session to end.

use std::time::{Duration, Instant};

use sesspack_store::{Config, Handle, Store};
use tokio::task::JoinSet;

use crate::process::cpu_time;
use crate::server::Server;
use crate::{Result, all_samples};
use sesspack_store_measure::contenders::Contender;

const WAITERS: usize = 10_000;
const WATCHED_FOR: Duration = Duration::from_secs(10);

pub async fn measure() -> Result<()> {
    let server = Server::start(&[])?;
    let store = Store::connect(&server.url, Config::new()).await?;
    let mut waiters = JoinSet::new();
    for id in store.fill(&all_samples()?, WAITERS).await? {
        let store = store.clone();
        waiters.spawn(async move { store.wait_until_ended(Handle::of(&id)).await });
    }
    let server_seconds = || server.info().map(|info| info("used_cpu_sys") + info("used_cpu_user"));
    tokio::time::sleep(Duration::from_secs(1)).await;
    let (ours, theirs) = (cpu_time()?, server_seconds()?);
    tokio::time::sleep(WATCHED_FOR).await;
    let (ours, theirs) = ((cpu_time()? - ours).as_secs_f64(), server_seconds()? - theirs);
    assert!(waiters.try_join_next().is_none(), "a waiter woke while its session lived");

    server.run::<()>(&redis::cmd("FLUSHALL"))?;
    let ended = Instant::now();
    waiters.join_all().await;
    let [ours, theirs] = [ours, theirs].map(|seconds| 100.0 * seconds / WATCHED_FOR.as_secs_f64());
    println!("{WAITERS} waiters take {ours:.2}% of a core here, and {theirs:.2}% in Redis.");
    println!("All woke within {:.1?} of their sessions' end.", ended.elapsed());
    Ok(())
}
