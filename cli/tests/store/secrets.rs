//! Where URLs and keys come from, and that no message shows them.

use crate::place::{NEW_KEY, OLD_KEY, Place, add};
use crate::run::{figure, file, path, sesspack};

#[tokio::test]
#[ignore = "needs Redis"]
async fn files_work_as_people_save_them() {
    let place = Place::redis();
    add(&place.store(&[OLD_KEY]).await, None).await;
    let url = file(format!("\u{feff}{}\r\n\r\n", place.url));
    for text in [
        format!("\u{feff}{NEW_KEY}\r\n\r\n{OLD_KEY}\r\n"),
        format!("# since May\n  {NEW_KEY}\t\n\n{}", OLD_KEY.to_uppercase()),
        format!("{NEW_KEY}, {OLD_KEY}"),
    ] {
        let keys = file(text);
        let run = sesspack(&["stats", "--store-file", path(&url), "--key-file", path(&keys)]);
        assert_eq!(figure(&run.succeeds(), "to upgrade"), 1);
    }
    let run = place.sesspack(&["stats"]).env("SESSPACK_KEYS", &format!("{OLD_KEY},{NEW_KEY}"));
    assert_eq!(figure(&run.succeeds(), "to upgrade"), 0);
}

#[test]
#[ignore = "needs Redis"]
fn a_refused_password_is_not_shown() {
    let url = Place::redis().url.replace("://", "://nobody:hunter2@");
    let message = sesspack(&["stats", "--store", &url]).fails().err;
    assert!(message.contains("WRONGPASS") && !message.contains("hunter2"), "{message}");
}

#[test]
fn a_bad_key_is_named_by_its_place() {
    let (short, empty) = (file(format!("{OLD_KEY}\n{}\n", &NEW_KEY[1..])), file("\n"));
    for (flag, value, cause) in [
        ("--key-file", path(&short), "key 2 is not 64 hex digits"),
        ("--key-file", path(&empty), "needs a key"),
        ("--key-file", NEW_KEY, "the key file: No such file"),
        ("--key", &NEW_KEY[1..], "key 1 is not 64 hex digits"),
    ] {
        let message = sesspack(&["stats", "--store", "memory", flag, value]).fails().err;
        assert!(message.contains(cause) && !message.contains(&NEW_KEY[1..]), "{message}");
    }
}

#[test]
fn a_store_that_cannot_be_meant_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let missing = format!("sqlite://{}/typo.db", folder.path().display());
    for (args, cause) in [
        (&["stats"][..], "SESSPACK_STORE"),
        (&["stats", "--store", "memory"], "out of this command's reach"),
        (&["stats", "--store", &missing], "the SQLite file is missing"),
        (&["stats", "--store", &missing.replace("://", ":")], "the SQLite file is missing"),
        (&["copy", "--store", &missing], "SESSPACK_TO_STORE"),
        (&["copy", "--store", &missing, "--to", &missing], "the destination is the source"),
    ] {
        let message = sesspack(args).fails().err;
        assert!(message.contains(cause), "{message}");
    }
}
