//! Each layer beside its framework's usual store, over HTTP, on the corpus.
//!
//! ```sh
//! eval "$(scripts/servers start)"
//! cargo run --release -p sesspack-store-measure --bin web -- PART [--seconds 1] [--connections 32]
//! ```

mod actix_app;
mod axum_app;
mod cookie_sizes;
#[path = "../../../../tests/web/http.rs"]
#[allow(dead_code, reason = "the tests look at more of a reply")]
mod http;
mod load;
mod native;
mod races;
mod server;

use std::time::Duration;

use load::Load;
use server::Framework::{self, Actix, Axum};
use server::Sessions::{Adapter, AdapterCookie, Native, NativeCookie, NoLayer, Peer, PeerCookie};
use sesspack_store_measure::Result;

const USAGE: &str =
    "usage: web axum|actix|unused|cookies|cookie-sizes|races [--seconds N] [--connections N]";

fn main() -> Result<()> {
    let url = std::env::var("SESSPACK_REDIS_URL")
        .map_err(|_| "`scripts/servers env` sets SESSPACK_REDIS_URL")?;
    let mut flags = pico_args::Arguments::from_env();
    if let Some(name) = flags.opt_value_from_str::<_, String>("--serve")? {
        return server::serve(&name, &url);
    }
    let time = Duration::try_from_secs_f64(flags.opt_value_from_str("--seconds")?.unwrap_or(1.0))?;
    let load = Load {
        time,
        connections: flags.opt_value_from_str("--connections")?.unwrap_or(32),
        path: "/",
    };
    let part: String = flags.free_from_str().map_err(|_| USAGE)?;
    if !flags.finish().is_empty() || load.connections == 0 {
        return Err(USAGE.into());
    }
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        match part.as_str() {
            "axum" => load::compare(Axum, &[NoLayer, Peer, Native, Adapter], load).await,
            "actix" => load::compare(Actix, &[NoLayer, Peer, Native, Adapter], load).await,
            "cookies" => {
                load::compare(Actix, &[NoLayer, PeerCookie, NativeCookie, AdapterCookie], load)
                    .await
            }
            "unused" => {
                for framework in Framework::ALL {
                    load::compare(framework, &[NoLayer, Native], Load { path: "/unused", ..load })
                        .await?;
                }
                Ok(())
            }
            "cookie-sizes" => cookie_sizes::compare().await,
            "races" => races::compare(&[Peer, Adapter]).await,
            _ => Err(USAGE.into()),
        }
    })
}
