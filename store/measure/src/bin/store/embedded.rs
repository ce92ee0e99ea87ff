//! The embedded back end beside tower-sessions' memory and moka stores.

use std::process::{Command, id};
use std::time::{Duration, Instant};

use sesspack_store::{Config, Store};
use tower_sessions::MemoryStore;
use tower_sessions_moka_store::MokaStore;

use crate::process::memory_bytes;
use crate::report::{Report, median};
use crate::{FILES, Result, Sample, samples};
use sesspack_store_measure::contenders::{Contender, OlderTower, Population, Tower};

const STORES: [&str; 3] = ["sesspack", "memory", "moka"];
const SESSIONS: usize = 10_000;
const ROUND: Duration = Duration::from_millis(150);

pub async fn compare() -> Result<()> {
    let mut report = Report::default();
    for file in FILES {
        let samples = samples(file)?;
        let [ours, memory, moka] = STORES.map(|store| footprint(store, file));
        let bytes = [ours?, memory?, moka?];
        add(&mut report, "Bytes a session", bytes, bytes[1].min(bytes[2]) / bytes[0]);

        let ours = rates(Store::memory(Config::new())?, &samples).await?;
        let memory = rates(Tower(MemoryStore::default()), &samples).await?;
        let moka = rates(OlderTower(MokaStore::new(None)), &samples).await?;
        for (index, reads) in ["one attribute", "every attribute"].into_iter().enumerate() {
            let rates = [ours[index], memory[index], moka[index]];
            let name = format!("Thousand requests a second, reading {reads}");
            add(&mut report, &name, rates, rates[0] / rates[1].max(rates[2]));
        }
    }
    report.print();
    Ok(())
}

fn add(report: &mut Report, measure: &str, figures: [f64; 3], advantage: f64) {
    report.add(format!("**{measure}**, times the better peer"), advantage);
    for (store, figure) in STORES.into_iter().zip(figures) {
        report.add(format!("{measure}: {store}"), figure);
    }
}

/// Thousands of requests a second on one thread, of which one in ten writes.
async fn rates(store: impl Contender, samples: &[Sample]) -> Result<[f64; 2]> {
    let population = Population::new(store, samples, SESSIONS).await?;
    let (mut rounds, mut turns) = ([Vec::new(), Vec::new()], 0..);
    for reads_all in [false, true].repeat(5) {
        let (start, first) = (Instant::now(), turns.start);
        while start.elapsed() < ROUND {
            for turn in turns.by_ref().take(100) {
                population.request(turn, reads_all, turn % 10 == 0).await?;
            }
        }
        let rate = (turns.start - first) as f64 / start.elapsed().as_secs_f64();
        rounds[usize::from(reads_all)].push(rate / 1000.0);
    }
    Ok(rounds.map(median))
}

/// Each store gets a process of its own, so that none reuses memory that another freed.
fn footprint(store: &str, file: &str) -> Result<f64> {
    let output =
        Command::new(std::env::current_exe()?).args(["footprint", store, file]).output()?;
    Ok(String::from_utf8(output.stdout)?.trim().parse()?)
}

pub async fn print_footprint(store: &str, file: &str) -> Result<()> {
    let samples = samples(file)?;
    let bytes = match store {
        "sesspack" => growth(Store::memory(Config::new())?, &samples).await?,
        "memory" => growth(Tower(MemoryStore::default()), &samples).await?,
        _ => growth(OlderTower(MokaStore::new(None)), &samples).await?,
    };
    println!("{bytes}");
    Ok(())
}

/// Resident bytes for each further session, once the heap's free space is used up.
async fn growth(store: impl Contender, samples: &[Sample]) -> Result<f64> {
    store.fill(samples, SESSIONS).await?;
    let before = memory_bytes(id(), "RssAnon")?;
    for sample in samples.iter().cycle().take(SESSIONS) {
        store.create(sample).await?;
    }
    Ok((memory_bytes(id(), "RssAnon")? - before) / SESSIONS as f64)
}
