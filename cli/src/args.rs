//! The command line and its help.

use std::path::PathBuf;

use clap::builder::RangedU64ValueParser;
use clap::{Parser, Subcommand, ValueHint};
use clap_complete::Shell;

use crate::dictionary::Dictionaries;
use crate::store_args::StoreCommand;

/// Packs web sessions into as few bytes as possible.
#[derive(Parser)]
#[command(
    name = "sesspack",
    version,
    after_help = r#"A session is a JSON object. A file holds one after another, or an array of them:
  {"id": "n4bjlxnaq943v6ys0mak16okcsdx0m9c", "attributes": {"user": "ada", "visits": 3}}

Examples:
  sesspack compare sessions.jsonl
  sesspack encode sessions.jsonl | sesspack decode
  sesspack train sessions.jsonl --output app.dict"#
)]
pub struct Args {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Check that sessions round-trip, and print their sizes beside JSON and MessagePack
    #[command(after_help = "Examples:
  sesspack compare monday.jsonl tuesday.jsonl
  sesspack compare --dictionary app.dict sessions.jsonl")]
    Compare {
        #[command(flatten)]
        dictionaries: Dictionaries,
        /// Files of session lines; - is standard input
        #[arg(value_name = "FILE", default_value = "-", value_hint = ValueHint::FilePath)]
        files: Vec<PathBuf>,
    },
    /// Print each session as "<id hex><TAB><attributes hex>"
    #[command(after_help = r#"Examples:
  sesspack encode sessions.jsonl > sessions.hex
  echo '{"id": "abc", "attributes": {"visits": 3}}' | sesspack encode"#)]
    Encode {
        #[command(flatten)]
        dictionaries: Dictionaries,
        /// A file of session lines; - is standard input
        #[arg(default_value = "-", value_hint = ValueHint::FilePath)]
        file: PathBuf,
    },
    /// Turn the lines that encode prints back into JSON
    #[command(after_help = "Examples:
  sesspack decode sessions.hex
  sesspack decode --dictionary new.dict --dictionary old.dict sessions.hex")]
    Decode {
        #[command(flatten)]
        dictionaries: Dictionaries,
        /// A file of encoded lines, with or without the id column; - is standard input
        #[arg(default_value = "-", value_hint = ValueHint::FilePath)]
        file: PathBuf,
    },
    /// Show where each byte of an encoding goes
    #[command(after_help = "Examples:
  head -1 sessions.jsonl | sesspack inspect
  sesspack inspect --summary sessions.hex")]
    Inspect {
        #[command(flatten)]
        dictionaries: Dictionaries,
        /// Print only the totals for each form, which hold no names or values
        #[arg(long)]
        summary: bool,
        /// A file of session lines or encoded lines; - is standard input
        #[arg(default_value = "-", value_hint = ValueHint::FilePath)]
        file: PathBuf,
    },
    /// Learn a dictionary from sample sessions, and list what it kept
    #[command(
        after_help = "A dictionary is as secret as its samples until someone has read the list that train prints.
Sessions with the same \"owner\" field count as one user, whose own text is never kept.

Examples:
  sesspack train sessions.jsonl --output app.dict
  sesspack train samples/*.jsonl --max-bytes 4096 --output small.dict"
    )]
    Train {
        /// Files of session lines; - is standard input
        #[arg(value_name = "FILE", default_value = "-", value_hint = ValueHint::FilePath)]
        files: Vec<PathBuf>,
        /// Where to write the dictionary
        #[arg(short, long, value_name = "D", value_hint = ValueHint::FilePath)]
        output: PathBuf,
        /// The largest dictionary to make, from 1024 to 262144 [default: 16384]
        #[arg(long, value_name = "N", value_parser = RangedU64ValueParser::<usize>::from(1024..=262_144))]
        max_bytes: Option<usize>,
        /// Replace a different file at the output. Sessions written with an old dictionary need it
        #[arg(long)]
        force: bool,
    },
    /// List what a trained dictionary holds
    #[command(after_help = "Example:
  sesspack list app.dict")]
    List {
        /// A file that train wrote
        #[arg(value_name = "D", value_hint = ValueHint::FilePath)]
        dictionary: PathBuf,
    },
    /// Print a new random key, for sealing stored sessions or cookies
    #[command(after_help = "Example:
  (umask 077; sesspack key > session.keys)")]
    Key,
    #[command(flatten)]
    Store(StoreCommand),
    /// Print a shell's completion script
    #[command(after_help = "Example:
  sesspack completions bash > ~/.local/share/bash-completion/completions/sesspack")]
    Completions {
        /// The shell that will run the script
        shell: Shell,
    },
}
