//! Runs criterion benchmarks and keeps their medians for the summary.

use std::hint::black_box;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};

use crate::shared::table::Figure;

const SAMPLES: usize = 10;

/// Short runs by default. `--warm-up-time` and `--measurement-time` make them longer.
pub struct Stopwatch(Criterion);

impl Stopwatch {
    pub fn new() -> Self {
        let criterion = Criterion::default()
            .nresamples(1001)
            .warm_up_time(Duration::from_millis(30))
            .measurement_time(Duration::from_millis(120));
        Self(criterion.configure_from_args())
    }

    /// Nanoseconds that `work` takes on one input, with dropping its result. Every iteration goes
    /// through all the inputs, so that the branch predictor cannot learn a single one.
    pub fn time<I, R>(&mut self, id: &str, inputs: &[I], mut work: impl FnMut(&I) -> R) -> Figure {
        let whole = self.time_custom(id, |iterations| {
            let start = Instant::now();
            for _ in 0..iterations {
                for input in inputs {
                    black_box(work(black_box(input)));
                }
            }
            start.elapsed()
        });
        Some(whole? / inputs.len() as f64)
    }

    /// Median nanoseconds of an iteration, given a routine that times a number of them. The part
    /// of `id` before its first slash is the group.
    pub fn time_custom(&mut self, id: &str, mut run: impl FnMut(u64) -> Duration) -> Figure {
        let (group, name) = id.split_once('/').expect("a group and a name");
        let mut times: Vec<f64> = Vec::new();
        let mut group = self.0.benchmark_group(group);
        group.sample_size(SAMPLES).sampling_mode(SamplingMode::Flat);
        group.bench_function(name, |bencher| {
            bencher.iter_custom(|iterations| {
                let elapsed = run(iterations);
                times.push(elapsed.as_nanos() as f64 / iterations as f64);
                elapsed
            });
        });
        // The calls before the last few were criterion's warm-up.
        let samples = times.last_chunk_mut::<SAMPLES>()?;
        samples.sort_by(f64::total_cmp);
        Some(samples[SAMPLES / 2])
    }
}

/// The time of two steps together.
pub fn sum(first: Figure, second: Figure) -> Figure {
    Some(first? + second?)
}
