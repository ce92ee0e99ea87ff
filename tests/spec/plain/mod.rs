//! A plain decoder, written from `docs/format.md`. It shares no code with the crate.

mod cursor;
mod dictionaries;
pub mod ids;
mod json;
mod maps;
mod metadata;
mod phrases;
mod records;
mod strings;
mod times;
mod values;

pub use cursor::whole;
pub use dictionaries::Dictionary;
pub use ids::id;
pub use maps::{apply, lone_value, map, patch, session};
pub use metadata::creation;
pub use records::{Change, Creation, Map, Patch, Requirement, Session, Value, hex};
pub use values::value;

/// What was read, or why the bytes are refused.
pub type Result<T> = std::result::Result<T, &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(otherwise) }
}
