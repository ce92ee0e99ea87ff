//! Single values, from tiny to 1 MiB, beside rmp-serde, serde_json, postcard and bitcode.

use std::iter::repeat_with;

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::inputs::Inputs;
use crate::shared::formats::message_pack;
use crate::shared::table::{Figure, Table, ratio};
use crate::stopwatch::{Stopwatch, sum};

const KIB: usize = 1 << 10;
const MIB: usize = 1 << 20;
/// How many different small values a benchmark goes through.
const VARIETY: usize = 100;

/// A codec for values of type `T`.
struct Format<T> {
    name: &'static str,
    encode: fn(&T) -> Vec<u8>,
    decode: fn(&[u8]) -> T,
}

/// A format's figures for one value.
#[derive(Default)]
struct Cost {
    encode: Figure,
    decode: Figure,
    bytes: Figure,
}

impl Cost {
    fn total(&self) -> Figure {
        sum(self.encode, self.decode)
    }
}

struct Bench<'a> {
    stopwatch: &'a mut Stopwatch,
    table: Table,
}

impl Bench<'_> {
    fn cost<T: PartialEq>(&mut self, case: &str, values: &[T], format: Format<T>) -> Cost {
        let id = |step: &str| format!("value/{case}/{}/{step}", format.name);
        let stored: Vec<Vec<u8>> = values.iter().map(format.encode).collect();
        let read: Vec<T> = stored.iter().map(|bytes| (format.decode)(bytes)).collect();
        assert!(read == values, "{} changed {case}", format.name);
        let encode = self.stopwatch.time(&id("encode"), values, format.encode);
        let decode = self.stopwatch.time(&id("decode"), &stored, |bytes| (format.decode)(bytes));
        let bytes = stored.iter().map(Vec::len).sum::<usize>() as f64 / values.len() as f64;
        Cost { encode, decode, bytes: encode.or(decode).and(Some(bytes)) }
    }

    /// Measures values of a type that every peer can hold.
    fn typed<T>(&mut self, case: &str, values: &[T])
    where
        T: Serialize + DeserializeOwned + PartialEq + bitcode::Encode + bitcode::DecodeOwned,
    {
        let postcard = Format {
            name: "postcard",
            encode: |value| postcard::to_allocvec(value).expect("a value"),
            decode: |bytes| postcard::from_bytes(bytes).expect("a value"),
        };
        let bitcode = Format {
            name: "bitcode",
            encode: bitcode::encode,
            decode: |bytes| bitcode::decode(bytes).expect("a value"),
        };
        let schema_peers = [postcard, bitcode].map(|format| self.cost(case, values, format));
        self.row(case, values, schema_peers);
    }

    fn row<T>(&mut self, case: &str, values: &[T], [postcard, bitcode]: [Cost; 2])
    where
        T: Serialize + DeserializeOwned + PartialEq,
    {
        let formats = [
            Format {
                name: "sesspack",
                encode: |value| sesspack::to_vec(value).expect("a value"),
                decode: |bytes| sesspack::from_slice(bytes).expect("a value"),
            },
            Format {
                name: "rmp-serde",
                encode: message_pack,
                decode: |bytes| rmp_serde::from_slice(bytes).expect("a value"),
            },
            Format {
                name: "serde_json",
                encode: |value| serde_json::to_vec(value).expect("a value"),
                decode: |bytes| serde_json::from_slice(bytes).expect("a value"),
            },
        ];
        let [ours, rmp, json] = formats.map(|format| self.cost(case, values, format));
        let peers = [&rmp, &json, &postcard, &bitcode];
        let best = peers.into_iter().filter_map(Cost::total).reduce(f64::min);
        let row = [
            ("sesspack encode", ours.encode),
            ("sesspack decode", ours.decode),
            ("rmp-serde", rmp.total()),
            ("serde_json", json.total()),
            ("postcard", postcard.total()),
            ("bitcode", bitcode.total()),
            ("sesspack / fastest", ratio(ours.total(), best)),
            ("bytes / MessagePack's", ratio(ours.bytes, rmp.bytes)),
        ];
        self.table.push(case, row);
    }
}

fn several<T>(make: impl FnMut() -> T) -> Vec<T> {
    repeat_with(make).take(VARIETY).collect()
}

pub fn measure(stopwatch: &mut Stopwatch) -> Table {
    let title = "Nanoseconds a value (a peer's figure is encode plus decode)";
    let mut bench = Bench { stopwatch, table: Table::new(title.to_owned(), "Value") };
    let mut inputs = Inputs::new();

    bench.typed("small integer", &(0..VARIETY as u32).collect::<Vec<u32>>());
    bench.typed("32-character token", &several(|| inputs.token(32)));
    bench.typed("60 B of English", &several(|| inputs.prose(60)));
    bench.typed("60 B of Cyrillic", &several(|| inputs.script('а'..='я', 60)));
    bench.typed("60 B of Chinese", &several(|| inputs.script('一'..='龥', 60)));

    for (case, count) in [("10 structs", 10), ("100 structs", 100), ("1000 structs", 1000)] {
        bench.typed(case, &[inputs.bookings(count)]);
    }
    let untyped: Value = serde_json::to_value(inputs.bookings(100)).expect("a value");
    bench.row("100 structs as Value", &[untyped], Default::default());

    for (size, len) in [("10 KiB", 10 * KIB), ("100 KiB", 100 * KIB), ("1 MiB", MIB)] {
        bench.typed(&format!("{size} of English"), &[inputs.prose(len)]);
    }
    bench.typed("1 MiB of Cyrillic", &[inputs.script('а'..='я', MIB)]);
    bench.typed("1 MiB token", &[inputs.token(MIB)]);
    bench.typed("1 MiB byte vector", &[inputs.bytes(MIB)]);
    bench.table
}
