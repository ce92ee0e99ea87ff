//! The command, run as its users run it.

mod convert;
mod reports;
mod run;
mod train;
