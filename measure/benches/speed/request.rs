//! A request: open a stored map, read two attributes, replace one, write the map.

use std::hint::black_box;

use bytes::Bytes;
use serde_json::Value;
use sesspack::Codec;

use crate::shared::corpus::{Corpus, File, Session};
use crate::shared::formats::{message_pack, pack, trained_codec, unpack};
use crate::shared::table::{Figure, Table, ratio};
use crate::stopwatch::Stopwatch;

pub const GAIN: &str = "rmp-serde / sesspack";

/// What replaces an attribute that has the same value in every session.
const UNIX_TIME: u64 = 1_800_000_000;

/// The attributes that one request touches.
pub struct Request {
    pub reads: Vec<String>,
    pub replaced: String,
    pub replacement: Value,
}

impl Request {
    /// Reads the first two scalar attributes, topped up with the smallest of the others. Gives the
    /// smallest attribute the value that it has in the next session where it differs.
    fn usual(sessions: &[Session], index: usize) -> Self {
        let session = &sessions[index];
        let by_size = names_by_size(session);
        let is_scalar = |name: &&String| !session[*name].is_array() && !session[*name].is_object();
        let scalars = session.keys().filter(is_scalar);
        let others = by_size.iter().filter(|name| !is_scalar(name));
        let replaced = by_size[0].clone();
        let replacement = (sessions[index..].iter().chain(&sessions[..index]))
            .filter_map(|other| other.get(&replaced))
            .find(|value| **value != session[&replaced])
            .map_or(UNIX_TIME.into(), Value::clone);
        Self { reads: scalars.chain(others).take(2).cloned().collect(), replaced, replacement }
    }

    /// The worst case: as usual, but it reads the two largest attributes.
    fn largest(sessions: &[Session], index: usize) -> Self {
        let reads = names_by_size(&sessions[index]).into_iter().rev().take(2).collect();
        Self { reads, ..Self::usual(sessions, index) }
    }

    pub fn with_sesspack(&self, codec: &Codec, stored: &Bytes) -> Bytes {
        let mut attributes = codec.attributes_from_bytes(stored.clone()).expect("a map");
        for name in &self.reads {
            black_box(attributes.get::<Value>(name).expect("a value").expect("an attribute"));
        }
        attributes.insert(&self.replaced, &self.replacement).expect("a value");
        attributes.to_bytes()
    }

    pub fn with_rmp_serde(&self, stored: &[u8]) -> Vec<u8> {
        let mut session: Session = rmp_serde::from_slice(stored).expect("a map");
        for name in &self.reads {
            black_box(&session[name]);
        }
        session[&self.replaced] = self.replacement.clone();
        message_pack(&session)
    }
}

/// Smallest first, by the length of the value's JSON.
fn names_by_size(session: &Session) -> Vec<String> {
    let mut names: Vec<String> = session.keys().cloned().collect();
    names.sort_by_cached_key(|name| session[name].to_string().len());
    names
}

type Rule = fn(&[Session], usize) -> Request;

fn requests(file: &File, rule: Rule) -> impl Iterator<Item = (Request, &Session)> {
    let sessions = file.measured.iter().enumerate();
    sessions.map(move |(index, session)| (rule(&file.measured, index), session))
}

pub fn measure(stopwatch: &mut Stopwatch, corpus: &Corpus) -> Table {
    let mut table = Table::new(format!("{}: nanoseconds a request", corpus.directory), "File");
    for file in &corpus.files {
        let id = |what: &str| format!("request/{}/{what}", file.name);
        let stored: Vec<(Request, Vec<u8>)> = requests(file, Request::usual)
            .map(|(request, session)| (request, message_pack(session)))
            .collect();
        let peer = stopwatch
            .time(&id("rmp-serde"), &stored, |(request, stored)| request.with_rmp_serde(stored));

        let mut time = |what: &str, codec: &Codec, rule: Rule| -> Figure {
            let prepare = |(request, session): (Request, &Session)| {
                let stored = pack(codec, session);
                let ours = unpack(codec, request.with_sesspack(codec, &stored));
                let theirs = request.with_rmp_serde(&message_pack(session));
                assert!(message_pack(&ours) == theirs, "the two requests store different sessions");
                (request, stored)
            };
            let stored: Vec<(Request, Bytes)> = requests(file, rule).map(prepare).collect();
            stopwatch
                .time(&id(what), &stored, |(request, stored)| request.with_sesspack(codec, stored))
        };
        let usual = time("sesspack", &Codec::new(), Request::usual);
        let trained = time("trained", &trained_codec(file), Request::usual);
        let largest = time("largest", &Codec::new(), Request::largest);
        let row = [
            ("rmp-serde", peer),
            ("sesspack", usual),
            ("trained", trained),
            ("reading the largest", largest),
            (GAIN, ratio(peer, usual)),
            ("rmp-serde / trained", ratio(peer, trained)),
            ("rmp-serde / largest", ratio(peer, largest)),
        ];
        table.push(&file.name, row);
    }
    table.with_means()
}
