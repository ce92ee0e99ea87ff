//! Order, deadlines and the limit on bytes in flight, over a back end whose writes can be held up.

use std::time::Duration;

use sesspack::SessionId;
use sesspack_store::backend::Memory;
use sesspack_store::{Config, Error, Handle, Outcome, Result, Store};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use crate::support::gate::Gated;
use crate::support::{count, create_id, open, padding, set_count, write_count};

const SECOND: Duration = Duration::from_secs(1);
const STUCK: Duration = Duration::from_hours(1);

struct Rig(Store, Gated);

impl Rig {
    fn new(config: Config) -> Self {
        let backend = Gated::new(Memory::default());
        Self(Store::new(backend.clone(), config).unwrap(), backend)
    }

    /// Starts a write of `count` 1 and about `bytes` to a new session, which will take `delay`.
    async fn begin(
        &self,
        bytes: usize,
        delay: Duration,
    ) -> (SessionId, JoinHandle<Result<Outcome>>) {
        let id = create_id(&self.0, 0).await;
        let mut session = open(&self.0, &id).await;
        session.insert("padding", &padding(bytes)).unwrap();
        self.1.before_write(Handle::of(&id), async move { sleep(delay).await });
        let write = tokio::spawn(async move { set_count(&mut session, 1).await });
        tokio::task::yield_now().await;
        (id, write)
    }
}

#[tokio::test(start_paused = true)]
async fn no_write_overtakes_a_slow_one_even_if_its_request_is_cancelled() {
    let rig = Rig::new(Config::new());
    let (id, slow) = rig.begin(0, SECOND).await;
    slow.abort();
    let start = Instant::now();
    write_count(&mut open(&rig.0, &id).await, 2).await;
    assert_eq!(start.elapsed(), SECOND);
    assert_eq!((count(&rig.0, &id).await, rig.0.stats().writes), (Some(2), 3));
}

#[tokio::test(start_paused = true)]
async fn a_stuck_write_holds_up_only_its_session_and_ends_at_the_deadline() {
    let rig = Rig::new(Config::new());
    let start = Instant::now();
    let (id, stuck) = rig.begin(0, STUCK).await;
    rig.begin(0, Duration::ZERO).await.1.await.unwrap().map(drop).unwrap();
    assert_eq!(start.elapsed(), Duration::ZERO);

    assert!(matches!(set_count(&mut open(&rig.0, &id).await, 2).await, Err(Error::Busy(_))));
    assert!(matches!(stuck.await.unwrap(), Err(Error::OutcomeUnknown(_))));
    assert!(start.elapsed() < 6 * SECOND);
    assert_eq!((rig.0.stats().refusals, rig.0.stats().unknown_outcomes), (1, 1));
    assert_eq!(set_count(&mut open(&rig.0, &id).await, 3).await.unwrap(), Outcome::Updated);
}

#[tokio::test(start_paused = true)]
async fn large_sessions_queue_for_slots_and_small_ones_pass_them() {
    let rig = Rig::new(Config::new().with_bytes_in_flight(2 << 20));
    let start = Instant::now();
    let mut large = Vec::new();
    for _ in 0..12 {
        large.push(rig.begin(200_000, 3 * SECOND).await.1);
    }
    rig.begin(60_000, Duration::ZERO).await.1.await.unwrap().map(drop).unwrap();
    assert_eq!(start.elapsed(), Duration::ZERO);

    let mut outcomes = Vec::new();
    for write in large {
        outcomes.push(match write.await.unwrap() {
            Ok(_) => "written",
            Err(Error::Busy(_)) => "busy",
            Err(_) => "unknown",
        });
    }
    assert_eq!(outcomes, [["written"; 4], ["unknown"; 4], ["busy"; 4]].concat());
}

#[tokio::test(start_paused = true)]
async fn the_limit_counts_bytes() {
    let rig = Rig::new(Config::new().with_bytes_in_flight(400_000));
    let start = Instant::now();
    for _ in 0..100 {
        rig.begin(100, SECOND).await;
    }
    for _ in 0..3 {
        rig.begin(60_000, SECOND).await;
    }
    assert_eq!(start.elapsed(), Duration::ZERO);
    rig.begin(60_000, Duration::ZERO).await.1.await.unwrap().map(drop).unwrap();
    assert_eq!(start.elapsed(), SECOND);
}
