//! `revoke`: ends one session, a user's, or everyone's.

use std::io::{self, Write};

use anyhow::{Result, bail, ensure};
use sesspack_store::{Handle, Store};

use super::find::{self, Candidates};
use super::progress::Progress;
use super::walk::{Skipped, Walk, counted};
use crate::store_args::Revocation;
use crate::text;

pub async fn run(store: &Store, revocation: &Revocation, out: &mut impl Write) -> Result<()> {
    let (ended, skipped) = match (&revocation.session, &revocation.user) {
        (Some(argument), _) => {
            ensure!(end_one(store, &Candidates::parse(argument)?).await?, find::NOT_FOUND);
            (1, Skipped(0))
        }
        (None, Some(user)) => end_user(store, user, revocation).await?,
        (None, None) => {
            confirm("End every session in the store?", revocation)?;
            let mut progress = Progress::new("ended");
            (store.end_all_sessions(|ended| progress.set(ended)).await?, Skipped(0))
        }
    };
    writeln!(out, "Ended {}.", counted(ended, "session"))?;
    // An application would go on sending these, but this process is about to exit.
    ensure!(
        store.stats().unconfirmed_deletes == 0,
        "no replica has confirmed this, so a failover could undo it; run it again when one is back"
    );
    skipped.check()
}

async fn end_one(store: &Store, candidates: &Candidates) -> Result<bool> {
    for handle in candidates.handle.into_iter().chain(candidates.ids.iter().map(Handle::of)) {
        if store.revoke(handle).await? {
            return Ok(true);
        }
    }
    for id in &candidates.ids {
        if store.inspect_id(id).await?.is_some() {
            return Ok(store.delete(id).await? || store.revoke(Handle::of(id)).await?);
        }
    }
    let Some(handle) = candidates.handle else { return Ok(false) };
    // Only the current layout can be ended by a handle.
    if let Some(session) = find::in_first_layout(store, handle).await? {
        store.upgrade(&session).await?;
    }
    Ok(store.revoke(handle).await?)
}

async fn end_user(store: &Store, user: &str, revocation: &Revocation) -> Result<(u64, Skipped)> {
    // Sealed sessions cannot be counted without their key, but their list still ends them.
    let listed = match store.sessions_of(user).await {
        Ok(sessions) => Some(sessions.len()),
        Err(error) if error.is_outage() => return Err(error.into()),
        Err(_) => None,
    };
    let (found, skipped) = match revocation.scan || listed == Some(0) {
        true => search(store, user).await?,
        false => (Vec::new(), Skipped(0)),
    };
    let name = text::printable(user);
    match listed.map(|listed| listed.max(found.len())) {
        Some(0 | 1) => {}
        Some(count) => confirm(&format!("End the {count} sessions of {name}?"), revocation)?,
        None => confirm(&format!("End all sessions of {name}?"), revocation)?,
    }
    let mut ended = store.end_sessions_of(user).await? as u64;
    for handle in found {
        ended += u64::from(store.revoke(handle).await?);
    }
    Ok((ended, skipped))
}

/// Finds the user's sessions without their list, which a full server may have evicted.
async fn search(store: &Store, user: &str) -> Result<(Vec<Handle>, Skipped)> {
    let (mut walk, mut found) = (Walk::new(store), Vec::new());
    while let Some(session) = walk.next().await? {
        found.extend((session.owner() == Some(user)).then_some(session.info().handle));
    }
    Ok((found, walk.finish()))
}

fn confirm(question: &str, revocation: &Revocation) -> Result<()> {
    if revocation.yes {
        return Ok(());
    }
    // Passed on as it is, a closed pipe would end the command with success.
    ensure!(write!(io::stderr(), "{question} [y/N] ").is_ok(), "cannot ask, so nothing was ended");
    match io::stdin().lines().next().transpose()? {
        Some(answer) if matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") => Ok(()),
        Some(_) => bail!("nothing was ended"),
        None => bail!("no answer came, so nothing was ended; --yes skips the question"),
    }
}
