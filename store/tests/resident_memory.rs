//! The embedded back end's budget, as the system counts memory. The test has its process to itself.

#![cfg(target_os = "linux")]

use sesspack::Value;
use sesspack_store::backend::Memory;
use sesspack_store::{Config, Outcome, Store};

const BUDGET: usize = 8 << 20;

/// Without the pages of the program itself.
fn resident_bytes() -> usize {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix("RssAnon:")).unwrap();
    line.trim_end_matches("kB").trim().parse::<usize>().unwrap() << 10
}

#[tokio::test]
async fn the_budget_holds_as_sessions_change_size() {
    let store = Store::new(Memory::new(BUDGET), Config::new()).unwrap();
    let before = resident_bytes();
    for bytes in [40, 500, 2000, 40_000] {
        let (value, evictions) = (Value::Bytes(vec![0xE7; bytes]), store.stats().evictions);
        for number in 0..BUDGET / bytes.max(128) {
            let mut session = store.new_session().unwrap();
            session.insert("value", &value).unwrap();
            assert_eq!(session.commit().await.unwrap(), Outcome::Created);
            // These outlast their neighbours, so what is freed lies in small pieces.
            if number % 3 == 0 {
                store.load(session.id().unwrap()).await.unwrap();
            }
        }
        assert!(store.stats().evictions > evictions, "sessions of {bytes} bytes fill the store");
        let used = resident_bytes() - before;
        assert!(used < BUDGET / 4 * 5, "{used} bytes after sessions of {bytes}");
    }
}
