//! Maps of 1 to 10,000 attributes, beside rmp-serde.

use serde_json::Value;
use sesspack::Codec;

use crate::inputs::Inputs;
use crate::request::Request;
use crate::shared::corpus::Session;
use crate::shared::formats::{message_pack, pack, unpack};
use crate::shared::table::Table;
use crate::stopwatch::Stopwatch;

pub fn measure(stopwatch: &mut Stopwatch) -> Table {
    let mut table = Table::new("Nanoseconds a map".to_owned(), "Attributes");
    let (codec, mut inputs) = (Codec::new(), Inputs::new());
    for count in [1, 100, 1_000, 10_000] {
        let id = |what: &str| format!("map/{count}/{what}");
        let name = |index: usize| format!("draft_{index}");
        let session: Session =
            (0..count).map(|index| (name(index), Value::from(inputs.token(16)))).collect();
        let request = Request {
            reads: vec![name(count / 2), name(count - 1)],
            replaced: name(count / 3),
            replacement: inputs.token(20).into(),
        };
        let (ours, theirs) = ([pack(&codec, &session)], [message_pack(&session)]);
        assert!(unpack(&codec, ours[0].clone()) == session, "a map of {count} changed");
        let session = [session];

        let row = [
            ("rmp-serde encode", stopwatch.time(&id("rmp-serde/encode"), &session, message_pack)),
            (
                "sesspack encode",
                stopwatch.time(&id("sesspack/encode"), &session, |session| pack(&codec, session)),
            ),
            (
                "rmp-serde decode",
                stopwatch.time(&id("rmp-serde/decode"), &theirs, |bytes| {
                    rmp_serde::from_slice::<Session>(bytes).expect("a map")
                }),
            ),
            (
                "sesspack decode",
                stopwatch
                    .time(&id("sesspack/decode"), &ours, |bytes| unpack(&codec, bytes.clone())),
            ),
            (
                "rmp-serde request",
                stopwatch
                    .time(&id("rmp-serde/update"), &theirs, |bytes| request.with_rmp_serde(bytes)),
            ),
            (
                "sesspack request",
                stopwatch.time(&id("sesspack/update"), &ours, |bytes| {
                    request.with_sesspack(&codec, bytes)
                }),
            ),
        ];
        table.push(&count.to_string(), row);
    }
    table
}
