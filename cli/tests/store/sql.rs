//! The subcommands on SQLite and PostgreSQL, which never had the first release's layout.

use crate::place::{NEW_KEY, add, handle, is_live, variable};
use crate::run::{figure, sesspack};
use sesspack_store::{Config, KeyRing, Store};

#[tokio::test]
async fn every_subcommand_works_on_sqlite() {
    let folder = tempfile::tempdir().unwrap();
    every_subcommand_works_on(&format!("sqlite://{}/copy.db", folder.path().display())).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL"]
async fn every_subcommand_works_on_postgresql() {
    let (server, name) = (variable("SESSPACK_POSTGRES_URL"), getrandom::u64().unwrap());
    every_subcommand_works_on(&format!("{server}?table=command_{name}")).await;
}

async fn every_subcommand_works_on(url: &str) {
    let folder = tempfile::tempdir().unwrap();
    let source_url = format!("sqlite://{}/source.db", folder.path().display());
    let source = Store::connect(&source_url, Config::new()).await.unwrap();
    let (ada, bob) = (add(&source, Some("ada")).await, add(&source, Some("bob")).await);
    add(&source, None).await;
    assert_eq!(
        sesspack(&["copy", "--store", &source_url, "--to", url]).succeeds(),
        "Copied 3 sessions.\n"
    );

    let run = |args: &[&str]| {
        sesspack(args).env("SESSPACK_STORE", url).env("SESSPACK_KEYS", NEW_KEY).succeeds()
    };
    assert_eq!(figure(&run(&["stats"]), "with an owner"), 2);
    assert_eq!(run(&["upgrade"]), "Upgraded 3 sessions.\n");
    assert_eq!(run(&["export"]).matches(r#""theme":"dark""#).count(), 3);
    assert!(run(&["show", &handle(&ada)]).contains(r#""owner": "ada""#));
    assert_eq!(run(&["revoke", "--user", "ada"]), "Ended 1 session.\n");

    let config = Config::new().with_keys(KeyRing::from_hex([NEW_KEY]).unwrap());
    let copy = Store::connect(url, config.with_sealed_only(true)).await.unwrap();
    assert!(!is_live(&copy, &ada).await && is_live(&copy, &bob).await);
    assert_eq!(run(&["revoke", "--all", "--yes"]), "Ended 2 sessions.\n");
}
