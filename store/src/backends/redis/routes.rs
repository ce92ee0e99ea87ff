//! Which server has a key: the only one, the primary that the sentinels name, or a slot's owner.

use std::collections::HashMap;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::time::Duration;

use redis_protocol::redis_keyslot;
use tokio::time::{sleep, timeout};

use super::connection::{Frame, text};
use super::dialer::Dialer;
use super::node::{Lane, Node};
use super::url::{Address, Url};
use crate::backend::Shard;
use crate::error::{Cause, Error, Result};
use crate::task::lock;

const ANSWER_TIMEOUT: Duration = Duration::from_secs(1);

/// The least time between two refreshes.
const REFRESH_PAUSE: Duration = Duration::from_millis(100);

/// A large cluster's slot map is long, and is asked for less often.
const PAUSE_PER_RANGE: Duration = Duration::from_millis(1);

/// A primary that the sentinels have replaced goes on accepting writes for several seconds, and
/// then loses them. Only asking reveals it.
const SENTINEL_POLL: Duration = Duration::from_millis(250);

/// The first slot of a range, and its primary.
type Owner = (u16, Address);

pub(super) struct Routes {
    url: Url,
    dialer: Arc<Dialer>,
    /// The URL's hosts: sentinels, or servers.
    seeds: Vec<Arc<Node>>,
    table: Mutex<Table>,
    is_sharded: AtomicBool,
    /// Held during a refresh. It says which sentinel to ask first: the last one that answered.
    refreshing: Arc<tokio::sync::Mutex<usize>>,
}

#[derive(Default)]
struct Table {
    /// In the order of their slots.
    ranges: Vec<Range>,
    nodes: HashMap<Address, Arc<Node>>,
    /// One plain server, about which there is nothing to learn.
    is_fixed: bool,
}

struct Range {
    first_slot: u16,
    primary: Arc<Node>,
    /// Numbered by the primary's lowest slot, which a failover does not change.
    shard: Shard,
}

impl Table {
    fn range(&self, key: &[u8]) -> &Range {
        let slot = if self.ranges.len() > 1 { redis_keyslot(key) } else { 0 };
        let after = self.ranges.partition_point(|range| range.first_slot <= slot);
        &self.ranges[after.saturating_sub(1)]
    }
}

impl Routes {
    pub(super) async fn discover(url: Url) -> Result<Arc<Self>> {
        let dialer = Arc::new(Dialer::new(&url)?);
        let login = url.sentinel.as_ref().map_or(&url.login, |sentinel| &sentinel.login);
        let seed = |host: &Address| Arc::new(Node::new(host.clone(), login, &dialer));
        let seeds: Vec<_> = url.hosts.iter().map(seed).collect();
        let mut table = Table::default();
        if url.sentinel.is_none() {
            table.nodes.extend(seeds.iter().map(|node| (node.address.clone(), Arc::clone(node))));
        }
        let (is_sharded, refreshing) = Default::default();
        let routes =
            Arc::new(Self { url, dialer, seeds, table: table.into(), is_sharded, refreshing });
        routes.refresh(&mut 0).await.map_err(Error::Unavailable)?;
        if routes.url.sentinel.is_some() {
            tokio::spawn(poll_sentinels(Arc::downgrade(&routes)));
        }
        Ok(routes)
    }

    pub(super) fn url(&self) -> &Url {
        &self.url
    }

    /// Each primary once, with its shard's number, in the order of those numbers.
    pub(super) fn primaries(&self) -> Vec<(u16, Arc<Node>)> {
        let table = lock(&self.table);
        let firsts = table.ranges.iter().filter(|range| range.shard.number == range.first_slot);
        firsts.map(|range| (range.first_slot, Arc::clone(&range.primary))).collect()
    }

    pub(super) fn is_sharded(&self) -> bool {
        self.is_sharded.load(Ordering::Relaxed)
    }

    /// The best guess. A cluster node redirects a wrong one.
    pub(super) fn owner(&self, key: &[u8]) -> Arc<Node> {
        Arc::clone(&lock(&self.table).range(key).primary)
    }

    pub(super) fn shard(&self, key: &[u8]) -> Shard {
        lock(&self.table).range(key).shard
    }

    pub(super) fn node(&self, address: Address) -> Arc<Node> {
        self.node_in(&mut lock(&self.table), address)
    }

    /// Starts a refresh unless one is under way. No request waits for it.
    pub(super) fn refresh_soon(self: &Arc<Self>) {
        if lock(&self.table).is_fixed {
            return;
        }
        let Ok(mut sentinel) = Arc::clone(&self.refreshing).try_lock_owned() else { return };
        let routes = Arc::clone(self);
        tokio::spawn(async move {
            if let Err(error) = routes.refresh(&mut sentinel).await {
                tracing::warn!(%error, "cannot learn which Redis servers are primaries");
                sleep(ANSWER_TIMEOUT).await;
            }
            let ranges = lock(&routes.table).ranges.len() as u32;
            sleep(REFRESH_PAUSE + PAUSE_PER_RANGE * ranges).await;
        });
    }

    async fn refresh(&self, sentinel: &mut usize) -> Result<(), Cause> {
        let mut informants = self.seeds.clone();
        if self.url.sentinel.is_some() {
            informants.rotate_left(*sentinel % self.seeds.len());
        } else {
            // The map's random order spreads a fleet's questions over the cluster.
            let table = lock(&self.table);
            informants.retain(|seed| !table.nodes.contains_key(&seed.address));
            informants.splice(..0, table.nodes.values().cloned());
        }
        let mut fault = Cause::from("no server to ask");
        for informant in informants {
            match self.ask(&informant).await {
                Ok(owners) => {
                    self.adopt(owners);
                    return Ok(());
                }
                Err(cause) => fault = cause,
            }
            *sentinel += 1;
        }
        Err(fault)
    }

    /// Answers at least one owner.
    async fn ask(&self, informant: &Node) -> Result<Vec<Owner>, Cause> {
        let (address, connection) = (&informant.address, informant.connection(Lane::Main).await?);
        if let Some(sentinel) = &self.url.sentinel {
            let question: [&[u8]; 3] =
                [b"SENTINEL", b"GET-MASTER-ADDR-BY-NAME", sentinel.service.as_bytes()];
            let answer = timeout(ANSWER_TIMEOUT, connection.query(&question)).await??;
            let primary = read_address(&answer, address);
            return Ok(vec![(0, primary.ok_or("the sentinel watches no primary of that name")?)]);
        }
        let answer = timeout(ANSWER_TIMEOUT, connection.send(&[&[b"CLUSTER", b"SLOTS"]])).await??;
        let mut table = lock(&self.table);
        match &answer[0] {
            Frame::Error(_) if self.seeds.len() == 1 && table.ranges.is_empty() => {
                table.is_fixed = true;
                Ok(vec![(0, address.clone())])
            }
            Frame::Array(ranges) if !ranges.is_empty() => {
                let owners = ranges.iter().map(|range| read_owner(range, address));
                Ok(owners.collect::<Option<_>>().ok_or("CLUSTER SLOTS has an unknown form")?)
            }
            _ => Err(format!("{address} is not part of a working cluster").into()),
        }
    }

    fn adopt(&self, mut owners: Vec<Owner>) {
        owners.sort_by_key(|&(first, _)| first);
        let numbers: HashMap<_, _> = owners.iter().rev().map(|(first, at)| (at, *first)).collect();
        let of = NonZeroU32::new(numbers.len() as u32).unwrap_or(NonZeroU32::MIN);
        let mut table = lock(&self.table);
        let range = |(first_slot, address): &Owner| Range {
            first_slot: *first_slot,
            primary: self.node_in(&mut table, address.clone()),
            shard: Shard::new(numbers[address], of),
        };
        table.ranges = owners.iter().map(range).collect();
        self.is_sharded.store(table.ranges.len() > 1, Ordering::Relaxed);
        table.nodes.retain(|address, _| numbers.contains_key(address));
    }

    fn node_in(&self, table: &mut Table, address: Address) -> Arc<Node> {
        let new = |address: &Address| Node::new(address.clone(), &self.url.login, &self.dialer);
        Arc::clone(table.nodes.entry(address).or_insert_with_key(|address| new(address).into()))
    }
}

async fn poll_sentinels(routes: Weak<Routes>) {
    while routes.upgrade().inspect(Routes::refresh_soon).is_some() {
        sleep(SENTINEL_POLL).await;
    }
}

/// One row of `CLUSTER SLOTS`: the first slot, the last, the primary, then replicas.
fn read_owner(range: &Frame, informant: &Address) -> Option<Owner> {
    let Frame::Array(row) = range else { return None };
    let [Frame::Integer(first), _, primary, ..] = &row[..] else { return None };
    Some((u16::try_from(*first).ok()?, read_address(primary, informant)?))
}

/// A host, and then a port, which a sentinel gives as text.
fn read_address(frame: &Frame, informant: &Address) -> Option<Address> {
    let Frame::Array(parts) = frame else { return None };
    let port = match parts.get(1)? {
        Frame::Integer(port) => u16::try_from(*port).ok()?,
        port => text(port)?.parse().ok()?,
    };
    Some(informant.neighbour(text(&parts[0]).unwrap_or_default(), port))
}
