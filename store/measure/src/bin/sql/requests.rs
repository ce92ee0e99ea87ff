//! Requests a second.

use std::time::{Duration, Instant};

use crate::database::Database;
use crate::visitors::{PAUSES, SESSIONS, Visitors};
use crate::{FILES, Result, samples_of};

const ROUND: Duration = Duration::from_millis(200);

pub async fn compare(database: &Database) -> Result<()> {
    let (samples, filling) = (samples_of(&FILES)?, database.emptied().await?);
    let theirs = Visitors::theirs(&filling, &samples).await?;
    let ours = Visitors::ours(&filling, &samples).await?;
    filling.close().await;
    println!(
        "| Flush | Clients | Touches | theirs | sesspack | times |\n|---|--:|--:|--:|--:|--:|"
    );
    for pause in PAUSES {
        let ours = ours.pausing(pause);
        // The share of touches takes a while to settle.
        if pause > 0 {
            let pool = database.pool(false).await?;
            ours.through(&pool).await?.load(64, |sent| sent < SESSIONS).await?;
            pool.close().await;
        }
        for (flushes, clients) in [(true, 64), (true, 1), (false, 64), (false, 1)] {
            let pool = database.pool(flushes).await?;
            let (theirs, ours) = (theirs.through(&pool).await?, ours.through(&pool).await?);
            let (mut their_rates, mut our_rates) = ([0.0; 3], [0.0; 3]);
            for round in 0..3 {
                their_rates[round] = rate(&theirs, clients).await?;
                our_rates[round] = rate(&ours, clients).await?;
            }
            let (their_rate, our_rate) = (median(their_rates), median(our_rates));
            println!(
                "| {flushes} | {clients} | {:.0}% | {their_rate:.0} | {our_rate:.0} | {:.1} |",
                100.0 * ours.stats().touches as f64 / ours.stats().loads as f64,
                our_rate / their_rate,
            );
            pool.close().await;
        }
    }
    Ok(())
}

async fn rate(visitors: &Visitors, clients: usize) -> Result<f64> {
    let start = Instant::now();
    let sent = visitors.load(clients, move |_| start.elapsed() < ROUND).await?;
    Ok(sent as f64 / start.elapsed().as_secs_f64())
}

fn median(mut rates: [f64; 3]) -> f64 {
    rates.sort_by(f64::total_cmp);
    rates[1]
}
