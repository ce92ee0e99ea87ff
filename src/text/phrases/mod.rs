//! Any string as a row of symbols in the dictionary's prefix code: characters, dictionary phrases,
//! repeats of earlier words, and packed tokens.

mod bits;
mod choose;
mod class;
mod read;
mod repeats;
mod window;
mod words;
mod write;

pub(crate) use choose::{PADDING, Segments};
pub(crate) use read::read;
pub(crate) use repeats::{Earlier, Place, Repeat, Repeats};
pub(crate) use write::SymbolObserver;

/// The orders of the exponential Golomb codes that follow a repeat's symbol.
const DISTANCE_ORDER: u32 = 7;
const LENGTH_ORDER: u32 = 3;

/// The bits that follow each of the three symbols for a character outside ASCII.
const BLOCK_BITS: u32 = 7;
const BASIC_PLANE_BITS: u32 = 16;
const ASTRAL_BITS: u32 = 21;
/// A string starts in the block of Latin-1's letters.
const FIRST_BLOCK: u32 = 1;
