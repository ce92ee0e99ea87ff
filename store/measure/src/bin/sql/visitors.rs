//! Sessions in either store, and their visitors' requests: nine reads to one write.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use sesspack_store::backend::{Sql, SqlOptions};
use sesspack_store::sesspack::SessionId;
use sesspack_store::{Clock, Config, Store};
use tokio::task::JoinSet;
use tower_sessions::session::Id;
use tower_sessions_sqlx_store::{PostgresStore, SqliteStore};

use crate::database::{Pool, SCHEMA};
use crate::{Result, Sample};
use sesspack_store_measure::contenders::{Contender, Tower};

/// A prime, so that every session gets its share of the writes.
pub const SESSIONS: usize = 10_007;

pub const OUR_TABLE: &str = "sesspack_sessions";
pub const THEIR_TABLE: &str = "theirs";

/// The default, which decides how often sesspack slides an expiry.
const TOUCH_INTERVAL: Duration = Duration::from_mins(1);

/// Seconds between one visitor's requests: hardly a touch is due, about one in ten is, and every one is.
pub const PAUSES: [u64; 3] = [0, 6, 120];

#[derive(Clone)]
enum Sessions {
    /// Each request moves the clock, as if a visitor's requests were `pause` apart.
    Ours {
        store: Store,
        ids: Arc<[SessionId]>,
        clock: Clock,
        pause: Duration,
    },
    TheirPostgres(Arc<Tower<PostgresStore>>, Arc<[Id]>),
    TheirSqlite(Arc<Tower<SqliteStore>>, Arc<[Id]>),
}

#[derive(Clone)]
pub struct Visitors {
    sessions: Sessions,
    samples: Arc<[Sample]>,
    turns: Arc<AtomicUsize>,
}

impl Visitors {
    pub async fn ours(pool: &Pool, samples: &[Sample]) -> Result<Self> {
        let clock = Clock::new();
        let store = Store::new(backend(pool).await?, Config::new().with_clock(clock.clone()))?;
        let mut ids = Vec::new();
        // Their touches fall due at different times.
        for sample in samples.iter().cycle().take(SESSIONS) {
            ids.push(store.create(sample).await?);
            clock.advance(TOUCH_INTERVAL / SESSIONS as u32);
        }
        Ok(Self::of(
            Sessions::Ours { store, ids: ids.into(), clock, pause: Duration::ZERO },
            samples,
        ))
    }

    pub async fn theirs(pool: &Pool, samples: &[Sample]) -> Result<Self> {
        let sessions = their_sessions(pool, Arc::new([])).await?;
        let ids = match &sessions {
            Sessions::TheirPostgres(store, _) => store.fill(samples, SESSIONS).await?,
            Sessions::TheirSqlite(store, _) => store.fill(samples, SESSIONS).await?,
            Sessions::Ours { .. } => unreachable!("they are theirs"),
        };
        Ok(Self::of(their_sessions(pool, ids.into()).await?, samples))
    }

    fn of(sessions: Sessions, samples: &[Sample]) -> Self {
        Self { sessions, samples: samples.into(), turns: Arc::default() }
    }

    /// The same visitors, served through another pool.
    pub async fn through(&self, pool: &Pool) -> Result<Self> {
        match &self.sessions {
            Sessions::Ours { .. } => self.through_backend(backend(pool).await?),
            Sessions::TheirPostgres(_, ids) | Sessions::TheirSqlite(_, ids) => {
                Ok(Self { sessions: their_sessions(pool, Arc::clone(ids)).await?, ..self.clone() })
            }
        }
    }

    pub fn through_backend(&self, backend: Sql) -> Result<Self> {
        let mut visitors = self.clone();
        if let Sessions::Ours { store, clock, .. } = &mut visitors.sessions {
            *store = Store::new(backend, Config::new().with_clock(clock.clone()))?;
        }
        Ok(visitors)
    }

    pub fn pausing(&self, seconds: u64) -> Self {
        let mut visitors = self.clone();
        if let Sessions::Ours { pause, .. } = &mut visitors.sessions {
            *pause = Duration::from_secs(seconds);
        }
        visitors
    }

    /// What sesspack has counted.
    pub fn stats(&self) -> sesspack_store::Stats {
        match &self.sessions {
            Sessions::Ours { store, .. } => store.stats(),
            _ => sesspack_store::Stats::default(),
        }
    }

    /// It reads every attribute.
    pub async fn request(&self) -> Result<()> {
        let turn = self.turns.fetch_add(1, Ordering::Relaxed);
        let (index, write) =
            (turn * 7919 % SESSIONS, turn.is_multiple_of(10).then_some(turn as u64));
        let sample = &self.samples[index % self.samples.len()];
        let names: Vec<&str> = sample.keys().map(String::as_str).collect();
        match &self.sessions {
            Sessions::Ours { store, ids, clock, pause } => {
                clock.advance(*pause / SESSIONS as u32);
                store.request(&ids[index], &names, write).await
            }
            Sessions::TheirPostgres(store, ids) => store.request(&ids[index], &names, write).await,
            Sessions::TheirSqlite(store, ids) => store.request(&ids[index], &names, write).await,
        }
    }

    /// Has each client send one request after another while `goes_on`, which is told how many all
    /// have sent. Answers that number.
    pub async fn load(
        &self,
        clients: usize,
        goes_on: impl Fn(usize) -> bool + Copy + Send + 'static,
    ) -> Result<usize> {
        let (first, mut running) = (self.turns.load(Ordering::Relaxed), JoinSet::new());
        for visitors in std::iter::repeat_n(self.clone(), clients) {
            running.spawn(async move {
                while goes_on(visitors.turns.load(Ordering::Relaxed) - first) {
                    visitors.request().await?;
                }
                Ok(())
            });
        }
        running.join_all().await.into_iter().collect::<Result<()>>()?;
        Ok(self.turns.load(Ordering::Relaxed) - first)
    }
}

async fn backend(pool: &Pool) -> Result<Sql> {
    let options = SqlOptions::new().with_sweep_interval(None);
    Ok(match pool.clone() {
        Pool::Postgres(pool) => Sql::postgres(pool, options.with_schema(SCHEMA)).await?,
        Pool::Sqlite(pool) => Sql::sqlite(pool, options).await?,
    })
}

async fn their_sessions(pool: &Pool, ids: Arc<[Id]>) -> Result<Sessions> {
    Ok(match pool.clone() {
        Pool::Postgres(pool) => {
            let store = PostgresStore::new(pool).with_schema_name(SCHEMA)?;
            let store = store.with_table_name(THEIR_TABLE)?;
            store.migrate().await?;
            Sessions::TheirPostgres(Arc::new(Tower(store)), ids)
        }
        Pool::Sqlite(pool) => {
            let store = SqliteStore::new(pool).with_table_name(THEIR_TABLE)?;
            store.migrate().await?;
            Sessions::TheirSqlite(Arc::new(Tower(store)), ids)
        }
    })
}
