//! The same request on each store: load, read, perhaps write a counter, and slide the expiry.

use std::hint::black_box;

use futures_util::{StreamExt, TryStreamExt, stream};
use serde_json::Value;
use sesspack_store::sesspack::SessionId;
use sesspack_store::{Outcome, Session, Store};
use time::{Duration, OffsetDateTime};

use crate::{Result, Sample};

const COUNTER: &str = "hits";

pub trait Contender {
    type Id;

    async fn create(&self, sample: &Sample) -> Result<Self::Id>;

    fn request(
        &self,
        id: &Self::Id,
        reads: &[&str],
        write: Option<u64>,
    ) -> impl Future<Output = Result<()>> + Send;

    /// Stores `count` sessions, going round the samples.
    async fn fill(&self, samples: &[Sample], count: usize) -> Result<Vec<Self::Id>> {
        let creations = samples.iter().cycle().take(count).map(|sample| self.create(sample));
        stream::iter(creations).buffered(32).try_collect().await
    }
}

impl Contender for Store {
    type Id = SessionId;

    async fn create(&self, sample: &Sample) -> Result<SessionId> {
        store_with(self.new_session()?, sample).await
    }

    async fn request(&self, id: &SessionId, reads: &[&str], write: Option<u64>) -> Result<()> {
        let mut session = self.load(id).await?.ok_or("no session")?;
        for name in reads {
            black_box(session.get::<Value>(name)?.ok_or("no attribute")?);
        }
        if let Some(count) = write {
            session.insert(COUNTER, &count)?;
        }
        assert_ne!(session.commit().await?, Outcome::Gone);
        Ok(())
    }
}

/// Stores a session that `owner` has logged in to.
pub async fn log_in(store: &Store, sample: &Sample, owner: &str) -> Result<SessionId> {
    let mut session = store.new_session()?;
    session.log_in(owner)?;
    store_with(session, sample).await
}

async fn store_with(mut session: Session, sample: &Sample) -> Result<SessionId> {
    for (name, value) in sample {
        session.insert(name, value)?;
    }
    assert_eq!(session.commit().await?, Outcome::Created);
    Ok(session.id().ok_or("not stored")?.clone())
}

/// The moka store is written for the release of tower-sessions before the current one.
macro_rules! tower_contender {
    ($name:ident, $tower:ident) => {
        pub struct $name<S>(pub S);

        impl<S: $tower::SessionStore> Contender for $name<S> {
            type Id = $tower::session::Id;

            async fn create(&self, sample: &Sample) -> Result<Self::Id> {
                let data = sample.clone().into_iter().collect();
                let mut record =
                    $tower::session::Record { id: Self::Id::default(), data, expiry_date: slid() };
                self.0.create(&mut record).await?;
                Ok(record.id)
            }

            async fn request(
                &self,
                id: &Self::Id,
                reads: &[&str],
                write: Option<u64>,
            ) -> Result<()> {
                let mut record = self.0.load(id).await?.ok_or("no session")?;
                for name in reads {
                    // `Session::get` makes this copy, and then deserializes it as well.
                    black_box(record.data.get(*name).ok_or("no attribute")?.clone());
                }
                if let Some(count) = write {
                    record.data.insert(COUNTER.to_owned(), count.into());
                }
                record.expiry_date = slid();
                Ok(self.0.save(&record).await?)
            }
        }
    };
}

tower_contender!(Tower, tower_sessions);
tower_contender!(OlderTower, older_tower_sessions);

fn slid() -> OffsetDateTime {
    OffsetDateTime::now_utc() + Duration::minutes(30)
}

/// Stored sessions, and the names of their attributes.
pub struct Population<'a, C: Contender> {
    store: C,
    ids: Vec<C::Id>,
    names: Vec<Vec<&'a str>>,
}

impl<'a, C: Contender> Population<'a, C> {
    pub async fn new(store: C, samples: &'a [Sample], count: usize) -> Result<Self> {
        let names = samples.iter().map(|it| it.keys().map(String::as_str).collect()).collect();
        Ok(Self { ids: store.fill(samples, count).await?, store, names })
    }

    /// Request number `turn`. It reads every attribute, or one, taking each in turn.
    pub async fn request(&self, turn: usize, reads_all: bool, writes: bool) -> Result<()> {
        let index = turn * 7919 % self.ids.len();
        let names = &self.names[index % self.names.len()];
        let one = (turn + turn / self.ids.len()) % names.len();
        let reads = if reads_all { names } else { &names[one..=one] };
        self.store.request(&self.ids[index], reads, writes.then_some(turn as u64)).await
    }
}
