//! The list of one user's sessions. It is a record like any other, so a back end needs no sets.

use std::time::SystemTime;

use bytes::Bytes;

use super::fields::{Fields, Kind, put_time};
use super::handle::Handle;
use crate::error::{Error, Result};

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct UserList {
    pub(crate) entries: Vec<Listed>,
    /// How many entries were left when the dead ones were last dropped.
    pub(crate) len_when_pruned: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Listed {
    pub(crate) handle: Handle,
    /// A session is listed before it exists. If it is missing after this time, it is dead.
    pub(crate) due_at: SystemTime,
    /// The session that this one takes over from. While that lives, the two are one device.
    pub(crate) replaces: Option<Handle>,
}

impl UserList {
    pub(crate) fn contains(&self, handle: &Handle) -> bool {
        self.entries.iter().any(|entry| entry.handle == *handle)
    }

    pub(crate) fn read(bytes: &[u8]) -> Result<Self> {
        let mut fields = Fields(bytes);
        if fields.flags(Kind::UserList)? != 0 {
            return Err(Error::malformed("a user's list has an unknown flag"));
        }
        let len_when_pruned = u32::from_be_bytes(fields.array()?);
        let mut entries = Vec::new();
        while !fields.0.is_empty() {
            let (handle, due_at) = (fields.handle()?, fields.time()?);
            let replaces = match fields.array()? {
                [0] => None,
                [1] => Some(fields.handle()?),
                _ => return Err(Error::malformed("an entry of a user's list has an unknown flag")),
            };
            entries.push(Listed { handle, due_at, replaces });
        }
        Ok(Self { entries, len_when_pruned })
    }

    pub(crate) fn to_bytes(&self) -> Bytes {
        let mut out = vec![Kind::UserList.first_byte(0)];
        out.extend(self.len_when_pruned.to_be_bytes());
        for Listed { handle, due_at, replaces } in &self.entries {
            out.extend(handle.as_bytes());
            put_time(*due_at, &mut out);
            out.push(replaces.is_some().into());
            out.extend(replaces.iter().flat_map(Handle::as_bytes));
        }
        out.into()
    }
}
