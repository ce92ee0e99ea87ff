//! The adapters and examples, over real HTTP.
//!
//! Tests that need a server are ignored by default: see `scripts/servers`. Those that run an
//! example need it built, which `cargo test` does unless it is given `--test`.

/// Runs each `async fn(url: String)` once for every back end.
macro_rules! on_every_back_end {
    ($($case:ident),* $(,)?) => {$(
        mod $case {
            #[test]
            fn memory() {
                crate::timing::run(async || super::$case("memory".to_owned()).await);
            }

            #[test]
            #[ignore = "needs Redis"]
            fn redis() {
                crate::timing::run(async || super::$case(crate::servers::redis_url()).await);
            }

            #[test]
            #[ignore = "needs MongoDB"]
            fn mongodb() {
                crate::timing::run(async || super::$case(crate::servers::mongodb_url()).await);
            }
        }
    )*};
}

mod actix;
#[cfg(unix)]
mod browser;
mod cases;
mod faults;
mod http;
mod login;
mod migration;
mod servers;
mod timing;
mod tower;
mod tower_overlaps;
mod visitor;
