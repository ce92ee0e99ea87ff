//! The subcommands that work on a live store, run against real servers.

mod place;
mod reading;
mod revoking;
mod rewriting;
mod run;
mod secrets;
mod sql;
