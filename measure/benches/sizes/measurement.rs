//! Lets criterion report bytes, so that a run shows how each size moved since the last.

use std::hint::black_box;
use std::time::Duration;

use criterion::measurement::{Measurement, ValueFormatter};
use criterion::{Criterion, Throughput};

/// A measurement in bytes. Benchmarks supply its values through `iter_custom`.
pub struct ByteCount;

/// A runner that samples as little as criterion allows, since sizes do not vary.
pub fn criterion() -> Criterion<ByteCount> {
    Criterion::default()
        .with_measurement(ByteCount)
        .sample_size(10)
        .nresamples(1001)
        .warm_up_time(Duration::from_micros(100))
        .measurement_time(Duration::from_millis(1))
        .configure_from_args()
}

/// Reports a size under `id`.
pub fn record(criterion: &mut Criterion<ByteCount>, id: &str, bytes: f64) {
    criterion.bench_function(id, |bencher| {
        // A loop, not a product: criterion's warm-up ends only if more iterations take longer.
        bencher.iter_custom(|iterations| (0..iterations).map(|_| black_box(bytes)).sum());
    });
}

impl Measurement for ByteCount {
    type Intermediate = ();
    type Value = f64;

    fn start(&self) {}

    fn end(&self, (): ()) -> f64 {
        unreachable!("sizes come from iter_custom")
    }

    fn add(&self, left: &f64, right: &f64) -> f64 {
        left + right
    }

    fn zero(&self) -> f64 {
        0.0
    }

    fn to_f64(&self, bytes: &f64) -> f64 {
        *bytes
    }

    fn formatter(&self) -> &dyn ValueFormatter {
        self
    }
}

impl ValueFormatter for ByteCount {
    fn scale_values(&self, _: f64, _: &mut [f64]) -> &'static str {
        "B"
    }

    fn scale_throughputs(&self, _: f64, _: &Throughput, _: &mut [f64]) -> &'static str {
        "B"
    }

    fn scale_for_machines(&self, _: &mut [f64]) -> &'static str {
        "B"
    }
}
