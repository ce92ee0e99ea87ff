//! The subcommands that work on a live store.

mod connect;
mod export;
mod find;
mod progress;
mod revoke;
mod rewrite;
mod secrets;
mod show;
mod stats;
mod walk;

use std::io::Write;

use anyhow::Result;

use crate::store_args::StoreCommand;

pub fn run(command: StoreCommand, out: &mut impl Write) -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
    let outcome = runtime.block_on(dispatch(command, out));
    // A name lookup that hangs must not hold up the exit.
    runtime.shutdown_background();
    outcome
}

async fn dispatch(command: StoreCommand, out: &mut impl Write) -> Result<()> {
    match command {
        StoreCommand::Show { session, source } => {
            show::run(&connect::open(&source).await?, &session, out).await
        }
        StoreCommand::Stats { top, source } => {
            stats::run(&connect::open(&source).await?, top, out).await
        }
        StoreCommand::Revoke { revocation, source } => {
            revoke::run(&connect::open(&source).await?, &revocation, out).await
        }
        StoreCommand::Export { source } => export::run(&connect::open(&source).await?, out).await,
        StoreCommand::Copy { source, destination } => {
            let (from, to) = connect::open_both(&source, &destination).await?;
            rewrite::copy(&from, &to, out).await
        }
        StoreCommand::Upgrade { source } => {
            rewrite::upgrade(&connect::open(&source).await?, out).await
        }
    }
}
