//! `export`: every session as a line of JSON, with its handle in place of its id.

use std::io::Write;

use anyhow::Result;
use sesspack_store::{Store, StoredSession};

use super::walk::Walk;
use crate::record;

pub async fn run(store: &Store, out: &mut impl Write) -> Result<()> {
    let (mut walk, mut line) = (Walk::new(store), Vec::new());
    while let Some(session) = walk.next().await? {
        line.clear();
        match write_line(&session, &mut line) {
            Ok(()) => out.write_all(&line)?,
            Err(error) => walk.skips().add(session.info().handle, error),
        }
    }
    walk.finish().check()
}

fn write_line(session: &StoredSession, line: &mut Vec<u8>) -> Result<()> {
    write!(line, r#"{{"id":"{}","owner":"#, session.info().handle)?;
    serde_json::to_writer(&mut *line, &session.owner())?;
    line.push(b',');
    record::finish_line(session.attributes(), line)
}
