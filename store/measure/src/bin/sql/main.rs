//! Measures the SQL back end beside tower-sessions-sqlx-store, on the corpus.
//!
//! ```text
//! eval "$(scripts/servers start)"
//! cargo run --release -p sesspack-store-measure --bin sql -- requests postgres
//! ```

mod database;
mod requests;
mod sizes;
mod sweep;
mod visitors;

use sesspack_store_measure::{FILES, Result, Sample, samples_of};

use self::database::Database;

const USAGE: &str = "usage: sql (requests | disk | expire | sweep) (postgres | sqlite), or sql wal";

#[tokio::main]
async fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        ["requests", name] => requests::compare(&Database::named(name)?).await,
        ["disk", name] => sizes::compare_disk(&Database::named(name)?).await,
        ["wal"] => sizes::compare_wal(&Database::named("postgres")?).await,
        ["expire", name] => sweep::add_expired_rows(&Database::named(name)?).await,
        ["sweep", name] => sweep::compare(&Database::named(name)?).await,
        _ => Err(USAGE.into()),
    }
}
