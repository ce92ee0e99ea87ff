//! Bytes on disk, and bytes of PostgreSQL's write-ahead log.

use crate::database::{Database, Pool};
use crate::visitors::{OUR_TABLE, PAUSES, SESSIONS, THEIR_TABLE, Visitors};
use crate::{FILES, Result, samples_of};

/// Clients enough to overlap, as an application's do.
const CLIENTS: usize = 8;

pub async fn compare_disk(database: &Database) -> Result<()> {
    println!("| Sessions | theirs | sesspack | times |\n|---|--:|--:|--:|");
    for files in FILES.chunks(1).chain([&FILES[..]]) {
        let (samples, pool) = (samples_of(files)?, database.emptied().await?);
        Visitors::theirs(&pool, &samples).await?;
        Visitors::ours(&pool, &samples).await?;
        let theirs = pool.bytes_of(THEIR_TABLE).await? / SESSIONS as f64;
        let ours = pool.bytes_of(OUR_TABLE).await? / SESSIONS as f64;
        let name = if let [file] = files { file } else { "all" };
        println!("| {name} | {theirs:.0} | {ours:.0} | {:.2} |", theirs / ours);
        pool.close().await;
    }
    Ok(())
}

pub async fn compare_wal(database: &Database) -> Result<()> {
    println!(
        "| Store | Touches | WAL after a checkpoint | WAL later | Bytes a session afterwards |\n\
         |---|--:|--:|--:|--:|"
    );
    let (samples, pool) = (samples_of(&FILES)?, database.emptied().await?);
    print_wal("theirs", &Visitors::theirs(&pool, &samples).await?, THEIR_TABLE, &pool).await?;
    for pause in PAUSES {
        let pool = database.emptied().await?;
        let ours = Visitors::ours(&pool, &samples).await?.pausing(pause);
        print_wal("sesspack", &ours, OUR_TABLE, &pool).await?;
    }
    let pool = database.emptied().await?;
    let ours = Visitors::ours(&pool, &samples).await?.pausing(PAUSES[2]);
    pool.run(&format!("CREATE INDEX ON {OUR_TABLE} (expires_at)")).await?;
    print_wal("sesspack, with an index on the expiry", &ours, OUR_TABLE, &pool).await
}

/// Bytes a request over two spans, each of ten requests a session. In the first, each page that
/// changes is also logged whole.
async fn print_wal(name: &str, visitors: &Visitors, table: &str, pool: &Pool) -> Result<()> {
    let position = "SELECT (pg_current_wal_insert_lsn() - '0/0')::bigint";
    pool.run("CHECKPOINT").await?;
    let (mut spans, mut requests) = ([0.0; 2], 0.0);
    for bytes in &mut spans {
        let before = pool.number(position).await?;
        let sent = visitors.load(CLIENTS, |sent| sent < 10 * SESSIONS).await? as f64;
        *bytes = (pool.number(position).await? - before) / sent;
        requests += sent;
    }
    let touches = 100.0 * visitors.stats().touches as f64 / requests;
    let size = pool.bytes_of(table).await? / SESSIONS as f64;
    println!("| {name} | {touches:.0}% | {:.1} | {:.1} | {size:.0} |", spans[0], spans[1]);
    Ok(())
}
