//! Encoding and decoding whole sessions, from and to `serde_json` values.

use sesspack::Codec;

use crate::shared::corpus::{Corpus, File, Session};
use crate::shared::formats::{
    USUAL_LEVEL, Zstd, message_pack, pack, pack_checked, trained_codec, unpack,
};
use crate::shared::table::{Figure, Table, ratio};
use crate::stopwatch::{Stopwatch, sum};

pub const BUILT_IN_COST: &str = "sesspack / rmp-serde";
pub const TRAINED_COST: &str = "trained / rmp-serde";
pub const GAIN_ON_ZSTD: &str = "zstd / trained";

/// Nanoseconds for one session.
#[derive(Clone, Copy)]
struct Times {
    encode: Figure,
    decode: Figure,
}

impl Times {
    fn total(self) -> Figure {
        sum(self.encode, self.decode)
    }
}

/// A table for the built-in dictionary, and one for trained dictionaries.
pub fn measure(stopwatch: &mut Stopwatch, corpus: &Corpus) -> [Table; 2] {
    let [mut built_in_table, mut trained_table] =
        ["no set-up", "a trained dictionary"].map(|with| {
            Table::new(format!("{}: nanoseconds a session, with {with}", corpus.directory), "File")
        });
    for file in &corpus.files {
        let plain = time_rmp_serde(stopwatch, file);
        let built_in = time_sesspack(stopwatch, file, "sesspack", &Codec::new());
        let row = [
            ("rmp-serde encode", plain.encode),
            ("rmp-serde decode", plain.decode),
            ("sesspack encode", built_in.encode),
            ("sesspack decode", built_in.decode),
            (BUILT_IN_COST, ratio(built_in.total(), plain.total())),
        ];
        built_in_table.push(&file.name, row);

        let zstd = time_zstd(stopwatch, file);
        let trained = time_sesspack(stopwatch, file, "trained", &trained_codec(file));
        let row = [
            ("zstd encode", zstd.encode),
            ("zstd decode", zstd.decode),
            ("trained encode", trained.encode),
            ("trained decode", trained.decode),
            (TRAINED_COST, ratio(trained.total(), plain.total())),
            (GAIN_ON_ZSTD, ratio(zstd.total(), trained.total())),
        ];
        trained_table.push(&file.name, row);
    }
    [built_in_table.with_means(), trained_table.with_means()]
}

fn ids(file: &File, format: &str) -> [String; 2] {
    ["encode", "decode"].map(|step| format!("session/{}/{format}/{step}", file.name))
}

fn read_message_pack(bytes: &[u8]) -> Session {
    rmp_serde::from_slice(bytes).expect("a map")
}

fn time_rmp_serde(stopwatch: &mut Stopwatch, file: &File) -> Times {
    let [encode, decode] = ids(file, "rmp-serde");
    let stored: Vec<Vec<u8>> = file.measured.iter().map(message_pack).collect();
    Times {
        encode: stopwatch.time(&encode, &file.measured, message_pack),
        decode: stopwatch.time(&decode, &stored, |bytes| read_message_pack(bytes)),
    }
}

fn time_zstd(stopwatch: &mut Stopwatch, file: &File) -> Times {
    let [encode, decode] = ids(file, "zstd");
    let mut zstd = Zstd::trained(USUAL_LEVEL, file);
    let stored = zstd.compress_checked(&file.measured.iter().map(message_pack).collect::<Vec<_>>());
    Times {
        encode: stopwatch
            .time(&encode, &file.measured, |session| zstd.compress(&message_pack(session)).len()),
        decode: stopwatch.time(&decode, &stored, |frame| read_message_pack(zstd.decompress(frame))),
    }
}

fn time_sesspack(stopwatch: &mut Stopwatch, file: &File, format: &str, codec: &Codec) -> Times {
    let [encode, decode] = ids(file, format);
    let stored = pack_checked(codec, file);
    Times {
        encode: stopwatch.time(&encode, &file.measured, |session| pack(codec, session)),
        decode: stopwatch.time(&decode, &stored, |bytes| unpack(codec, bytes.clone())),
    }
}
