//! Runs the built command.

use std::io::{Seek, Write};
use std::process::Command;

use tempfile::NamedTempFile;

pub struct Run(Command);

pub struct Finished {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

pub fn sesspack(args: &[&str]) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_sesspack"));
    command.args(args).env_clear();
    Run(command)
}

pub fn file(contents: impl AsRef<[u8]>) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(contents.as_ref()).unwrap();
    file.rewind().unwrap();
    file
}

pub fn path(file: &NamedTempFile) -> &str {
    file.path().to_str().unwrap()
}

impl Run {
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.0.env(name, value);
        self
    }

    pub fn input(mut self, text: &str) -> Self {
        self.0.stdin(file(text).into_file());
        self
    }

    pub fn with_closed_error_pipe(mut self) -> Self {
        self.0.stderr(std::io::pipe().unwrap().1);
        self
    }

    pub fn finish(mut self) -> Finished {
        let output = self.0.output().unwrap();
        let text = |bytes: Vec<u8>| String::from_utf8(bytes).unwrap();
        Finished {
            status: output.status.code(),
            out: text(output.stdout),
            err: text(output.stderr),
        }
    }

    /// The standard output of a run that must succeed quietly.
    #[track_caller]
    pub fn succeeds(self) -> String {
        let Finished { status, out, err } = self.finish();
        assert_eq!((status, err.as_str()), (Some(0), ""));
        out
    }

    /// A run that must fail without a panic.
    #[track_caller]
    pub fn fails(self) -> Finished {
        let finished = self.finish();
        assert_eq!(finished.status, Some(1), "{}", finished.err);
        finished
    }
}

/// The first number on the row of `stats` that has this name.
#[track_caller]
pub fn figure(report: &str, name: &str) -> u64 {
    let row = report.lines().find_map(|line| line.trim_start().strip_prefix(name));
    row.and_then(|row| row.split_whitespace().next()?.parse().ok()).expect(report)
}
