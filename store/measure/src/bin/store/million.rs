//! A user's sessions, and the operators' commands, among a million sessions in Redis.

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use futures_util::{StreamExt, TryStreamExt, stream};
use sesspack_store::{Config, Store};

use crate::process::memory_bytes;
use crate::report::median;
use crate::server::Server;
use crate::{Result, Sample, all_samples};
use sesspack_store_measure::contenders::{Contender, log_in};

const SESSIONS: usize = 1_000_000;
const FEW: usize = 1000;
const SESSIONS_OF_THE_USER: usize = 10;
const ROUNDS: usize = 201;

/// `command` is the path of `sesspack`, built with the feature `store`.
pub async fn measure(command: &str) -> Result<()> {
    let (source, destination, samples) = (Server::start(&[])?, Server::start(&[])?, all_samples()?);
    let store = Store::connect(&source.url, Config::new()).await?;
    println!("| Sessions | List a user's 10, µs | End them, µs |\n|--:|--:|--:|");
    for range in [0..FEW, FEW..SESSIONS] {
        let total = range.end;
        let additions = stream::iter(range).map(|number| add(&store, &samples, number));
        additions.buffer_unordered(256).try_collect::<()>().await?;
        let [list, end] = time_a_user(&store, &samples[0]).await?;
        println!("| {total} | {list:.0} | {end:.0} |");
    }

    println!("\n| Command | Thousand sessions a second | Peak resident MiB |\n|---|--:|--:|");
    for arguments in [&["stats"][..], &["export"], &["copy", "--to", &destination.url]] {
        let (elapsed, peak) = run(Command::new(command).args(arguments), &source)?;
        let rate = SESSIONS as f64 / elapsed.as_secs_f64() / 1000.0;
        println!("| `{}` | {rate:.0} | {:.0} |", arguments[0], peak / f64::from(1 << 20));
    }
    let keys = |server: &Server| server.run::<u64>(&redis::cmd("DBSIZE"));
    assert_eq!(keys(&destination)?, keys(&source)?, "the copy is not whole");
    Ok(())
}

/// Every second session has an owner, and each owner has two.
async fn add(store: &Store, samples: &[Sample], number: usize) -> Result<()> {
    let sample = &samples[number % samples.len()];
    match number % 2 {
        0 => store.create(sample).await.map(drop),
        _ => log_in(store, sample, &format!("user {}", number / 4)).await.map(drop),
    }
}

/// The median microseconds to list the sessions, and to end them.
async fn time_a_user(store: &Store, sample: &Sample) -> Result<[f64; 2]> {
    let (mut lists, mut ends) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        for _ in 0..SESSIONS_OF_THE_USER {
            log_in(store, sample, "ada").await?;
        }
        let start = Instant::now();
        assert_eq!(store.sessions_of("ada").await?.len(), SESSIONS_OF_THE_USER);
        let listed = Instant::now();
        assert_eq!(store.end_sessions_of("ada").await?, SESSIONS_OF_THE_USER);
        ends.push(listed.elapsed().as_secs_f64() * 1e6);
        lists.push((listed - start).as_secs_f64() * 1e6);
    }
    Ok([lists, ends].map(median))
}

/// The time that it took, and its peak resident bytes.
fn run(command: &mut Command, server: &Server) -> Result<(Duration, f64)> {
    let (start, mut peak) = (Instant::now(), 0.0);
    let mut child = command.env("SESSPACK_STORE", &server.url).stdout(Stdio::null()).spawn()?;
    loop {
        // The figure is gone once the process has ended.
        peak = memory_bytes(child.id(), "VmHWM").unwrap_or(peak);
        match child.try_wait()? {
            Some(status) if status.success() => return Ok((start.elapsed(), peak)),
            Some(status) => return Err(format!("the command ended with {status}").into()),
            None => std::thread::sleep(Duration::from_millis(10)),
        }
    }
}
