//! `show`: one session as JSON.

use std::fmt::Write as _;
use std::io::Write;
use std::time::{Duration, SystemTime};

use anyhow::{Context, Result, ensure};
use sesspack::Value;
use sesspack_store::{Store, StoredSession};

use super::find::{self, Candidates};
use crate::{json, record};

pub async fn run(store: &Store, argument: &str, out: &mut impl Write) -> Result<()> {
    let session = look_up(store, &Candidates::parse(argument)?).await?.context(find::NOT_FOUND)?;
    let text = serde_json::to_string_pretty(&describe(&session)?);
    Ok(writeln!(out, "{}", text.ok().context("an attribute has no JSON form")?)?)
}

async fn look_up(store: &Store, candidates: &Candidates) -> Result<Option<StoredSession>> {
    if let Some(handle) = candidates.handle
        && let Some(session) = store.inspect(handle).await?
    {
        return Ok(Some(session));
    }
    for id in &candidates.ids {
        if let Some(session) = store.inspect_id(id).await? {
            return Ok(Some(session));
        }
    }
    match candidates.handle {
        Some(handle) => find::in_first_layout(store, handle).await,
        None => Ok(None),
    }
}

fn describe(session: &StoredSession) -> Result<Value> {
    let (info, creation) = (session.info(), session.creation());
    let text = |text: Option<&str>| text.map_or(Value::Null, |text| Value::String(text.into()));
    let seconds = |span: Option<Duration>| {
        span.map_or(Value::Null, |span| Value::Unsigned(span.as_secs().into()))
    };
    let fields = [
        ("handle", Value::String(info.handle.to_string())),
        ("owner", text(session.owner())),
        ("label", text(info.label.as_deref())),
        ("created_at", date(info.created_at)?),
        ("last_used_at", date(info.last_used_at)?),
        ("expires_at", info.expires_at.map_or(Ok(Value::Null), date)?),
        ("idle_timeout_seconds", seconds(creation.idle_timeout())),
        ("lifetime_seconds", seconds(creation.lifetime())),
        ("bytes", Value::Unsigned(session.bytes() as u128)),
        ("outdated", Value::Bool(session.is_outdated())),
        ("attributes", attributes(session)?),
    ];
    Ok(Value::Map(fields.map(|(name, value)| (Value::String(name.into()), value)).into()))
}

fn attributes(session: &StoredSession) -> Result<Value> {
    let entries = session.attributes().decode_all::<Value>().enumerate();
    let fields = entries.map(|(index, (entry, value))| {
        let value = value.with_context(|| record::attribute(index))?;
        ensure!(!json::has_non_finite(&value), "{} has no JSON form", record::attribute(index));
        Ok((Value::String(entry.name().into_owned()), value))
    });
    fields.collect::<Result<_>>().map(Value::Map)
}

fn date(time: SystemTime) -> Result<Value> {
    let mut text = String::new();
    write!(text, "{}", humantime::format_rfc3339_seconds(time.max(SystemTime::UNIX_EPOCH)))
        .context("one of the session's times is past the year 9999")?;
    Ok(Value::String(text))
}
