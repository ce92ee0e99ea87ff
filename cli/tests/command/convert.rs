//! `encode`, `decode`, and the reading of input that every command shares.

use std::collections::BTreeMap;
use std::process::Stdio;

use serde::Serialize;
use sesspack::{Attributes, Codec, SessionId, Value};

use crate::run::{command, corpus, fails, line, parsed, succeeds};

fn round_trip(lines: &str) -> String {
    succeeds(&["decode"], succeeds(&["encode"], lines))
}

/// The line that `encode` would print for a value that JSON cannot express.
fn encoded(value: &impl Serialize) -> String {
    let mut attributes = Attributes::new();
    attributes.insert("zqz", value).unwrap();
    let id: SessionId = "abc".parse().unwrap();
    format!("{}\t{}\n", const_hex::encode(id.as_bytes()), const_hex::encode(attributes.to_bytes()))
}

#[test]
fn the_corpus_round_trips() {
    for name in ["django", "express", "flask-oidc", "laravel", "shop", "symfony"] {
        let hex = succeeds(&["encode", &format!("corpus/{name}.jsonl")], "");
        assert_eq!(parsed(&succeeds(&["decode", "-"], hex)), parsed(&corpus(name)), "{name}");
    }
}

#[test]
fn encode_prints_the_librarys_bytes() {
    assert_eq!(succeeds(&["encode"], line(r#"["ada",-3,1.5]"#)), encoded(&("ada", -3, 1.5)));
    assert_eq!(succeeds(&["encode"], ""), "");
}

#[test]
fn numbers_keep_their_values() {
    let (most, least) = (u128::MAX, i128::MIN);
    let exact = format!(r#"[{most},{least},18446744073709551616,"\"-7\\",1.0,-0.0,0.1,5e-324]"#);
    assert_eq!(round_trip(&line(&exact)), line(&exact));
    let respelled = round_trip(&line("[1.50,1E2,0.10000000000000001,-0,0e9]"));
    assert_eq!(respelled, line("[1.5,100.0,0.1,-0.0,0.0]"));
    let too_big = format!("{most}0");
    for inexact in [&too_big, "0.1234567890123456789012", "9007199254740993.0", "1e-400", "1e400"] {
        assert!(fails(&["encode"], line(inexact)).contains("number"), "{inexact}");
    }
}

#[test]
fn line_ends_blank_lines_and_byte_order_marks_change_nothing() {
    let clean = line("1") + &line("2");
    let hex = succeeds(&["encode"], &clean);
    let untidy = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n \r\n\n").trim_end());
    assert_eq!(succeeds(&["encode"], untidy(&clean)), hex);
    assert_eq!(succeeds(&["decode"], untidy(&hex.to_uppercase())), clean);
    assert_eq!(succeeds(&["decode"], hex.replace('\n', "\r")), clean);
}

#[test]
fn an_array_or_indented_json_reads_as_lines_do() {
    let lines = corpus("shop") + &line(r#""}]\\\"{\\""#);
    let sessions = parsed(&lines);
    let indented = sessions.iter().map(|it| serde_json::to_string_pretty(it).unwrap() + "\n");
    let array = serde_json::to_string(&sessions).unwrap();
    let forms = [indented.collect(), serde_json::to_string_pretty(&sessions).unwrap(), array];
    for args in [&["encode"][..], &["inspect", "--summary"]] {
        let expected = succeeds(args, &lines);
        forms.iter().for_each(|form| assert!(succeeds(args, form) == expected));
    }
    let after_indented = "{\n\"id\": \"a\",\n\"attributes\": {}\n}\n{}";
    assert!(fails(&["encode"], after_indented).contains("<stdin>:5: "));
}

#[test]
fn a_session_that_expands_past_the_limit_is_refused() {
    let mut one = Attributes::new();
    one.insert("a", &vec!["some text ".repeat(1000); 1000]).unwrap();
    let entries = (0..200).map(|at| (format!("n{at}"), one.get_bytes("a").unwrap()));
    let map = Codec::new().attributes_from_entries(one.dictionary_id(), entries).unwrap();
    let message = fails(&["inspect", "--summary"], const_hex::encode(map.to_bytes()));
    assert!(message.contains("over the limit on decoded bytes"), "{message}");
}

#[test]
fn a_bad_record_is_located_and_not_quoted() {
    let deep = line(&format!("{}\"s3cret\"{}", "[".repeat(100_000), "]".repeat(100_000)));
    let records = [
        ("s3cret", "not a JSON object"),
        (r#"{"id":"s3cret","attributes":{}} s3cret"#, "not a JSON object"),
        (r#"{"id":"s3cret" "attributes":{}}"#, "expected `,` or `}` at column 16"),
        ("{\n\"id\": s3cret}", "column 7 of the session's line 2"),
        ("{\"id\":\"s3cret\n{}", "EOF while parsing a string"),
        (r#"["s3cret"]"#, "session 1 of the array: not a JSON object"),
        (r#"[{"id":"s3cret","attributes":{}},"#, "ends inside an array"),
        (r#"{"id":"a","owner":["s3cret"],"attributes":{}}"#, r#""owner" is not a string"#),
        (r#"{"id":"s3cret"}"#, r#"no "attributes""#),
        (r#"{"attributes":{"a":"s3cret"}}"#, r#"no "id""#),
        (r#"{"s3cret":1}"#, r#"no "id""#),
        (r#"{"id":["s3cret"],"attributes":{}}"#, r#""id" is not a string"#),
        (r#"{"id":"s3cret;","attributes":{}}"#, "invalid id"),
        (r#"{"id":"a","attributes":"s3cret"}"#, r#""attributes" is not an object"#),
        (r#"{"id":"a","attributes":{},"s3cret":1}"#, "would be lost"),
        (r#"{"id":"a","attributes":{"s3cret":1,"s3cret":2}}"#, "repeated"),
        (r#"{"id":"a","attributes":{"a":{"s3cret":1,"s3cret":2}}}"#, "repeated"),
        (&deep, "depth"),
    ];
    for (record, reason) in records {
        let message = fails(&["encode"], format!("{}\n{record}", line("1")));
        assert!(message.starts_with("sesspack: <stdin>:3: "), "{message}");
        assert!(message.contains(reason) && !message.contains("s3cret"), "{message}");
    }
    assert!(fails(&["encode"], b"{\xe9").contains("<stdin>:1: column 2 is not UTF-8"));
    assert!(fails(&["encode", "corpus/ids.tsv"], "").contains("corpus/ids.tsv:1: "));
    assert!(fails(&["encode", "missing.jsonl"], "").contains("missing.jsonl: "));
}

#[test]
fn the_deepest_value_that_the_library_takes_round_trips() {
    let deepest = line(&format!("{}null{}", "[".repeat(128), "]".repeat(128)));
    assert_eq!(round_trip(&deepest), deepest);
}

#[test]
fn a_line_of_attributes_alone_decodes_without_an_id() {
    let hex = encoded(&5);
    let (_, bare) = hex.split_once('\t').unwrap();
    let decoded = succeeds(&["decode"], format!("{bare}\t{bare}{hex}"));
    assert_eq!(decoded, "{\"attributes\":{\"zqz\":5}}\n".repeat(2) + &line("5"));
    assert!(succeeds(&["inspect"], bare).starts_with("line 1: attributes 5 bytes\n"));
}

#[test]
fn a_bad_hex_line_is_refused() {
    let sound = encoded(&"some text");
    let sound = sound.trim_end();
    for bad in ["s3cret\t40", "4", &sound[..sound.len() - 1], &format!("{sound}\t40")] {
        assert!(fails(&["decode"], bad).starts_with("sesspack: <stdin>:1: not a line"), "{bad}");
    }
    assert!(fails(&["decode"], &sound[..sound.len() - 2]).contains("cut short"));
}

#[test]
fn decode_prints_what_json_lacks_as_serde_json_would() {
    let value = (Value::Bytes(vec![1, 255]), BTreeMap::from([(7, Some(None::<u8>))]), 0.1_f32);
    assert_eq!(succeeds(&["decode"], encoded(&value)), line(r#"[[1,255],{"7":null},0.1]"#));
}

#[test]
fn what_has_no_json_form_points_to_inspect() {
    let tuple_key = BTreeMap::from([((1, 2), 3)]);
    let nested = BTreeMap::from([("a", [f32::INFINITY])]);
    for hex in [encoded(&f64::NAN), encoded(&nested), encoded(&tuple_key)] {
        assert!(
            fails(&["decode"], &hex).contains("attribute 1 has no JSON form; `sesspack inspect`")
        );
        assert!(succeeds(&["inspect"], hex).contains("zqz"));
    }
}

#[test]
fn an_endless_line_is_refused() {
    for byte in [b' ', b'a', b'{'] {
        assert!(fails(&["encode"], vec![byte; (64 << 20) + 1]).contains("the limit of 64 MiB"));
    }
}

#[test]
fn part_of_a_byte_order_mark_is_not_skipped() {
    for stray in [&b"\xEF"[..], b"\xEF\xBB", b"\xBB\xBF", b"\xBF"] {
        assert!(fails(&["encode"], [stray, line("1").as_bytes()].concat()).contains("<stdin>:1"));
    }
}

#[test]
fn a_secret_in_another_arguments_place_is_not_repeated() {
    let (url, key) = ("redis://:hunter2@host", "c0ffee00".repeat(8));
    let session = line(r#""hunter2""#);
    for args in [
        &["compare", url][..],
        &["encode", &session],
        &["encode", "-d", &key],
        &["stats", "--top", url],
        &["completions", url],
    ] {
        let output = command(args).stdin(Stdio::null()).output().unwrap();
        let message = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && !message.is_empty());
        assert!(!message.contains("hunter2") && !message.contains("c0ffee"), "{message}");
    }
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let file = "corpus/express.jsonl";
    for args in [["encode", file], ["inspect", file], ["compare", file], ["completions", "bash"]] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = command(&args).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{args:?}");
    }
}
