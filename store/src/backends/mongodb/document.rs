//! A record as a document.
//!
//! | Field | Holds |
//! |---|---|
//! | `_id` | the handle, as binary data of subtype 128 |
//! | `v` | the version |
//! | `e` | the expiry, under the TTL index; absent for never |
//! | `n` | the record's length |
//! | `r` | the record, as an array of binary chunks |
//!
//! MongoDB can cut and join arrays, and not binary data. So a large record is kept in small chunks,
//! and a small change sends only those that it touches.

use std::ops::Range;
use std::time::SystemTime;

use mongodb::bson::spec::BinarySubtype;
use mongodb::bson::{Binary, Bson, DateTime, Document, RawBsonRef, RawDocument, bson, doc};
use mongodb::options::UpdateModifications;

use crate::backend::splice::{ALWAYS_WHOLE, splice};
use crate::backend::{Expiry, Found, Lease, Stored, Version, Write};
use crate::clock::to_millis;
use crate::record::Handle;

/// The first release's ids have the generic subtype, so no cookie can name a record.
pub(super) const HANDLE_SUBTYPE: BinarySubtype = BinarySubtype::UserDefined(0x80);

const CHUNK: usize = 256;

/// Where each of a stored record's chunks ends.
struct ChunkEnds(Vec<usize>);

pub(super) fn binary(subtype: BinarySubtype, bytes: &[u8]) -> Bson {
    Binary { subtype, bytes: bytes.to_vec() }.into()
}

pub(super) fn id(key: &Handle) -> Bson {
    binary(HANDLE_SUBTYPE, key.as_bytes())
}

pub(super) fn date(time: SystemTime) -> DateTime {
    DateTime::from_millis(to_millis(time) as i64)
}

/// The TTL index removes a document up to a minute late.
pub(super) fn unexpired(id: impl Into<Bson>) -> Document {
    doc! { "_id": id.into(), "e": { "$not": { "$lte": DateTime::now() } } }
}

/// Matches the record if it has `version`, or with `None` if it is no tombstone.
pub(super) fn with_version(key: &Handle, version: Option<Version>) -> Document {
    let mut filter = unexpired(id(key));
    let not_tombstone = || bson!({ "$ne": Version::TOMBSTONE.0 as i64 });
    filter.insert("v", version.map_or_else(not_tombstone, |version| Bson::Int64(version.0 as i64)));
    filter
}

/// Leaves out a record of `max_bytes` or more.
pub(super) fn at_most(max_bytes: usize) -> Document {
    let fits = doc! { "$lt": ["$n", i64::try_from(max_bytes).unwrap_or(i64::MAX)] };
    doc! { "v": 1, "e": 1, "r": { "$cond": [fits, { "$ifNull": ["$r", []] }, "$$REMOVE"] } }
}

pub(super) fn expiry(document: &RawDocument) -> Option<SystemTime> {
    document.get_datetime("e").ok().map(DateTime::to_system_time)
}

/// A field of the wrong type makes the record short, which the store takes for corrupt.
pub(super) fn read(document: &RawDocument) -> Found {
    let expires_at = expiry(document);
    // In the query, this condition would cost the server more than the rest of the read.
    if expires_at.is_some_and(|time| time <= SystemTime::now()) {
        return Found::Nothing;
    }
    let Ok(Some(chunks)) = document.get("r") else { return Found::TooLarge { expires_at } };
    let (mut record, mut ends) = (Vec::new(), Vec::new());
    for chunk in chunks.as_array().into_iter().flatten() {
        let Ok(RawBsonRef::Binary(chunk)) = chunk else { break };
        record.extend_from_slice(chunk.bytes);
        ends.push(record.len());
    }
    let version = Version(document.get_i64("v").unwrap_or(-1) as u64);
    Found::Record(Stored {
        record: record.into(),
        version,
        expires_at,
        lease: Lease::new(ChunkEnds(ends)),
    })
}

pub(super) fn whole(key: &Handle, new: Write<'_>) -> (Document, Lease) {
    let mut ends = Vec::new();
    let chunks = cut(new.record, 0..new.record.len(), &mut ends);
    let mut document = fields(new, chunks);
    document.insert("_id", id(key));
    (document, Lease::new(ChunkEnds(ends)))
}

/// The update that turns `old` into `new`. Only a splice needs a pipeline, which costs the server more.
pub(super) fn update(old: &Stored, new: Write<'_>) -> (UpdateModifications, Lease) {
    let drops_expiry = new.expiry == Expiry::Never;
    if let Some((chunks, ends)) = spliced(old, new.record) {
        let mut pipeline = vec![doc! { "$set": fields(new, chunks) }];
        pipeline.extend(drops_expiry.then(|| doc! { "$unset": "e" }));
        return (pipeline.into(), Lease::new(ChunkEnds(ends)));
    }
    let mut ends = Vec::new();
    let mut update = doc! { "$set": fields(new, cut(new.record, 0..new.record.len(), &mut ends)) };
    update.extend(drops_expiry.then(|| ("$unset".into(), bson!({ "e": "" }))));
    (update.into(), Lease::new(ChunkEnds(ends)))
}

fn fields(new: Write<'_>, chunks: Bson) -> Document {
    let mut fields = doc! { "v": new.version.0 as i64, "n": new.record.len() as i64, "r": chunks };
    if let Expiry::At(time) = new.expiry {
        fields.insert("e", date(time));
    }
    fields
}

/// An expression that keeps each old chunk that lies whole in a copied run.
fn spliced(old: &Stored, new: &[u8]) -> Option<(Bson, Vec<usize>)> {
    let ChunkEnds(old_ends) = old.lease.get()?;
    let start_of = |chunk: usize| chunk.checked_sub(1).map_or(0, |before| old_ends[before]);
    let (mut parts, mut ends, mut done) = (Vec::new(), Vec::new(), 0);
    for piece in splice(&old.record, new)? {
        let first = old_ends.partition_point(|&end| end < piece.copy.start)
            + usize::from(piece.copy.start > 0);
        let mut after = old_ends.partition_point(|&end| end <= piece.copy.end);
        // A short chunk is sent again with what follows it, so that appends do not leave crumbs.
        if after > first && old_ends[after - 1] - start_of(after - 1) < CHUNK / 2 {
            after -= 1;
        }
        if after <= first {
            continue;
        }
        let moved = |old_offset: usize| old_offset - piece.copy.start + piece.send.end;
        parts.push(cut(new, done..moved(start_of(first)), &mut ends));
        parts.push(bson!({ "$slice": ["$r", first as i32, (after - first) as i32] }));
        ends.extend(old_ends[first..after].iter().map(|&end| moved(end)));
        done = moved(old_ends[after - 1]);
    }
    parts.push(cut(new, done..new.len(), &mut ends));
    (ends.len() <= new.len() / (CHUNK / 4)).then(|| (bson!({ "$concatArrays": parts }), ends))
}

/// A range of `record` as chunks of about equal size, whose ends are added to `ends`.
fn cut(record: &[u8], range: Range<usize>, ends: &mut Vec<usize>) -> Bson {
    let count = if record.len() <= ALWAYS_WHOLE { 1 } else { range.len().div_ceil(CHUNK).max(1) };
    let mut end = range.start;
    let chunks = record[range.clone()].chunks(range.len().div_ceil(count).max(1)).map(|chunk| {
        end += chunk.len();
        ends.push(end);
        binary(BinarySubtype::Generic, chunk)
    });
    Bson::Array(chunks.collect())
}
