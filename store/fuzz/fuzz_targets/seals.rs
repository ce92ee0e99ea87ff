//! A sealed record opens if and only if none of its bytes has changed.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sesspack_store::{Config, KeyRing, Outcome, Result, Store};
use sesspack_store_fuzz::{OpenBackend, run};

fuzz_target!(|input: &[u8]| run(async { check(input).await.unwrap() }));

async fn check(input: &[u8]) -> Result<()> {
    let backend = OpenBackend::default();
    let config = Config::new().with_keys(KeyRing::new([[1; 32], [2; 32]])?).with_sealed_only(true);
    let store = Store::new(backend.clone(), config)?;
    let mut session = store.new_session()?;
    session.insert("role", "guest")?;
    assert_eq!(session.commit().await?, Outcome::Created);

    let has_changed = backend.damage(&session.handle().unwrap(), input);
    let loaded = store.load(session.id().unwrap()).await;
    assert_eq!(matches!(loaded, Ok(Some(_))), !has_changed);
    Ok(())
}
