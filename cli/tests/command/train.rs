//! `train`, `list` and `--dictionary`.

use std::fs;

use sesspack::Dictionary;
use tempfile::TempDir;

use crate::run::{corpus, fails, parsed, succeeds};

/// Trains on a corpus file, and returns the dictionary's path and the report.
fn train(folder: &TempDir, name: &str, options: &[&str]) -> (String, String) {
    let path = folder.path().join(name).display().to_string();
    let report = succeeds(&[&["train", "--output", &path], options].concat(), corpus(name));
    (path, report)
}

#[test]
fn a_trained_dictionary_is_listed_and_shrinks_sessions() {
    let folder = TempDir::new().unwrap();
    let (path, report) = train(&folder, "laravel", &[]);
    assert!(report.contains("portal.example.org") && report.contains("held out"), "{report}");
    assert!(report.starts_with(&succeeds(&["list", &path], "")));

    let first = fs::read(&path).unwrap();
    train(&folder, "laravel", &[]);
    assert_eq!(fs::read(&path).unwrap(), first);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);

    let sessions = corpus("laravel");
    let hex = succeeds(&["encode", "--dictionary", &path], &sessions);
    assert!(hex.len() < succeeds(&["encode"], &sessions).len());
    assert_eq!(parsed(&succeeds(&["decode", "--dictionary", &path], &hex)), parsed(&sessions));
    assert!(succeeds(&["compare", "--dictionary", &path], &sessions).contains("verified: 200"));
    assert!(succeeds(&["inspect", "--dictionary", &path], &hex).contains("all attributes"));
}

#[test]
fn a_missing_wrong_or_damaged_dictionary_is_named() {
    let folder = TempDir::new().unwrap();
    let (right, _) = train(&folder, "laravel", &[]);
    let (wrong, _) = train(&folder, "express", &["--max-bytes", "1024"]);
    assert!(fs::read(&wrong).unwrap().len() <= 1024);
    let mut bytes = fs::read(&right).unwrap();
    let id = Dictionary::from_bytes(&bytes).unwrap().id().to_string();

    let hex = succeeds(&["encode", "-d", &right, "-d", &wrong], corpus("laravel"));
    assert!(fails(&["decode"], &hex).contains(&id));
    assert!(fails(&["decode", "-d", &wrong], &hex).contains(&id));
    succeeds(&["decode", "-d", &wrong, "-d", &right], &hex);

    *bytes.last_mut().unwrap() ^= 1;
    fs::write(&right, bytes).unwrap();
    assert!(fails(&["decode", "-d", &right], &hex).contains(&right));
}

#[test]
fn a_failed_training_overwrites_nothing() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("samples").display().to_string();
    let samples = corpus("express");
    fs::write(&path, &samples).unwrap();
    assert!(fails(&["train", &path, "--output", &path], "").contains("overwrite the samples"));
    assert!(fails(&["train", "--output", &path], samples.clone() + "{").contains("<stdin>:201"));
    fails(&["train", "--output", &path], "");
    assert!(fails(&["train", "--output", &path], samples.clone()).contains("--force"));
    assert_eq!(fs::read_to_string(&path).unwrap(), samples);
    succeeds(&["train", "--force", "--output", &path], &samples);
    Dictionary::from_bytes(&fs::read(&path).unwrap()).unwrap();
    let folder = folder.path().display().to_string();
    assert!(fails(&["train", "--output", &folder], samples).contains("not a regular file"));
}

#[test]
fn the_list_shows_other_scripts_as_they_are_searched_for() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("names").display().to_string();
    let sessions =
        "{\"id\":\"a\",\"attributes\":{\"by\":\"राहुल\",\"of\":{\"k\":\"शर्मा\"}}}\n".repeat(5);
    let report = succeeds(&["train", "--output", &path], &sessions);
    assert!(report.contains("राहुल") && report.contains("शर्मा"), "{report}");
    assert!(succeeds(&["inspect"], &sessions).contains("राहुल"));
}

#[test]
fn sessions_of_one_owner_keep_their_text_out_of_the_dictionary() {
    let folder = TempDir::new().unwrap();
    let path = folder.path().join("owners").display().to_string();
    let sessions = |owners: [&str; 3]| {
        let line =
            |owner| format!(r#"{{"id":"a","owner":{owner},"attributes":{{"by":"zaphod"}}}}"#);
        owners.map(line).join("\n")
    };
    let train = |owners| succeeds(&["train", "--force", "--output", &path], sessions(owners));
    assert!(!train([r#""7""#, r#""8""#, r#""7""#]).contains("zaphod"));
    assert!(train([r#""7""#, r#""8""#, "null"]).contains("zaphod"));
    assert!(succeeds(&["compare"], sessions([r#""7""#; 3])).contains("verified: 3"));
}
