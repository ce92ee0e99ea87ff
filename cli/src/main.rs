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
#[cfg(feature = "store")]
mod store;
mod store_args;
mod text;
mod train;

use std::io::{self, BufWriter, ErrorKind, Write};
use std::process::ExitCode;

use anyhow::{Result, anyhow};
use clap::{CommandFactory, Parser};

use crate::args::{Args, Command};

fn main() -> ExitCode {
    let command =
        Args::try_parse().unwrap_or_else(|error| store_args::hide_secrets(error).exit()).command;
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
        Command::Key => {
            let mut key = [0; 32];
            getrandom::fill(&mut key).map_err(|error| anyhow!("no random bytes: {error}"))?;
            Ok(writeln!(out, "{}", const_hex::encode(key))?)
        }
        #[cfg(feature = "store")]
        Command::Store(command) => store::run(command, out),
        #[cfg(not(feature = "store"))]
        Command::Store(_) => Err(anyhow!(
            "this build has no database clients; to get them, run \
             `cargo install --locked --path cli --features store` in a checkout"
        )),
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
