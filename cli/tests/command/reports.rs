//! `compare`, `inspect` and the help.

use crate::run::{corpus, fails, line, output, succeeds};

/// The numbers in each row that starts with `label`.
fn rows(report: &str, label: &str) -> Vec<Vec<f64>> {
    let numbers = |row: &str| {
        row.split_whitespace().flat_map(|cell| cell.trim_end_matches(['x', '%']).parse()).collect()
    };
    report.lines().filter_map(|row| row.strip_prefix(label)).map(numbers).collect()
}

#[test]
fn compare_counts_each_part() {
    let hex = succeeds(&["encode"], line("5"));
    let id = hex.find('\t').unwrap() as f64 / 2.0;
    let report = succeeds(&["compare"], line("5").repeat(2));
    assert!(report.contains("verified: 2\n"));
    assert!(report.contains(&format!("SIMD path: {}\n", sesspack::simd_path())));
    let attributes = vec![2.0, 9.0, 6.0, 5.0, 1.2];
    let request = vec![3.0, id, 20.0, 10.0, 29.0, id + 2.0, id + 2.0 + 6.0];
    let rows = rows(&report, "<stdin>");
    assert_eq!([&rows[0], &rows[rows.len() - 1]], [&attributes, &request]);
    let compressed = &rows[1..rows.len() - 1];
    assert_eq!(compressed.len(), if cfg!(feature = "peers") { 2 } else { 0 });
    assert!(compressed.iter().all(|row| row[0] > 6.0 && row[1] == 5.0), "{report}");
}

#[test]
fn compare_takes_the_geometric_mean_of_its_files() {
    let report = succeeds(&["compare", "corpus/django.jsonl", "corpus/laravel.jsonl"], "");
    let gain = |file| rows(&report, file)[0][4];
    let mean = (gain("corpus/django.jsonl") * gain("corpus/laravel.jsonl")).sqrt();
    assert!((rows(&report, "geometric mean")[0][0] - mean).abs() < 0.011, "{report}");
    assert!(fails(&["compare"], "\n").contains("<stdin>: there are no sessions"));
}

#[test]
fn inspect_takes_both_kinds_of_line_and_accounts_for_every_byte() {
    let sessions = corpus("flask-oidc");
    let hex = succeeds(&["encode"], &sessions);
    let summary = succeeds(&["inspect", "--summary"], &sessions);
    let bytes: usize = hex.lines().map(|line| line.split_once('\t').unwrap().1.len() / 2).sum();
    assert_eq!(rows(&summary, "all attributes")[0][1], bytes as f64);
    let full = succeeds(&["inspect"], hex);
    assert!(full.ends_with(&summary) && full.contains("csrf_token"));
    assert!(!summary.contains("csrf_token"));
}

#[test]
fn inspect_prints_the_rows_before_a_fault() {
    let hex = succeeds(&["encode"], line("[300,1400,null]"));
    let start = hex.trim_end().strip_suffix("5c").unwrap();
    let (_, entry) = hex.trim_end().split_once("\t41").unwrap();
    for (damaged, reason) in [
        (start.to_owned(), "cut short"),
        (format!("{start}fe"), "tag 0xfe"),
        (format!("{start}5c00"), "bytes follow"),
        (format!("42{entry}{entry}"), "name"),
    ] {
        let run = output(&["inspect"], &damaged);
        let [rows, message] = [run.stdout, run.stderr].map(|text| String::from_utf8(text).unwrap());
        assert!(rows.contains("\"zqz\"") && rows.contains("  1400\n"), "{rows}");
        assert!(message.contains(reason) && !message.contains("zqz"), "{message}");
        assert_eq!(run.status.code(), Some(1));
    }
}

#[test]
fn inspect_cuts_long_rows() {
    let report = succeeds(&["inspect"], line(&format!("\"{}\"", "é".repeat(5000))));
    assert!(report.contains("éé..\n"));
    assert!(report.lines().all(|row| row.chars().count() < 160), "{report}");
}

#[test]
fn inspect_prints_no_control_characters() {
    let report = succeeds(&["inspect"], line(r#"{"\u001b[2J":"\u001b[2J\r\u009b"}"#));
    assert!(report.chars().all(|character| character == '\n' || !character.is_control()));
}

#[test]
fn every_command_has_an_example_and_completes() {
    let script = succeeds(&["completions", "bash"], "");
    for name in ["compare", "encode", "decode", "inspect", "train", "list", "completions"] {
        assert!(succeeds(&[name, "--help"], "").contains("Example"), "{name}");
        assert!(script.contains(name), "{name}");
    }
}
