//! The application's own CPU time for a request on Redis, with a task for each client as a web
//! server has, on both kinds of runtime.

use std::sync::Arc;
use std::time::Duration;

use futures_util::future::try_join_all;
use sesspack_store::{Config, Store};
use tokio::runtime::Builder;

use crate::process::cpu_time;
use crate::report::median;
use crate::server::Server;
use crate::{Result, Sample, all_samples};
use sesspack_store_measure::contenders::{Contender, Population};

const SESSIONS: usize = 10_000;
const CLIENTS: usize = 64;
const REQUESTS_EACH: usize = 300;
const ROUNDS: usize = 5;

pub fn compare() -> Result<()> {
    let (server, samples): (Server, &[Sample]) = (Server::start(&[])?, all_samples()?.leak());
    println!("| µs of CPU | Read | Read, the peer | Write | Write, the peer |");
    println!("|---|--:|--:|--:|--:|");
    for (name, mut runtime) in [
        ("One thread", Builder::new_current_thread()),
        ("A thread for each core", Builder::new_multi_thread()),
    ] {
        // This thread has a runtime already.
        let measure = || runtime.enable_all().build()?.block_on(measure(&server, samples));
        let figures = std::thread::scope(|scope| scope.spawn(measure).join().expect("no panic"))?;
        println!("| {name} | {} |", figures.map(|micros| format!("{micros:.1}")).join(" | "));
    }
    Ok(())
}

async fn measure(server: &Server, samples: &'static [Sample]) -> Result<[f64; 4]> {
    let ours = Store::connect(&server.url, Config::new()).await?;
    let ours = Arc::new(Population::new(ours, samples, SESSIONS).await?);
    let peer = Arc::new(Population::new(server.peer().await?, samples, SESSIONS).await?);
    let mut rounds = Vec::new();
    for number in 0..ROUNDS {
        rounds.push([
            round(&ours, number, false).await?,
            round(&peer, number, false).await?,
            round(&ours, number, true).await?,
            round(&peer, number, true).await?,
        ]);
    }
    let micros = |round: &[Duration; 4], work: usize| round[work].as_secs_f64() * 1e6;
    Ok(std::array::from_fn(|work| median(rounds.iter().map(|it| micros(it, work)).collect())))
}

async fn round<C: Contender<Id: Send + Sync> + Send + Sync + 'static>(
    sessions: &Arc<Population<'static, C>>,
    number: usize,
    writes: bool,
) -> Result<Duration> {
    let before = cpu_time()?;
    let client = |client: usize| {
        let (sessions, first) = (Arc::clone(sessions), (number * CLIENTS + client) * REQUESTS_EACH);
        tokio::spawn(async move {
            for turn in first..first + REQUESTS_EACH {
                sessions.request(turn, false, writes).await?;
            }
            Result::Ok(())
        })
    };
    try_join_all((0..CLIENTS).map(client)).await?.into_iter().collect::<Result<()>>()?;
    Ok((cpu_time()? - before) / (CLIENTS * REQUESTS_EACH) as u32)
}
