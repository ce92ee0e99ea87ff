//! Whatever is done to a `Cookie` header, it gives the whole session or a fresh one, and no error.

#![no_main]

use libfuzzer_sys::fuzz_target;
use sesspack_store::web::{CookieStore, SessionLayer};
use sesspack_store::{Config, KeyRing, Result};
use sesspack_store_fuzz::{damage, run};

fuzz_target!(|input: &[u8]| {
    if let [parts, input @ ..] = input {
        run(async { check(usize::from(*parts) % 4, input).await.unwrap() });
    }
});

async fn check(further_parts: usize, input: &[u8]) -> Result<()> {
    let config = Config::new().with_keys(KeyRing::new([[1; 32]])?);
    let layer = SessionLayer::new(CookieStore::new(config)?.with_max_bytes(16_000)?);
    let filler: Vec<u8> = (0..10 + further_parts * 3200).map(|index| index as u8).collect();
    let mut browser = layer.test_browser();
    browser.visit(async |session| session.insert("filler", &filler)).await?;
    let header = browser.cookie_header();
    assert_eq!(header.split("; ").count(), further_parts + 1);

    let damaged = damage(header.as_bytes(), input);
    let mut browser = layer.test_browser();
    browser.receive(damaged.split(|&byte| byte == b';'));
    let found = browser.visit(async |session| session.entries::<Vec<u8>>()).await?;
    let is_whole = found == [("filler".to_owned(), filler)];
    assert!(is_whole || found.is_empty() && damaged != header.as_bytes());
    Ok(())
}
