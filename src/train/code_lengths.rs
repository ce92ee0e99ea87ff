//! The best prefix code for counted symbols, with no code over the format's longest.

use crate::dictionary::code::{CONTEXTS, Lengths, MAX_BITS, SYMBOLS};

/// The `prior` code weighs as much as this many symbols, for what the samples did not show.
const PRIOR_SYMBOLS: u64 = 128;

pub(super) fn fit(counts: &[[u64; SYMBOLS]; CONTEXTS], prior: &Lengths) -> Lengths {
    std::array::from_fn(|context| {
        package_merge(std::array::from_fn(|symbol| {
            let expected = (PRIOR_SYMBOLS << MAX_BITS) >> prior[context][symbol];
            (counts[context][symbol] << MAX_BITS) + expected
        }))
    })
}

/// Larmore and Hirschberg's algorithm: a symbol's length is the number of the cheapest packages
/// that hold it.
fn package_merge(weights: [u64; SYMBOLS]) -> [u8; SYMBOLS] {
    type Package = (u64, Vec<u8>);
    let singles = || weights.iter().zip(0..).map(|(&weight, symbol)| (weight, vec![symbol]));
    let join = |[a, b]: &[Package; 2]| (a.0 + b.0, [&a.1[..], &b.1].concat());
    let mut packages: Vec<Package> = Vec::new();
    for _ in 0..MAX_BITS {
        packages = singles().chain(packages.as_chunks().0.iter().map(join)).collect();
        packages.sort_by_key(|package| package.0);
    }
    let mut lengths = [0; SYMBOLS];
    for &symbol in packages[..2 * SYMBOLS - 2].iter().flat_map(|package| &package.1) {
        lengths[usize::from(symbol)] += 1;
    }
    lengths
}
