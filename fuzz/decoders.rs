// The two decoders of `tests/spec`, for the targets that compare them.

#[allow(dead_code, reason = "no target reads every record")]
#[path = "../tests/spec/both.rs"]
mod both;
#[allow(dead_code)]
#[path = "../tests/spec/plain/mod.rs"]
mod plain;
#[path = "../tests/spec/real.rs"]
mod real;

/// Under the built-in dictionary, and under a trained one.
#[allow(dead_code)]
static DECODERS: std::sync::LazyLock<[both::Both; 2]> = std::sync::LazyLock::new(|| {
    let mut trained = both::Both::frugal();
    trained.load(include_bytes!("../tests/spec/golden/trained.dictionary")).unwrap();
    [both::Both::frugal(), trained]
});
