//! The four layers and their examples, over real HTTP.
//!
//! Tests that need a server are ignored by default: see `scripts/servers`. Those that run an
//! example need it built, which `cargo test` does unless it is given `--test`.

/// Runs each `async fn(url: String)` once for every back end.
macro_rules! on_every_back_end {
    ($($case:ident),* $(,)?) => {$(
        mod $case {
            #[tokio::test]
            async fn memory() {
                super::$case("memory".to_owned()).await;
            }

            #[tokio::test]
            async fn sqlite() {
                let directory = tempfile::tempdir().unwrap();
                super::$case(format!("sqlite://{}/sessions.db", directory.path().display())).await;
            }

            #[tokio::test]
            #[ignore = "needs PostgreSQL"]
            async fn postgres() {
                super::$case(crate::support::env("SESSPACK_POSTGRES_URL")).await;
            }

            #[tokio::test]
            #[ignore = "needs Redis"]
            async fn redis() {
                super::$case(crate::support::env("SESSPACK_REDIS_URL")).await;
            }

            #[tokio::test]
            #[ignore = "needs MongoDB"]
            async fn mongodb() {
                super::$case(crate::support::env("SESSPACK_MONGODB_URL")).await;
            }
        }
    )*};
}

mod actix;
#[cfg(unix)]
mod browser;
mod cases;
mod cookie_settings;
mod cookies;
mod faults;
mod http;
mod login;
mod migration;
mod native;
mod servers;
#[path = "../store/support/mod.rs"]
#[expect(dead_code, reason = "it also serves the store's tests")]
mod support;
mod tower;
mod tower_overlaps;
mod visitor;
