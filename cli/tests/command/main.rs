//! The command, run as its users run it.

mod convert;
mod operators;
mod reports;
mod run;
mod train;
