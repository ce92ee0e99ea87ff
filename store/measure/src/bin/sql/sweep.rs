//! The latency of a steady load, before, while and after a million expired rows are swept.

use std::time::{Duration, Instant};

use sesspack_store::backend::Sql;
use tokio::task::JoinSet;

use crate::database::{Database, Pool};
use crate::visitors::{OUR_TABLE, PAUSES, Visitors};
use crate::{FILES, Result, samples_of};

const EXPIRED_ROWS: u64 = 1_000_000;
const REQUESTS_A_MILLISECOND: usize = 4;
const CALM: Duration = Duration::from_secs(4);
const LONGEST_SWEEP: Duration = Duration::from_mins(5);

/// Fills the table with copies of the corpus's records, under random handles.
pub async fn add_expired_rows(database: &Database) -> Result<()> {
    let pool = database.emptied().await?;
    Visitors::ours(&pool, &samples_of(&FILES)?).await?;
    let (columns, key, settle) = match pool {
        Pool::Postgres(_) => ("handle", "gen_random_uuid()", ["VACUUM ANALYZE", "CHECKPOINT"]),
        Pool::Sqlite(_) => (
            "place, handle",
            "random(), randomblob(16)",
            ["PRAGMA synchronous = FULL", "PRAGMA wal_checkpoint(TRUNCATE)"],
        ),
    };
    pool.run(&format!(
        "WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < 100) \
         INSERT INTO {OUR_TABLE} ({columns}, expires_at, version, record) \
         SELECT {key}, 1, version, record FROM copies, {OUR_TABLE} LIMIT {EXPIRED_ROWS}; \
         DELETE FROM {OUR_TABLE} WHERE expires_at > 1"
    ))
    .await?;
    for statement in settle {
        pool.run(statement).await?;
    }
    pool.close().await;
    Ok(())
}

pub async fn compare(database: &Database) -> Result<()> {
    let pool = database.pool(false).await?;
    let count = format!("SELECT count(*) FROM {OUR_TABLE} WHERE expires_at = 1");
    if !pool.number(&count).await.is_ok_and(|rows| rows as u64 == EXPIRED_ROWS) {
        return Err("first fill the table with `sql expire`".into());
    }
    let visitors = Visitors::ours(&pool, &samples_of(&FILES)?).await?.pausing(PAUSES[1]);
    pool.close().await;

    println!("| | Seconds | Median, ms | p99, ms | p99.9, ms |\n|---|--:|--:|--:|--:|");
    let calm = visitors.through_backend(Sql::connect(&database.url("sweep_seconds=0")).await?)?;
    // This takes the pages that the filling left unwritten out of the baseline.
    calm.load(64, |sent| sent < 50_000).await?;
    let start = Instant::now();
    print_latency("Before the sweep", &calm, || start.elapsed() < CALM).await?;
    let sweeping = visitors.through_backend(Sql::connect(&database.url("")).await?)?;
    let rows_left = || EXPIRED_ROWS - sweeping.stats().expirations;
    print_latency("Sweeping", &sweeping, || rows_left() > 0 && start.elapsed() < LONGEST_SWEEP)
        .await?;
    if rows_left() > 0 {
        return Err("the sweep did not finish".into());
    }
    let end = Instant::now();
    print_latency("After the sweep", &sweeping, || end.elapsed() < CALM).await
}

/// Requests start on time, however long the earlier ones take.
async fn print_latency(name: &str, visitors: &Visitors, goes_on: impl Fn() -> bool) -> Result<()> {
    let (start, mut requests) = (Instant::now(), JoinSet::new());
    let mut ticks = tokio::time::interval(Duration::from_millis(1));
    while goes_on() {
        ticks.tick().await;
        for _ in 0..REQUESTS_A_MILLISECOND {
            let (visitors, sent_at) = (visitors.clone(), Instant::now());
            requests.spawn(async move { visitors.request().await.map(|()| sent_at.elapsed()) });
        }
    }
    let seconds = start.elapsed().as_secs_f64();
    let mut times = requests.join_all().await.into_iter().collect::<Result<Vec<Duration>>>()?;
    times.sort();
    let [median, p99, p999] =
        [500, 990, 999].map(|rank| times[times.len() * rank / 1000].as_secs_f64() * 1000.0);
    println!("| {name} | {seconds:.0} | {median:.2} | {p99:.1} | {p999:.1} |");
    Ok(())
}
