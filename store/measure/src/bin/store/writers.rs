//! Fifty writers on one session, in several processes, each to an attribute of its own.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use serde::{Deserialize, Serialize};
use sesspack_store::sesspack::SessionId;
use sesspack_store::{Config, Outcome, Store};

use crate::{Result, samples};
use sesspack_store_measure::contenders::Contender;

const WRITERS: usize = 50;
const WRITES_EACH: u64 = 200;

#[derive(Default, Serialize, Deserialize)]
struct Tally {
    refused: u64,
    lost: u64,
    slowest: Duration,
    last_stored: Option<u64>,
}

pub async fn measure(url: &str) -> Result<()> {
    let store = Store::connect(url, Config::new()).await?;
    println!("| Processes | Writes | Refused | Lost | Writes a second | Slowest, ms |");
    println!("|--:|--:|--:|--:|--:|--:|");
    for processes in [5, WRITERS] {
        let (id, start) = (store.create(&samples("django")?[0]).await?, Instant::now());
        let mut tallies = run_processes(url, &id, processes)?;
        let (elapsed, session) = (start.elapsed(), store.load(&id).await?.ok_or("no session")?);
        for (writer, tally) in tallies.iter_mut().enumerate() {
            tally.lost += u64::from(session.get(&attribute(writer))? != tally.last_stored);
        }
        let writes = tallies.len() as u64 * WRITES_EACH;
        println!(
            "| {processes} | {writes} | {} | {} | {:.0} | {} |",
            tallies.iter().map(|tally| tally.refused).sum::<u64>(),
            tallies.iter().map(|tally| tally.lost).sum::<u64>(),
            writes as f64 / elapsed.as_secs_f64(),
            tallies.iter().map(|tally| tally.slowest).max().unwrap_or_default().as_millis(),
        );
        store.delete(&id).await?;
    }
    Ok(())
}

fn run_processes(url: &str, id: &SessionId, processes: usize) -> Result<Vec<Tally>> {
    let each = WRITERS / processes;
    let start = |first: usize| {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["write", url, &id.to_string(), &first.to_string(), &each.to_string()]);
        command.stdout(Stdio::piped()).spawn()
    };
    let mut tallies = Vec::new();
    for child in (0..WRITERS).step_by(each).map(start).collect::<std::io::Result<Vec<_>>>()? {
        tallies.extend(serde_json::from_slice::<Vec<Tally>>(&child.wait_with_output()?.stdout)?);
    }
    Ok(tallies)
}

/// One process's part, which it prints as JSON.
pub async fn write(url: &str, id: &SessionId, first: usize, count: usize) -> Result<()> {
    let store = Store::connect(url, Config::new()).await?;
    let writers = (first..first + count).map(|writer| write_often(&store, id, attribute(writer)));
    println!("{}", serde_json::to_string(&try_join_all(writers).await?)?);
    Ok(())
}

async fn write_often(store: &Store, id: &SessionId, name: String) -> Result<Tally> {
    let mut tally = Tally::default();
    for number in 0..WRITES_EACH {
        let start = Instant::now();
        let mut session = store.load(id).await?.ok_or("no session")?;
        tally.lost += u64::from(session.get(&name)? != tally.last_stored);
        session.insert(&name, &number)?;
        match session.commit().await {
            Ok(Outcome::Updated) => tally.last_stored = Some(number),
            _ => tally.refused += 1,
        }
        tally.slowest = tally.slowest.max(start.elapsed());
    }
    Ok(tally)
}

fn attribute(writer: usize) -> String {
    format!("writer{writer}")
}
