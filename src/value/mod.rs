//! One value to bytes and back, for the whole serde data model.
//!
//! Writing has two steps: `ser` records the value on a `tape`, and the `writer` picks each part's
//! form. Reading has one: `de` pulls items from the `reader`.

mod any;
mod children;
mod de;
mod de_key;
mod inspect;
mod item;
mod json;
mod read_string;
mod reader;
mod ser;
mod serde_errors;
mod tape;
mod write_string;
mod writer;

use std::cell::Cell;
use std::thread::LocalKey;

use serde::Serialize;
use serde::de::DeserializeOwned;

pub use self::any::Value;
pub use self::inspect::Part;
use self::reader::{History, Reader};
use self::tape::{Recorder, Tape};
pub(crate) use self::writer::Observer;
use self::writer::{Memory, Writer};
use crate::budget::Budget;
use crate::dictionary::Dictionary;
use crate::error::Result;
use crate::limits::{Limit, Limits};
use crate::span::Span;

/// What a value is encoded under.
#[derive(Clone, Copy)]
pub(crate) struct Encoder<'a> {
    pub(crate) dictionary: &'a Dictionary,
    pub(crate) limits: &'a Limits,
    /// No value refers to another, unless it is too random to guess.
    pub(crate) guess_protection: bool,
}

#[derive(Default)]
struct Workspace {
    tape: Tape,
    memory: Memory,
    out: Vec<u8>,
}

type Spare<T> = Cell<Option<Box<T>>>;

thread_local! {
    // Reusing these buffers spares a small value all allocation. A call takes them and puts them
    // back, so one that re-enters, or runs as its thread ends, simply starts with empty ones.
    static WORKSPACE: Spare<Workspace> = const { Cell::new(None) };
    static HISTORY: Spare<History> = const { Cell::new(None) };
}

/// Buffers that grew past this are freed, so that one large value does not stay with a thread.
const KEEP_BYTES: usize = 64 << 10;

#[inline]
fn borrow<T: Default>(spare: &'static LocalKey<Spare<T>>) -> Box<T> {
    spare.try_with(Cell::take).ok().flatten().unwrap_or_default()
}

#[inline]
fn give_back<T>(spare: &'static LocalKey<Spare<T>>, buffers: Box<T>, size: usize) {
    if size <= KEEP_BYTES {
        spare.try_with(|cell| cell.set(Some(buffers))).ok();
    }
}

/// Encodes `value` while `observer` watches, and lends the bytes to `then`.
#[inline]
pub(crate) fn encode<T: Serialize + ?Sized, R>(
    value: &T,
    Encoder { dictionary, limits, guess_protection }: Encoder<'_>,
    observer: &mut impl Observer,
    then: impl FnOnce(&[u8]) -> Result<R>,
) -> Result<R> {
    let mut workspace = borrow(&WORKSPACE);
    let Workspace { tape, memory, out } = &mut *workspace;
    let mut recorder = Recorder { tape, budget: Budget::new(limits) };
    value.serialize(&mut recorder)?;
    let Recorder { tape, budget } = &mut recorder;
    tape.failure.take().map_or(Ok(()), Err)?;
    Writer { dictionary, guess_protection, tape, budget, memory, observer, out }
        .value(0, Span::default());
    let result = limits.check(Limit::EncodedBytes, out.len()).and_then(|()| then(out));
    let size = tape.size();
    tape.clear();
    memory.clear();
    out.clear();
    give_back(&WORKSPACE, workspace, size);
    result
}

/// Runs `read` over exactly one value, and charges it to `budget`.
#[inline]
fn with_reader<T>(
    bytes: &[u8],
    dictionary: &Dictionary,
    budget: &mut Budget,
    read: impl FnOnce(&mut Reader<'_>) -> Result<T>,
) -> Result<T> {
    budget.limits().check(Limit::EncodedBytes, bytes.len())?;
    let mut history = borrow(&HISTORY);
    let mut reader = Reader::new(bytes, dictionary, *budget, &mut history);
    let mut result = read(&mut reader);
    if let Some(fault) = reader.fault.take() {
        result = Err(fault.at_byte(reader.item_start));
    } else if result.is_ok()
        && let Err(error) = reader.input.finish()
    {
        result = Err(error);
    }
    match &result {
        Ok(_) => budget.take_charges(reader.budget),
        Err(error) => budget.take_failed_charges(reader.budget, reader.history.text.len(), error),
    }
    let size = history.size();
    history.clear();
    give_back(&HISTORY, history, size);
    result
}

#[inline]
pub(crate) fn decode<T: DeserializeOwned>(
    bytes: &[u8],
    dictionary: &Dictionary,
    budget: &mut Budget,
) -> Result<T> {
    with_reader(bytes, dictionary, budget, |reader| T::deserialize(reader))
}

/// Appends a value's rows to `parts`, up to its fault if it has one.
pub(crate) fn inspect(
    bytes: &[u8],
    dictionary: &Dictionary,
    budget: &mut Budget,
    parts: &mut Vec<Part>,
) -> Result<()> {
    with_reader(bytes, dictionary, budget, |reader| inspect::walk(reader, "", parts))
}
