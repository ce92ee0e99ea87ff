//! Each adapter beside its framework's usual Redis store, over HTTP, on the corpus.
//!
//! ```sh
//! scripts/servers start && eval "$(scripts/servers env)"
//! cargo run --release -p sesspack-store-measure --bin web -- [--only axum|actix|races] [--seconds 2] [--connections 32]
//! ```

mod actix_app;
mod axum_app;
#[path = "../../../../tests/web/http.rs"]
mod http;
mod load;
mod races;
mod server;

use std::time::Duration;

use server::{Framework, Sessions};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() -> Result<()> {
    let url = std::env::var("SESSPACK_REDIS_URL")
        .map_err(|_| "`scripts/servers env` sets SESSPACK_REDIS_URL")?;
    let mut flags = pico_args::Arguments::from_env();
    if let Some(name) = flags.opt_value_from_str::<_, String>("--serve")? {
        return server::serve(&name, &url);
    }
    let only: Option<String> = flags.opt_value_from_str("--only")?;
    let time = Duration::try_from_secs_f64(flags.opt_value_from_str("--seconds")?.unwrap_or(2.0))?;
    let connections = flags.opt_value_from_str("--connections")?.unwrap_or(32);
    if !flags.finish().is_empty()
        || connections == 0
        || !matches!(only.as_deref(), None | Some("axum" | "actix" | "races"))
    {
        return Err(
            "the options are --only axum|actix|races, --seconds N and --connections N".into()
        );
    }
    let is_wanted = |part: &str| only.as_deref().is_none_or(|only| only == part);
    tokio::runtime::Builder::new_current_thread().enable_all().build()?.block_on(async {
        for framework in Framework::ALL.into_iter().filter(|framework| is_wanted(framework.name()))
        {
            load::compare(framework, &url, time, connections).await?;
        }
        if is_wanted("races") {
            races::compare(&[Sessions::Peer, Sessions::Sesspack]).await?;
        }
        Ok(())
    })
}
