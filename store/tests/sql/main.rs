//! The SQL back end, on real databases.

use sesspack_store::{Config, Store, conformance};

async fn conforms(url: &str) {
    conformance::run(&Store::connect(url, Config::new()).await.unwrap()).await;
}

#[tokio::test(flavor = "multi_thread")]
async fn sqlite_conforms() {
    let file = format!("{}/{}.db", env!("CARGO_TARGET_TMPDIR"), fastrand::u64(..));
    conforms(&format!("sqlite://{file}")).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn postgres_conforms() {
    conforms(&std::env::var("SESSPACK_POSTGRES_URL").unwrap()).await;
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs PostgreSQL"]
async fn pgbouncer_conforms() {
    conforms(&std::env::var("SESSPACK_PGBOUNCER_URL").unwrap()).await;
}
