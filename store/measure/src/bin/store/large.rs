//! Sessions of any size, and the small changes that a request makes to them.

use serde_bytes::ByteBuf;
use sesspack_store::sesspack::SessionId;
use sesspack_store::{Outcome, Session, Store};

use crate::Result;

/// An attribute's name and value take about 94 bytes, so 75,000 take 7 MB.
const VALUE_BYTES: usize = 80;

#[derive(Clone, Copy, Debug)]
pub enum Change {
    /// A new attribute always goes last.
    Add,
    KeepLength(Place),
    Lengthen(Place),
    Remove(Place),
}

#[derive(Clone, Copy, Debug)]
pub enum Place {
    Start,
    Middle,
    End,
}

pub struct LargeSession {
    pub id: SessionId,
    names: Vec<String>,
}

impl Change {
    pub fn all() -> impl Iterator<Item = Self> {
        let everywhere =
            |kind: fn(Place) -> Self| [Place::Start, Place::Middle, Place::End].map(kind);
        [Self::KeepLength, Self::Lengthen, Self::Remove]
            .into_iter()
            .flat_map(everywhere)
            .chain([Self::Add])
    }
}

impl LargeSession {
    pub async fn create(store: &Store, attributes: usize) -> Result<Self> {
        let mut session = store.new_session()?;
        let names: Vec<String> = (0..attributes).map(|number| format!("item{number:06}")).collect();
        for name in &names {
            session.insert(name, &random_value(VALUE_BYTES))?;
        }
        assert_eq!(session.commit().await?, Outcome::Created);
        Ok(Self { id: session.id().ok_or("not stored")?.clone(), names })
    }

    /// Loads the session and makes the change, ready for [`commit`].
    pub async fn edit(&mut self, store: &Store, change: Change) -> Result<Session> {
        let mut session = store.load(&self.id).await?.ok_or("no session")?;
        let index = |place: Place| match place {
            Place::Start => 0,
            Place::Middle => self.names.len() / 2,
            Place::End => self.names.len() - 1,
        };
        let mut rewrite = |name: &str, growth: usize| -> Result<()> {
            let old: Option<ByteBuf> = session.get(name)?;
            let len = old.map_or(VALUE_BYTES, |old| old.len()) + growth;
            Ok(session.insert(name, &random_value(len))?)
        };
        match change {
            Change::KeepLength(place) => rewrite(&self.names[index(place)], 0)?,
            Change::Lengthen(place) => rewrite(&self.names[index(place)], 8)?,
            Change::Remove(place) => assert!(session.remove(&self.names.remove(index(place)))),
            Change::Add => {
                let name = format!("added{:08x}", fastrand::u32(..));
                rewrite(&name, 0)?;
                self.names.push(name);
            }
        }
        Ok(session)
    }
}

pub async fn commit(mut session: Session) -> Result<()> {
    assert_eq!(session.commit().await?, Outcome::Updated);
    Ok(())
}

/// Random bytes, so that the codec cannot shrink them.
fn random_value(len: usize) -> ByteBuf {
    ByteBuf::from(std::iter::repeat_with(|| fastrand::u8(..)).take(len).collect::<Vec<u8>>())
}
