//! Packing and session ids, beside the fastest base64 crates.
//!
//! Packing base64url text is what those crates call decoding, and unpacking is their encoding.

#[allow(dead_code, unused_imports, reason = "only the kernels are timed from here")]
#[path = "../src/pack/mod.rs"]
mod pack;

use std::fmt::Write;
use std::hint::black_box;
use std::time::{Duration, SystemTime};

use base64_simd::AsOut;
use criterion::{Criterion, criterion_main};
use sesspack::{Access, Creation, IdFormat, SessionId};

use pack::{Alphabet, Kernel};

const UNDERTOW_ID: &str = "qN3x_0Lw7ZbT-e5KpYc2HjVd9sRgUa4MfXo1iB8E";

/// Every contestant gets the same buffers, and no vector access in them crosses a page.
#[repr(C, align(4096))]
struct Buffers {
    text: [u8; 1024],
    packed: [u8; 1024],
    out: [u8; 1024],
}

impl Buffers {
    fn new() -> Box<Self> {
        Box::new(Self { text: [0; _], packed: [0; _], out: [0; _] })
    }

    /// The id's text, its packed bytes, and room for either.
    fn holding(&mut self, format: &IdFormat, id: &str) -> (&str, &[u8], &mut [u8]) {
        let len = format.pack(id, &mut self.packed).unwrap();
        let packed = &self.packed[..len];
        (format.unpack(packed, &mut self.text).unwrap(), packed, &mut self.out)
    }
}

fn beside_base64(criterion: &mut Criterion) {
    let mut buffers = Buffers::new();
    let (text, packed, out) = buffers.holding(&IdFormat::UNDERTOW, UNDERTOW_ID);
    let (turbo, simd) = (&base64_turbo::URL_SAFE_NO_PAD, &base64_simd::URL_SAFE_NO_PAD);

    let mut group = criterion.benchmark_group("pack 40");
    group.bench_function("sesspack", |b| {
        b.iter(|| IdFormat::UNDERTOW.pack(black_box(text), black_box(&mut *out)).unwrap())
    });
    group.bench_function("base64-turbo", |b| {
        b.iter(|| turbo.decode_slice(black_box(text), black_box(&mut *out)).unwrap())
    });
    group.bench_function("base64-simd", |b| {
        b.iter(|| {
            simd.decode(black_box(text).as_bytes(), black_box(&mut *out).as_out()).unwrap().len()
        })
    });
    group.finish();

    let mut group = criterion.benchmark_group("unpack 40");
    group.bench_function("sesspack", |b| {
        b.iter(|| IdFormat::UNDERTOW.unpack(black_box(packed), black_box(&mut *out)).unwrap().len())
    });
    group.bench_function("base64-turbo", |b| {
        b.iter(|| turbo.encode_slice(black_box(packed), black_box(&mut *out)).unwrap())
    });
    group.bench_function("base64-simd", |b| {
        b.iter(|| simd.encode(black_box(packed), black_box(&mut *out).as_out()).len())
    });
}

/// One id of each alphabet and shape, through its format (chosen at run time) and as a `SessionId`.
fn each_format(criterion: &mut Criterion) {
    let mut buffers = Buffers::new();
    for (name, format) in [
        ("undertow", IdFormat::UNDERTOW),
        ("tower-sessions", IdFormat::TOWER_SESSIONS),
        ("tomcat", IdFormat::TOMCAT),
        ("uuid", IdFormat::UUID),
        ("php-5-bit", IdFormat::PHP_5_BIT),
        (
            "7-bit",
            IdFormat::new(&('/'..='~').filter(|c| !";\\".contains(*c)).collect::<String>(), 40)
                .unwrap(),
        ),
    ] {
        let id = format.generate().unwrap();
        let (text, packed, out) = buffers.holding(&format, &id.to_string());
        let mut printed = String::with_capacity(64);
        let mut group = criterion.benchmark_group(format!("format/{name}"));
        group.bench_function("pack", |b| {
            b.iter(|| format.pack(black_box(text), black_box(&mut *out)).unwrap())
        });
        group.bench_function("unpack", |b| {
            b.iter(|| format.unpack(black_box(packed), black_box(&mut *out)).unwrap().len())
        });
        group.bench_function("parse", |b| b.iter(|| black_box(text).parse::<SessionId>()));
        group.bench_function("from_bytes", |b| {
            b.iter(|| SessionId::from_bytes(black_box(id.as_bytes())))
        });
        group.bench_function("print", |b| {
            b.iter(|| {
                printed.clear();
                write!(printed, "{}", black_box(&id))
            })
        });
    }
}

fn each_kernel(criterion: &mut Criterion) {
    let Buffers { text, packed, out } = &mut *Buffers::new();
    let alphabet: &Alphabet = &pack::BASE64_URL;
    text.fill_with({
        let mut characters = UNDERTOW_ID.bytes().cycle();
        move || characters.next().unwrap()
    });
    for kernel in Kernel::available() {
        let mut group = criterion.benchmark_group(format!("kernel/{}", kernel.name()));
        for characters in [10, 22, 40, 1000] {
            let text = &text[..characters];
            let len = alphabet.pack(text, packed).unwrap();
            group.bench_function(format!("pack {characters}"), |b| {
                b.iter(|| {
                    kernel.pack(alphabet, black_box(text), black_box(&mut out[..len])).unwrap()
                })
            });
            group.bench_function(format!("unpack {characters}"), |b| {
                b.iter(|| {
                    let out = black_box(&mut out[..characters]);
                    kernel.unpack(alphabet, black_box(&packed[..len]), out).unwrap().len()
                })
            });
        }
    }
}

fn other_calls(criterion: &mut Criterion) {
    let id: SessionId = UNDERTOW_ID.parse().unwrap();
    let now = SystemTime::now();
    let creation = Creation::new(now, Some(Duration::from_mins(30))).unwrap();
    let later = now + Duration::from_mins(20);
    let (creation_bytes, access_bytes) =
        (creation.to_bytes(), creation.access_at(later).to_bytes());

    let mut group = criterion.benchmark_group("other");
    group.bench_function("generate an id", |b| b.iter(SessionId::generate));
    group.bench_function("parse a Tomcat id and drop its route", |b| {
        let text = "5D41402ABC4B2A76B9719D911017C592.node1";
        b.iter(|| black_box(text).parse::<SessionId>().map(|id| id.without_route()))
    });
    for (place, position) in [("first", 0), ("last", UNDERTOW_ID.len() - 1)] {
        let mut text = UNDERTOW_ID.to_owned();
        text.replace_range(position..=position, "-");
        let other: SessionId = text.parse().unwrap();
        group.bench_function(format!("compare ids, {place} character differs"), |b| {
            b.iter(|| black_box(&id).cmp(black_box(&other)))
        });
    }
    group.bench_function("read both records, check expiry, write the access", |b| {
        b.iter(|| {
            let creation = Creation::from_bytes(black_box(&creation_bytes)).unwrap();
            let access = Access::from_bytes(black_box(&access_bytes)).unwrap();
            (creation.is_expired(access, black_box(later)), creation.access_at(later).to_bytes())
        })
    });
}

fn benches() {
    let mut criterion = Criterion::default()
        .warm_up_time(Duration::from_millis(200))
        .measurement_time(Duration::from_millis(500))
        .nresamples(10_000)
        .configure_from_args();
    beside_base64(&mut criterion);
    each_format(&mut criterion);
    each_kernel(&mut criterion);
    other_calls(&mut criterion);
}

criterion_main!(benches);
