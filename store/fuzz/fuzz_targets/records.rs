//! A damaged session, tombstone or user's list never panics or hangs the store, and a visitor can
//! still start a session.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sesspack_store::sesspack::Value;
use sesspack_store::{Config, Outcome, Result, Store};
use sesspack_store_fuzz::{OpenBackend, run};

fuzz_target!(|input: &[u8]| {
    if let [victim, input @ ..] = input {
        run(async { check(*victim, input).await.unwrap() });
    }
});

async fn check(victim: u8, input: &[u8]) -> Result<()> {
    let backend = OpenBackend::default();
    let store = Store::new(backend.clone(), Config::new())?;
    let mut session = store.new_session()?;
    session.insert("cart", &["tea", "milk"])?;
    assert_eq!(session.commit().await?, Outcome::Created);
    let mut before_login = session.clone();
    session.log_in("ada")?;
    assert_eq!(session.commit().await?, Outcome::Rotated);

    let mut keys = vec![session.handle().unwrap(), before_login.handle().unwrap()];
    let list = *backend.records().keys().find(|key| !keys.contains(key)).unwrap();
    keys.push(list);
    backend.damage(&keys[usize::from(victim) % keys.len()], input);

    if let Ok(Some(mut loaded)) = store.load(session.id().unwrap()).await {
        let _ = loaded.get::<Value>("cart");
        if loaded.insert("visits", &1).is_ok() {
            let _ = loaded.commit().await;
        }
    }
    let _ = store.count().await;
    let _ = store.sessions_of("ada").await;
    let _ = before_login.delete().await;
    let _ = store.end_sessions_of("ada").await;

    let mut fresh = store.new_session()?;
    fresh.insert("visits", &1)?;
    assert_eq!(fresh.commit().await?, Outcome::Created);
    assert_eq!(store.load(fresh.id().unwrap()).await?.unwrap().get("visits")?, Some(1));
    Ok(())
}
