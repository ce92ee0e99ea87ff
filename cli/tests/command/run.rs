//! Runs the built command.

use std::io::{Seek, Write};
use std::process::{Command, Output};

pub fn command(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sesspack"));
    command.args(args).current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
    command
}

pub fn output(args: &[&str], input: impl AsRef<[u8]>) -> Output {
    let mut file = tempfile::tempfile().unwrap();
    file.write_all(input.as_ref()).unwrap();
    file.rewind().unwrap();
    command(args).stdin(file).output().unwrap()
}

/// The standard output of a run that must succeed quietly.
pub fn succeeds(args: &[&str], input: impl AsRef<[u8]>) -> String {
    let output = output(args, input);
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(output.status.success());
    String::from_utf8(output.stdout).unwrap()
}

/// The message of a run that must fail without a panic.
pub fn fails(args: &[&str], input: impl AsRef<[u8]>) -> String {
    let output = output(args, input);
    assert_eq!(output.status.code(), Some(1));
    String::from_utf8(output.stderr).unwrap()
}

pub fn corpus(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../corpus/{name}.jsonl", env!("CARGO_MANIFEST_DIR")))
        .unwrap()
}

/// A session line whose one attribute is the JSON text `value`.
pub fn line(value: &str) -> String {
    format!("{{\"id\":\"abc\",\"attributes\":{{\"zqz\":{value}}}}}\n")
}

pub fn parsed(lines: &str) -> Vec<serde_json::Value> {
    lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
