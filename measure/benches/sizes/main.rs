//! Bytes of a session's attributes in sesspack and in its peers. Also draws `docs/sizes.svg`.

mod chart;
mod generated;
mod measurement;
#[path = "../shared/mod.rs"]
mod shared;
mod typed;

use std::fs;

use brotli::enc::BrotliEncoderParams;
use criterion::Criterion;
use sesspack::Codec;

use measurement::ByteCount;
use shared::corpus::{Corpus, File, Session, repository};
use shared::formats::{USUAL_LEVEL, Zstd, message_pack, pack_checked, trained_codec};
use shared::table::{Figure, Table, Target, ratio};

const BUILT_IN_GAIN: &str = "MessagePack / sesspack";
const TRAINED_SHARE: &str = "sesspack / zstd";
/// The strongest of zstd's ordinary levels, and of brotli's.
const ZSTD_STRONGEST: i32 = 19;
const BROTLI_STRONGEST: i32 = 11;

/// The figures of one corpus.
struct Sizes {
    plain: Table,
    compressed: Table,
    trained: Table,
    strongest: Table,
}

impl Sizes {
    fn measure(criterion: &mut Criterion<ByteCount>, corpus: &Corpus) -> Self {
        let table = |what: &str| Table::new(format!("{}: bytes {what}", corpus.directory), "File");
        let mut sizes = Self {
            plain: table("with no set-up"),
            compressed: table("after zstd with no dictionary"),
            trained: table("with a trained dictionary"),
            strongest: table("beside MessagePack under the strongest compressors"),
        };
        for file in &corpus.files {
            sizes.add(criterion, file);
        }
        Self {
            plain: sizes.plain.with_means(),
            compressed: sizes.compressed.with_means(),
            trained: sizes.trained.with_means(),
            strongest: sizes.strongest.with_means(),
        }
    }

    fn add(&mut self, criterion: &mut Criterion<ByteCount>, file: &File) {
        let mut record = |format: &str, bytes: f64| -> Figure {
            measurement::record(criterion, &format!("{}/{format}", file.name), bytes);
            Some(bytes)
        };
        let encode_all = |encode: fn(&Session) -> Vec<u8>| -> Vec<Vec<u8>> {
            file.measured.iter().map(encode).collect()
        };
        let message_packs = encode_all(message_pack);
        let (postcards, bitcodes) = typed::encode(file).unzip();
        let peers = [
            ("JSON", Some(encode_all(json))),
            ("MessagePack", Some(message_packs.clone())),
            ("CBOR", Some(encode_all(cbor))),
            ("postcard", postcards),
            ("bitcode", bitcodes),
        ];

        let mut zstd = Zstd::new(USUAL_LEVEL, &[]);
        let (mut plain, mut compressed) = (Vec::new(), Vec::new());
        for (peer, encoded) in peers {
            let frames = encoded.as_ref().map(|encoded| zstd.compress_checked(encoded));
            plain.push((peer, encoded.and_then(|encoded| record(peer, mean_len(&encoded)))));
            let with_zstd = format!("{peer} + zstd");
            compressed
                .push((peer, frames.and_then(|frames| record(&with_zstd, mean_len(&frames)))));
        }
        let built_in = record("sesspack", mean_len(&pack_checked(&Codec::new(), file)));
        let gain = ratio(Some(mean_len(&message_packs)), built_in);
        plain.extend([("sesspack", built_in), (BUILT_IN_GAIN, gain)]);
        self.plain.push(&file.name, plain);
        self.compressed.push(&file.name, compressed);

        let frames = Zstd::trained(USUAL_LEVEL, file).compress_checked(&message_packs);
        let theirs = record("MessagePack + trained zstd", mean_len(&frames));
        let ours = record("trained sesspack", mean_len(&pack_checked(&trained_codec(file), file)));
        let share = ratio(ours, theirs);
        let trained = [("MessagePack + zstd", theirs), ("sesspack", ours), (TRAINED_SHARE, share)];
        self.trained.push(&file.name, trained);

        let zstd_len = |mut zstd: Zstd| mean_len(&zstd.compress_checked(&message_packs));
        let brotlis: Vec<Vec<u8>> = message_packs.iter().map(|bytes| brotli(bytes)).collect();
        let strongest = [
            ("zstd 19", zstd_len(Zstd::new(ZSTD_STRONGEST, &[]))),
            ("brotli 11", mean_len(&brotlis)),
            ("trained zstd 19", zstd_len(Zstd::trained(ZSTD_STRONGEST, file))),
        ];
        let [zstd, brotli, trained_zstd] =
            strongest.map(|(peer, bytes)| (peer, record(peer, bytes)));
        let row = [zstd, brotli, ("sesspack", built_in), trained_zstd, ("trained sesspack", ours)];
        self.strongest.push(&file.name, row);
    }

    fn report(&self, gain: Target, share: Target) {
        println!("{}{}{}{}", self.plain, self.compressed, self.trained, self.strongest);
        gain.report(&self.plain, BUILT_IN_GAIN);
        share.report(&self.trained, TRAINED_SHARE);
    }

    fn chart(&self) -> String {
        let bar = |label: &'static str, table: &Table, column: &str| chart::Bar {
            label,
            bytes: table.mean(column).expect("a figure for every file"),
            highlighted: column == "sesspack",
        };
        let no_set_up = vec![
            bar("JSON", &self.plain, "JSON"),
            bar("CBOR", &self.plain, "CBOR"),
            bar("MessagePack", &self.plain, "MessagePack"),
            bar("MessagePack + zstd", &self.compressed, "MessagePack"),
            bar("sesspack", &self.plain, "sesspack"),
        ];
        let schema = vec![
            bar("postcard", &self.plain, "postcard"),
            bar("postcard + zstd", &self.compressed, "postcard"),
            bar("bitcode", &self.plain, "bitcode"),
            bar("bitcode + zstd", &self.compressed, "bitcode"),
        ];
        let trained = vec![
            bar("MessagePack + zstd", &self.trained, "MessagePack + zstd"),
            bar("sesspack", &self.trained, "sesspack"),
        ];
        chart::draw(
            "Bytes of attributes in a session (geometric mean of six applications)",
            [
                ("With no set-up", no_set_up),
                ("With a fixed schema, and no names stored", schema),
                ("With a trained dictionary", trained),
            ],
        )
    }
}

fn json(session: &Session) -> Vec<u8> {
    serde_json::to_vec(session).expect("a JSON value")
}

fn cbor(session: &Session) -> Vec<u8> {
    let mut bytes = Vec::new();
    ciborium::into_writer(session, &mut bytes).expect("a CBOR value");
    bytes
}

/// Compresses one session, and checks that it reads back.
fn brotli(bytes: &[u8]) -> Vec<u8> {
    let settings =
        BrotliEncoderParams { quality: BROTLI_STRONGEST, lgwin: 16, ..Default::default() };
    let (mut compressed, mut read) = (Vec::new(), Vec::new());
    brotli::BrotliCompress(&mut &*bytes, &mut compressed, &settings).expect("writing to memory");
    brotli::BrotliDecompress(&mut &compressed[..], &mut read).expect("a brotli stream");
    assert!(read == bytes, "brotli changed its input");
    compressed
}

fn mean_len(encoded: &[impl AsRef<[u8]>]) -> f64 {
    encoded.iter().map(|bytes| bytes.as_ref().len()).sum::<usize>() as f64 / encoded.len() as f64
}

fn main() {
    let mut criterion = measurement::criterion();
    let frameworks = Sizes::measure(&mut criterion, &Corpus::frameworks());
    let rust = Sizes::measure(&mut criterion, &Corpus::rust());
    let generated = Sizes::measure(&mut criterion, &generated::corpus());
    frameworks.report(Target::AtLeast(2.0), Target::AtMost(0.9));
    rust.report(Target::AtLeast(1.8), Target::AtMost(1.0));
    generated.report(Target::AtLeast(2.0), Target::AtMost(0.9));
    fs::write(repository().join("docs/sizes.svg"), frameworks.chart()).expect("a docs directory");
}
