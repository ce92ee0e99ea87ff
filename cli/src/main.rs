//! The `sesspack` command.

mod args;
mod compare;
mod convert;
mod dictionary;
mod encoded;
mod input;
mod inspect;
mod json;
mod peers;
mod record;
mod text;
mod train;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser};

use crate::args::{Args, Command};

fn main() -> ExitCode {
    let command = Args::parse().command;
    let mut out = BufWriter::new(io::stdout().lock());
    let outcome = run(command, &mut out);
    let flushed = out.flush();
    match outcome.and(flushed.map_err(Into::into)) {
        Err(error) if !is_closed_pipe(&error) => {
            // If standard error is closed too, the exit code is all that is left.
            _ = writeln!(io::stderr(), "sesspack: {error:#}");
            ExitCode::FAILURE
        }
        _ => ExitCode::SUCCESS,
    }
}

fn run(command: Command, out: &mut impl Write) -> Result<()> {
    match command {
        Command::Compare { dictionaries, files } => {
            compare::run(&dictionary::codec(&dictionaries.paths)?, &files, out)
        }
        Command::Encode { dictionaries, file } => {
            convert::encode(&dictionary::codec(&dictionaries.paths)?, &file, out)
        }
        Command::Decode { dictionaries, file } => {
            convert::decode(&dictionary::codec(&dictionaries.paths)?, &file, out)
        }
        Command::Inspect { dictionaries, summary, file } => {
            inspect::run(&dictionary::codec(&dictionaries.paths)?, &file, summary, out)
        }
        Command::Train { files, output, max_bytes, force } => {
            train::run(&files, &output, max_bytes, force, out)
        }
        Command::List { dictionary } => dictionary::list(&dictionary::load(&dictionary)?, out),
        Command::Completions { shell } => {
            // The generator panics on a failed write, so it gets one that cannot fail.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Args::command(), "sesspack", &mut script);
            Ok(out.write_all(&script)?)
        }
    }
}

fn is_closed_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == ErrorKind::BrokenPipe)
}
