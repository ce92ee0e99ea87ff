//! The embedded back end when it is full: what its process takes, and whose sessions survive.

use std::process::id;

use serde_bytes::ByteBuf;
use sesspack_store::backend::Memory;
use sesspack_store::{Config, Outcome, Store};

use crate::process::memory_bytes;
use crate::{Result, samples};
use sesspack_store_measure::contenders::Contender;

const BUDGET: usize = 64 << 20;

/// Small to large, which strands an allocator's freed memory, and back.
const SHIFTING_BYTES: [usize; 9] = [30, 200, 1500, 12_000, 100_000, 1_000_000, 30, 12_000, 200];

const REGULARS: usize = 1000;
const FLOOD: usize = 1_000_000;

/// The peak comes first, while the process has freed no memory that it could use again.
pub async fn measure() -> Result<()> {
    print_peak().await?;
    print_survivors().await
}

async fn print_peak() -> Result<()> {
    let before = memory_bytes(id(), "VmRSS")?;
    let store = Store::new(Memory::new(BUDGET), Config::new())?;
    for bytes in SHIFTING_BYTES {
        let mut value = ByteBuf::from(vec![0; bytes]);
        fastrand::fill(&mut value);
        // Enough to replace everything twice. A third are used again, and so outlast their neighbours.
        for number in 0..2 * BUDGET / bytes.max(128) {
            let mut session = store.new_session()?;
            session.insert("value", &value)?;
            assert_eq!(session.commit().await?, Outcome::Created);
            if number % 3 == 0 {
                store.load(session.id().ok_or("not stored")?).await?.ok_or("no session")?;
            }
        }
    }
    let times = (memory_bytes(id(), "VmHWM")? - before) / BUDGET as f64;
    println!("As sizes shift, resident memory peaks at {times:.2} times the budget.");
    Ok(())
}

/// Each regular has made one more request before the flood, and none during it.
async fn print_survivors() -> Result<()> {
    let (store, samples) = (Store::new(Memory::new(BUDGET), Config::new())?, samples("django")?);
    let regulars = store.fill(&samples, REGULARS).await?;
    for id in &regulars {
        store.request(id, &[], None).await?;
    }
    for sample in samples.iter().cycle().take(FLOOD) {
        store.create(sample).await?;
    }
    let (evicted, mut survivors) = (store.stats().evictions, 0);
    for id in &regulars {
        survivors += usize::from(store.load(id).await?.is_some());
    }
    println!(
        "A flood of {FLOOD} sessions evicted {evicted}, and {survivors} of {REGULARS} regulars survived."
    );
    Ok(())
}
