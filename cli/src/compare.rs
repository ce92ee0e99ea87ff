//! `compare`: verifies sessions and prints their sizes beside the usual forms.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use anyhow::{Result, ensure};
use serde::{Serialize, Serializer};
use sesspack::{Codec, Creation, Session, Value};

use crate::peers::COMPRESSORS;
use crate::record::{Packed, Plain};
use crate::{input, text};

// Session lines carry no times, so each is given these.
const IDLE_TIMEOUT: Duration = Duration::from_mins(30);
const AGE: Duration = Duration::from_mins(10);
/// The usual metadata record: two times in milliseconds and a timeout in seconds.
const USUAL_METADATA: f64 = (2 * size_of::<i64>() + size_of::<i32>()) as f64;

const LEGEND: &str = "\
Metadata is for a session 10 minutes old with a 30-minute timeout; usually two times and a timeout.
A usual request writes the id, the metadata and the whole map as MessagePack. With sesspack a read
writes the id and the access record, and a change adds a patch of one attribute (the mean of all).";

/// Bytes summed over one file's sessions.
#[derive(Default)]
struct Totals {
    file: String,
    sessions: usize,
    id_text: usize,
    id: usize,
    creation: usize,
    access: usize,
    json: usize,
    message_pack: usize,
    attributes: usize,
    patch: f64,
    /// For each of `COMPRESSORS`.
    compressed: [usize; COMPRESSORS.len()],
}

pub fn run(codec: &Codec, files: &[PathBuf], out: &mut impl Write) -> Result<()> {
    let totals = files.iter().map(|file| measure(codec, file)).collect::<Result<Vec<_>>>()?;
    let sessions: usize = totals.iter().map(|file| file.sessions).sum();
    writeln!(out, "Sessions encoded, decoded and verified: {sessions}")?;
    writeln!(out, "SIMD path: {}", sesspack::simd_path())?;

    writeln!(out, "\nAttributes, in mean bytes")?;
    let heading = ["file", "sessions", "JSON", "MessagePack", "sesspack", "vs MessagePack"];
    let mut rows = vec![heading.map(String::from)];
    rows.extend(totals.iter().map(Totals::attribute_row));
    if totals.len() > 1 {
        let logarithm: f64 = totals.iter().map(|file| file.gain().ln()).sum();
        let gain = format!("{:.2}x", (logarithm / totals.len() as f64).exp());
        rows.push(["geometric mean", "", "", "", "", &gain].map(String::from));
    }
    text::table(&rows, out)?;

    for (index, compressor) in COMPRESSORS.iter().enumerate() {
        writeln!(out, "\nMessagePack with {}, in mean bytes", compressor.name)?;
        let mut rows = vec![["file", "compressed", "sesspack", "vs compressed"].map(String::from)];
        rows.extend(totals.iter().map(|file| file.compressed_row(index)));
        text::table(&rows, out)?;
    }

    writeln!(out, "\nIds, metadata and what one request writes, in mean bytes")?;
    let mut rows = vec![
        ["", "id", "id", "metadata", "metadata", "request", "read", "change"].map(String::from),
        ["file", "text", "sesspack", "usual", "sesspack", "usual", "sesspack", "sesspack"]
            .map(String::from),
    ];
    rows.extend(totals.iter().map(Totals::request_row));
    text::table(&rows, out)?;
    Ok(writeln!(out, "\n{LEGEND}")?)
}

fn measure(codec: &Codec, file: &Path) -> Result<Totals> {
    let mut totals = Totals { file: input::name(file), ..Totals::default() };
    let creation = Creation::new(SystemTime::now(), Some(IDLE_TIMEOUT))?;
    input::for_each_record(file, |_, line| {
        totals.add(codec, &Plain::from_json(codec, line)?, creation)
    })?;
    ensure!(totals.sessions > 0, "{}: there are no sessions", totals.file);
    Ok(totals)
}

impl Totals {
    fn add(&mut self, codec: &Codec, plain: &Plain, creation: Creation) -> Result<()> {
        let Packed { id, attributes } = plain.pack(codec)?;
        let mut session = Session::new(creation, attributes);
        session.touch(creation.created_at() + AGE);
        verify(codec, plain, id.as_bytes(), &session)?;

        self.sessions += 1;
        self.id_text += plain.id.len();
        self.id += id.as_bytes().len();
        self.creation += session.creation.to_bytes().len();
        self.access += session.access.to_bytes().len();
        self.json += serde_json::to_vec(&Object(&plain.attributes))?.len();
        let message_pack = rmp_serde::to_vec(&Object(&plain.attributes))?;
        self.message_pack += message_pack.len();
        for (total, compressor) in self.compressed.iter_mut().zip(COMPRESSORS) {
            *total += (compressor.compressed_len)(&message_pack)?;
        }
        self.attributes += session.attributes.encoded_len();
        for (name, value) in &plain.attributes {
            let mut request = codec.attributes();
            request.insert(name, value)?;
            self.patch += request.patch().as_bytes().len() as f64 / plain.attributes.len() as f64;
        }
        Ok(())
    }

    fn mean(&self, total: usize) -> f64 {
        total as f64 / self.sessions as f64
    }

    fn gain(&self) -> f64 {
        self.message_pack as f64 / self.attributes as f64
    }

    fn attribute_row(&self) -> [String; 6] {
        let [json, message_pack, attributes] =
            [self.json, self.message_pack, self.attributes].map(|total| cell(self.mean(total)));
        let gain = format!("{:.2}x", self.gain());
        [self.file.clone(), self.sessions.to_string(), json, message_pack, attributes, gain]
    }

    fn compressed_row(&self, compressor: usize) -> [String; 4] {
        let compressed = self.compressed[compressor];
        let gain = format!("{:.2}x", compressed as f64 / self.attributes as f64);
        [self.file.clone(), cell(self.mean(compressed)), cell(self.mean(self.attributes)), gain]
    }

    fn request_row(&self) -> [String; 8] {
        let read = self.mean(self.id + self.access);
        [
            self.file.clone(),
            cell(self.mean(self.id_text)),
            cell(self.mean(self.id)),
            cell(USUAL_METADATA),
            cell(self.mean(self.creation + self.access)),
            cell(self.mean(self.id_text + self.message_pack) + USUAL_METADATA),
            cell(read),
            cell(read + self.patch / self.sessions as f64),
        ]
    }
}

/// Reads the encodings back, and checks them against the JSON that they came from.
fn verify(codec: &Codec, plain: &Plain, id: &[u8], session: &Session) -> Result<()> {
    ensure!(codec.id_from_bytes(id)?.to_string() == plain.id, "the id did not round-trip");
    let read = codec.session_from_bytes(session.to_bytes())?;
    let same_metadata = read.creation == session.creation && read.access == session.access;
    ensure!(same_metadata, "the metadata did not round-trip");
    let mut same_attributes = read.attributes.len() == plain.attributes.len();
    for ((entry, read), (name, value)) in
        read.attributes.decode_all::<Value>().zip(&plain.attributes)
    {
        same_attributes &= entry.name() == *name && read? == *value;
    }
    ensure!(same_attributes, "the attributes did not round-trip");
    Ok(())
}

fn cell(bytes: f64) -> String {
    format!("{bytes:.1}")
}

/// Serializes pairs as a map.
struct Object<'a>(&'a [(String, Value)]);

impl Serialize for Object<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_map(self.0.iter().map(|(name, value)| (name, value)))
    }
}
