//! 100 stores against a real cluster, while it is reshaped and broken.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::time::Duration;

use sesspack::SessionId;
use sesspack_store::{Config, Error, Outcome, Store, conformance};
use tokio::task::JoinSet;
use tokio::time::{Instant, sleep};

use crate::support::server::{Admin, Server, free_port, key};
use crate::support::{connect, create, create_id, eventually, open, set_count};

const STORES: usize = 100;
const SLOTS: usize = 16384;

struct Node {
    server: Server,
    admin: Admin,
    id: String,
    bus_port: u16,
}

struct Shard {
    primary: Node,
    replica: Node,
}

impl Node {
    async fn start() -> Self {
        let bus_port = free_port();
        let settings =
            format!("cluster-enabled yes\ncluster-port {bus_port}\ncluster-node-timeout 3000");
        let server = Server::start(&settings).await;
        let admin = server.admin().await;
        Self { id: admin.run("CLUSTER MYID").await, server, admin, bus_port }
    }

    async fn meet(&self, other: &Node) {
        let address = format!("127.0.0.1 {} {}", other.server.port, other.bus_port);
        self.admin.run::<()>(&format!("CLUSTER MEET {address}")).await;
    }

    async fn await_view(&self, what: &str, is_right: impl Fn(&str) -> bool) {
        eventually(what, async || is_right(&self.admin.run::<String>("CLUSTER NODES").await)).await;
    }
}

impl Shard {
    async fn start(others: &[Shard]) -> Self {
        let (primary, replica) = (Node::start().await, Node::start().await);
        replica.meet(&primary).await;
        for other in nodes(others) {
            primary.meet(other).await;
            replica.meet(other).await;
        }
        replica
            .await_view("the replica knows its primary", |view| view.contains(&primary.id))
            .await;
        replica.admin.run::<()>(&format!("CLUSTER REPLICATE {}", primary.id)).await;
        Self { primary, replica }
    }
}

fn nodes(shards: &[Shard]) -> impl Iterator<Item = &Node> {
    shards.iter().flat_map(|shard| [&shard.primary, &shard.replica])
}

async fn settle(shards: &[Shard]) {
    for node in nodes(shards) {
        node.await_view("all know all", |view| view.matches("slave").count() == shards.len()).await;
        let is_up = async || node.admin.run::<String>("CLUSTER INFO").await.contains("state:ok");
        eventually("the cluster is up", is_up).await;
    }
    for shard in shards {
        shard.primary.admin.await_replica().await;
    }
}

async fn start_cluster() -> Vec<Shard> {
    let mut shards = Vec::new();
    for third in 0..3 {
        let shard = Shard::start(&shards).await;
        let range = format!("{} {}", third * SLOTS / 3, (third + 1) * SLOTS / 3 - 1);
        shard.primary.admin.run::<()>(&format!("CLUSTER ADDSLOTSRANGE {range}")).await;
        shards.push(shard);
    }
    settle(&shards).await;
    shards
}

/// Moves slots key by key, and lingers half-way, so that requests meet both `ASK` and `MOVED`.
async fn move_slots(slots: std::ops::Range<usize>, from: &Node, to: &Node) {
    let mark = async |node: &Node, state: &str, other: &Node| {
        let lines =
            slots.clone().map(|slot| format!("CLUSTER SETSLOT {slot} {state} {}", other.id));
        node.admin.run_all::<()>(lines).await;
    };
    mark(to, "IMPORTING", from).await;
    mark(from, "MIGRATING", to).await;
    let listings = slots.clone().map(|slot| format!("CLUSTER GETKEYSINSLOT {slot} 1000"));
    let keys: Vec<Vec<Vec<u8>>> = from.admin.run_all(listings).await;
    for keys in keys.iter().filter(|keys| !keys.is_empty()) {
        let mut migrate = redis::cmd("MIGRATE");
        migrate.arg(("127.0.0.1", to.server.port, "", 0, 10_000, "KEYS")).arg(keys);
        from.admin.query::<()>(&migrate).await.unwrap();
    }
    sleep(Duration::from_millis(500)).await;
    mark(to, "NODE", to).await;
    mark(from, "NODE", to).await;
}

/// What visitors were told, against what they later found.
#[derive(Debug, Default)]
struct Tally {
    writes: AtomicU64,
    rotations: AtomicU64,
    logouts: AtomicU64,
    errors: AtomicU64,
    writes_lost: AtomicU64,
    logouts_undone: AtomicU64,
    longest_request_ms: AtomicU64,
}

fn add(counter: &AtomicU64, condition: bool) {
    counter.fetch_add(condition.into(), Ordering::Relaxed);
}

/// One browser, whose requests each go to any store.
struct Visitor {
    stores: Arc<[Store]>,
    tally: Arc<Tally>,
    random: fastrand::Rng,
    /// The session, and the last count that was acknowledged.
    session: Option<(SessionId, u64)>,
    dead: Vec<SessionId>,
}

impl Visitor {
    async fn request(&mut self) -> Result<(), Error> {
        let store = &self.stores[self.random.usize(..STORES)];
        let Some((id, acknowledged)) = self.session.clone() else {
            self.session = create(store, 100).await?.id().map(|id| (id.clone(), 0));
            return Ok(());
        };
        let found = store.load(&id).await?;
        let count = found.as_ref().map(|it| it.get::<u64>("count").unwrap().unwrap_or(0));
        add(&self.tally.writes_lost, count < Some(acknowledged));
        self.session = count.map(|count| (id.clone(), count));
        let (Some(mut session), Some(count)) = (found, count) else { return Ok(()) };

        let action = self.random.u8(..20);
        if action < 2 {
            // If this fails, nothing is promised of the old id.
            self.session = None;
        }
        if action == 0 {
            add(&self.tally.logouts, session.delete().await?);
            self.dead.push(id);
            return Ok(());
        }
        if action == 1 {
            session.rotate()?;
        }
        let outcome = set_count(&mut session, count + 1).await?;
        add(&self.tally.writes, outcome != Outcome::Gone);
        add(&self.tally.writes_lost, outcome == Outcome::Gone);
        add(&self.tally.rotations, outcome == Outcome::Rotated);
        self.dead.extend((outcome == Outcome::Rotated).then_some(id));
        self.session =
            session.id().filter(|_| outcome != Outcome::Gone).map(|id| (id.clone(), count + 1));
        Ok(())
    }

    async fn browse(mut self, stop: Arc<AtomicBool>) {
        while !stop.load(Ordering::Relaxed) {
            let start = Instant::now();
            let failed = self.request().await.is_err();
            add(&self.tally.errors, failed);
            let took = start.elapsed().as_millis() as u64;
            self.tally.longest_request_ms.fetch_max(took, Ordering::Relaxed);
            sleep(Duration::from_millis(self.random.u64(..80))).await;
        }
        self.request().await.unwrap();
        for id in &self.dead {
            let store = &self.stores[self.random.usize(..STORES)];
            add(&self.tally.logouts_undone, store.load(id).await.unwrap().is_some());
        }
    }
}

#[derive(Debug)]
struct Harm {
    lost: u64,
    undone: u64,
    unconfirmed: u64,
    errors: u64,
}

impl Harm {
    #[track_caller]
    fn assert_none(&self) {
        assert_eq!([self.lost, self.undone, self.errors], [0; 3], "{self:?}");
    }
}

async fn under_load(name: &str, stores: &Arc<[Store]>, fault: impl Future<Output = ()>) -> Harm {
    let (tally, stop) = (Arc::<Tally>::default(), Arc::<AtomicBool>::default());
    let unconfirmed = || stores.iter().map(|it| it.stats().unconfirmed_deletes).sum::<u64>();
    let unconfirmed_before = unconfirmed();
    let visitors: JoinSet<()> = (0..2 * STORES as u64)
        .map(|seed| {
            let (stores, tally) = (Arc::clone(stores), Arc::clone(&tally));
            let random = fastrand::Rng::with_seed(seed);
            Visitor { stores, tally, random, session: None, dead: Vec::new() }
                .browse(Arc::clone(&stop))
        })
        .collect();
    let read = |counter: &AtomicU64| counter.load(Ordering::Relaxed);
    let progress = async || {
        let goal = read(&tally.writes) + 2000;
        eventually("visitors make progress", async || read(&tally.writes) >= goal).await;
    };
    progress().await;
    fault.await;
    progress().await;
    stop.store(true, Ordering::Relaxed);
    visitors.join_all().await;

    let unconfirmed = unconfirmed() - unconfirmed_before;
    println!("{name}: {tally:?}, unconfirmed: {unconfirmed}");
    assert!(read(&tally.logouts) > 0 && read(&tally.rotations) > 0);
    let (lost, undone, errors) = (&tally.writes_lost, &tally.logouts_undone, &tally.errors);
    Harm { lost: read(lost), undone: read(undone), unconfirmed, errors: read(errors) }
}

async fn fail_over(shard: &mut Shard) {
    shard.primary.server.kill();
    let is_promoted = async || shard.replica.admin.info("role").await == "master";
    eventually("the replica takes over", is_promoted).await;
    // The others learn of it by gossip, and the stores from them.
    sleep(Duration::from_secs(3)).await;
}

/// Revokes 1,000 users while each one's session keeps getting new ids. Answers how many escaped.
async fn revoke_while_rotating(stores: &[Store]) -> usize {
    let race = async |(web, operator): (Store, Store), lane: usize| {
        let (mut escaped, mut rotations) = (0, 0);
        for turn in 0..50 {
            let (user, mut session) = (format!("user {lane} {turn}"), web.new_session().unwrap());
            session.log_in(&user).unwrap();
            assert_eq!(session.commit().await.unwrap(), Outcome::Created);
            let rotate = async {
                for _ in 0..3 {
                    session.rotate().unwrap();
                    match session.commit().await {
                        Ok(Outcome::Rotated) => rotations += 1,
                        Ok(Outcome::Gone) | Err(Error::Ended) => break,
                        other => panic!("a rotation gave {other:?}"),
                    }
                }
            };
            let revoke = async {
                sleep(Duration::from_millis(turn % 5)).await;
                operator.end_sessions_of(&user).await.unwrap()
            };
            tokio::join!(rotate, revoke);
            escaped += usize::from(web.load(session.id().unwrap()).await.unwrap().is_some());
        }
        assert!(rotations > 0);
        escaped
    };
    let lanes = (0..20).map(|lane| race((stores[lane].clone(), stores[lane + 20].clone()), lane));
    lanes.collect::<JoinSet<usize>>().join_all().await.into_iter().sum()
}

/// Piles more loads on a shard that answers none than the whole store may have in flight.
async fn a_stuck_shard_holds_up_no_other(shards: &[Shard]) {
    let url = shards[0].primary.server.url();
    let config = Config::new().with_deadline(Duration::from_mins(1));
    let store = Store::connect(&url, config).await.unwrap();
    let id_on = async |shard: &Shard| loop {
        let id = create_id(&store, 0).await;
        if shard.primary.admin.query::<()>(redis::cmd("EXISTS").arg(key(&id))).await.is_ok() {
            break id;
        }
    };
    let (stuck, healthy) = (id_on(&shards[1]).await, id_on(&shards[2]).await);
    shards[1].primary.admin.run::<()>("CLIENT PAUSE 2500").await;
    let load = async |(store, id): (Store, SessionId)| store.load(&id).await.unwrap().is_some();
    let mut waiting: JoinSet<_> =
        vec![(store.clone(), stuck); 3000].into_iter().map(load).collect();
    eventually("they have all begun", async || store.stats().loads == 3000).await;

    assert_eq!(set_count(&mut open(&store, &healthy).await, 1).await.unwrap(), Outcome::Updated);
    assert!(waiting.try_join_next().is_none());
    assert_eq!(waiting.join_all().await, [true; 3000]);
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "needs Redis"]
async fn a_hundred_stores_lose_nothing_while_the_cluster_changes() {
    tokio::time::timeout(Duration::from_mins(3), reshape_and_break()).await.unwrap();
}

async fn reshape_and_break() {
    let mut shards = start_cluster().await;
    let url = shards[0].primary.server.url();
    conformance::run(&connect(&url).await).await;
    a_stuck_shard_holds_up_no_other(&shards).await;
    let mut stores = Vec::new();
    for _ in 0..STORES {
        stores.push(connect(&url).await);
    }
    let stores: Arc<[Store]> = stores.into();

    let grow = async {
        shards.push(Shard::start(&shards).await);
        settle(&shards).await;
        move_slots(0..2048, &shards[0].primary, &shards[3].primary).await;
    };
    under_load("add a shard", &stores, grow).await.assert_none();
    for redirect in ["errorstat_ASK", "errorstat_MOVED"] {
        assert_ne!(shards[0].primary.admin.info(redirect).await, "", "no request met {redirect}");
    }

    let reshard = async {
        for start in (2048..5120).step_by(512) {
            move_slots(start..start + 512, &shards[0].primary, &shards[3].primary).await;
        }
    };
    assert_eq!(tokio::join!(revoke_while_rotating(&stores), reshard).0, 0);

    let flush = async {
        for node in nodes(&shards) {
            node.admin.run::<()>("SCRIPT FLUSH").await;
        }
    };
    under_load("flush the scripts", &stores, flush).await.assert_none();

    let stall = async {
        shards[1].primary.admin.run::<()>("CLIENT PAUSE 1500").await;
        sleep(Duration::from_millis(1500)).await;
    };
    under_load("stall a primary", &stores, stall).await.assert_none();

    // The one that every store's URL names. Replication is asynchronous, so the last writes may be lost.
    let kill = async {
        shards[0].primary.server.kill();
        // A node that starts now must not need the dead one.
        connect(&shards[1].primary.server.url()).await;
        fail_over(&mut shards[0]).await;
    };
    let harm = under_load("kill a primary", &stores, kill).await;
    assert!(harm.lost <= 2 * STORES as u64, "only a visitor's last write can be lost");
    assert_eq!(harm.undone, 0, "{harm:?}");

    // The worst case: the replica hears nothing for the primary's last second.
    let cut_off = async {
        shards[2].replica.server.signal("-STOP");
        shards[2].primary.admin.run::<()>("CLIENT KILL TYPE replica").await;
        sleep(Duration::from_secs(1)).await;
        shards[2].primary.server.kill();
        shards[2].replica.server.signal("-CONT");
        fail_over(&mut shards[2]).await;
    };
    let harm = under_load("kill a primary whose replica is cut off", &stores, cut_off).await;
    let repeated: u64 = stores.iter().map(|store| store.stats().repeated_deletes).sum();
    println!("logouts made again: {repeated}");
    assert!(harm.unconfirmed > 0 && repeated > 0, "the failover was to undo logouts");
    assert_eq!(harm.undone, 0, "{harm:?}");
}
