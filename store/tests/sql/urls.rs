//! URLs and settings that are refused before anything is opened.

use sesspack_store::{Config, Error, Store};

use crate::place::Directory;

#[tokio::test]
async fn a_mistake_is_named_and_no_secret_is() {
    let directory = Directory::new();
    let file = format!("sqlite://{}/sessions.db", directory.0.display());
    // A socket in the test's directory, in case a URL is not refused.
    let server = |option: &str| format!("postgres:///shop?host={}&{option}", directory.0.display());
    for (url, expected) in [
        (server("sslmod=verify-full"), "`sslmod` is unknown"),
        (server("sslmode=s3cret"), "URL is invalid"),
        (server("password=a&s3cret"), "percent-encode"),
        (server("prepared_statements=s3cret"), "`prepared_statements` has a wrong value"),
        (server(&format!("schema={}", "s".repeat(64))), "1 to 63 bytes"),
        ("postgresql://me:a?s3cret@127.0.0.1:1/shop".into(), "percent-encode"),
        ("postgres://me:s3cret@127.0.0.1:port/shop".into(), "URL is invalid"),
        (format!("{file}?table="), "1 to 63 bytes"),
        (format!("{file}?table=a%00"), "no NUL"),
        (format!("{file}?max_connections=0"), "`max_connections` has a wrong value"),
        (format!("{file}?max_connections=4000000000"), "`max_connections` has a wrong value"),
        (format!("{file}?mode=memory"), "`rwc` or `rw`"),
        (format!("{file}?mode=rw"), "cannot open the SQLite file"),
        (format!("{file}/deeper.db"), "cannot open the SQLite file"),
        ("sqlite://".into(), "needs a file's path"),
        ("sqlite::memory:".into(), "use the URL `memory`"),
    ] {
        let error = Store::connect(&url, Config::new()).await.unwrap_err();
        assert!(matches!(&error, Error::Config(it) if it.contains(expected)), "{url}: {error}");
        assert!(!format!("{error:?}").contains("s3cret"), "{error}");
    }
    assert_eq!(std::fs::read_dir(&directory.0).unwrap().count(), 0);
}

#[tokio::test]
async fn a_file_that_is_no_database_is_left_alone() {
    let directory = Directory::new();
    let (file, notes) = (directory.0.join("notes.txt"), "Buy tea. ".repeat(99));
    std::fs::write(&file, &notes).unwrap();
    let url = format!("sqlite://{}", file.display());
    let error = Store::connect(&url, Config::new()).await.unwrap_err();
    assert!(error.to_string().contains("not a database"), "{error}");
    assert_eq!(std::fs::read_to_string(file).unwrap(), notes);
}
