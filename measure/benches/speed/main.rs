//! Times sesspack beside its peers, then prints the figures and their ratios as tables.
//!
//! A filter picks one group: `request`, `session`, `value`, `map` or `first_call`.

mod first_call;
mod inputs;
mod maps;
mod request;
mod sessions;
#[path = "../shared/mod.rs"]
mod shared;
mod stopwatch;
mod values;

use shared::corpus::Corpus;
use shared::table::Target;
use stopwatch::Stopwatch;

fn main() {
    if first_call::run_as_child() {
        return;
    }
    let mut stopwatch = Stopwatch::new();
    let corpora = [Corpus::frameworks(), Corpus::rust()];
    let requests = corpora.each_ref().map(|corpus| request::measure(&mut stopwatch, corpus));
    let sessions = corpora.each_ref().map(|corpus| sessions::measure(&mut stopwatch, corpus));
    let extremes = [
        values::measure(&mut stopwatch),
        maps::measure(&mut stopwatch),
        first_call::measure(&mut stopwatch),
    ];

    for table in requests.iter().chain(sessions.iter().flatten()).chain(&extremes) {
        print!("{table}");
    }
    println!();
    let ([request, _], [[built_in, trained], _]) = (&requests, &sessions);
    Target::AtLeast(10.0).report(request, request::GAIN);
    Target::AtMost(1.5).report(built_in, sessions::BUILT_IN_COST);
    Target::AtMost(1.5).report(trained, sessions::TRAINED_COST);
    Target::AtLeast(2.0).report(trained, sessions::GAIN_ON_ZSTD);
}
