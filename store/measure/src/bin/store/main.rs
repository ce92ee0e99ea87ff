//! Measures the store beside tower-sessions' stores, on the corpus. `docs/store-performance.md` has
//! the commands, and what they print.

mod any_store;
mod changes;
mod cpu;
mod embedded;
mod embedded_limits;
mod large;
mod million;
mod on_redis;
mod process;
mod proxy;
mod report;
mod server;
mod slowest;
mod waiters;
mod writers;

use sesspack_store_measure::{FILES, Result, Sample, samples, samples_of};

const USAGE: &str = "usage: store embedded | embedded-limits | redis | cpu | slowest | waiters \
                     | million SESSPACK_COMMAND | any URL | changes URL | writers URL";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["embedded"] => embedded::compare().await,
        ["embedded-limits"] => embedded_limits::measure().await,
        ["redis"] => on_redis::compare().await,
        ["cpu"] => cpu::compare(),
        ["slowest"] => slowest::measure().await,
        ["waiters"] => waiters::measure().await,
        ["million", command] => million::measure(command).await,
        ["any", url] => any_store::measure(url).await,
        ["changes", url] => changes::measure(url).await,
        ["writers", url] => writers::measure(url).await,
        // Those above run these in processes of their own.
        ["footprint", store, file] => embedded::print_footprint(store, file).await,
        ["write", url, id, first, count] => {
            writers::write(url, &id.parse()?, first.parse()?, count.parse()?).await
        }
        _ => Err(USAGE.into()),
    }
}

/// The sessions of every file.
fn all_samples() -> Result<Vec<Sample>> {
    samples_of(&FILES)
}
