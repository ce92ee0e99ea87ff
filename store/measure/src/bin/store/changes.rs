//! What one request sends to a server: its round trips, and the bytes of a small change.

use std::time::Duration;

use sesspack_store::{Clock, Config, Store};

use crate::large::{Change, LargeSession, commit};
use crate::proxy::Proxy;
use crate::{Result, samples};
use sesspack_store_measure::contenders::{Contender, log_in};

const ATTRIBUTES: [usize; 7] = [8, 16, 24, 100, 1000, 10_000, 75_000];

pub async fn measure(url: &str) -> Result<()> {
    let proxy = Proxy::start(url).await?;
    print_round_trips(&proxy).await?;
    println!(
        "\n| Attributes | Bytes stored | Fewest bytes sent | Most bytes sent |\n|--:|--:|--:|--:|"
    );
    let store = Store::connect(&proxy.url, Config::new()).await?;
    for attributes in ATTRIBUTES {
        let mut large = LargeSession::create(&store, attributes).await?;
        let stored = store.inspect_id(&large.id).await?.ok_or("no session")?.bytes();
        // The first write on a connection also loads a script and reads the server's clock.
        commit(large.edit(&store, Change::Add).await?).await?;
        let mut sent = Vec::new();
        for change in Change::all() {
            let session = large.edit(&store, change).await?;
            sent.push(proxy.watch(commit(session)).await?.bytes_sent);
        }
        sent.sort_unstable();
        println!("| {attributes} | {stored} | {} | {} |", sent[0], sent[sent.len() - 1]);
        store.delete(&large.id).await?;
    }
    Ok(())
}

/// Each figure is a mean, since an owner's list needs a later expiry only now and then.
async fn print_round_trips(proxy: &Proxy) -> Result<()> {
    const REQUESTS: u32 = 20;
    let (clock, sample) = (Clock::new(), &samples("django")?[0]);
    let store = Store::connect(&proxy.url, Config::new().with_clock(clock.clone())).await?;
    println!("| Round trips | Without an owner | With one |\n|---|--:|--:|");
    for (name, pause, writes) in [
        ("Read", Duration::ZERO, false),
        ("Read and write", Duration::ZERO, true),
        ("Read that touches", Duration::from_mins(2), false),
    ] {
        print!("| {name} |");
        for owner in [None, Some(name)] {
            let id = match owner {
                Some(owner) => log_in(&store, sample, owner).await?,
                None => store.create(sample).await?,
            };
            let mut trips = Vec::new();
            // The first is not counted, since it may open a connection or load a script.
            for turn in 0..=REQUESTS {
                clock.advance(pause);
                let request = store.request(&id, &[], writes.then_some(turn.into()));
                trips.push(proxy.watch(request).await?.round_trips);
            }
            print!(" {:.2} |", trips[1..].iter().sum::<u128>() as f64 / f64::from(REQUESTS));
            store.delete(&id).await?;
        }
        println!();
    }
    Ok(())
}
