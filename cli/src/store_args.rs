//! The command line of the subcommands that work on a live store. Every build has their help.

use std::path::PathBuf;

use clap::error::{ContextKind, ContextValue};
use clap::{ArgGroup, Args, Subcommand, ValueHint};

use crate::dictionary::Dictionaries;

#[derive(Subcommand)]
pub enum StoreCommand {
    /// Print one stored session as JSON, from its handle or its cookie
    #[command(after_help = "Examples:
  sesspack show --store redis://127.0.0.1 5f0c1e7a9b3d4c2e8a6f1b0d7c9e3a54
  pbpaste | sesspack show --store redis://127.0.0.1 -")]
    Show {
        /// A handle, a cookie's value, or NAME=VALUE; - reads it from standard input
        #[arg(allow_hyphen_values = true)]
        session: String,
        #[command(flatten)]
        source: Source,
    },
    /// Count a store's sessions and bytes, and show which attributes take them
    #[command(after_help = "Example:
  sesspack stats --store redis://127.0.0.1 --key-file session.keys")]
    Stats {
        /// How many attribute names to show
        #[arg(long, value_name = "N", default_value_t = 20)]
        top: usize,
        #[command(flatten)]
        source: Source,
    },
    /// End one stored session, all of a user's, or everyone's
    #[command(after_help = "Examples:
  sesspack revoke --store redis://127.0.0.1 5f0c1e7a9b3d4c2e8a6f1b0d7c9e3a54
  sesspack revoke --store redis://127.0.0.1 --user ada
  sesspack revoke --store redis://127.0.0.1 --all --yes")]
    Revoke {
        #[command(flatten)]
        revocation: Revocation,
        #[command(flatten)]
        source: Source,
    },
    /// Print a store's sessions as lines that compare and train read, with handles for ids
    #[command(
        after_help = "The output holds no session id, but it holds every attribute in the clear.

Examples:
  sesspack export --store redis://127.0.0.1 | sesspack compare
  sesspack export --store redis://127.0.0.1 | sesspack train --output app.dict"
    )]
    Export {
        #[command(flatten)]
        source: Source,
    },
    /// Copy sessions to another store, with their cookies, expiries and owners
    #[command(
        after_help = "It is safe to run again: it never replaces a session that was written or ended at the destination.

Example:
  sesspack copy --store redis://127.0.0.1 --to postgres://app@127.0.0.1/app"
    )]
    Copy {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        destination: Destination,
    },
    /// Move every stored session to the current layout, the first key and the first dictionary
    #[command(
        after_help = "It is safe beside live traffic. Every server must already have that key and that dictionary.

Example:
  sesspack upgrade --store redis://127.0.0.1 --key-file session.keys -d new.dict -d old.dict"
    )]
    Upgrade {
        #[command(flatten)]
        source: Source,
    },
}

#[derive(Args)]
#[command(next_help_heading = "The store")]
pub struct Source {
    /// The application's store URL [env: SESSPACK_STORE]
    #[arg(long, alias = "from", value_name = "URL", value_hint = ValueHint::Url)]
    pub store: Option<String>,
    /// A file that holds the URL, to keep its password off the command line
    #[arg(long, value_name = "FILE", conflicts_with = "store", value_hint = ValueHint::FilePath)]
    pub store_file: Option<PathBuf>,
    /// A key of 64 hex digits. If repeated, the first seals and all open [env: SESSPACK_KEYS]
    #[arg(long, value_name = "HEX")]
    pub key: Vec<String>,
    /// A file with a key on each line, to keep them off the command line
    #[arg(long, value_name = "FILE", conflicts_with = "key", value_hint = ValueHint::FilePath)]
    pub key_file: Option<PathBuf>,
    #[command(flatten)]
    pub dictionaries: Dictionaries,
}

#[derive(Args)]
#[command(next_help_heading = "The destination")]
pub struct Destination {
    /// Its URL [env: SESSPACK_TO_STORE]
    #[arg(long, value_name = "URL", value_hint = ValueHint::Url)]
    pub to: Option<String>,
    /// A file that holds its URL
    #[arg(long, value_name = "FILE", conflicts_with = "to", value_hint = ValueHint::FilePath)]
    pub to_file: Option<PathBuf>,
    /// A file with its keys, if they are not those of the source [env: SESSPACK_TO_KEYS]
    #[arg(long, value_name = "FILE", value_hint = ValueHint::FilePath)]
    pub to_key_file: Option<PathBuf>,
}

#[derive(Args)]
#[command(group = ArgGroup::new("whom").required(true).args(["session", "user", "all"]))]
pub struct Revocation {
    /// A handle, a cookie's value, or NAME=VALUE; - reads it from standard input
    #[arg(allow_hyphen_values = true)]
    pub session: Option<String>,
    /// End the sessions that this user has logged in to
    #[arg(long, value_name = "NAME")]
    pub user: Option<String>,
    /// Also search the whole store for the user's sessions. It happens anyway if none is listed
    #[arg(long, conflicts_with_all = ["session", "all"])]
    pub scan: bool,
    /// End every session
    #[arg(long)]
    pub all: bool,
    /// Do not ask before ending more than one session
    #[arg(short, long)]
    pub yes: bool,
}

/// A misplaced argument may be a URL with a password, a key or a cookie, so it is not quoted.
pub fn hide_secrets(mut error: clap::Error) -> clap::Error {
    let is_name = |text: &str| {
        text.len() < 20 && text.bytes().all(|byte| byte.is_ascii_lowercase() || byte == b'-')
    };
    let misplaced = match error.kind() {
        clap::error::ErrorKind::UnknownArgument => ContextKind::InvalidArg,
        clap::error::ErrorKind::InvalidSubcommand => ContextKind::InvalidSubcommand,
        clap::error::ErrorKind::InvalidValue | clap::error::ErrorKind::ValueValidation => {
            ContextKind::InvalidValue
        }
        _ => return error,
    };
    if !error.get(misplaced).is_some_and(|argument| is_name(&argument.to_string())) {
        error.insert(misplaced, ContextValue::String("...".into()));
        error.remove(ContextKind::Suggested);
    }
    error
}
